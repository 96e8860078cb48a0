"""An export as JSON Lines or CSV."""

import csv
import gzip
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from samecrash.cli.console import printable
from samecrash.cli.traces import trace_lines
from samecrash.files import new_file
from samecrash.readers import from_record
from samecrash.store.export import KIND, Line

_COLUMNS = (
    "id",
    "project",
    "created",
    "bucket_number",  # as `bucket`, `add` would take our own guesses for people's links
    "bucket_title",
    "bucket_status",
    "bucket_tickets",
    "decided_by",
    "title",
    "component",
    "severity",
    "release",
    "ticket",
    "text",
)
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
# Excel spills the rest of a longer cell into the next row, where it could start a formula.
_CELL_SIZE = 32_000


@contextmanager
def new_text_file(path: Path, encoding: str) -> Iterator[IO[str]]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with new_file(path) as partial, opener(partial, "wt", encoding=encoding, newline="") as file:
        yield file


def write_json_lines(lines: Iterable[Line], file: IO[str]) -> None:
    file.writelines(f"{json.dumps(line)}\n" for line in lines)


def write_csv(lines: Iterable[Line], file: IO[str]) -> None:
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    buckets = {}
    for line in lines:
        if line[KIND] == "bucket":
            buckets[line["bucket"]] = line["title"], line["status"], ", ".join(line["tickets"])
        elif line[KIND] == "report":
            about = dict(
                zip(("bucket_title", "bucket_status", "bucket_tickets"), buckets[line["bucket"]], strict=True)
            )
            row = line | about | {"text": _text(line), "bucket_number": line["bucket"]}
            writer.writerow(_as_text(row.get(column)) for column in _COLUMNS)


def _text(line: Line) -> str:
    if line.get("expired"):
        return ""
    if traces := line.get("traces"):
        return "\n".join(
            text for trace in from_record({"traces": traces}).traces or () for text in trace_lines(trace)
        )
    return line.get("text") or "\n".join(line.get("frames", ()))


def _as_text(value: object) -> str:
    text = "" if value is None else printable(str(value))[:_CELL_SIZE]
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t") else text
