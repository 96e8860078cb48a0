"""The traces of a report, in whichever of its three forms it came."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from samecrash import parsing
from samecrash.config import LIMITS
from samecrash.errors import LimitError
from samecrash.model import Frame, Report, Thrown, Trace
from samecrash.normalize.memo import Memo

_SAMPLE = 12
_SAMPLE_LENGTH = 300
# The first group that matches a name votes for its language.
_SHAPES = re.compile(
    r"""(?P<rust>(?:core|alloc)::[\w:<>]+$|<.*\ as\ |.*(?:::h[\da-f]{16}$|\{\{closure))
      | (?P<php>[\w\\]+->\w|\w+\\[\w\\]+::)
      | (?P<native>.*(?:::|@0x)|[\w@]+(?:\(.*)?$|\?\?$)
      | (?P<dotnet>(?:System|Microsoft)\.|.*(?:>[bdg]__|\.\.ctor))
      | (?P<go>(?:main|runtime)\.[a-z]\w*$|.*\.\(\*|[\w.-]+(?:/[a-z][\w-]*)+\.\w+(?:\.\w+)?$)
      | (?P<java>(?:at\ )?[\w$/@.-]+\.[\w$<>-]+(?:\ ?\(.*)?$)""",
    re.VERBOSE,
)


def traces_of(report: Report) -> list[Trace]:
    """An SDK's traces, or else the bare frames as one trace, or else those in the text."""
    if report.traces:
        return list(report.traces)
    if report.frames and any(map(str.strip, report.frames)):
        _check_frames(len(report.frames))
        return [Trace(_language_of(report.frames), (Thrown(frames=tuple(map(Frame, report.frames))),))]
    return parsing.parse(report.text) if report.text else []


def with_members(traces: Sequence[Trace]) -> list[Trace]:
    """Each trace, after the members of its exception groups: they are what went wrong."""
    flat = list(_flatten(traces, 0))
    _check_frames(sum([len(thrown.frames) for trace in flat for thrown in trace.exceptions]))
    return flat


def _flatten(traces: Sequence[Trace], depth: int) -> Iterator[Trace]:
    if depth > LIMITS.nesting:
        raise LimitError(f"Exception groups are nested more than {LIMITS.nesting} deep.")
    for trace in traces:
        if len(trace.exceptions) > LIMITS.chain_depth:
            raise LimitError(f"A cause chain has more than {LIMITS.chain_depth:,} exceptions.")
        for thrown in trace.exceptions:
            if thrown.members:
                yield from _flatten(thrown.members, depth + 1)
        if any(thrown.frames or thrown.type or thrown.message for thrown in trace.exceptions):
            yield trace


def _check_frames(count: int) -> None:
    if count > LIMITS.frames:
        raise LimitError(f"The report has {count:,} frames; the limit is {LIMITS.frames:,}.")


def _language_of(names: Sequence[str]) -> str:
    sample = [name[:_SAMPLE_LENGTH].strip() for name in names[:_SAMPLE]]
    votes = Counter(map(_SHAPE_OF.__getitem__, sample))
    # A language with marks of its own also has names that look like Java's or C++'s.
    for language in ("rust", "php", "dotnet", "go"):
        if votes[language]:
            return language
    return votes.most_common(1)[0][0]


def _shape_of(name: str) -> str:
    match = _SHAPES.match(name)
    return (match and match.lastgroup) or "unknown"


_SHAPE_OF = Memo(_shape_of)
