"""Which stretches of a log are worth parsing: those near a literal that traces hold."""

import re
from bisect import bisect_left
from io import BytesIO
from itertools import accumulate, compress, pairwise
from operator import not_
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from samecrash.config import MEGABYTE
from samecrash.parsing import HINTS

# Leftmost matching lets the library use SIMD, which is three times as fast, for up to 64 literals.
_SEARCH = BytesAhoCorasick(HINTS, MatchKind.LeftmostFirst, Implementation.DFA)
_RECORD = re.compile(rb'\{"|[^\n]{0,40}?(?:\d:\d\d:\d\d|INFO|DEBUG|WARN)')
_VARYING = b"0123456789abcdef"
_SAMPLE = 16_384
_SHAPES_KEPT = 200_000

# A window reaches past a hint until the lines passed cost this much. Indented lines, such as gdb's
# local variables, are likely part of a trace, and other records of the log are likely not.
_REACH = 500
_INDENTED_COST = 1
LINE_COST = 10
RECORD_COST = 100


class Window(NamedTuple):
    start: int
    stop: int
    next_hint: int


def has_hint(text: str) -> bool:
    return bool(_SEARCH.find_matches_as_indexes(text.encode(errors="replace")))


def is_record(line: bytes) -> bool:
    """Whether a logger wrote the start of this line."""
    return bool(_RECORD.match(line))


class Sieve:
    """Finds the hinted lines of one log, and learns which of its messages only look like traces.

    Many loggers put `Cart.java:12` on every line. A trace is not lost by passing over lines like those
    seen outside any, since one hint is enough.
    """

    def __init__(self) -> None:
        self._harmless: set[int] = set()

    def hinted_lines(self, data: bytes) -> list[int]:
        """Where the lines start that have a hint and are not known to be harmless."""
        sample = data[:_SAMPLE]
        is_dense = 2 * len(_SEARCH.find_matches_as_indexes(sample)) > sample.count(b"\n")
        return self._shapes_first(data) if is_dense else self._hints_first(data)

    def _shapes_first(self, data: bytes) -> list[int]:
        """Runs no Python code for a harmless line."""
        shapes = map(hash, data.translate(None, _VARYING).split(b"\n"))
        bounds = pairwise(accumulate(map(len, BytesIO(data)), initial=0))
        unknown = compress(bounds, map(not_, map(self._harmless.__contains__, shapes)))
        return [start for start, stop in unknown if _SEARCH.find_matches_as_indexes(b"\n" + data[start:stop])]

    def _hints_first(self, data: bytes) -> list[int]:
        starts, stop = [], 0
        for _, offset, _ in _SEARCH.find_matches_as_indexes(data):
            if offset + 1 >= stop:
                start = data.rfind(b"\n", 0, offset + 1) + 1
                stop = data.find(b"\n", start) + 1 or len(data) + 1
                if _shape(data[start : stop - 1]) not in self._harmless:
                    starts.append(start)
        return starts

    def learn_harmless(self, lines: list[bytes]) -> None:
        if len(self._harmless) > _SHAPES_KEPT:
            self._harmless.clear()
        self._harmless.update(map(_shape, filter(is_record, lines)))


def _shape(line: bytes) -> int:
    return hash(line.translate(None, _VARYING))


def window(data: bytes, hints: list[int], at: int, record_cost: int) -> Window:
    """The whole lines within reach of the hinted line `hints[at]`, and of those that it leads to."""
    start, stop = reach_back(data, hints[at], record_cost), hints[at] + 1
    while at < len(hints) and (hints[at] < stop or reach_back(data, hints[at], record_cost) < stop):
        at = max(at + 1, bisect_left(hints, stop))
        stop = _reach_on(data, hints[at - 1], record_cost)
    return Window(start, stop, at)


def reach_back(data: bytes, start: int, record_cost: int = LINE_COST) -> int:
    """How far a window reaches back from the start of a line."""
    spent, farthest = 0, max(start - MEGABYTE, 0)
    while start > farthest and spent < _REACH:
        start = data.rfind(b"\n", 0, start - 1) + 1
        spent += _cost(data, start, record_cost)
    return start


def _reach_on(data: bytes, start: int, record_cost: int) -> int:
    spent, stop = 0, data.find(b"\n", start) + 1 or len(data)
    while stop < len(data) and spent < _REACH:
        spent += _cost(data, stop, record_cost)
        stop = data.find(b"\n", stop) + 1 or len(data)
    return stop


def _cost(data: bytes, start: int, record_cost: int) -> int:
    if data[start] in b" \t":
        return _INDENTED_COST
    return record_cost if record_cost != LINE_COST and _RECORD.match(data, start) else LINE_COST
