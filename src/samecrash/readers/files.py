"""Paths to entries, through the first format that recognises each file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

from samecrash.errors import InputError, NoTraceError
from samecrash.model import Report
from samecrash.readers import json_files, table, text
from samecrash.readers.entry import Entry, Found, Options, Place, Problem
from samecrash.readers.source import STANDARD_INPUT, Source, files_in, name_of, opened


class Format(Protocol):
    def recognises(self, source: Source, options: Options) -> bool: ...
    def entries(self, source: Source, options: Options) -> Iterator[Entry]: ...


FORMATS: tuple[Format, ...] = (json_files, table, text)


def entries(
    path: str | Path, *, columns: Mapping[str, str] | None = None, day_first: bool | None = None
) -> Iterator[Entry]:
    """Stream what a file, a folder or standard input (`-`) holds. Bad input is a `Problem`."""
    options = Options(columns or {}, day_first)
    is_folder = path != STANDARD_INPUT and Path(path).is_dir()
    for file in files_in(Path(path)) if is_folder else [path]:
        try:
            with opened(file) as source:
                yield from next(f for f in FORMATS if f.recognises(source, options)).entries(source, options)
        except InputError as error:
            yield Problem(Place(name_of(file)), str(error))


def read(
    path: str | Path, *, columns: Mapping[str, str] | None = None, day_first: bool | None = None
) -> Iterator[Report]:
    """Stream the reports in a file, a folder or standard input (`-`). A bad record raises."""
    for entry in entries(path, columns=columns, day_first=day_first):
        if isinstance(entry, Problem):
            raise InputError(str(entry))
        if isinstance(entry, Found):
            yield entry.report


def read_one(path: str | Path) -> Report:
    for report in read(path):
        return report
    raise NoTraceError(f"{name_of(path)} holds no stack trace.")
