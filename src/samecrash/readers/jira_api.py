"""Jira issues as its REST API returns them."""

from collections.abc import Iterator
from typing import Any

from samecrash.readers.columns import Row
from samecrash.readers.json_values import items, mapping, objects, string


def matches(record: dict[str, Any]) -> bool:
    return "key" in record and isinstance(record.get("fields"), dict)


def convert(record: dict[str, Any]) -> Row:
    fields = record["fields"]
    comments = [comment.get("body") for comment in objects(mapping(fields.get("comment")).get("comments"))]
    links = [
        link
        for link in objects(fields.get("issuelinks"))
        if "duplicate" in str(_names(link.get("type"))).lower()
    ]
    status = mapping(fields.get("status"))
    return {
        "key": [record["key"]],
        "text": [
            "".join(_text(body)) for body in (fields.get("description"), fields.get("environment"), *comments)
        ],
        "title": [fields.get("summary")],
        "created": [fields.get("created")],
        "component": _names(fields.get("components")),
        "severity": _names(fields.get("priority")),
        "release": _names(fields.get("versions")),
        "status": [mapping(status.get("statusCategory")).get("key"), status.get("name")],
        "resolution": _names(fields.get("resolution")),
        "resolved": [fields.get("resolutiondate")],
        "duplicate_of": [
            mapping(link.get(way)).get("key") for way in ("outwardIssue", "inwardIssue") for link in links
        ],
    }


def _names(value: object) -> list[Any]:
    return [named.get("name") for named in objects(items(value) or [value])]


def _text(body: object) -> Iterator[str]:
    """Version 2 of the API gives text, and version 3 a tree of blocks."""
    node = mapping(body)
    yield string(body) or string(node.get("text")) or ""
    for child in objects(node.get("content")):
        yield from _text(child)
    if node and "text" not in node:
        yield "\n"
