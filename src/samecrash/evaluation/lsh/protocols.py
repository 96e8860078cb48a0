"""One run: a family trained for a measure with a seed, and tested by one of two protocols.

By the `paper` protocol every trace is seen in training and is a query for the others, and a fifth of the
pairs are kept out of training for Kendall's τ. By `unseen`, 30% of the traces are kept out altogether, and
are queries for the rest. Either way, (L, K) is chosen on 30% of the queries and scored on the others.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from samecrash.evaluation.lsh.metrics import Retrieval, kendall_tau, neighbour_recall, recall_rate, retrieval
from samecrash.hashing import CNNH, DeepLSH, HashFamily, MinHash, SimHash
from samecrash.hashing.network import Network
from samecrash.hashing.tokens import Traces
from samecrash.measures import Corpus, Frames, Measure, Scorer
from samecrash.measures.arrays import Array
from samecrash.search import Index
from samecrash.search.lsh_tables import Layout, Tables

FAMILIES: dict[str, Callable[..., HashFamily]] = {
    "deeplsh": DeepLSH,
    "cnn": partial(DeepLSH, encoder="cnn"),
    "cnnh": CNNH,
    "minhash": MinHash,
    "simhash": SimHash,
}
PROTOCOLS = ("paper", "unseen")
FUNCTIONS = 64
KEY_LENGTHS = (64, 32, 16, 8, 4, 2, 1)
CHOICES = (8, 4, 2)
"""The values of K that a run chooses from."""

_TEST_PAIRS = 0.2
_UNSEEN = 0.3
_VALIDATION = 0.3
_TAU_PAIRS = 100_000
_PLOTTED_PAIRS = 1500
_CURVE_BINS = 20


class Points(NamedTuple):
    """Some test pairs, for plots."""

    scores: Array
    collision_rates: Array
    continuous: Array


@dataclass(frozen=True)
class Run:
    protocol: str
    measure: str
    family: str
    seed: int
    figures: dict[str, float]
    tables: dict[int, Retrieval]
    """By K."""
    chosen: int
    curves: dict[int, Array]
    """By K, the share of pairs found in each twentieth of the score's range."""
    points: Points


