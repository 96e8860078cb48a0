"""The rules that work on a whole stack, in their order, for each exception of a trace."""

from collections.abc import Iterator, Sequence
from itertools import compress
from operator import itemgetter
from typing import NamedTuple, TypeVar

from samecrash.config import Settings
from samecrash.model import Frame, Thrown, Trace
from samecrash.normalize.crash import Stack
from samecrash.normalize.memo import Memo
from samecrash.normalize.naming import CALLS, Call, Naming, Origin, Printed
from samecrash.normalize.paths import folder_of
from samecrash.normalize.recursion import first_positions, overflow_positions
from samecrash.normalize.shared import whole_stacks
from samecrash.normalize.text import masked, simple_type

Item = TypeVar("Item")

_MESSAGES = Memo(masked)
_TYPES = Memo(simple_type)
_printed = itemgetter(0, 1, 2)
_senders_word = itemgetter(4)
_name = itemgetter(0)


class Change(NamedTuple):
    """What one rule did. `after` is empty when it dropped something."""

    rule: str
    before: str
    after: str


class Reduced(NamedTuple):
    """One exception after the rules. `frames`, `calls` and `names` are those kept, and run in step."""

    type: str | None
    message: str
    frames: Sequence[Frame]
    calls: Sequence[Call]
    names: tuple[str, ...]
    blind: bool
    """The place of the crash has no name."""

    def stack(self, own: Origin) -> Stack:
        lines = tuple([frame.line or 0 for frame in self.frames])
        return Stack(self.type, self.message, self.names, lines, in_app_flags(self.frames, self.calls, own))


def in_app_flags(frames: Sequence[Frame], calls: Sequence[Call], own: Origin) -> tuple[bool, ...]:
    """The settings decide first, then the sender, then where the code came from."""
    return tuple(
        [
            claimed or (origin <= own if said is None else said)
            for said, (_, _, origin, claimed, _) in zip(map(_senders_word, frames), calls, strict=True)
        ]
    )


def own_origin(chain: Sequence[Reduced]) -> Origin:
    """With no frame outside the installed packages, the application is itself installed."""
    for reduced in chain:
        for call in reduced.calls:
            if call.origin is Origin.OWN or call.claimed:
                return Origin.OWN
    return Origin.INSTALLED


def naming_of(trace: Trace, settings: Settings) -> Naming:
    script_folder = ""
    if trace.language == "python" and trace.exceptions and (frames := trace.exceptions[0].frames):
        entry = frames[-1]
        if entry.function == "<module>" and entry.file and not entry.file.endswith("__init__.py"):
            script_folder = folder_of(entry.file)
    return Naming(trace.language, tuple(settings.in_app), tuple(settings.ignore_frames), script_folder)


def calls_of(frames: Sequence[Frame], naming: Naming) -> list[Call]:
    printed: Iterator[Printed] = map(_printed, frames)
    return list(map(CALLS[naming].__getitem__, printed))


def reduce(trace: Trace, naming: Naming, changes: list[Change] | None = None) -> list[Reduced]:
    """Apply the rules to each exception, and add what the stack rules did to `changes`."""
    chain = []
    for thrown, frames in zip(trace.exceptions, whole_stacks(trace), strict=True):
        if changes is not None and len(frames) > len(thrown.frames):
            changes.append(Change("shared-frames", _count(len(thrown.frames)), _count(len(frames))))
        chain.append(_reduce(thrown, frames, naming, changes))
    return chain


def _reduce(thrown: Thrown, frames: Sequence[Frame], naming: Naming, changes: list[Change] | None) -> Reduced:
    kind = _TYPES[thrown.type] or None if thrown.type else None
    message = _MESSAGES[thrown.message] if thrown.message else ""
    calls = calls_of(frames, naming)
    names = list(map(_name, calls))
    blind = False
    if not all(names):
        if start := _below_handler(calls):
            if changes is not None:
                changes += [Change("crash-handler", name, "") for name in names[:start] if name]
            frames, calls, names = frames[start:], calls[start:], names[start:]
        blind = _is_blind(calls)
        frames, calls = list(compress(frames, names)), list(compress(calls, names))
        names = list(filter(None, names))
    if len(set(names)) < len(names):
        overflow = overflow_positions(names, kind, message)
        kept = overflow or first_positions(names)
        if changes is not None:
            changes.append(
                Change("stack-overflow" if overflow else "recursion", _count(len(names)), _count(len(kept)))
            )
        frames, calls, names = _at(kept, frames), _at(kept, calls), _at(kept, names)
    if changes is not None:
        if kind and thrown.type and kind != thrown.type:
            changes.append(Change("type-name", thrown.type, kind))
        if thrown.message and message != thrown.message:
            changes.append(Change("message-ids", thrown.message, message))
    return Reduced(kind, message, frames, calls, tuple(names), blind)


def _at(positions: Sequence[int], items: Sequence[Item]) -> list[Item]:
    return list(map(items.__getitem__, positions))


def _below_handler(calls: Sequence[Call]) -> int:
    """Where the code that faulted starts: above it ran a signal handler or a deferred `recover`."""
    faults = [at for at, call in enumerate(calls) if call.dropped_by == "crash-handler"]
    return faults[-1] + 1 if faults and any(map(_name, calls[faults[-1] :])) else 0


def _is_blind(calls: Sequence[Call]) -> bool:
    """Whether the program's own innermost frame may be among those with no name.

    A single one, called by the program, is a jump to nowhere from a known place.
    """
    nameless = 0
    for call in calls:
        if call.origin is not Origin.LIBRARY:
            return nameless > 1
        nameless += call.dropped_by == "nameless"
    return nameless > 0


def _count(frames: int) -> str:
    return f"{frames} frame{'s' * (frames != 1)}"
