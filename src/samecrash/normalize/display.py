"""What the rules made of a trace, for people to read."""

from typing import NamedTuple

from samecrash.config import Settings
from samecrash.model import Trace
from samecrash.normalize.naming import cleaned
from samecrash.normalize.stacks import Change, calls_of, in_app_flags, naming_of, own_origin, reduce


class Named(NamedTuple):
    name: str | None
    """None for a frame that was dropped."""
    in_app: bool


def frame_names(trace: Trace, settings: Settings) -> list[list[Named]]:
    """For each exception, what became of each of its printed frames."""
    naming = naming_of(trace, settings)
    chain = reduce(trace, naming)
    own = own_origin(chain)
    named = []
    for thrown, reduced in zip(trace.exceptions, chain, strict=True):
        kept = set(reduced.names)
        calls = calls_of(thrown.frames, naming)
        names = [call.name if call.name in kept else None for call in calls]
        named.append(list(map(Named, names, in_app_flags(thrown.frames, calls, own))))
    return named


def explain(trace: Trace, settings: Settings) -> list[Change]:
    """Each distinct change: first to single frames, then to whole stacks, then within group members."""
    naming = naming_of(trace, settings)
    changes = []
    for printed in dict.fromkeys(
        cleaned(frame[:3]) for thrown in trace.exceptions for frame in thrown.frames
    ):
        before = printed[0]
        for rule, name in naming.steps(printed):
            if name and name != before:
                changes.append(Change(rule, before or "?", name))
                before = name
        if not name:
            changes.append(Change(rule, before or "?", ""))
    reduce(trace, naming, changes)
    for thrown in trace.exceptions:
        for member in thrown.members:
            changes += explain(member, settings)
    return list(dict.fromkeys(changes))
