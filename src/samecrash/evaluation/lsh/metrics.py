"""The DeepLSH paper's figures of merit. `scores` and `found` are (query, stored trace); NaN is no pair."""

from typing import NamedTuple

import numpy as np
from scipy.stats import kendalltau

from samecrash.hashing.codes import chance_of_finding
from samecrash.measures.arrays import Array

_DIGITS = 9
"""Scores that agree this far are ties."""


class Retrieval(NamedTuple):
    """One value a query; NaN where it is not defined."""

    precision: Array
    recall: Array
    rank_ratio: Array
    candidates: Array

    def means(self, queries: Array) -> tuple[float, float, float, float, float]:
        """Precision, recall, F-score, the paper's MRR, and candidates a query."""
        precision, recall, rank_ratio, candidates = (mean(column[queries]) for column in self)
        return precision, recall, float(f_score(precision, recall)), rank_ratio, candidates


def mean(values: Array) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def f_score(precision: Array | float, recall: Array | float) -> Array:
    return np.asarray(2 * precision * recall / np.maximum(precision + recall, 1e-12))


def kendall_tau(scores: Array, estimates: Array) -> float:
    return float(kendalltau(scores.round(_DIGITS), estimates).statistic) if len(scores) > 1 else np.nan


def recall_rate(scores: Array, found_by_strictness: list[Array], k: int) -> tuple[Array, Array]:
    """RR@k and the candidates, for each query, from the strictest tables that give it `k` candidates."""
    found = found_by_strictness[-1]
    for stricter in found_by_strictness[-2::-1]:
        found = np.where(stricter.sum(1, keepdims=True) >= k, stricter, found)
    scores = np.nan_to_num(scores, nan=-1).round(_DIGITS)
    best = -np.sort(-scores)[:, :k]
    retrieved = -np.sort(-np.where(found, scores, -1))[:, :k]
    return hit_rate(best, retrieved), found.sum(1).astype(float)


def retrieval(scores: Array, found: Array, tables: int, key_length: int) -> Retrieval:
    """Precision and recall against equation 2, and the paper's MRR, a mean ratio of ranks."""
    scores = np.nan_to_num(scores, nan=-1).round(_DIGITS)
    due = chance_of_finding(np.maximum(scores, 0), tables, key_length) >= 0.5
    # Among equal scores the retrieved traces come first, so that a tie is never a miss.
    in_order = np.take_along_axis(found, np.lexsort((~found, -scores)), 1)
    ratios = in_order * in_order.cumsum(1) / np.arange(1, scores.shape[1] + 1)
    right, candidates = (found & due).sum(1), found.sum(1).astype(float)
    with np.errstate(invalid="ignore"):
        return Retrieval(right / candidates, right / due.sum(1), ratios.sum(1) / candidates, candidates)


def hit_rate(best: Array, retrieved: Array) -> Array:
    wanted = (best > 0).sum(1)
    last = np.take_along_axis(best, np.maximum(wanted - 1, 0)[:, None], 1)
    need_ties = (best == last).sum(1)
    hits = (retrieved > last).sum(1) + np.minimum((retrieved == last).sum(1), need_ties)
    return np.where(wanted > 0, hits / np.maximum(wanted, 1), np.nan)
