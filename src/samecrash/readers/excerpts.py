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
from samecrash.readers.hints import LINE_COST, RECORD_COST, Sieve, Window, is_record, reach_back, window
from samecrash.readers.identity import Trail
from samecrash.readers.json_logs import Logged, logged_in
from samecrash.readers.source import Source

_BLOCK = MEGABYTE
_LINES_BETWEEN_THREADS = 50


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


class _Part(NamedTuple):
    """A parsed window."""

    window: Window
    raw: list[bytes]
    offsets: list[int]
    lines: list[Line]
    spans: list[_Span]
    refusal: str | None = None

    def has_prefixed_trace(self) -> bool:
        """Whether each line of a trace is a record, so that records do not mark where it ends."""
        ends = [span.stop - 1 for span in self.spans]
        return any(is_record(self.raw[end]) and "\n" not in self.lines[end].text for end in ends)


class Excerpts:
    """Iterates once. While an excerpt is being handled, `trail` covers the text before it."""

    def __init__(self, source: Source) -> None:
        self.trail = Trail()
        self._source = source
        self._sieve = Sieve()
        self._data = b""
        self._passed = 0
        self._line = 1

    def __iter__(self) -> Iterator[Excerpt | Problem]:
        is_last = False
        while not is_last:
            # The block grows with a trace that outgrows it, which is then not parsed again and again.
            held = len(self._data)
            size = max(_BLOCK, min(3 * held, LIMITS.report_size - held - _BLOCK))
            block = self._source.read(size)
            is_last = len(block) < size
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
        settled = len(data) if is_last else reach_back(data, len(data))
        hints, at = self._sieve.hinted_lines(data), 0
        while at < len(hints):
            part = self._parsed(window(data, hints, at, RECORD_COST), is_last)
            if part.has_prefixed_trace():
                part = self._parsed(window(data, hints, at, LINE_COST), is_last)
            at = part.window.next_hint
            if part.refusal:
                self._pass(hints[bisect_left(hints, part.offsets[0])])
                yield Problem(self._place(), part.refusal)
                self._pass(part.window.stop)
            previous = 0
            for span in part.spans:
                self._sieve.learn_harmless(part.raw[previous : span.start])
                begin, end = part.offsets[span.start], min(part.offsets[span.stop], len(data))
                if end > settled:
                    self._pass(reach_back(data, min(begin, settled)))
                    return
                self._pass(begin)
                lines, before = part.lines[span.start : span.stop], part.lines[previous : span.start]
                ends_file = is_last and span is part.spans[-1] and data.count(b"\n", end) < 3
                yield Excerpt(self._place(), span.trace, lines, before, ends_file)
                self._pass(end)
                previous = span.stop
            if not part.refusal:
                self._sieve.learn_harmless(part.raw[previous : bisect_left(part.offsets, settled)])
        self._pass(reach_back(data, settled))

    def _parsed(self, where: Window, is_last: bool) -> _Part:
        start = max(where.start, self._passed)
        content = self._data[start : where.stop]
        raw = content.split(b"\n")
        offsets = list(accumulate((len(line) + 1 for line in raw), initial=start))
        lines = _lines(content.decode(), is_last and where.stop == len(self._data))
        try:
            return _Part(where, raw, offsets, lines, _spans(lines))
        except LimitError as error:
            return _Part(where, raw, offsets, lines, [], str(error))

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
    return second.start - first.stop < _LINES_BETWEEN_THREADS and all(
        span.trace.thread and not span.trace.exceptions[0].type and not span.trace.exceptions[0].message
        for span in (first, second)
    )
