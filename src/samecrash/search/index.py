"""The index that users see: it keeps the traces and their statistics, and picks how to search them."""

import json
import logging
import os
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from samecrash.errors import InputError
from samecrash.measures import Corpus, Frames, Measure, MeasureLike, Scorer, Statistics
from samecrash.measures.arrays import Array, load_array, save_array
from samecrash.search.exact import ExactSearch
from samecrash.search.locks import fork_safe_lock
from samecrash.search.ranking import Found, keep_best, nothing_found
from samecrash.search.refresh import Edition, Refresher

if TYPE_CHECKING:
    from samecrash.hashing import Guarantee, HashFamily
    from samecrash.search.lsh import LshSearch

_HASHED = ("deeplsh", "minhash", "simhash")
METHODS = ("auto", "scan", "exact", *_HASHED)

_FORMAT = 1
_PAIRS_AT_ONCE = 1 << 22
_FIRST_WIDTH = 64
_MOST_SCANNED = 5_000
"""Past this many traces, `auto` trains DeepLSH for a user's function."""


class Index:
    """Finds the known traces most similar to a query. A trace's id is its place in the order of adding.

    `measure` is a name, a `Measure` or a function `(query, stored) -> [0, 1]`; by default it is the
    family's, or `tracesim`. The attribute `method` says what `auto` took. `options` are for hashed search.
    Any thread may call any method.
    """

    def __init__(
        self,
        known: Iterable[Frames] = (),
        measure: "MeasureLike | None" = None,
        method: str = "auto",
        *,
        family: "HashFamily | None" = None,
        **options: Any,
    ) -> None:
        known = list(known)
        chosen = Measure(getattr(family, "measure", "tracesim") if measure is None else measure)
        method = _chosen(method, chosen, len(known), hashed=family is not None or bool(options))
        hashed = _lsh()(method, chosen, family, **options) if method in _HASHED else None
        scorer = Scorer.over(known, chosen)
        if hashed is not None:
            hashed.add(known, scorer)
        self._start(method, Edition(scorer, ExactSearch.build(scorer) if method == "exact" else None), hashed)

    def _start(self, method: str, edition: Edition, hashed: "LshSearch | None") -> None:
        self.method, self.measure = method, edition.scorer.measure
        self._refresher, self._hashed, self._lock = Refresher(edition), hashed, fork_safe_lock()

    def __len__(self) -> int:
        return len(self.scorer.corpus)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} traces, {self.measure!r}, method={self.method!r}>"

    @property
    def scorer(self) -> Scorer:
        """The measure under the statistics in force. A refresh replaces it."""
        return self._refresher.edition.scorer

    @property
    def guarantee(self) -> "Guarantee | None":
        """The recall that hashed search reached on held-out traces. None where none was measured."""
        return self._hashed.guarantee if self._hashed else None

    def add(self, traces: Iterable[Frames]) -> None:
        traces = list(traces)
        with self._lock:
            self.scorer.corpus.add(traces)
            self._refresher.catch_up(len(traces))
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
        results, waiting = {}, list(range(len(queries)))
        with self._lock:
            # Exact search is cheap enough to ask again, with more room, for the queries that fill their row.
            width = _FIRST_WIDTH if self.method == "exact" else len(self) + 1
            while waiting:
                asked, waiting, at_once = waiting, [], _PAIRS_AT_ONCE // width + 1
                for first in range(0, len(asked), at_once):
                    numbers = asked[first : first + at_once]
                    found = self._find([queries[number] for number in numbers], width, threshold)
                    for number, ids, scores in zip(numbers, *found, strict=True):
                        if ids[-1] >= 0:
                            waiting.append(number)
                        else:
                            results[number] = ids[ids >= 0], scores[ids >= 0]
                width = min(16 * width, len(self) + 1)
        return [results[number] for number in range(len(queries))]

    def check_recall(self, queries: int = 100) -> "Guarantee | None":
        """Hashed search's recall now, with the newest traces as queries. None where search is exact."""
        with self._lock:
            return self._hashed.recheck(self.scorer, queries) if self._hashed else None

    def _find(self, queries: Sequence[Frames], k: int, threshold: float) -> Found:
        (scorer, exact), size, found = self._refresher.edition, len(self), nothing_found(len(queries), k)
        if exact is not None:
            exact.find(queries, threshold, found)
        elif self._hashed is not None:
            proposed = self._hashed.candidates(queries, scorer, k, threshold)
            rows, edges = proposed[proposed >= 0], np.append(0, np.cumsum((proposed >= 0).sum(1)))
            keep_best(found, 0, rows, edges, scorer.lists(queries, rows, edges), threshold)
        else:
            at_once = _PAIRS_AT_ONCE // (size + 1) + 2
            for first in range(0, len(queries), at_once):
                some = queries[first : first + at_once]
                rows = np.tile(np.arange(size, dtype=np.int32), len(some))
                edges = np.arange(len(some) + 1) * size
                keep_best(found, first, rows, edges, scorer.lists(some, rows, edges), threshold)
        return found

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the index into `folder`, as arrays and JSON. Of a user's function only the name is saved."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with self._lock:
            scorer, exact = self._refresher.edition
            # This file goes first and comes back last, so that half a save never passes for an index.
            (folder / "index.json").unlink(missing_ok=True)
            scorer.corpus.save(folder)
            save_array(folder / "frequencies.npy", scorer.statistics.frequencies)
            for part in (exact, self._hashed):
                if part is not None:
                    part.save(folder)
            facts = {
                "format": _FORMAT,
                "method": self.method,
                "measure": self.measure.name,
                "parameters": None if self.measure.function else self.measure.parameters,
                "size": len(self),
                "counted": scorer.statistics.traces,
            }
            (folder / "index.json").write_text(json.dumps(facts), "utf-8")

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        measure: "MeasureLike | None" = None,
        family: "HashFamily | None" = None,
    ) -> "Index":
        """Map a saved index into memory. If its measure is a user's function, pass that again."""
        folder, index = Path(folder), cls.__new__(cls)
        try:
            facts = json.loads((folder / "index.json").read_text("utf-8"))
            if facts["format"] != _FORMAT:
                raise ValueError("another version of samecrash wrote it")
            chosen, method = _saved_measure(facts["measure"], facts["parameters"], measure), facts["method"]
            corpus = Corpus(chosen.terms)
            corpus.restore(folder, facts["size"])
            statistics = Statistics(facts["counted"], load_array(folder / "frequencies.npy"))
            scorer = Scorer(chosen, corpus, statistics)
            exact = ExactSearch.load(folder, scorer) if method == "exact" else None
            hashed = _lsh().load(folder, chosen, family) if method in _HASHED else None
        except (OSError, ValueError, EOFError, KeyError, TypeError) as error:
            raise InputError(f"Cannot load the index in {folder}: {error}") from error
        index._start(method, Edition(scorer, exact), hashed)
        return index


