"""Scores under a corpus's statistics."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from samecrash.measures.arrays import Array, with_room
from samecrash.measures.compiled import spread
from samecrash.measures.corpus import Coded, Corpus, Frames, Statistics
from samecrash.measures.kernels import score_lists
from samecrash.measures.measure import Measure, MeasureLike
from samecrash.measures.query import Weights, new_query
from samecrash.measures.spares import Spares

TABLE_MARGIN = 128
"""The tables by position reach this far past the longest trace."""

_PAIRS_WORTH_A_THREAD = 4096


class Scorer:
    """One measure over the traces of one corpus, under fixed statistics. The corpus may grow."""

    def __init__(self, measure: Measure, corpus: Corpus, statistics: Statistics) -> None:
        self.measure, self.corpus, self.statistics = measure, corpus, statistics
        self._norms: Array = np.zeros(1)
        """Each stored trace's part of the denominator; 0 until first needed."""
        self._weights: Weights | None = None
        self._queries = Spares(new_query)

    @classmethod
    def over(cls, traces: Iterable[Frames], measure: MeasureLike = "tracesim") -> "Scorer":
        """A scorer of `traces`, with statistics over all of them."""
        measure = Measure(measure)
        corpus = Corpus(measure.terms)
        corpus.add(traces)
        return cls(measure, corpus, corpus.statistics(len(corpus)))

    def matrix(self, queries: Sequence[Frames] | None = None) -> Array:
        """A row for each query, and a column for each stored trace. These are the queries by default."""
        size = len(self.corpus)
        count = size if queries is None else len(queries)
        rows = np.tile(np.arange(size, dtype=np.int32), count)
        scores = self._lists(queries, np.arange(count), rows, np.arange(count + 1) * size)
        return scores.reshape(count, size)

    def pairs(self, query_rows: ArrayLike, rows: ArrayLike, queries: Sequence[Frames] | None = None) -> Array:
        """The score of query `query_rows[n]` for stored trace `rows[n]`. Runs of one query are fastest."""
        asked = np.asarray(query_rows, np.int64)
        _check_rows(asked, len(self.corpus if queries is None else queries))
        if asked.shape != np.shape(rows):
            raise ValueError("query_rows and rows differ in shape.")
        starts = np.flatnonzero(np.diff(asked.ravel(), prepend=-1))
        edges = np.append(starts, asked.size)
        return self._lists(queries, asked.ravel()[starts], np.ravel(rows), edges).reshape(asked.shape)

    def lists(self, queries: Sequence[Frames], rows: ArrayLike, edges: ArrayLike) -> Array:
        """Score query `n` against the stored traces `rows[edges[n]:edges[n + 1]]`. Laid out like `rows`."""
        edges = np.ascontiguousarray(edges, np.int64)
        if len(edges) != len(queries) + 1 or not 0 <= edges.min() <= edges.max() <= np.size(rows):
            raise ValueError("edges must hold where each query's rows start, and where the last end.")
        return self._lists(queries, np.arange(len(queries)), rows, edges)

    def weights(self, longest: int) -> Weights:
        """The tables that the kernels read, for traces of up to `longest` terms."""
        weights, definition = self._weights, self.measure.definition
        assert definition is not None
        if weights is None or len(weights.shift) < longest + TABLE_MARGIN:
            traces, frequencies = self.statistics
            rarity = weights.rarity if weights else definition.rarity(frequencies, max(traces, 1))
            positions = np.arange(2.0 * longest + TABLE_MARGIN)
            depth, shift = np.append(0, definition.depth(positions)), definition.shift(positions)
            weights = self._weights = Weights(definition.formula, definition.blend, rarity, depth, shift)
        return weights

    def _lists(
        self, queries: Sequence[Frames] | None, asked: Array, wanted: ArrayLike, edges: Array
    ) -> Array:
        rows = np.ascontiguousarray(wanted, np.int32)
        _check_rows(rows, len(self.corpus))
        coded = self.corpus.coded if queries is None else self.corpus.code(queries)
        if self.measure.function is None:
            return self._compiled_lists(coded, asked, rows, edges)
        stored = cache(self.corpus.__getitem__)
        query = stored if queries is None else queries.__getitem__
        pairs = zip(np.repeat(asked, np.diff(edges)).tolist(), rows.tolist(), strict=True)
        return np.array([self.measure.call_function(query(n), stored(row)) for n, row in pairs])

    def _compiled_lists(self, queries: Coded, asked: Array, rows: Array, edges: Array) -> Array:
        stored = self.corpus.coded
        longest = max(stored.longest, queries.longest)
        weights, scores = self.weights(longest), np.zeros(len(rows))
        norms = self._norms = with_room(self._norms, len(self.corpus))

        def work(start: int, stop: int) -> None:
            own_asked, own_edges = asked[start:stop], edges[start : stop + 1]
            with self._queries.borrow(max(stored.span, queries.span), longest) as query:
                score_lists(weights, query, queries, own_asked, stored, norms, rows, own_edges, scores)

        spread(work, len(asked), least=1 + _PAIRS_WORTH_A_THREAD * len(asked) // (len(rows) + 1))
        return scores


def _check_rows(rows: Array, size: int) -> None:
    if rows.size and not 0 <= rows.min() <= rows.max() < size:
        raise IndexError(f"Rows must lie in range({size}).")
