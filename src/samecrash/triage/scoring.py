"""From the evidence to an order of buckets, and the probability that each is the same bug."""

from math import exp, log
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.model import Evidence
from samecrash.triage.decision import JOIN
from samecrash.triage.features import FEATURES, Comparison
from samecrash.triage.outline import Verdict
from samecrash.triage.weights import Weights

_PRECEDENCE = {Verdict.IDENTICAL: 2, Verdict.SAME: 1}
_BANDS = {Verdict.IDENTICAL: (JOIN, 1.0), Verdict.SAME: (JOIN, 1.0), Verdict.OPEN: (0.0, 1.0)}
"""The scores that a verdict allows, whatever the weights. Any other keeps the score below `JOIN`."""
_APART = (0.0, JOIN - 0.01)
_WORTH_TELLING = 0.01


class Ranking(NamedTuple):
    """One entry a bucket, best first."""

    candidates: list[int]
    """Which candidate speaks for the bucket."""
    scores: list[float]


class Model:
    """Weights in the form that scores."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.order = np.array([weights.order[name] for name in FEATURES])
        self.odds = np.array([weights.odds[name] for name in FEATURES])

    def rank(self, comparison: Comparison, k: int | None = None) -> Ranking:
        """Of buckets with equal evidence the newest is first, which is where a split last put such reports."""
        values, buckets, verdicts = comparison
        precedence = [_PRECEDENCE.get(verdict, 0) for verdict in verdicts]
        best: dict[int, int] = {}
        ordered = np.lexsort((buckets, (values @ self.order).round(6), precedence))[::-1]
        for at, bucket in zip(ordered.tolist(), buckets[ordered].tolist(), strict=True):
            best.setdefault(bucket, at)
        chosen = list(best.values())[:k]
        return Ranking(chosen, np.minimum.accumulate(self.scores(comparison, chosen)).tolist())

    def scores(self, comparison: Comparison, chosen: list[int]) -> Array:
        learned = 1 / (1 + np.exp(-self.weights.bias - comparison.values[chosen] @ self.odds))
        low, high = np.array([_BANDS.get(comparison.verdicts[at], _APART) for at in chosen]).T
        return np.asarray(low + (high - low) * learned)

    def explain(self, comparison: Comparison, at: int) -> tuple[Evidence, ...]:
        """The verdict first, if there is one, then the features by weight."""
        values, verdict = comparison.values[at], comparison.verdicts[at]
        shares = (values * self.odds).tolist()
        told = [
            Evidence(name, value, share)
            for name, value, share in zip(FEATURES.values(), values.tolist(), shares, strict=True)
            if abs(share) >= _WORTH_TELLING
        ]
        told.sort(key=lambda evidence: -abs(evidence.weight))
        if verdict is not Verdict.OPEN:
            odds = exp(self.weights.bias + sum(shares))
            low, high = _BANDS.get(verdict, _APART)
            bounded = (low + high * odds) / (1 - low + (1 - high) * odds)
            told.insert(0, Evidence(verdict.value, 1.0, log(bounded / odds)))
        return tuple(told)
