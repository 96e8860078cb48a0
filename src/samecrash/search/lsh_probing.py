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
_ROUNDS = ((1.0, 30), (2.5, 48), (6.0, 64))
"""How much wider each round's shortlist is than the first, and the entries it reads for each place."""
_CLEAR_GAP, _CLEAR_GAP_TO_RANK = 0.27, 0.4
"""How far a shortlist's last place must lie behind its k-th. Noise is 0.06 on this scale."""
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
        codes, rows = self.family.encode_traces(queries), np.full((queries.size, 0), -1, np.int32)
        thrifty = self.slow or (size <= _SMALL_INDEX and calls <= _FEW_CALLS)
        if not thrifty and not self.budget:
            for some, shortlists in self._shortlists(
                codes, k, math.ceil(10 * self.effort * max(k, 5)), _CLEAR_GAP, size, least=1
            ):
                rows = _with_rows(rows, some, shortlists)
        elif self.ranker is None or not thrifty:
            rows = self._nearest(codes, calls, _ROUNDS[-1][1], least=1)
        else:
            most = calls + _MOST_SPARE
            for some, shortlists in self._shortlists(codes, k, 4 * calls, _CLEAR_GAP_TO_RANK, most, least=0):
                rows = _with_rows(
                    rows, some, self._ranked(self.ranker, queries.take(some), shortlists, calls)
                )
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

    def _shortlists(
        self, codes: Array, k: int, first: int, clear_gap: float, most: int, least: int
    ) -> Iterator[tuple[Array, Array]]:
        """Some queries and their shortlists. One whose best `k` do not stand out gets a wider probe."""
        waiting = np.arange(len(codes))
        # In a list hardly longer than k, nothing could stand out.
        for wider, reads in [*(early for early in _ROUNDS[:-1] if early[0] * first >= 4 * k), _ROUNDS[-1]]:
            width = min(max(math.ceil(wider * first), k), most, self.tables.size)
            rows = self._nearest(codes[waiting], width, reads, least)
            marks = rows[:, [min(k, width) - 1, -1]]
            rates = (self.tables.codes[marks] == codes[waiting, None]).mean(2) * (marks >= 0)
            kth, last = np.arcsin(np.sqrt(rates)).T
            done = (kth - last >= clear_gap) | (wider == _ROUNDS[-1][0])
            if done.any():
                yield waiting[done], rows[done]
            if not len(waiting := waiting[~done]):
                return

    def _nearest(self, codes: Array, count: int, reads_each: int, least: int) -> Array:
        # Among more traces, a neighbour lies further along the tables.
        reads = math.ceil(reads_each * count * (self.tables.size / 1e6) ** 0.25)
        return self.tables.nearest(codes, min(count, self.tables.size), reads, least)

    def _ranked(self, ranker: Ranker, queries: Traces, shortlists: Array, calls: int) -> Array:
        """The ranker's choice from the shortlists and from a second probe, by familiar tokens alone."""
        codes = self.family.encode_traces(queries, familiar=True)
        second = self._nearest(codes, shortlists.shape[1] // 2 + 1, _ROUNDS[0][1], least=1)
        shortlists = np.sort(np.c_[shortlists, second])
        shortlists[:, 1:][shortlists[:, 1:] == shortlists[:, :-1]] = -1
        shortlists = np.sort(shortlists)[:, ::-1][:, : (shortlists >= 0).sum(1).max(initial=1)]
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
