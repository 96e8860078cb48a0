"""Rows of named values to reports: the usual names of columns, and what trackers put in them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from samecrash.errors import InputError
from samecrash.model import Report
from samecrash.readers.dates import Dates
from samecrash.readers.entry import Options
from samecrash.readers.records import traces_from

# Patterns for a name in lower case without spaces or punctuation, best first.
_USUAL = {
    "frames": "frames functions",
    "traces": "traces",
    "stack": r"(customfield|exception|error|crash|full|raw)?(stacktrace|traceback|backtrace|callstack)\w* "
    "stack trace",
    "text": r"text description longdesc body details exception log content message error environment "
    r"comments?(body)?\d*",
    "id": "id reportid crashid eventid uuid",
    "ticket": "ticket ticket(id|key|number) issuekey key bugid bug issueid (issue|bug)number",
    "created": "created (created|creation|opened|reported)(at|on|date|time|ts) opened opendate datecreated "
    "reported timestamp datetime date time",
    "title": "title summary shortdesc subject",
    "component": "components?",
    "severity": "severity bugseverity priority level",
    "release": "release affectsversions? version appversion",
    "project": "project",
    "bucket": "bucket dup(e|licate)?(of|id) duplicateofbug outwardissuelinkduplicates? "
    "inwardissuelinkduplicates?",
    "resolved": "resolved (resolved|resolution|closed)(at|on|date) cflastresolved lastresolved",
    "resolution": "resolution statereason",
    "status": "statuscategory status bugstatus state",
    "fingerprint": "fingerprint",
}
_PATTERNS = {field: [re.compile(name) for name in names.split()] for field, names in _USUAL.items()}
_BODIES = ("traces", "frames", "stack", "text")
_NOTHING = {"", "-", "---", "n/a", "#n/a", "na", "null", "none", "nan"}
_YES_OR_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CLOSED = {"resolved", "closed", "done", "verified", "fixed", "completed", "released"}
_NOT_RESOLVED = {"unresolved", "reopened"}
_BARE_FRAMES = re.compile(r"(?:[ \t]*[^\s:.]++(?:\.|::)[^\s]++\s*+)++")

Layout = Mapping[str, Sequence[int]]
"""For each field, the positions of the columns that may hold it, best first."""


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


class Columns:
    """Makes the reports of one file."""

    def __init__(self, options: Options) -> None:
        self._named = tuple((field.lower(), name) for field, name in options.columns.items())
        self.dates = Dates(options.day_first)
        for field, _ in self._named:
            if field not in _USUAL:
                raise InputError(f"{field!r} is not a field of a report. Known: {', '.join(_USUAL)}.")

    def layout(self, names: Iterable[str]) -> Layout:
        return _layout(tuple(names), self._named)

    def missing(self, names: Iterable[str]) -> list[str]:
        """The columns that the user named and `names` lacks."""
        present = set(map(plain, names))
        return [name for _, name in self._named if plain(name) not in present]

    def learn(self, layout: Layout, cells: Sequence[object]) -> None:
        for field in ("created", "resolved"):
            for value in _filled(layout, cells, field):
                self.dates.learn(value)

    def report(self, layout: Layout, cells: Sequence[object], derived_id: str) -> Report:
        row = {field: values[0] for field in layout if (values := _filled(layout, cells, field))}
        labels = {
            field: _label(field, row.get(field))
            for field in ("id", "ticket", "title", "component", "severity", "release", "project", "bucket")
        }
        labels["id"] = labels["id"] or labels["ticket"] or derived_id
        return Report(
            **_body(layout, cells, row),
            **labels,
            created=self.dates.read(row["created"]) if "created" in row else None,
            resolved=self._resolved(row, "resolution" in layout),
            fingerprint=row["fingerprint"] if isinstance(row.get("fingerprint"), list) else None,
        )

    def _resolved(self, row: Mapping[str, Any], has_resolution: bool) -> bool | datetime | None:
        status, resolution = (plain(str(row.get(field, ""))) for field in ("status", "resolution"))
        if "duplicate" in resolution + status:
            return None
        if (flag := _YES_OR_NO.get(str(row.get("resolved")).strip().lower())) is not None:
            return flag
        if resolution in _NOT_RESOLVED or status in _NOT_RESOLVED:
            return False
        if status and not resolution and status not in _CLOSED:
            return False
        if "resolved" in row:
            return self.dates.read(row["resolved"])
        return True if resolution or status else False if has_resolution else None


def has_body(layout: Layout) -> bool:
    return any(field in layout for field in _BODIES)


@lru_cache(maxsize=256)
def _layout(names: tuple[str, ...], named: tuple[tuple[str, str], ...]) -> Layout:
    keys = [plain(name) for name in names]
    chosen = {field: [at for at, key in enumerate(keys) if key == plain(name)] for field, name in named}
    taken = {at for positions in chosen.values() for at in positions}
    layout = {
        field: [
            at for name in usual for at, key in enumerate(keys) if at not in taken and name.fullmatch(key)
        ]
        for field, usual in _PATTERNS.items()
        if field not in _BODIES or not has_body(chosen)
    }
    return {field: positions for field, positions in (layout | chosen).items() if positions}


def _filled(layout: Layout, cells: Sequence[object], field: str) -> list[Any]:
    values = (cells[at] for at in layout.get(field, ()) if at < len(cells))
    return [
        value
        for value in values
        if value is not None and not (isinstance(value, str) and value.strip()[:5].lower() in _NOTHING)
    ]


def _label(field: str, value: object) -> str | None:
    if isinstance(value, dict | list):
        raise InputError(f"A report's {field} must be text.")
    return None if value is None else str(value).strip()


def _body(layout: Layout, cells: Sequence[object], row: Mapping[str, Any]) -> dict[str, Any]:
    if "traces" in row:
        return {"traces": traces_from(row["traces"])}
    names = row.get("frames", row.get("stack"))
    if isinstance(names, str) and ("frames" in row or _BARE_FRAMES.fullmatch(names)):
        names = [line.strip() for line in names.splitlines() if line.strip()]
    if isinstance(names, list):
        return {"frames": names}
    return {"text": row.get("stack", row.get("text", ""))}
