"""The index that users see: it keeps the traces and their statistics, and picks how to search them."""

import json
import os
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np

from samecrash.errors import InputError
from samecrash.measures import Corpus, Frames, Measure, MeasureLike, Scorer, Statistics
from samecrash.measures.arrays import Array, load_array, save_array
from samecrash.search.exact import ExactSearch
from samecrash.search.ranking import Found, keep_best, nothing_found
from samecrash.search.refresh import Ahead, counted_at, next_count

if TYPE_CHECKING:
    from samecrash.hashing import Guarantee
    from samecrash.search.lsh import LshSearch

METHODS = ("auto", "scan", "exact", "deeplsh", "minhash", "simhash")

_HASHED = METHODS[3:]
_FORMAT = 1
_PAIRS_AT_ONCE = 1 << 23


class Index:
    """Finds the known traces most similar to a query. A trace's id is its place in the order of adding."""

    def __init__(
        self,
        known: Iterable[Frames] = (),
        measure: "MeasureLike | None" = None,
        method: str = "auto",
        *,
        family: Any = None,
        **options: Any,
    ) -> None:
        if measure is None:
            measure = getattr(family, "measure", "tracesim")
        self.measure = Measure(measure)
        self.method = _chosen(method, self.measure, family)
        if options and self.method not in _HASHED:
            raise InputError(f"Method {self.method} has no option {next(iter(options))!r}.")
        known = list(known)
        self._start(Corpus(self.measure.terms))
        self._corpus.add(known)
        self.scorer, self._exact = self._build(len(known))
        if self.method in _HASHED:
            self._hashed = _lsh()(self.method, self.measure, family, **options)
            self._hashed.add(known, self.scorer)

    def _start(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._hashed: LshSearch | None = None
        self._ahead: Ahead[tuple[Scorer, ExactSearch | None]] | None = None
        self._lock = RLock()

    def __len__(self) -> int:
        return len(self._corpus)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} traces, {self.measure!r}, method={self.method!r}>"

    def add(self, traces: Iterable[Frames]) -> None:
        traces = list(traces)
        with self._lock:
            self._corpus.add(traces)
            self._refresh()
            if self._exact is not None:
                self._exact.extend(len(self))
            if self._hashed is not None:
                self._hashed.add(traces, self.scorer)

    def search(self, queries: Iterable[Frames], k: int = 10, threshold: float = 0.0) -> tuple[Array, Array]:
        """Ids and scores, each of shape `(len(queries), k)`, best first and ties by lower id.

        The id is -1 and the score 0 where fewer than `k` traces score above 0 and at least `threshold`.
        """
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"k must be a whole number, 1 or more, not {k!r}.")
        with self._lock:
            ids, scores = self._find(list(queries), int(k), _checked(threshold))
        return ids, scores

    def above(self, queries: Iterable[Frames], threshold: float) -> list[tuple[Array, Array]]:
        """For each query, the ids and scores of all traces that score above 0 and at least `threshold`."""
        queries, threshold = list(queries), _checked(threshold)
        with self._lock:
            results = []
            for query in queries:
                ids, scores = self._find([query], max(len(self), 1), threshold)
                results.append((ids[ids >= 0], scores[ids >= 0]))
            return results

    @property
    def guarantee(self) -> "Guarantee | None":
        """The recall that hashed search reached on held-out traces. None where none was measured."""
        return self._hashed.guarantee if self._hashed else None

    def check_recall(self, queries: int = 100) -> "Guarantee | None":
        """Hashed search's recall now, with the newest traces as queries. None where search is exact."""
        with self._lock:
            return self._hashed.recheck(self.scorer, queries) if self._hashed else None

    def _find(self, queries: Sequence[Frames], k: int, threshold: float) -> Found:
        found = nothing_found(len(queries), k)
        if self._exact is not None:
            self._exact.find(self._corpus.code(queries), threshold, found)
            return found
        if self._hashed is not None:
            proposed = self._hashed.candidates(queries, self.scorer, k, threshold)
            rows, edges = proposed[proposed >= 0], np.append(0, np.cumsum((proposed >= 0).sum(1)))
            keep_best(found, 0, rows, edges, self.scorer.lists(queries, rows, edges), threshold)
            return found
        at_once = max(2, _PAIRS_AT_ONCE // (len(self) + 1))
        for first in range(0, len(queries), at_once):
            some = queries[first : first + at_once]
            rows = np.tile(np.arange(len(self), dtype=np.int32), len(some))
            edges = np.arange(len(some) + 1) * len(self)
            keep_best(found, first, rows, edges, self.scorer.lists(some, rows, edges), threshold)
        return found

    def _build(self, counted: int) -> tuple[Scorer, ExactSearch | None]:
        scorer = Scorer(self.measure, self._corpus, self._corpus.statistics(counted))
        return scorer, ExactSearch.build(scorer) if self.method == "exact" else None

    def _refresh(self) -> None:
        counted = counted_at(len(self), self.scorer.statistics.traces)
        if counted != self.scorer.statistics.traces:
            ahead, self._ahead = self._ahead, None
            self.scorer, self._exact = (
                ahead.result() if ahead and ahead.counted == counted else self._build(counted)
            )
        if self._ahead is None and next_count(counted) <= len(self):
            self._ahead = Ahead(self._build, next_count(counted))

    def save(self, folder: str | os.PathLike[str]) -> None:
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with self._lock:
            (folder / "index.json").unlink(missing_ok=True)
            self._corpus.save(folder)
            save_array(folder / "frequencies.npy", self.scorer.statistics.frequencies)
            if self._exact is not None:
                self._exact.save(folder)
            if self._hashed is not None:
                self._hashed.save(folder)
            facts = {
                "format": _FORMAT,
                "method": self.method,
                "measure": self.measure.name,
                "parameters": None if self.measure.function else self.measure.parameters,
                "size": len(self),
                "counted": self.scorer.statistics.traces,
            }
            (folder / "index.json").write_text(json.dumps(facts), "utf-8")

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], measure: "MeasureLike | None" = None, family: Any = None
    ) -> "Index":
        folder, index = Path(folder), cls.__new__(cls)
        try:
            facts = json.loads((folder / "index.json").read_text("utf-8"))
            index.method = facts["method"]
            index.measure = Measure(measure) if measure else Measure(facts["measure"], **facts["parameters"])
            index._start(Corpus(index.measure.terms))
            index._corpus.restore(folder, facts["size"])
            statistics = Statistics(facts["counted"], load_array(folder / "frequencies.npy"))
            index.scorer = Scorer(index.measure, index._corpus, statistics)
            index._exact = ExactSearch.load(folder, index.scorer) if index.method == "exact" else None
            if index.method in _HASHED:
                index._hashed = _lsh().load(folder, index.measure, family)
        except (OSError, ValueError, EOFError, KeyError, TypeError) as error:
            raise InputError(f"{folder} holds no usable index: {error}") from error
        return index


def _lsh() -> "type[LshSearch]":
    from samecrash.search.lsh import LshSearch

    return LshSearch


def _chosen(method: str, measure: Measure, family: object) -> str:
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Known: {', '.join(METHODS)}.")
    if method == "auto":
        return "deeplsh" if family is not None else "scan" if measure.function else "exact"
    return method


def _checked(threshold: float) -> float:
    if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a number from 0 to 1, not {threshold!r}.")
    return float(threshold)
