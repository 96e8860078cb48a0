"""Logs: one report for each trace, with its time."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from samecrash.model import Report
from samecrash.readers.dates import AmbiguousDateError, Dates
from samecrash.readers.entry import Found, Options, Problem
from samecrash.readers.excerpts import Excerpt, Excerpts, Line
from samecrash.readers.source import Source
from samecrash.readers.stamps import Clock, is_mention, stamp_in

_CAUSE_PRINTED_FIRST = ("python", "php")
_HEADING_LINES = 3
"""A log message this close above a trace is kept with it."""
_MESSAGE_LINES = 10


class _Time(NamedTuple):
    written: str
    moment: datetime
    is_mention: bool = False


def occurrences(source: Source, options: Options) -> Iterator[Found | Problem]:
    clock = Clock(Dates(options.day_first), source.modified)
    clock.learn(source.head)
    excerpts = Excerpts(source)
    time = None
    for excerpt in excerpts:
        if isinstance(excerpt, Problem):
            yield excerpt
            continue
        text = "\n".join(line.text for line in excerpt.lines)
        if _is_unfinished(excerpt, text):
            continue
        try:
            back, time = _nearest_time(excerpt, clock) or (0, time)
        except AmbiguousDateError as error:
            yield Problem(excerpt.place, str(error))
            return
        heading = excerpt.before[-back:] if 0 < back <= _HEADING_LINES else []
        record = excerpt.lines[0].record
        report = Report(
            "".join(f"{line.text}\n" for line in heading) + text,
            id=excerpts.trail.id(time.written + _opening(excerpt, text) if time else text.rstrip()),
            created=time.moment if time else None,
            severity=record.level if record else None,
        )
        yield Found(excerpt.place, report)


def _nearest_time(excerpt: Excerpt, clock: Clock) -> tuple[int, _Time] | None:
    """How many lines above the trace its time stands, and that time."""
    mention = None
    for back, line in enumerate(chain(excerpt.lines[:1], reversed(excerpt.before))):
        if mention and back > mention[0] + _MESSAGE_LINES:
            break
        if time := _time_of(line, clock):
            if not time.is_mention:
                return back, time
            mention = mention or (back, time)
    return mention


def _time_of(line: Line, clock: Clock) -> _Time | None:
    if line.record and line.record.time and (moment := clock.read_value(line.record.time)):
        return _Time(str(line.record.time), moment)
    if (stamp := stamp_in(line.text)) and (moment := clock.read(stamp)):
        return _Time(stamp[0], moment, is_mention(stamp))
    return None


def _opening(excerpt: Excerpt, text: str) -> str:
    """The text up to the crashing function: what a trace has in common with itself cut short.

    With a time and all the text before it, this tells one occurrence from any other. Without a time
    it would not, as two runs of a program may print the same up to here.
    """
    trace = excerpt.trace
    first = trace.exceptions[-1 if trace.language in _CAUSE_PRINTED_FIRST else 0]
    function = first.frames[0].function if first.frames and not excerpt.lines[0].record else None
    return text[: text.find(function) + len(function)] if function and function in text else text.rstrip()


def _is_unfinished(excerpt: Excerpt, text: str) -> bool:
    """Python prints the crash last, so a traceback that is still being written says nothing yet."""
    outermost = excerpt.trace.exceptions[0]
    return excerpt.ends_file and not outermost.type and "Traceback (most recent call last)" in text
