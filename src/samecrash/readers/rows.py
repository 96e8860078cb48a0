"""A record's values to a report, as trackers and spreadsheets mean them."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice
from typing import Any, NamedTuple

from samecrash.errors import InputError
from samecrash.model import Report
from samecrash.parsing import parse
from samecrash.readers.columns import Row, plain
from samecrash.readers.dates import AmbiguousDateError, Dates
from samecrash.readers.entry import Blank, Entry, Found, Options, Place, Problem
from samecrash.readers.hints import has_hint
from samecrash.readers.records import traces_from

_NOTHING = {"", "-", "--", "---", "n/a", "#n/a", "na", "null", "none", "nan"}
_YES_OR_NO = {
    "true": True,
    "yes": True,
    "y": True,
    "1": True,
    "false": False,
    "no": False,
    "n": False,
    "0": False,
}
_CLOSED = {"resolved", "closed", "done", "verified", "fixed", "completed", "released"}
_OPEN = {"open", "new", "reopened", "unresolved"}
_BARE_FRAMES = re.compile(r"\s*+(?:[^\s:.]++(?:\.|::)\S++[ \t]*+(?:\n\s*+|\Z))++")
_SPREADSHEET_NUMBER = re.compile(r"(\d{1,3}(?:[, \xa0\u202f]\d{3})+|\d+)(?:\.0+)?")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")
_CLOCK = re.compile(r"\s*\d\d?:\d\d")
_ROWS_AHEAD = 1_000


class Pending(NamedTuple):
    """A record on its way to a report."""

    place: Place
    row: Row
    derived_id: str
    is_logged: bool = False
    """It is a record of a log, so its text may be one line of a trace."""


def finished(records: Iterable[Pending | Entry], options: Options) -> Iterator[Entry]:
    """Make the reports of one file. A bad record becomes a `Problem`."""
    dates = Dates(options.day_first)
    queue = iter(records)
    while record := next(queue, None):
        if not isinstance(record, Pending):
            yield record
            continue
        if record.is_logged and not any(has_hint(str(text)) for text in record.row["text"]):
            _learn(dates, record.row)
            yield Blank(record.place)
            continue
        try:
            derived_id = record.derived_id if options.derives_ids else None
            yield Found(record.place, _report(record.row, dates, derived_id))
        except AmbiguousDateError as error:
            ahead = [record, *islice(queue, _ROWS_AHEAD)]
            for later in ahead:
                if isinstance(later, Pending):
                    _learn(dates, later.row)
            if dates.day_first is None:
                yield Problem(record.place, str(error))
                return
            queue = chain(ahead, queue)
        except InputError as error:
            yield Problem(record.place, str(error))


def _learn(dates: Dates, row: Row) -> None:
    for value in (*row.get("created", ()), *row.get("resolved", ())):
        dates.learn(value)


def is_tracker(fields: Mapping[str, object]) -> bool:
    return bool(fields.keys() & {"key", "duplicate_of", "resolution"}) or fields.keys() >= {"status", "title"}


def _report(row: Row, dates: Dates, derived_id: str | None) -> Report:
    filled = {field: [value for value in values if not _is_nothing(value)] for field, values in row.items()}
    first = {field: values[0] for field, values in filled.items() if values}
    own_id, key, ticket, link = (
        _key(field, first.get(field)) for field in ("id", "key", "ticket", "duplicate_of")
    )
    if is_tracker(row):
        own_id, ticket = own_id or key or ticket, ticket or key or own_id
    fingerprint = first.get("fingerprint")
    return Report(
        **_body(filled),
        id=own_id or derived_id,
        created=dates.read(_with_clock(*filled["created"])) if "created" in first else None,
        title=_label("title", first.get("title")),
        component=_label("component", first.get("component")),
        severity=_label("severity", first.get("severity")),
        release=_label("release", first.get("release")),
        project=_label("project", first.get("project")),
        ticket=ticket,
        resolved=_resolved(first, "resolution" in row, dates),
        bucket=_key("bucket", first.get("bucket")) or (link and re.split(r"[,;]", link)[0].lstrip("#")),
        fingerprint=fingerprint if isinstance(fingerprint, list) else None,
    )


def _with_clock(date: object, *others: object) -> object:
    """A date with its time of day, where that has a column of its own."""
    clock = next((other for other in others if _CLOCK.match(str(other))), None)
    return f"{date} {clock}" if clock and not re.search(r":|^[\d.]{5}$", str(date)) else date


def _is_nothing(value: object) -> bool:
    if isinstance(value, str):
        return value.strip()[:5].lower() in _NOTHING
    return value is None or value == [] or value != value  # NaN is how pandas writes an empty cell.


def _label(field: str, value: object) -> str | None:
    if isinstance(value, list) and isinstance(value[0], str):
        value = value[0]
    if isinstance(value, dict | list):
        raise InputError(f"A report's {field} must be text.")
    return None if value is None else unicodedata.normalize("NFC", str(value)).replace("\xa0", " ").strip()


def _key(field: str, value: object) -> str | None:
    """An id without what a spreadsheet adds to numbers, so that links to it hold."""
    label = _label(field, value)
    if label and _ROUNDED_NUMBER.fullmatch(label):
        raise InputError(f"A spreadsheet has rounded the {field} to {label}. Format its column as text.")
    if label and (match := _SPREADSHEET_NUMBER.fullmatch(label)):
        return re.sub(r"\D", "", match[1])
    return label


def _resolved(first: Mapping[str, Any], has_resolution: bool, dates: Dates) -> bool | datetime | None:
    if not has_resolution and not first.keys() & {"status", "resolved"}:
        return None
    status, resolution = (plain(str(first.get(field, ""))) for field in ("status", "resolution"))
    if "duplicate" in resolution + status:
        return None
    if (flag := _YES_OR_NO.get(str(first.get("resolved")).strip().lower())) is not None:
        return flag
    is_closed = bool(resolution) or status in _CLOSED
    if resolution in _OPEN or status in _OPEN or (has_resolution and status and not is_closed):
        return False
    return dates.read(first["resolved"]) if "resolved" in first else is_closed


def _body(filled: Row) -> dict[str, Any]:
    if traces := filled.get("traces"):
        return {"traces": traces_from(traces[0])}
    if frames := filled.get("frames"):
        return {"frames": _names(frames[0])}
    texts = []
    for stack in filled.get("stack", ()):
        if isinstance(stack, list) and all(isinstance(line, str) for line in stack):
            stack = "\n".join(stack)
        if isinstance(stack, str) and _BARE_FRAMES.fullmatch(stack):
            return {"frames": _names(stack)}
        texts.append(stack)
    texts += filled.get("text", ())
    if len(texts) > 1:
        # A description's trace, or else the first comment's: later ones may be of other bugs.
        texts = [next((text for text in texts if isinstance(text, str) and parse(text)), texts[0])]
    return {"text": texts[0] if texts else ""}


def _names(frames: Any) -> Any:
    """A list of names, from a cell that holds one a line or a list as Python or JSON prints it."""
    if not isinstance(frames, str):
        return frames
    if re.match(r"""\s*\[\s*["'\]]""", frames):
        with suppress(ValueError, RecursionError):
            return json.loads(frames)
        return [name for _, name in re.findall(r"""(["'])(.*?)\1""", frames)]
    return [line.strip() for line in frames.splitlines() if line.strip()]
