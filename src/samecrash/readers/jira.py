"""Jira's XML export."""

import html
import re
from xml.etree.ElementTree import Element

from samecrash.readers.columns import Row

ROOTS: tuple[str, ...] = ("rss",)
RECORD = "item"

# Only these are markup: `<init>` and `<module>` in text that is not HTML must stay.
_LINE_END = re.compile(r"(?:<br ?/?>|</?(?:p|div|pre|li|tr|h\d|blockquote)(?: [^<>]*+)?>)\n?")
_INLINE_TAGS = "a|b|i|u|em|strong|span|font|tt|code|del|ins|sup|sub|cite|img|ol|ul|td|th|table|tbody"
_INLINE = re.compile(rf"</?(?:{_INLINE_TAGS})(?: [^<>]*+)?>")


def convert(record: Element, ancestors: list[Element]) -> Row:
    places = ("description", "environment", ".//customfieldvalue", "comments/comment")
    duplicates = [
        kind for kind in record.iter("issuelinktype") if "duplicate" in kind.findtext("name", "").lower()
    ]
    category = record.find("statuscategory")
    return {
        "key": [record.findtext("key")],
        "text": [_text("".join(part.itertext())) for path in places for part in record.iterfind(path)],
        "title": [record.findtext("summary"), record.findtext("title")],
        "created": [record.findtext("created")],
        "component": [record.findtext("component")],
        "severity": [record.findtext("priority")],
        "release": [record.findtext("version")],
        "status": [None if category is None else category.get("key"), record.findtext("status")],
        "resolution": [_resolution(record)],
        "resolved": [record.findtext("resolved")],
        "duplicate_of": [
            kind.findtext(f"{way}/issuelink/issuekey")
            for way in ("outwardlinks", "inwardlinks")
            for kind in duplicates
        ],
    }


def _resolution(record: Element) -> str | None:
    """Jira translates the word for no resolution, but not its id."""
    return None if record.find("resolution[@id='-1']") is not None else record.findtext("resolution")


def _text(markup: str) -> str:
    return html.unescape(_INLINE.sub("", _LINE_END.sub("\n", markup))).strip("\n")