def _lsh() -> "type[LshSearch]":
    from samecrash.search.lsh import LshSearch

    return LshSearch


def _chosen(method: str, measure: Measure, size: int, hashed: bool) -> str:
    """`hashed` says whether the caller gave a family or options, which only hashed search has."""
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Known: {', '.join(METHODS)}.")
    if method == "auto":
        method = "exact" if measure.function is None else "scan" if size <= _MOST_SCANNED else "deeplsh"
        method = "deeplsh" if hashed else method
        logging.getLogger(__name__).debug("Searching %s traces by %r with method %r.", size, measure, method)
    if hashed and method not in _HASHED:
        raise InputError(
            f"Method {method} takes no family and no options. They are for {', '.join(_HASHED)}."
        )
    if method == "exact" and measure.function is not None:
        raise InputError(f"Method exact knows no bounds for {measure.name}. Use scan or deeplsh.")
    return method


def _saved_measure(name: str, parameters: dict[str, float] | None, given: "MeasureLike | None") -> Measure:
    if parameters is None:
        if given is None or Measure(given).function is None:
            raise ValueError(f"its measure is the function {name}; pass that as measure")
        return Measure(given)
    saved = Measure(name, **parameters)
    if given is not None and Measure(given) != saved:
        raise ValueError(f"its measure is {saved!r}")
    return saved


def _checked(threshold: float) -> float:
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise InputError(f"threshold must be a number from 0 to 1, not {threshold!r}.")
    return float(threshold)
