"""The DeepLSH paper's figures of merit. `scores` and `found` are (query, stored trace)."""

from typing import NamedTuple

import numpy as np
from scipy.stats import kendalltau

from samecrash.hashing.codes import chance_of_finding
from samecrash.measures.arrays import Array
from samecrash.search.lsh_recall import recall_of

_DIGITS = 9
"""Scores that agree this far are ties."""


class Retrieval(NamedTuple):
    """What one (L, K) retrieves, as means over the queries for which each is defined."""

    precision: float
    recall: float
    f_score: float
    mrr: float
    candidates: float
    f_quantiles: list[float]
    """Of the queries' own F-scores: 5%, 25%, 50%, 75% and 95%."""


def mean(values: Array | list[float]) -> float:
    defined = np.asarray(values)[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


def kendall_tau(scores: Array, estimates: Array) -> float:
    return float(kendalltau(scores.round(_DIGITS), estimates).statistic) if len(scores) > 1 else np.nan


def neighbour_recall(scores: Array, retrieved: Array, k: int) -> float:
    """The share of each query's true best `k` that are among the `retrieved` scores."""
    best = np.sort(scores)[:, ::-1][:, :k]
    return mean([recall_of(true[true > 0], found) for true, found in zip(best, retrieved, strict=True)])


def recall_rate(scores: Array, found_by_strictness: list[Array], k: int) -> tuple[float, float]:
    """RR@k and the candidates a query, from the strictest tables that give each query `k` candidates."""
    found = found_by_strictness[-1]
    for stricter in found_by_strictness[-2::-1]:
        found = np.where(stricter.sum(1, keepdims=True) >= k, stricter, found)
    return neighbour_recall(scores, scores * found, k), float(found.sum(1).mean())


def retrieval(scores: Array, found: Array, tables: int, key_length: int) -> Retrieval:
    """Precision and recall against equation 2, and the paper's MRR, which is a mean ratio of ranks."""
    due = chance_of_finding(scores, tables, key_length) >= 0.5
    # Among equal scores the retrieved traces come first, so that a tie is never a miss.
    in_order = np.take_along_axis(found, np.lexsort((~found, -scores.round(_DIGITS))), 1)
    ratios = in_order * in_order.cumsum(1) / np.arange(1, scores.shape[1] + 1)
    right, candidates, wanted = (found & due).sum(1), found.sum(1), due.sum(1)
    with np.errstate(invalid="ignore"):
        precision, recall, mrr = (
            mean(right / candidates),
            mean(right / wanted),
            mean(ratios.sum(1) / candidates),
        )
    own = (2 * right / np.maximum(candidates + wanted, 1))[wanted > 0]
    quantiles = np.quantile(own if len(own) else [np.nan], [0.05, 0.25, 0.5, 0.75, 0.95]).tolist()
    f_score = 2 * precision * recall / max(precision + recall, 1e-12)
    return Retrieval(precision, recall, f_score, mrr, float(candidates.mean()), quantiles)
