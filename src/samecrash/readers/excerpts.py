"""The traces in a stream of text, found without parsing the lines far from any."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from samecrash.config import LIMITS, MEGABYTE
from samecrash.errors import LimitError
from samecrash.model import Trace
from samecrash.parsing import locate
from samecrash.readers.entry import Place, Problem
from samecrash.readers.hints import hint_offsets
from samecrash.readers.identity import Trail
from samecrash.readers.json_logs import Logged, logged_in
from samecrash.readers.source import Source, too_long

_BLOCK = MEGABYTE
_MARGIN = 50
"""How many lines of a trace may lie before its first hint, between two, or after its last."""


class Line(NamedTuple):
    text: str
    record: Logged | None


@dataclass(frozen=True, slots=True)
class Excerpt:
    place: Place
    trace: Trace
    """The first, where several share a line or are the threads of one dump."""
    lines: list[Line]
    before: list[Line]
    """The lines that lead up to it, back to the excerpt before at most."""
    ends_file: bool


@dataclass(slots=True)
class _Span:
    trace: Trace
    start: int
    stop: int


class Excerpts:
    """Iterates once. While an excerpt is being handled, `trail` covers the text before it."""

    def __init__(self, source: Source) -> None:
        self.trail = Trail()
        self._source = source
        self._data = b""
        self._passed = 0
        self._line = 1

    def __iter__(self) -> Iterator[Excerpt | Problem]:
        is_last = False
        while not is_last:
            # A trace that outgrows the block doubles it, so that it is not parsed again and again.
            size = max(_BLOCK, len(self._data))
            block = self._source.read(size)
            is_last = not block or (self._source.is_small and len(block) < size)
            try:
                block += self._source.readline()
            except LimitError as error:
                block = block[: block.rfind("\n") + 1] + "\n"
                yield Problem(self._place(self._data.count(b"\n") + block.count("\n") - 1), str(error))
            self._data += block.encode()
            yield from self._scan(is_last)
            self._data, self._passed = self._data[self._passed :], 0

    def _scan(self, is_last: bool) -> Iterator[Excerpt | Problem]:
        """Yield what cannot change as more is read, and pass all text that no later trace needs."""
        data = self._data
        settled = len(data) if is_last else _lines_back(data, len(data))
        for start, stop in _windows(data):
            raw = data[start:stop].split(b"\n")
            offsets = list(accumulate((len(line) + 1 for line in raw), initial=start))
            lines = _lines(data[start:stop].decode(), is_last and stop == len(data))
            try:
                spans = _spans(lines)
            except LimitError as error:
                self._pass(start)
                yield Problem(self._place(), str(error))
                self._pass(stop)
                continue
            previous = 0
            for span in spans:
                begin, end = offsets[span.start], min(offsets[span.stop], stop)
                if end - begin > LIMITS.report_size:
                    self._pass(begin)
                    yield Problem(self._place(), str(too_long()))
                elif end > settled:
                    self._pass(_lines_back(data, min(begin, settled)))
                    return
                else:
                    self._pass(begin)
                    before = lines[max(previous, span.start - _MARGIN) : span.start]
                    ends_file = is_last and span is spans[-1] and data.count(b"\n", end) < 2
                    yield Excerpt(self._place(), span.trace, lines[span.start : span.stop], before, ends_file)
                self._pass(end)
                previous = span.stop
        self._pass(_lines_back(data, settled))

    def _pass(self, offset: int) -> None:
        if offset > self._passed:
            self.trail.add(memoryview(self._data)[self._passed : offset])
            self._line += self._data.count(b"\n", self._passed, offset)
            self._passed = offset

    def _place(self, ahead: int = 0) -> Place:
        return Place(self._source.name, self._line + ahead)


def unwrapped(text: str) -> str:
    """A log with each JSON record replaced by its text."""
    return "\n".join(line.text for line in _lines(text, ends_file=False))


def _lines(text: str, ends_file: bool) -> list[Line]:
    lines = [
        Line(record.text, record) if (record := logged_in(line)) else Line(line, None)
        for line in text.split("\n")
    ]
    if (
        ends_file
        and lines[-1].record is None
        and lines[-1].text.startswith('{"')
        and lines[-1].text[-1] != "}"
    ):
        lines[-1] = Line("", None)  # A record that is still being written.
    return lines


def _spans(lines: list[Line]) -> list[_Span]:
    """The traces by their place in `lines`, where one JSON record may be many lines of text."""
    ends = list(accumulate(line.text.count("\n") + 1 for line in lines))
    spans: list[_Span] = []
    for trace, start, stop in locate("\n".join(line.text for line in lines)):
        span = _Span(trace, bisect_left(ends, start + 1), min(bisect_left(ends, stop) + 1, len(lines)))
        last = spans[-1] if spans else None
        if last and (span.start < last.stop or _are_one_dump(last, span)):
            last.stop = max(last.stop, span.stop)
        else:
            spans.append(span)
    return spans


def _are_one_dump(first: _Span, second: _Span) -> bool:
    return second.start - first.stop < _MARGIN and all(
        span.trace.thread and not span.trace.exceptions[0].type and not span.trace.exceptions[0].message
        for span in (first, second)
    )


def _windows(data: bytes) -> Iterator[tuple[int, int]]:
    """The stretches of whole lines within the margin of a hint."""
    hints = hint_offsets(data)
    at = 0
    while at < len(hints):
        start, stop = _lines_back(data, hints[at]), 0
        while at < len(hints) and (not stop or hints[at] < stop or _lines_back(data, hints[at]) < stop):
            at = max(at + 1, bisect_left(hints, stop))
            stop = _lines_on(data, hints[at - 1])
        yield start, stop


def _lines_back(data: bytes, offset: int) -> int:
    """The start of the line a margin above `offset`. Very long lines make the margin fewer."""
    farthest = offset - _BLOCK
    for _ in range(_MARGIN + 1):
        offset = data.rfind(b"\n", 0, offset)
        if offset < 0 or offset < farthest:
            break
    return offset + 1


def _lines_on(data: bytes, offset: int) -> int:
    for _ in range(_MARGIN + 1):
        offset = data.find(b"\n", offset) + 1
        if not offset:
            return len(data)
    return offset