class Split:
    """The traces of one protocol and seed, and every pair's score under the known traces' statistics."""

    def __init__(self, traces: Sequence[Frames], measure: Measure, protocol: str, seed: int) -> None:
        self.measure, self.protocol, self.seed = measure, protocol, seed
        rng, size = np.random.default_rng(seed), len(traces)
        self.traces = [traces[row] for row in rng.permutation(size)]
        self.known = size if protocol == "paper" else size - round(_UNSEEN * size)
        corpus = Corpus(measure.terms)
        corpus.add(self.traces)
        self.scores = Scorer(measure, corpus, corpus.statistics(self.known)).matrix()
        queries = np.arange(self.known % size, size)
        self.validation, self.test = np.split(queries, [round(_VALIDATION * len(queries))])

        if protocol == "paper":
            held_out = np.triu(rng.random((size, size)) < _TEST_PAIRS, 1)
        else:
            held_out = np.outer(np.arange(size) >= self.known, np.arange(size) < self.known)
        self._training_scores = np.where(held_out | held_out.T, np.nan, self.scores)
        self.pairs = tuple(rng.permutation(np.argwhere(held_out))[:_TAU_PAIRS].T)

    def run(self, name: str) -> Run:
        family, traces = FAMILIES[name](self.measure, seed=self.seed), Traces.of(self.traces)
        start = time.perf_counter()
        family.fit_pairs(traces.take(np.arange(self.known)), lambda a, b: self._training_scores[a, b])
        figures = {"fit": time.perf_counter() - start}
        codes = family.encode_traces(traces)

        left, right = self.pairs
        true, rates = (
            (self.scores[left, right] + self.scores[right, left]) / 2,
            (codes[left] == codes[right]).mean(1),
        )
        continuous = _continuous(family, traces, left, right)
        figures |= {"tau": kendall_tau(true, rates), "continuous tau": kendall_tau(true, continuous)}
        figures["error"] = float(
            np.abs(family.similarity(rates) - true)[true >= 0.5].mean() if true.max() >= 0.5 else np.nan
        )

        # A trace is no neighbour of itself.
        others = ~np.eye(len(codes), self.known, dtype=bool)
        scores = self.scores[:, : self.known] * others
        found = {length: _found(codes, self.known, length) & others for length in KEY_LENGTHS}
        for k in (1, 5):
            rate = recall_rate(scores[self.test], [some[self.test] for some in found.values()], k)
            figures[f"RR@{k}"], figures[f"RR@{k} candidates"] = rate

        def retrieved(queries: Array, length: int) -> Retrieval:
            return retrieval(scores[queries], found[length][queries], FUNCTIONS // length, length)

        tried = {length: retrieved(self.validation, length) for length in CHOICES}
        if self.protocol == "unseen":
            figures |= self._search(family)
        # Near pairs are rare, so the plotted ones are spread over the range of scores.
        bins = _bins(true)
        plotted = np.argsort(np.random.default_rng(0).random(len(bins)) * np.bincount(bins)[bins])[
            :_PLOTTED_PAIRS
        ]
        return Run(
            self.protocol,
            self.measure.name,
            name,
            self.seed,
            figures,
            tables={length: retrieved(self.test, length) for length in KEY_LENGTHS},
            chosen=max(tried, key=lambda length: np.nansum([tried[length].f_score, tried[length].mrr])),
            curves={length: _curve(scores[self.test], found[length][self.test]) for length in CHOICES},
            points=Points(true[plotted], rates[plotted], continuous[plotted]),
        )

    def _search(self, family: HashFamily) -> dict[str, float]:
        """The product's own search, and its milliseconds a query beside the searches that miss nothing."""
        known, queries = self.traces[: self.known], self.traces[self.known :]
        figures = {"exact": np.nan}
        for name in ("scan", "hashed") if self.measure.function else ("scan", "exact", "hashed"):
            index = (
                Index(known, family=family, budget=25)
                if name == "hashed"
                else Index(known, self.measure, name)
            )
            index.search(queries[:1])
            # A user's function can be slow, and a scan takes as long for every query.
            timed = queries[:10] if name == "scan" and self.measure.function else queries
            start = time.perf_counter()
            _, scores = index.search(timed, k=5)
            figures[name] = 1000 * (time.perf_counter() - start) / len(timed)
        return figures | {
            "search recall": neighbour_recall(self.scores[self.known :, : self.known], scores, 5)
        }


def _found(codes: Array, known: int, key_length: int) -> Array:
    """Which of the first `known` traces share a bucket with each trace."""
    count = FUNCTIONS // key_length
    tables = Tables(Layout.fixed(count, key_length), FUNCTIONS)
    tables.add(codes[:known])
    found = np.zeros((len(codes), known + 1), bool)
    np.put_along_axis(found, tables.nearest(codes, known, known * count, least=1), True, 1)
    return found[:, :known]


def _continuous(family: HashFamily, traces: Traces, left: Array, right: Array) -> Array:
    """The similarity of a network's outputs that it was trained on. The other families have codes only."""
    if not isinstance(family.model, Network):
        return np.full(len(left), np.nan)
    outputs = np.ascontiguousarray(family.model.outputs(traces).transpose(2, 0, 1))
    distances = np.zeros((len(left), FUNCTIONS), np.float32)
    if isinstance(family, CNNH):
        return np.asarray(
            1 - sum(((bit[left] - bit[right]) ** 2).mean(1) for bit in outputs) / (2 * len(outputs))
        )
    for bit in outputs:
        np.maximum(distances, np.abs(bit[left] - bit[right]), out=distances)
    return np.asarray(1 - distances.mean(1) / 2)


def _bins(scores: Array) -> Array:
    return np.asarray(np.minimum(scores * _CURVE_BINS, _CURVE_BINS - 1), int)


def _curve(scores: Array, found: Array) -> Array:
    bins = _bins(scores.ravel())
    with np.errstate(invalid="ignore"):
        return np.asarray(
            np.bincount(bins, found.ravel(), _CURVE_BINS) / np.bincount(bins, None, _CURVE_BINS)
        )
