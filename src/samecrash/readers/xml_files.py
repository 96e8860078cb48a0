"""XML, streamed one record at a time."""

import re
from collections.abc import Iterator
from typing import Protocol
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from samecrash.config import LIMITS
from samecrash.readers import bugzilla, jira, junit
from samecrash.readers.columns import Row
from samecrash.readers.entry import Blank, Entry, Options, Place, Problem
from samecrash.readers.identity import Trail
from samecrash.readers.rows import Pending, finished
from samecrash.readers.source import Source, too_deep, too_long


class Dialect(Protocol):
    """One kind of XML file."""

    ROOTS: tuple[str, ...]
    RECORD: str

    def convert(self, record: Element, ancestors: list[Element]) -> Row | None: ...


DIALECTS: tuple[Dialect, ...] = (jira, bugzilla, junit)

_ROOT = re.compile(
    r"(?:\s*+(?><\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>))*+\s*<([\w.:-]+)", re.DOTALL
)
# Trackers and test runners write these although XML forbids them.
_CONTROLS = re.compile(r"(?:\x1b|&#(?:27|x1[bB]);)(?:\[[\d;]{0,20}m)?|[\x00-\x08\x0b\x0c\x0e-\x1f]")
_OPEN_REFERENCE = re.compile(r"&#?\w*\Z")
_LONGEST_REFERENCE = len("&#x1b;")


def recognises(source: Source, options: Options) -> bool:
    return _dialect(source) is not None


def entries(source: Source, options: Options) -> Iterator[Entry]:
    return finished(_records(source), options)


def _dialect(source: Source) -> Dialect | None:
    root = _ROOT.match(source.head)
    return next((dialect for dialect in DIALECTS if root and root[1].lower() in dialect.ROOTS), None)


def _records(source: Source) -> Iterator[Pending | Entry]:
    dialect, feed, trail = _dialect(source), _Feed(source), Trail()
    assert dialect is not None
    ancestors: list[Element] = []
    record: Element | None = None
    number = 0
    try:
        for event, element in iterparse(feed, events=("start", "end")):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2].lower()
                if record is None and element.tag == dialect.RECORD:
                    record = element
                if record is None:
                    trail.next_id(repr(sorted(element.attrib.items())))
                ancestors.append(element)
                if len(ancestors) > LIMITS.nesting:
                    raise too_deep()
                continue
            ancestors.pop()
            if record is not None and element is record:
                record, number = None, number + 1
                place = Place(source.name, number, "record")
                derived_id = trail.next_id(
                    repr((sorted(element.attrib.items()), "".join(element.itertext()).split()))
                )
                row = dialect.convert(element, ancestors)
                yield Blank(place) if row is None else Pending(place, row, derived_id)
            if record is None and ancestors:
                ancestors[-1].remove(element)
                feed.held = 0
    except ParseError as error:
        place = Place(source.name, error.position[0] + feed.blank_lines)
        reason = str(error).partition(":")[0]
        yield Problem(place, f"This is not valid XML: {reason}. The rest of the file was not read.")
    except DefusedXmlException:
        yield Problem(Place(source.name), "XML that declares entities is not read.")


class _Feed:
    """The text for the XML parser, which it must not hold more of than the limit."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.held = 0
        self.blank_lines = source.read(len(source.head) - len(source.head.lstrip())).count("\n")

    def read(self, size: int = -1) -> str:
        # Ever larger pieces keep the time linear when the parser rescans one long token.
        text = self._source.read(max(size, min(self.held, LIMITS.report_size // 8)))
        for _ in range(_LONGEST_REFERENCE):  # A piece must not end inside one.
            if _OPEN_REFERENCE.search(text[-_LONGEST_REFERENCE:]):
                text += self._source.read(1)
        self.held += len(text)
        if self.held > LIMITS.report_size:
            raise too_long()
        return _CONTROLS.sub(" ", text)
