"""Traces as pages show them: one with its library runs folded, or two side by side."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest
from typing import Generic, NamedTuple, TypeVar

from samecrash.config import Settings
from samecrash.errors import NoTraceError
from samecrash.measures import aligned
from samecrash.model import Frame, Report, Thrown, Trace
from samecrash.normalize import Named, frame_names, normalize, traces_of

_MOST_EXCEPTIONS = 40
_INNER_FRAMES, _OUTER_FRAMES = 150, 30
_MOST_ALIGNED = 200
_SHORTEST_FOLD = 3
_LONGEST_NAME = 300
_OWNER = re.compile(r"[\w.:/\\$@-]*(?:\.|::?|\\|->)(?=[\w<$])")

T = TypeVar("T")


class Call(NamedTuple):
    owner: str
    """The package or class, which is shown fainter."""
    name: str
    in_app: bool
    place: str = ""


class Run(NamedTuple, Generic[T]):
    rows: list[T]
    folded: bool = False
    skipped: int = 0
    """Frames that are left out before these."""


class Raised(NamedTuple):
    lead: str
    thrown: Thrown
    runs: list[Run[Call]]


class Pair(NamedTuple):
    left: Call | None
    right: Call | None
    same: bool


class Side(NamedTuple):
    """A crash as matching sees it."""

    title: str
    names: Sequence[str]
    in_app: set[str]
    lines: dict[str, str]


class Comparison(NamedTuple):
    left: Side
    right: Side
    runs: list[Run[Pair]]
    shared: int
    is_cut: bool


def exceptions_of(report: Report, settings: Settings) -> tuple[list[Raised], bool]:
    """The report's exceptions in printed order, and whether there are more than a page shows."""
    found = (raised for trace in traces_of(report) for raised in _raised(trace, "", settings))
    shown = list(islice(found, _MOST_EXCEPTIONS + 1))
    return shown[:_MOST_EXCEPTIONS], len(shown) > _MOST_EXCEPTIONS


def side_of(report: Report, settings: Settings) -> Side:
    try:
        crash = normalize(report, settings)
    except NoTraceError:
        return Side("No trace under the current rules", (), set(), {})
    stacks = [stack for chain in crash.chains for stack in chain]
    lines = {
        name: f":{line}" for it in stacks for name, line in zip(it.frames, it.lines, strict=True) if line
    }
    return Side(crash.title, crash.frames, crash.own_frames, lines)


def compare(left: Side, right: Side) -> Comparison:
    ours, theirs = (
        [_call(name, name in side.in_app, side.lines.get(name, "")) for name in side.names[:_MOST_ALIGNED]]
        for side in (left, right)
    )
    matches = aligned(left.names[:_MOST_ALIGNED], right.names[:_MOST_ALIGNED])
    pairs: list[Pair] = []
    i = j = 0
    for next_i, next_j in [*matches, (len(ours), len(theirs))]:
        pairs += [Pair(a, b, False) for a, b in zip_longest(ours[i:next_i], theirs[j:next_j])]
        if next_i < len(ours):
            pairs.append(Pair(ours[next_i], theirs[next_j], True))
        i, j = next_i + 1, next_j + 1
    dull = [bool(pair.same and pair.left and left.in_app and not pair.left.in_app) for pair in pairs]
    is_cut = max(len(left.names), len(right.names)) > _MOST_ALIGNED
    return Comparison(left, right, _folded(pairs, dull), len(matches), is_cut)


def _raised(trace: Trace, lead: str, settings: Settings) -> Iterator[Raised]:
    lead = lead or (f"Thread {trace.thread[:_LONGEST_NAME]}" if trace.thread else "")
    for thrown, names in zip(trace.exceptions, frame_names(trace, settings), strict=True):
        yield Raised(lead, thrown, _runs(thrown.frames, names))
        lead = "Caused by"
        for label, inner in (("In the group", thrown.members), ("Suppressed", thrown.suppressed)):
            for each in inner:
                yield from _raised(each, label, settings)


def _runs(frames: Sequence[Frame], names: Sequence[Named]) -> list[Run[Call]]:
    has_own = any(named.in_app for named in names)

    def runs(part: slice) -> list[Run[Call]]:
        calls = [
            _call(frame.function or "?", named.in_app and named.name is not None, _place(frame))
            for frame, named in zip(frames[part], names[part], strict=True)
        ]
        return _folded(calls, [has_own and not call.in_app for call in calls])

    if (skipped := len(frames) - _INNER_FRAMES - _OUTER_FRAMES) <= 0:
        return runs(slice(None))
    return [*runs(slice(_INNER_FRAMES)), Run([], skipped=skipped), *runs(slice(-_OUTER_FRAMES, None))]


def _folded(rows: Sequence[T], dull: Sequence[bool]) -> list[Run[T]]:
    """The first row stays in view: it is where the crash happened."""
    runs = []
    for is_dull, group in groupby(range(len(rows)), key=lambda at: at > 0 and dull[at]):
        members = [rows[at] for at in group]
        runs.append(Run(members, is_dull and len(members) >= _SHORTEST_FOLD))
    return runs


def _call(name: str, in_app: bool, place: str = "") -> Call:
    name = name[:_LONGEST_NAME]
    cut = owner.end() if (owner := _OWNER.match(name)) else 0
    return Call(name[:cut], name[cut:], in_app, place)


def _place(frame: Frame) -> str:
    where = (frame.file or frame.module or "")[-_LONGEST_NAME:]
    return f"{where}:{frame.line}" if where and frame.line else where
