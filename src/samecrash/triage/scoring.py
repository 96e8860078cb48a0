"""From the evidence to an order of buckets, and the probability that each is the same bug."""

from itertools import accumulate
from math import exp, log
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.model import Evidence
from samecrash.triage.decision import JOIN
from samecrash.triage.features import CIRCUMSTANCES, FEATURES, Comparison, columns
from samecrash.triage.outline import SURE, Verdict
from samecrash.triage.weights import Weights

IDENTICAL_AT_LEAST = 0.9
_SLOPE = 0.02
"""Scores that a verdict bounds still rise a little with the evidence, so that they do not tie."""
_MOST_LOG_ODDS = 20.0
_WORTH_TELLING = 0.01
_LIKENESS = columns("frames", "words", "sources")
"""A candidate that shares none of these is no match, however recent."""
_DETAILS = columns("message", "title", "lines")
(_REPEATS,) = columns("repeats")
_TOLD_LAST = {FEATURES[name] for name in CIRCUMSTANCES}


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
        """Of buckets with equal evidence the newest is first."""
        values, buckets, verdicts = comparison
        alike = values[:, _LIKENESS].sum(axis=1).tolist()
        ordered = np.lexsort((buckets, (values @ self.order).round(6)))[::-1].tolist()
        ordered = [at for at in ordered if alike[at] or verdicts[at] is Verdict.IDENTICAL]
        # Age and size may favour a look-alike, but it must not hide the bucket that would take the report.
        if Verdict.IDENTICAL in verdicts:
            # People who spread one trace over several buckets went by what its fingerprint leaves out.
            details = values[:, _DETAILS].sum(axis=1).round(1)
            keys = list(zip((-details).tolist(), (-values[:, _REPEATS]).tolist(), strict=True))
            ordered.sort(key=lambda at: keys[at] if verdicts[at] is Verdict.IDENTICAL else (1, 0))
        elif Verdict.SAME in verdicts and verdicts[ordered[0]] is not Verdict.OPEN:
            ordered.sort(key=lambda at: verdicts[at] is not Verdict.SAME)
        best: dict[int, int] = {}
        for at, bucket in zip(ordered, buckets[ordered].tolist(), strict=True):
            best.setdefault(bucket, at)
        chosen = list(best.values())[:k]
        return Ranking(chosen, list(accumulate((self.score(comparison, at) for at in chosen), min)))

    def score(self, comparison: Comparison, at: int) -> float:
        return _bounded(self._learned(comparison.values[at]), comparison.verdicts[at])

    def explain(self, comparison: Comparison, at: int) -> tuple[Evidence, ...]:
        """The verdict first, if there is one, then the traces' evidence by weight, then the rest."""
        values, verdict = comparison.values[at], comparison.verdicts[at]
        shares = zip(FEATURES.values(), values.tolist(), (values * self.odds).tolist(), strict=True)
        told = [Evidence(*share) for share in shares if abs(share[2]) >= _WORTH_TELLING]
        told.sort(key=lambda evidence: (evidence.name in _TOLD_LAST, -abs(evidence.weight)))
        if verdict is not Verdict.OPEN:
            learned = self._learned(values)
            told.insert(0, Evidence(verdict.value, 1.0, _logit(_bounded(learned, verdict)) - _logit(learned)))
        return tuple(told)

    def _learned(self, values: Array) -> float:
        log_odds = self.weights.bias + float(values @ self.odds)
        return 1 / (1 + exp(-max(-_MOST_LOG_ODDS, min(log_odds, _MOST_LOG_ODDS))))


def _bounded(learned: float, verdict: Verdict) -> float:
    """No weights can carry a score across `JOIN` against a verdict."""
    if verdict in SURE:
        least = IDENTICAL_AT_LEAST if verdict is Verdict.IDENTICAL else JOIN
        return max(learned, least + _SLOPE * learned)
    return learned if verdict is Verdict.OPEN else min(learned, JOIN - _SLOPE * (1.5 - learned))


def _logit(probability: float) -> float:
    return log(probability / (1 - probability))
