"""From a query's codes to the few stored traces that are worth a call of the measure."""

import math
from dataclasses import dataclass

import numpy as np

from samecrash.hashing import HashFamily
from samecrash.hashing.ranker import Ranker
from samecrash.hashing.tokens import Traces
from samecrash.measures import Corpus, spread
from samecrash.measures.arrays import Array
from samecrash.search.lsh_tables import Tables

RANKED_UP_TO = 20_000
"""A built-in measure is faster than the ranker, so in a larger index it scores the whole shortlist itself."""

_SHORTLIST_PER_CALL = 10
_READS_PER_CANDIDATE = 8
_FEWEST_READS = 2048
_PAIRS_AT_ONCE = 4096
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
        thrifty = self.slow or size <= RANKED_UP_TO
        per_result = min(max(5 * math.sqrt(size / 1000), 5), 20) if thrifty else 30
        calls = self.budget or math.ceil(self.effort * per_result * max(k, 5))
        if size <= calls:
            return np.tile(np.arange(size, dtype=np.int32), (queries.size, 1))
        codes = self.family.encode_traces(queries)
        if self.ranker is None or not thrifty:
            return self._nearest(codes, calls, least=1)
        return self._ranked(
            self.ranker, queries, self._nearest(codes, _SHORTLIST_PER_CALL * calls, least=0), calls
        )

    def above(self, queries: Traces, threshold: float) -> Array:
        """Every trace whose codes agree about as often as the threshold implies. The work grows with their number."""
        functions, rate = self.family.functions, self.family.collision_rate(threshold)
        deviation = math.sqrt(functions * rate * (1 - rate)) + 1
        least = max(math.floor(functions * rate - 2 * math.sqrt(self.effort) * deviation), 1)
        codes, width = (
            self.family.encode_traces(queries),
            self.budget or math.ceil(self.effort * _FIRST_WIDTH),
        )
        rows = self._nearest(codes, width, least)
        while not self.budget and width < self.tables.size and (crowded := rows[:, -1] >= 0).any():
            width *= 4
            wider = self._nearest(codes[crowded], width, least)
            rows = np.pad(rows, ((0, 0), (0, wider.shape[1] - rows.shape[1])), constant_values=-1)
            rows[crowded] = wider
        return rows

    def _nearest(self, codes: Array, count: int, least: int) -> Array:
        reads = max(_READS_PER_CANDIDATE * count, _FEWEST_READS)
        return self.tables.nearest(codes, min(count, self.tables.size), reads, least)

    def _ranked(self, ranker: Ranker, queries: Traces, shortlist: Array, calls: int) -> Array:
        best = np.empty((len(shortlist), min(calls, shortlist.shape[1])), np.int32)
        at_once = max(_PAIRS_AT_ONCE // shortlist.shape[1], 1)

        def work(start: int, stop: int) -> None:
            for first in range(start, stop, at_once):
                some = np.arange(first, min(first + at_once, stop))
                rows, numbers = np.unique(np.maximum(shortlist[some], 0), return_inverse=True)
                guesses = ranker.guess(queries.take(some), Traces.stored(self.frames, rows), numbers)
                order = np.argsort(np.where(shortlist[some] < 0, np.inf, -guesses), kind="stable")
                best[some] = np.take_along_axis(shortlist[some], order[:, :calls], 1)

        spread(work, len(shortlist), least=at_once)
        return best
