"""Paths to entries, through the first format that recognises each file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Protocol

from samecrash.errors import InputError, NoTraceError
from samecrash.model import Report
from samecrash.readers import json_files, table, text, xml_files
from samecrash.readers.columns import check_fields
from samecrash.readers.entry import Blank, Entry, Exported, Found, Options, Place, Problem
from samecrash.readers.excerpts import unwrapped
from samecrash.readers.records import exported_report
from samecrash.readers.source import (
    STANDARD_INPUT,
    NotTextError,
    Source,
    belongs_to_a_store,
    files_in,
    name_of,
    opened,
    source_of,
)


class Format(Protocol):
    def recognises(self, source: Source, options: Options) -> bool: ...
    def entries(self, source: Source, options: Options) -> Iterator[Entry]: ...


FORMATS: tuple[Format, ...] = (xml_files, json_files, table, text)


def entries(
    path: str | Path, *, columns: Mapping[str, str] | None = None, day_first: bool | None = None
) -> Iterator[Entry]:
    """Stream what a file, a folder or standard input (`-`) holds. A bad file or record is a `Problem`."""
    options = Options({field.lower(): name for field, name in (columns or {}).items()}, day_first)
    check_fields(options.columns)
    is_folder = str(path) != STANDARD_INPUT and os.path.isdir(path) and not belongs_to_a_store(Path(path))  # noqa: PTH112
    for file in files_in(Path(path)) if is_folder else [path]:
        place = Place(name_of(file))
        try:
            with opened(file) as source:
                yield from _format(source, options).entries(source, options)
        except NotTextError as error:
            yield Blank(place) if is_folder else Problem(place, str(error))
        except InputError as error:
            yield Problem(place, str(error))


def read(
    path: str | Path, *, columns: Mapping[str, str] | None = None, day_first: bool | None = None
) -> Iterator[Report]:
    """Stream the reports in a file, a folder or standard input (`-`). A bad record raises."""
    return _reports(entries(path, columns=columns, day_first=day_first))


def read_one(path: str | Path) -> Report:
    """A text file as one report with all its traces, or the only report of a file in another format.

    It has an id only if its record brings one.
    """
    name = name_of(path)
    try:
        with opened(path) as source:
            found = _first_two(source)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    return _only(found, name)


def read_bytes(data: bytes) -> Report:
    """Like `read_one`, for a request's body."""
    source = source_of(data, "The body")
    return _only(_first_two(source), source.name)


def _first_two(source: Source) -> list[Entry]:
    options = Options(derives_ids=False)
    if (kind := _format(source, options)) is text:
        return [Found(Place(source.name), Report(unwrapped(source.whole())))]
    return list(islice((e for e in kind.entries(source, options) if not isinstance(e, Blank)), 2))


def _only(found: list[Entry], name: str) -> Report:
    reports = list(_reports(found))
    if len(found) > 1:
        raise InputError(f"{name} holds several records, and this takes one report.")
    if not reports:
        raise NoTraceError(f"{name} holds no stack trace.")
    return reports[0]


def _format(source: Source, options: Options) -> Format:
    return next(kind for kind in FORMATS if kind.recognises(source, options))


def _reports(found: Iterable[Entry]) -> Iterator[Report]:
    for entry in found:
        if isinstance(entry, Problem):
            raise InputError(str(entry))
        if isinstance(entry, Found):
            yield entry.report
        elif isinstance(entry, Exported) and (report := exported_report(entry.record)):
            yield report
