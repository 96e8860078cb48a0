"""Keeping the best k: by score, then by lower id."""

from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, kernel, step
from samecrash.measures.instructions import signed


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
def _sink(ids: Array, scores: Array, size: int, place: int, row: int, score: float) -> None:
    """Put an entry at `place` of a heap, or as far below it as it belongs."""
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _is_worse(scores[child + 1], ids[child + 1], scores[child], ids[child]):
            child += 1
        if not _is_worse(scores[child], ids[child], score, row):
            break
        ids[place], scores[place] = ids[child], scores[child]
        place = child
    ids[place], scores[place] = row, score


@inlined
def offer(ids: Array, scores: Array, row: int, score: float, threshold: float) -> None:
    if score >= threshold and _is_worse(scores[0], ids[0], score, row):
        _sink(ids, scores, len(ids), signed(0), row, score)


@step
def sort_best_first(ids: Array, scores: Array) -> None:
    """Turn the heap into a ranking. Its empty entries are set aside first, so a large k costs little."""
    filled = 0
    for place in range(len(ids)):
        if ids[place] >= 0:
            row, score = ids[place], scores[place]
            ids[place], scores[place] = -1, 0.0
            ids[filled], scores[filled] = row, score
            filled += 1
    for place in range(filled // 2 - 1, -1, -1):
        _sink(ids, scores, filled, place, ids[place], scores[place])
    for size in range(filled - 1, 0, -1):
        row, score = ids[size], scores[size]
        ids[size], scores[size] = ids[0], scores[0]
        _sink(ids, scores, size, signed(0), row, score)


@kernel
def keep_best(found: Found, first: int, rows: Array, edges: Array, scores: Array, threshold: float) -> None:
    """Fill `found`, from its row `first`, with the best of each list `rows[edges[n]:edges[n + 1]]`."""
    for number in range(len(edges) - 1):
        best_ids, best_scores = found.ids[first + number], found.scores[first + number]
        for place in range(edges[number], edges[number + 1]):
            offer(best_ids, best_scores, signed(rows[place]), scores[place], threshold)
        sort_best_first(best_ids, best_scores)
