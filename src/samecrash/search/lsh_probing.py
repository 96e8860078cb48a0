"""From a query's codes to the few stored traces that are worth a call of the measure."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samecrash.hashing import HashFamily
from samecrash.hashing.ranker import Ranker
from samecrash.hashing.tokens import Traces
from samecrash.measures import Corpus, spread
from samecrash.measures.arrays import Array
from samecrash.search.lsh_tables import Tables

_SMALL_INDEX, _FEW_CALLS = 20_000, 100
"""Past either of these a built-in measure has no budget: it is faster than choosing for it."""
_ROUNDS = ((4, 30), (10, 48), (24, 64))
"""The places of the ranker's shortlist for each call, and the entries read for each place."""
_FIRST_PER_RESULT = 11
_NEAR, _READS_NEAR, _READS_FAR = 0.45, 18, 70
_CLEAR_GAP, _WIDE_GAP = 0.2, 0.4
"""The lead at which a list's k-th place stands out. A collision rate's noise is 0.06 on this scale."""
_MOST_SPARE = 3000
_PAIRS_AT_ONCE = 8192
_FIRST_WIDTH = 256


@dataclass(frozen=True)
class Prober:
    family: HashFamily
    tables: Tables
    frames: Corpus
    ranker: Ranker | None
    slow: bool
    """Whether the measure is a user's function."""
    budget: int | None
    effort: float

    def best(self, queries: Traces, k: int) -> Array:
        """Candidates for each query's best `k`: (query, candidate), padded with -1."""
        size = self.tables.size
        per_result = min(max(size / 200, 5), 20)
        calls = self.budget or math.ceil(self.effort * per_result * max(k, 5))
        if size <= calls:
            return np.tile(np.arange(size, dtype=np.int32), (queries.size, 1))
        codes = self.family.encode_traces(queries)
        thrifty = self.slow or (size <= _SMALL_INDEX and calls <= _FEW_CALLS)
        if not thrifty and not self.budget:
            return self._to_score(queries, codes, k)
        if self.ranker is None or not thrifty:
            return self._nearest(codes, calls, _ROUNDS[-1][1], least=1)
        rows = np.full((queries.size, 0), -1, np.int32)
        for some, shortlists in self._to_rank(codes, k, calls):
            rows = _with_rows(rows, some, self._ranked(self.ranker, queries.take(some), shortlists, calls))
        return rows

    def above(self, queries: Traces, threshold: float) -> Array:
        """The traces whose codes agree about as often as the threshold implies, however many they are."""
        functions, rate = self.family.functions, self.family.collision_rate(threshold)
        deviation = math.sqrt(functions * rate * (1 - rate)) + 1
        least = max(math.floor(functions * rate - 2 * math.sqrt(self.effort) * deviation), 1)
        codes, width = (
            self.family.encode_traces(queries),
            self.budget or math.ceil(self.effort * _FIRST_WIDTH),
        )
        rows = self._nearest(codes, width, _ROUNDS[0][1], least)
        while not self.budget and width < self.tables.size and (crowded := rows[:, -1] >= 0).any():
            width *= 4
            rows = _with_rows(rows, crowded, self._nearest(codes[crowded], width, _ROUNDS[0][1], least))
        return rows

    def _to_score(self, queries: Traces, codes: Array, k: int) -> Array:
        """A short list for each query, and a longer one where its best `k` do not stand out."""
        first = max(math.ceil(_FIRST_PER_RESULT * self.effort * max(k, 5)), k)
        rows = self._nearest(codes, first, _READS_NEAR, least=1)
        kth, gap = self._standing(codes, rows, k)
        # In a small index neighbours are far, so codes are a poor guide, and a wide list is cheap.
        small = self.tables.size <= _SMALL_INDEX
        wider, clear = (16, _WIDE_GAP) if small else (4, _CLEAR_GAP)
        # Near neighbours lie close by in the tables, and far ones take many more reads.
        for some, reads in ((kth >= _NEAR, _READS_NEAR), (kth < _NEAR, _READS_FAR)):
            if (unsure := some & (gap < clear)).any():
                rows = _with_rows(rows, unsure, self._nearest(codes[unsure], wider * first, reads, least=1))
        return self._with_familiar(queries, rows, 4 * first) if small else rows

    def _to_rank(self, codes: Array, k: int, calls: int) -> Iterator[tuple[Array, Array]]:
        """Some queries and their shortlists, round by round, until the best `k` of each stand out."""
        waiting = np.arange(len(codes))
        for wider, reads in _ROUNDS:
            rows = self._nearest(codes[waiting], min(wider * calls, calls + _MOST_SPARE), reads, least=0)
            _, gap = self._standing(codes[waiting], rows, k)
            done = (gap >= _WIDE_GAP) | (wider == _ROUNDS[-1][0])
            if done.any():
                yield waiting[done], rows[done]
            if not len(waiting := waiting[~done]):
                return

    def _standing(self, codes: Array, rows: Array, k: int) -> tuple[Array, Array]:
        """The collision rate of each list's k-th place, and its lead over the last place."""
        marks = rows[:, [min(k, rows.shape[1]) - 1, -1]]
        rates = (self.tables.codes[marks] == codes[:, None]).mean(2) * (marks >= 0)
        kth, last = np.arcsin(np.sqrt(rates)).T
        return rates[:, 0], kth - last

    def _nearest(self, codes: Array, count: int, reads_each: int, least: int) -> Array:
        # Among more traces, a neighbour lies further along the tables.
        reads = math.ceil(reads_each * count * (self.tables.size / 1e6) ** 0.25)
        return self.tables.nearest(codes, min(count, self.tables.size), reads, least)

    def _with_familiar(self, queries: Traces, rows: Array, count: int) -> Array:
        """`rows`, and up to `count` more from a probe by familiar tokens alone."""
        codes = self.family.encode_traces(queries, familiar=True)
        rows = np.sort(np.c_[rows, self._nearest(codes, count, _ROUNDS[0][1], least=1)])
        rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = -1
        return np.sort(rows)[:, ::-1][:, : (rows >= 0).sum(1).max(initial=1)]

    def _ranked(self, ranker: Ranker, queries: Traces, shortlists: Array, calls: int) -> Array:
        shortlists = self._with_familiar(queries, shortlists, shortlists.shape[1] // 2 + 1)
        best = np.empty((len(shortlists), min(calls, shortlists.shape[1])), np.int32)
        at_once = max(_PAIRS_AT_ONCE // shortlists.shape[1], 1)

        def work(start: int, stop: int) -> None:
            for first in range(start, stop, at_once):
                some = np.arange(first, min(first + at_once, stop))
                rows, numbers = np.unique(np.maximum(shortlists[some], 0), return_inverse=True)
                guesses = ranker.guess(queries.take(some), Traces.stored(self.frames, rows), numbers)
                order = np.argsort(np.where(shortlists[some] < 0, np.inf, -guesses), kind="stable")
                best[some] = np.take_along_axis(shortlists[some], order[:, :calls], 1)

        spread(work, len(shortlists), least=at_once)
        return best


def _with_rows(rows: Array, queries: Array, new: Array) -> Array:
    """`rows`, widened to `new`'s width, with `new` in place of some queries' candidates."""
    wider = np.full((len(rows), new.shape[1]), -1, np.int32)
    wider[:, : rows.shape[1]], wider[queries] = rows, new
    return wider
