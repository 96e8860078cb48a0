"""GitHub issues, as `gh issue list --json` and the REST API write them."""

import re
from typing import Any

from samecrash.readers.columns import Row
from samecrash.readers.json_values import objects, string

_URL = re.compile(r"/([^/]+/[^/]+)/(?:issues|pull)/\d+$")
_DUPLICATE_OF = re.compile(
    r"(?:^\W{0,3}|[.!] )(?:clos(?:ed|ing) (?:this )?as |this (?:issue )?is )?(?:a )?duplicate of:? "
    r"(?:(?:https://[^/\s]+/)?([\w.-]+/[\w.-]+))?(?:#|/issues/)(\d+)",
    re.IGNORECASE | re.MULTILINE,
)


def matches(record: dict[str, Any]) -> bool:
    return "number" in record and bool(
        record.keys() & {"body", "comments", "stateReason", "closedAt", "state"}
    )


def convert(record: dict[str, Any]) -> Row:
    url = _URL.search(string(record.get("html_url")) or string(record.get("url")) or "")
    repository = url[1] if url else None
    texts = [string(part.get("body")) or "" for part in (record, *objects(record.get("comments")))]
    labels = [str(label.get("name")).lower() for label in objects(record.get("labels"))]
    is_open = str(record.get("state")).lower() == "open"
    link = None if is_open else next(filter(None, map(_DUPLICATE_OF.search, reversed(texts))), None)
    is_duplicate = link or (not is_open and "duplicate" in labels)
    reason = "duplicate" if is_duplicate else record.get("stateReason", record.get("state_reason"))
    key = _key(repository, record["number"])
    return {
        "key": [key],
        "text": [text.replace("\r\n", "\n") for text in texts],
        "title": [record.get("title")],
        "created": [record.get("createdAt"), record.get("created_at")],
        "status": ["duplicate" if str(reason).lower() == "duplicate" else record.get("state")],
        "resolved": [_closed_at(record), record.get("closed")],
        "duplicate_of": [_key(link[1] or repository, link[2]) if link else None],
    }


def _closed_at(record: dict[str, Any]) -> object:
    """Some versions of `gh` write the year 1 for never."""
    moment = record.get("closedAt", record.get("closed_at"))
    return False if str(moment).startswith("0001-") else moment


def _key(repository: str | None, number: object) -> str:
    return f"{repository}#{number}" if repository else str(number)
