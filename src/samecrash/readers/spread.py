"""Exports of log services, which spread a trace over as many rows as it has lines."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import cast

from samecrash.errors import InputError, LimitError
from samecrash.parsing import parse, trace_lines
from samecrash.readers.dates import Dates
from samecrash.readers.entry import Entry
from samecrash.readers.hints import has_hint
from samecrash.readers.rows import Pending

_QUIET_ROWS = 60
"""No trace runs across this many rows without a hint."""
_MOST_CHARACTERS = 4_000_000


def gathered(records: Iterable[Pending | Entry]) -> Iterator[Pending | Entry]:
    """The records, with the log rows of each trace made one."""
    for is_line, run in groupby(records, _is_log_line):
        yield from _in_batches(cast(Iterator[Pending], run)) if is_line else run  # noqa: B031


def _is_log_line(record: Pending | Entry) -> bool:
    return isinstance(record, Pending) and record.is_logged and "\n" not in _text(record)


def _text(record: Pending) -> str:
    return " ".join(str(text).rstrip("\r\n") for text in record.row["text"] if text)


def _in_batches(rows: Iterable[Pending]) -> Iterator[Pending]:
    batch: list[Pending] = []
    quiet, size = _QUIET_ROWS, 0
    for row in rows:
        batch.append(row)
        text = _text(row)
        quiet, size = 0 if has_hint(text) else quiet + 1, size + len(text)
        if size > _MOST_CHARACTERS or (quiet >= 2 * _QUIET_ROWS and len(batch) > 10 * _QUIET_ROWS):
            kept = batch[-_QUIET_ROWS:] if quiet >= 2 * _QUIET_ROWS else []
            yield from _joined(batch[: len(batch) - len(kept)])
            batch, size = kept, 0
    yield from _joined(batch)


def _joined(batch: list[Pending]) -> Iterator[Pending]:
    texts = list(map(_text, batch))
    whole: dict[int, str] = {}
    taken: set[int] = set()
    # The rows of a batch past a limit meet that limit again, each on its own.
    with suppress(LimitError):
        order = range(len(batch))[:: -1 if _is_newest_first(batch) else 1]
        for _, lines in trace_lines("\n".join(texts[at] for at in order)):
            rows = [order[line] for line in lines]
            if rows[1:] and taken.isdisjoint(rows) and not _is_whole(texts[rows[0]]):
                whole[rows[0]] = "\n".join(texts[at] for at in rows)
                taken.update(rows)
    for at, record in enumerate(batch):
        if at in whole:
            yield record._replace(row={**record.row, "text": [whole[at]]})
        elif at not in taken:
            yield record


def _is_whole(line: str) -> bool:
    return any(thrown.frames[1:] for trace in parse(line) for thrown in trace.exceptions)


def _is_newest_first(batch: list[Pending]) -> bool:
    with suppress(InputError, LookupError):
        first, last = (Dates().read(record.row["created"][0]) for record in (batch[0], batch[-1]))
        return first > last
    return False
