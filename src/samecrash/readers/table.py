"""CSV and its kin, such as the exports of Jira and Bugzilla."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from samecrash.config import LIMITS
from samecrash.errors import InputError
from samecrash.readers.columns import Layout, check_present, has_body, layout_of, listed, row_of
from samecrash.readers.entry import Blank, Entry, Options, Place, Problem
from samecrash.readers.identity import Trail
from samecrash.readers.rows import Pending, finished, is_tracker
from samecrash.readers.source import Source
from samecrash.readers.spread import gathered

_SUFFIXES = (".csv", ".tsv", ".psv", ".tab")
_NAME = re.compile(r'(?![\d{\[])[^\n"{}]{0,255}')
_OF_LOGS = {"text", "created", "severity", "component", "release"}
_HEADER_WITHIN_ROWS = 20
_HEADER_WITHIN_CHARACTERS = 100_000


class _Header(NamedTuple):
    names: list[str]
    layout: Layout
    separator: str
    lines: int
    """Those of the header and of the title above it."""

    def is_usable(self) -> bool:
        # Bugzilla's CSV has no descriptions, and still updates links and status.
        return has_body(self.layout) or (is_tracker(self.layout) and len(self.layout) > 2)


def recognises(source: Source, options: Options) -> bool:
    if source.suffix in _SUFFIXES:
        return True
    header = None if source.is_named_log else _header(source, options)
    if header is None or not header.is_usable() or len(header.names) < 2:
        return False
    # A line of a log can have `ERROR` between commas or tabs, but it also has a time or a message.
    if not all(_NAME.fullmatch(name) for name in header.names):
        return False
    return len(header.layout) > 2 or (header.lines == 1 and header.layout.keys() != {"text"})


def entries(source: Source, options: Options) -> Iterator[Entry]:
    if (header := _header(source, options)) is None:
        return iter([Blank(Place(source.name))])
    check_present(options.columns, header.names)
    if not header.is_usable():
        raise InputError(
            f"No column has a usual name for traces. There are: {listed(header.names)}. "
            "Name the right one with --column text=NAME."
        )
    return finished(gathered(_records(source, header)), options)


def _header(source: Source, options: Options) -> _Header | None:
    """Of the first rows under each separator, the one that names the most fields."""
    candidates = []
    sample = source.head[:_HEADER_WITHIN_CHARACTERS]
    for separator in ",;\t|" if source.suffix in _SUFFIXES else ",;\t":
        rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            for names in islice(filter(_is_filled, rows), _HEADER_WITHIN_ROWS):
                layout = layout_of(names, options.columns)
                candidates.append(_Header(names, layout, separator, rows.line_num))
    return max(candidates, key=_merit, default=None)


def _merit(header: _Header) -> tuple[int, int]:
    if not header.layout:
        return 0, len(header.names) if header.lines == 1 else 0
    return len(header.layout), len(header.names)


def _records(source: Source, header: _Header) -> Iterator[Pending | Problem]:
    csv.field_size_limit(max(csv.field_size_limit(), LIMITS.report_size))
    for _ in range(header.lines):
        source.readline()
    rows = csv.reader(
        iter(source.readline, ""), delimiter=header.separator, skipinitialspace=True, strict=True
    )
    trail, width = Trail(), len(header.names)
    is_log = {"text", "created"} <= header.layout.keys() <= _OF_LOGS
    while True:
        place = Place(source.name, header.lines + rows.line_num + 1)
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield Problem(place, f"This row is not valid CSV ({error}). Is a quote unclosed or not doubled?")
            continue
        if _is_filled(cells[width:]):
            yield Problem(place, f"This row has {len(cells)} cells, and the header has {width}.")
        elif _is_filled(cells) and cells != header.names:
            content = "".join(f"{cell.strip()}\0" for cell in cells if cell.strip())
            yield Pending(place, row_of(header.layout, cells), trail.next_id(content), is_log)


def _is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))
