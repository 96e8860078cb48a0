"""The scored pairs that a family learns from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from samecrash.hashing.codes import collisions
from samecrash.hashing.tokens import Traces
from samecrash.measures import Measure
from samecrash.measures.arrays import Array

ScorePairs: TypeAlias = Callable[[Array, Array], Array]
"""The measure for each (query row, stored row). NaN keeps a pair out of training."""
Progress: TypeAlias = Callable[[int, int], object]

_VALIDATION_SHARE = 0.15
_ANCHORS_AT_ONCE = 64
_COUNTED = 50_000
_SYMMETRY_PROBES = 400


class Pairs(NamedTuple):
    left: Array
    right: Array
    targets: Array
    stands_for: Array

    def take(self, which: Array) -> "Pairs":
        return Pairs(*(column[which] for column in self))


class Lists(NamedTuple):
    """For each anchor trace, some partners from near to far, and their scores."""

    anchors: Array
    partners: Array
    stands_for: Array
    """How many of the training traces each column of `partners` is a sample of."""
    scores: Array
    """With the anchor as the query."""
    targets: Array
    """The mean of both directions."""

    def pairs(self) -> Pairs:
        known = ~np.isnan(self.targets)
        anchor, column = known.nonzero()
        return Pairs(self.anchors[anchor], self.partners[known], self.targets[known], self.stands_for[column])


@dataclass(frozen=True)
class Lesson:
    """The traces to learn from, split into training and validation rows, and the way to their scores."""

    traces: Traces
    score: ScorePairs
    measure: Measure
    train: Array
    validation: Array
    rng: np.random.Generator
    progress: Progress

    @classmethod
    def of(
        cls, traces: Traces, score: ScorePairs, measure: Measure, rng: np.random.Generator, progress: Progress
    ) -> "Lesson":
        rows, held_out = rng.permutation(traces.size), round(_VALIDATION_SHARE * traces.size)
        return cls(traces, score, measure, rows[held_out:], rows[:held_out], rng, progress)

    def counted(self) -> Traces:
        """The traces that frequencies are counted over."""
        return self.traces.take(self.rng.permutation(self.traces.size)[:_COUNTED])

    def neighbours(self, codes: Array, anchors: Array, ranks: Array) -> Array:
        """The training rows at `ranks`, in the order of how many codes they share with each anchor."""
        partners, stored = np.empty_like(ranks), codes[self.train]
        for start in range(0, len(anchors), _ANCHORS_AT_ONCE):
            some = slice(start, start + _ANCHORS_AT_ONCE)
            distances = codes.shape[1] - collisions(codes[anchors[some]], stored)
            distances[anchors[some, None] == self.train] = codes.shape[1] + 1
            partners[some] = self.train[np.take_along_axis(distances.argsort(kind="stable"), ranks[some], 1)]
        return partners

    def mine(self, codes: Array, anchors: Array, width: int) -> Lists:
        """Score `width` partners for each anchor: all the nearest by `codes`, and ever fewer others."""
        others = len(self.train) - 1
        width = min(width, others)
        gaps = np.floor(np.geomspace(1, others - width + 1, width + 1) + 1e-6).astype(int) - 1
        edges = np.arange(width + 1) + gaps
        partners = self.neighbours(
            codes, anchors, self.rng.integers(edges[:-1], edges[1:], (len(anchors), width))
        )
        repeated = np.broadcast_to(anchors[:, None], partners.shape)
        scores = self.score(repeated, partners)
        return Lists(anchors, partners, np.diff(edges), scores, self.both_ways(repeated, partners, scores))

    def both_ways(self, left: Array, right: Array, scores: Array) -> Array:
        """The mean of `scores` and those of the reversed pairs, which a sample may show to be the same."""
        probes = np.unravel_index(self.rng.permutation(scores.size)[:_SYMMETRY_PROBES], scores.shape)
        if np.allclose(self.score(right[probes], left[probes]), scores[probes], equal_nan=True):
            return scores
        return np.asarray((scores + self.score(right, left)) / 2)


def calibrate(lesson: Lesson, codes: Array) -> Array:
    """The validation traces' mean score for each number of agreeing functions, made monotone."""
    from scipy.optimize import isotonic_regression

    pairs, functions = lesson.mine(codes, lesson.validation[:250], 48).pairs(), codes.shape[1]
    agreeing = (codes[pairs.left] == codes[pairs.right]).sum(1)
    weights = np.bincount(agreeing, pairs.stands_for, functions + 1)
    seen = weights.nonzero()[0]
    means = np.bincount(agreeing, pairs.stands_for * pairs.targets, functions + 1)[seen] / weights[seen]
    rising = isotonic_regression(means, weights=weights[seen]).x
    return np.asarray(
        np.interp(np.arange(functions + 1), np.r_[-1, seen, functions + 1], np.r_[0, rising, 1])
    )
