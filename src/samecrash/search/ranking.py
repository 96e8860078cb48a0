"""Keeping the best k: by score, then by lower id."""

from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, kernel, step


class Found(NamedTuple):
    """One row a query. While it is searched, a row is a heap with its worst entry first."""

    ids: Array
    scores: Array


def nothing_found(queries: int, k: int) -> Found:
    return Found(np.full((queries, k), -1), np.zeros((queries, k)))


@inlined
def _is_worse(score: float, row: int, other_score: float, other_row: int) -> bool:
    return score < other_score or (score == other_score and row > other_row)


@step
def _replace_worst(ids: Array, scores: Array, size: int, row: int, score: float) -> None:
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _is_worse(scores[child + 1], ids[child + 1], scores[child], ids[child]):
            child += 1
        if not _is_worse(scores[child], ids[child], score, row):
            break
        ids[place], scores[place] = ids[child], scores[child]
        place = child
    ids[place], scores[place] = row, score


@step
def offer(best_ids: Array, best_scores: Array, rows: Array, scores: Array, threshold: float) -> None:
    for place in range(len(rows)):
        row, score = np.int64(rows[place]), scores[place]
        if score >= threshold and _is_worse(best_scores[0], best_ids[0], score, row):
            _replace_worst(best_ids, best_scores, len(best_ids), row, score)


@step
def sort_best_first(ids: Array, scores: Array) -> None:
    for size in range(len(ids) - 1, 0, -1):
        row, score = ids[size], scores[size]
        ids[size], scores[size] = ids[0], scores[0]
        _replace_worst(ids, scores, size, row, score)


@kernel
def keep_best(found: Found, first: int, rows: Array, edges: Array, scores: Array, threshold: float) -> None:
    """Fill `found`, from its row `first`, with the best of each list `rows[edges[n]:edges[n + 1]]`."""
    for number in range(len(edges) - 1):
        low, high = edges[number], edges[number + 1]
        best_ids, best_scores = found.ids[first + number], found.scores[first + number]
        offer(best_ids, best_scores, rows[low:high], scores[low:high], threshold)
        sort_best_first(best_ids, best_scores)
