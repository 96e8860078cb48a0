"""Bugzilla's XML export."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

from samecrash.readers.columns import Row

ROOTS: tuple[str, ...] = ("bugzilla",)
RECORD = "bug"


def convert(record: Element, ancestors: list[Element]) -> Row | None:
    if record.get("error"):
        return None
    return {
        "key": [record.findtext("bug_id")],
        "text": [*(part.text for part in record.iterfind("long_desc/thetext")), *_attached(record)],
        "title": [record.findtext("short_desc")],
        "created": [record.findtext("creation_ts")],
        "component": [record.findtext("component")],
        "severity": [record.findtext("bug_severity")],
        "release": [version for version in [record.findtext("version")] if version != "unspecified"],
        "status": [record.findtext("bug_status")],
        "resolution": [record.findtext("resolution")],
        "resolved": [record.findtext("cf_last_resolved")],
        "duplicate_of": [record.findtext("dup_id")],
    }


def _attached(record: Element) -> Iterator[str]:
    for attachment in record.iterfind("attachment"):
        if attachment.get("ispatch") != "1" and attachment.findtext("type", "").startswith("text/"):
            with suppress(ValueError):
                yield base64.b64decode(attachment.findtext("data", "")).decode(errors="replace")
