"""The traces in a stream of text, found without parsing the lines far from any."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from samecrash.config import LIMITS, MEGABYTE
from samecrash.errors import LimitError
from samecrash.model import Trace
from samecrash.parsing import trace_lines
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


class _Strand(NamedTuple):
    """One report's trace, and which lines are its own."""

    trace: Trace
    lines: set[int]


@dataclass(slots=True)
class _Span:
    """Lines that hold one report, or those of several sources that crashed at once."""

    strands: list[_Strand]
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
                before = part.lines[previous : span.start]
                ends_file = is_last and span is part.spans[-1] and data.count(b"\n", end) < 3
                for trace, own in span.strands:
                    numbers = sorted(own) if span.strands[1:] else range(span.start, span.stop)
                    lines = [part.lines[number] for number in numbers]
                    yield Excerpt(self._place(numbers[0] - span.start), trace, lines, before, ends_file)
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


def _strands(lines: list[Line]) -> Iterator[_Strand]:
    """The traces by their place in `lines`, where one JSON record may be many lines of text."""
    whole = [at for at, line in enumerate(lines) if line.record and line.record.is_whole]
    for start, stop in pairwise(sorted({0, *whole, *(at + 1 for at in whole), len(lines)})):
        texts = [line.text for line in lines[start:stop]]
        owners = [at for at, text in enumerate(texts, start) for _ in range(text.count("\n") + 1)]
        for trace, own in trace_lines("\n".join(texts)):
            yield _Strand(trace, set(map(owners.__getitem__, own)))


def _spans(lines: list[Line]) -> list[_Span]:
    spans: list[_Span] = []
    for strand in sorted(_strands(lines), key=lambda strand: min(strand.lines)):
        start, stop = min(strand.lines), max(strand.lines) + 1
        last = spans[-1] if spans else None
        if last and (_are_one_dump(last, strand) or not strand.lines.isdisjoint(last.strands[-1].lines)):
            last.strands[-1].lines.update(strand.lines)
        elif last and start < last.stop:
            last.strands.append(strand)
        else:
            spans.append(last := _Span([strand], start, stop))
        last.stop = max(last.stop, stop)
    return spans


def _are_one_dump(span: _Span, strand: _Strand) -> bool:
    return min(strand.lines) - span.stop < _LINES_BETWEEN_THREADS and all(
        trace.thread and not trace.exceptions[0].type and not trace.exceptions[0].message
        for trace, _ in (span.strands[-1], strand)
    )
