"""Scores of rankings and of groupings, with bootstrap intervals."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array

AUC_BLOCK = 200
_RESAMPLES = 1000


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


class Grouping(NamedTuple):
    attached: int
    precision: float
    """Of the reports that joined a bucket, the share that found a report of their own group there."""
    recall: float
    """The share of duplicates that joined such a bucket."""
    bcubed_precision: float
    bcubed_recall: float

    @property
    def bcubed_f1(self) -> float:
        return 2 / (1 / self.bcubed_precision + 1 / self.bcubed_recall)


def mean_of(values: Array, groups: Array) -> Estimate:
    """Whole groups are resampled, because the duplicates of one bug succeed or fail together."""
    if not len(values):
        return Estimate(np.nan, np.nan, np.nan)
    _, members = np.unique(groups, return_inverse=True)
    sums, sizes = np.bincount(members, values), np.bincount(members)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[drawn].sum() / sizes[drawn].sum() for drawn in draws], [2.5, 97.5])
    return Estimate(float(values.mean()), float(low), float(high))


def block_auc(scores: Array, is_duplicate: Array, counted: Array | bool = True) -> Estimate:
    """How often a duplicate outscores a new report of the same block, over all such pairs.

    Blocks keep a change in the rate of duplicates over the years from passing for skill.
    """
    blocks = np.arange(len(scores)) // AUC_BLOCK
    members = ((blocks == block) & counted for block in np.unique(blocks))
    wins = [(1 + np.sign(scores[it & is_duplicate, None] - scores[it & ~is_duplicate])) / 2 for it in members]
    pairs = sum(won.size for won in wins)
    if not pairs:
        return Estimate(np.nan, np.nan, np.nan)
    random = np.random.default_rng(0)

    def draws(size: int) -> Array:
        return random.multinomial(size, np.full(size, 1 / size), _RESAMPLES)

    resampled = sum(((draws(len(won)) @ won) * draws(won.shape[1])).sum(axis=1) for won in wins if won.size)
    low, high = np.percentile(resampled / pairs, [2.5, 97.5])
    return Estimate(float(sum(won.sum() for won in wins) / pairs), float(low), float(high))


def roc_curve(scores: Array, is_duplicate: Array) -> list[Array]:
    """The shares of new reports and of duplicates above each score."""
    cuts = np.append(-np.inf, np.unique(scores))
    sides = np.sort(scores[~is_duplicate]), np.sort(scores[is_duplicate])
    return [1 - np.searchsorted(side, cuts, side="right") / max(len(side), 1) for side in sides]


def score_grouping(buckets: Sequence[Hashable], groups: Array, start: int) -> Grouping:
    """Score the reports from `start` on. Their buckets and groups count whole, earlier reports included."""
    placed = list(zip(buckets, groups.tolist(), strict=True))
    in_bucket: Counter[Hashable] = Counter()
    in_group: Counter[int] = Counter()
    in_both: Counter[tuple[Hashable, int]] = Counter()
    attached = right = duplicates = 0
    for at, (bucket, group) in enumerate(placed):
        if at >= start:
            attached += bucket in in_bucket
            right += (bucket, group) in in_both
            duplicates += group in in_group
        in_bucket[bucket] += 1
        in_group[group] += 1
        in_both[bucket, group] += 1
    return Grouping(
        attached,
        right / attached if attached else np.nan,
        right / duplicates if duplicates else np.nan,
        float(np.mean([in_both[pair] / in_bucket[pair[0]] for pair in placed[start:]])),
        float(np.mean([in_both[pair] / in_group[pair[1]] for pair in placed[start:]])),
    )
