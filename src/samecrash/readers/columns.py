"""The usual names of columns and keys, and the fields they fill."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from samecrash.errors import InputError

# Patterns for a name in lower case without spaces or punctuation, best first.
_STACK = "(customfield|exception|error|crash|full|raw)?(stacktrace|traceback|backtrace|callstack)"
_USUAL = {
    "traces": "traces",
    "frames": "frames",
    "stack": rf"{_STACK}s? stack trace {_STACK}\w{{1,20}}",
    "text": r"text description longdesc body details exception log raw content message error environment "
    r"comments?(body)?\d*",
    "id": "id reportid crashid eventid uuid",
    "key": "issuekey key bugid bug issueid (issue|bug)number",
    "ticket": "ticket ticket(id|key|number)",
    "created": "created (created|creation|opened|reported)(at|on|date|time|ts) opened opendate "
    "(date|time)(created|generated) reported timestamp date(and)?time date time",
    "title": "title summary shortdesc subject",
    "component": "components?",
    "severity": "severity bugseverity priority level",
    "release": "release affectsversions? version appversion",
    "project": "project",
    "bucket": "bucket",
    "duplicate_of": "dup(e|licate)?(of|id) outwardissuelinkduplicates? inwardissuelinkduplicates?",
    "resolved": "resolved (resolved|resolution|closed)(at|on|date) (cf)?lastresolved",
    "resolution": "resolution",
    "status": "statuscategory status bugstatus state",
    "fingerprint": "fingerprint",
}
_PATTERNS = {field: [re.compile(name) for name in names.split()] for field, names in _USUAL.items()}
_BODIES = ("traces", "frames", "stack", "text")
# In Windows' event logs, the id is that of a kind of event.
_OF_EVENT_LOGS = {"providername", "leveldisplayname", "taskcategory", "entrytype"}
_NOT_LETTERS = re.compile(r"[\W_]")

Layout = Mapping[str, Sequence[int]]
"""For each field, the positions of the columns that may hold it, best first."""

Row = Mapping[str, Sequence[Any]]
"""For each field that a record has columns for, their values, best first."""


def plain(name: str) -> str:
    return _NOT_LETTERS.sub("", name[:200].casefold())


def layout_of(names: Iterable[str], named: Mapping[str, str]) -> Layout:
    """Where the fields are. `named` holds the user's own choices."""
    return _layout(tuple(names), tuple(named.items()))


def row_of(layout: Layout, cells: Sequence[object]) -> Row:
    return {field: [cells[at] for at in places if at < len(cells)] for field, places in layout.items()}


def has_body(fields: Iterable[str]) -> bool:
    return any(field in _BODIES for field in fields)


def check_fields(named: Iterable[str]) -> None:
    for field in named:
        if field not in _USUAL:
            raise InputError(f"{field!r} is not a field of a report. Known: {', '.join(_USUAL)}.")


def check_present(named: Mapping[str, str], names: Sequence[str]) -> None:
    present = set(map(plain, names))
    for name in named.values():
        if plain(name) not in present:
            raise InputError(f"No column is named {name!r}. There are: {listed(names)}.")


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:40])


@lru_cache(maxsize=64)
def _layout(names: tuple[str, ...], named: tuple[tuple[str, str], ...]) -> Layout:
    keys = [plain(name) for name in names]
    chosen = {field: [at for at, key in enumerate(keys) if key == plain(name)] for field, name in named}
    taken = {at for places in chosen.values() for at in places}
    free = [(at, key) for at, key in enumerate(keys) if at not in taken]
    usual = {
        field: list(dict.fromkeys(at for name in patterns for at, key in free if name.fullmatch(key)))
        for field, patterns in _PATTERNS.items()
        if field not in _BODIES or not has_body(chosen)
    }
    if _OF_EVENT_LOGS.intersection(keys):
        del usual["id"]
    return {field: places for field, places in (usual | chosen).items() if places}
