"""The paper's method: equation 4, trained by algorithms 1 and 2."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
from scipy.special import expit

from samecrash.evaluation.ranking.baseline import corpus_of, past_scores
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.measures import Measure, Scorer
from samecrash.measures.arrays import Array

IRRELEVANT_EACH = 10
"""The N of algorithm 1."""
EPOCHS = 20
RATE = 0.01
MAX_TRIPLETS = 20_000


class Durfex:
    """Cosine of n-gram counts weighted by `N / df`, plus whether component and severity are equal."""

    def __init__(self, history: LabelledHistory, terms: Sequence[Sequence[str]], n: int) -> None:
        self._history = history
        self._measure = Measure("durfex", n=n)
        # The measure cuts a dotted name down to its package. These terms are final, so hide their dots.
        self.corpus = corpus_of([[term.replace(".", "\n") for term in each] for each in terms], self._measure)
        self._has_terms = np.array(list(map(bool, terms)))
        self._fields = [
            _codes([report.component for report in history.reports]),
            _codes([report.severity for report in history.reports]),
        ]
        self.weights = np.array([1.0, 0.0, 0.0])

    def train(self, stop: int) -> None:
        """Learn the three weights from the first `stop` reports."""
        random = np.random.default_rng(0)
        query, relevant, irrelevant = triplets(self._history.groups[:stop], random).T
        scorer = Scorer(self._measure, self.corpus, self.corpus.statistics(max(stop, 1)))
        gaps = self._features(scorer.pairs(query, irrelevant), query, irrelevant)
        gaps -= self._features(scorer.pairs(query, relevant), query, relevant)
        self.weights = descend(self.weights, gaps, random)

    def features(self, queries: Array) -> Iterator[Array]:
        """For each query, its three features against every earlier report."""
        cosines = past_scores(self.corpus, self._measure, queries)
        for query, cosine in zip(queries, cosines, strict=True):
            yield self._features(cosine, query, np.arange(query))

    def _features(self, cosine: Array, query: Array, others: Array) -> Array:
        equal = [(field[others] == field[query]) & (field[query] > 0) for field in self._fields]
        return np.column_stack([cosine * self._has_terms[query], *equal])


def triplets(groups: Array, random: np.random.Generator) -> Array:
    """Algorithm 1: rows of a report, a duplicate of it, and a report from outside their group."""
    rows = []
    labels, sizes = np.unique(groups, return_counts=True)
    # Pairs grow with the square of a group's size, so past the limit each group gives only its first reports.
    shared = labels[(sizes > 1) & (sizes < len(groups))]
    fits = (sizes * (sizes - 1)).sum() * IRRELEVANT_EACH <= MAX_TRIPLETS
    most = None if fits else 2 + int((MAX_TRIPLETS / IRRELEVANT_EACH / max(len(shared), 1)) ** 0.5)
    for group in shared:
        outside = np.flatnonzero(groups != group)
        for query, relevant in permutations(np.flatnonzero(groups == group)[:most], 2):
            rows += [(query, relevant, other) for other in random.choice(outside, IRRELEVANT_EACH)]
    return np.array(rows, np.int64).reshape(-1, 3)


def descend(weights: Array, gaps: Array, random: np.random.Generator) -> Array:
    """Algorithm 2 on the RankNet cost `log(1 + e^Y)`, where `Y` is a row of `gaps` times the weights."""
    for _ in range(EPOCHS):
        for gap in random.permutation(gaps):
            weights = weights - RATE * expit(gap @ weights) * gap
    return weights


def _codes(values: list[str | None]) -> Array:
    """0 for a missing value, which equals nothing."""
    codes = {"": 0}
    return np.array([codes.setdefault((value or "").strip().casefold(), len(codes)) for value in values])
