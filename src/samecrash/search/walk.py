"""The exact search: walk the query's posting lists, rarest first, while the bounds leave any hope."""

import math
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, kernel, masked_sum, prefetch
from samecrash.measures.corpus import Coded
from samecrash.measures.kernels import FAST, MOROO, TRACESIM, Query, Weights, prepare, score_rows
from samecrash.search.bounds import SHARES, SLACK, Ordered, Side, lowest_level, put_in_order, upper_bound
from samecrash.search.postings import (
    NORM,
    RECORD_WORDS,
    REPEATS,
    SIGNATURE,
    SIGNATURE_BITS,
    SIZE,
    SORTED,
    START,
    Postings,
    signature_bit,
)
from samecrash.search.ranking import Found, offer, sort_best_first

_BATCH = 128
_TINY = 1e-30


class Walk(NamedTuple):
    """One thread's working memory."""

    seen: Array
    """A bit for each stored trace."""
    rows: Array
    levels: Array
    scores: Array
    by_bit: Array
    """The mass, and the extra mass, of the terms still ahead, summed by signature bit."""
    without: Array
    """By rank: what the term's cells of `by_bit` hold once it is passed."""
    depths: Array
    """Running sums of the weights by position."""


def new_walk(traces: int, longest: int) -> Walk:
    return Walk(
        np.empty(traces // 64 + 1, np.int64),
        np.empty(_BATCH, np.int32),
        np.empty(_BATCH, np.uint8),
        np.empty(_BATCH),
        np.empty((2, SIGNATURE_BITS), np.float32),
        np.empty((2, longest), np.float32),
        np.empty(longest + 2),
    )


@kernel
def search(
    weights: Weights,
    frequencies: Array,
    query: Query,
    ordered: Ordered,
    walk: Walk,
    stored: Coded,
    norms: Array,
    postings: Postings,
    queries: Coded,
    first: int,
    stop: int,
    threshold: float,
    found: Found,
) -> None:
    lists, formula = postings.lists, weights.formula
    for number in range(first, stop):
        best_ids, best_scores = found.ids[number], found.scores[number]
        prepared = prepare(weights, query, queries, number)
        size = put_in_order(weights, frequencies, query, prepared, np.bool_(False), ordered)
        for word in range(len(walk.seen)):
            walk.seen[word] = 0
        walk.depths[0] = 0
        for i in range(prepared.length + 1):
            walk.depths[i + 1] = walk.depths[i] + weights.depth[i]
        for bit in range(SIGNATURE_BITS):
            walk.by_bit[0, bit] = walk.by_bit[1, bit] = 0
        unit = prepared.norm if prepared.norm > 0 else 1.0
        whole = ordered.mass[size] = ordered.extra[size] = 0.0
        for rank in range(size - 1, -1, -1):
            term = ordered.terms[rank]
            bit = signature_bit(term)
            whole += ordered.extra[rank]
            if term >= len(lists):
                ordered.mass[rank] = ordered.extra[rank] = 0
            else:
                prefetch(lists, 4 * term)
            walk.without[0, rank], walk.without[1, rank] = walk.by_bit[0, bit], walk.by_bit[1, bit]
            walk.by_bit[0, bit] += ordered.mass[rank] / unit + _TINY
            walk.by_bit[1, bit] += ordered.extra[rank] / unit + _TINY
            ordered.mass[rank] += ordered.mass[rank + 1]
            ordered.extra[rank] += ordered.extra[rank + 1]
        side = Side(formula, weights.blend, prepared.norm, whole)
        floor = threshold
        for rank in range(size):
            term = ordered.terms[rank]
            if term < len(lists):
                rarity = weights.rarity[min(term, len(weights.rarity) - 1)]
                mass = ordered.mass[rank] * SLACK
                extra = _matchable(formula, walk, ordered.extra[rank] * SLACK, rarity, prepared.length)
                cut = lowest_level(side, mass, extra, postings.extremes, floor)
                if cut == len(SHARES):
                    break
                place = lists[term, START]
                sorted_end, end = place + lists[term, SORTED], place + lists[term, SIZE]
                while place < end:
                    held = 0
                    batch = _BATCH if best_ids[0] >= 0 else min(len(best_ids), _BATCH)
                    while place < end and held < batch:
                        level = postings.levels[np.uint64(place)]
                        if level < cut:
                            place = max(place + 1, sorted_end)
                            continue
                        row = postings.rows[np.uint64(place)]
                        word, flag = walk.seen[np.uint64(row >> 6)], 1 << (row & 63)
                        walk.seen[np.uint64(row >> 6)] = word | flag
                        walk.rows[np.uint64(held)], walk.levels[np.uint64(held)] = row, level
                        held += word & flag == 0
                        place += 1
                    for row in walk.rows[:held]:
                        prefetch(postings.records, RECORD_WORDS * np.int64(row))
                    kept = 0
                    for at in range(held):
                        row = walk.rows[at]
                        signature = RECORD_WORDS * np.int64(row) + SIGNATURE
                        own = (
                            masked_sum(walk.by_bit[0], postings.records, signature, SIGNATURE_BITS)
                            * unit
                            * SLACK
                        )
                        own_extra = 0.0
                        if formula in (TRACESIM, FAST, MOROO):
                            own_extra = (
                                masked_sum(walk.by_bit[1], postings.records, signature, SIGNATURE_BITS)
                                * unit
                                * SLACK
                            )
                            own_extra = _matchable(formula, walk, own_extra, rarity, prepared.length)
                        norm, repeats = postings.records[row, NORM], postings.records[row, REPEATS]
                        bound = upper_bound(
                            side, own, own_extra, SHARES[walk.levels[at]] * SLACK, norm, repeats
                        )
                        walk.rows[kept] = row
                        kept += not bound < floor
                    if kept:
                        score_rows(
                            weights, query, prepared, stored, norms, walk.rows[:kept], floor, walk.scores
                        )
                        offer(best_ids, best_scores, walk.rows[:kept], walk.scores, threshold)
                        if best_scores[0] > floor:
                            floor = best_scores[0]
                            cut = lowest_level(side, mass, extra, postings.extremes, floor)
            bit = signature_bit(term)
            walk.by_bit[0, bit], walk.by_bit[1, bit] = walk.without[0, rank], walk.without[1, rank]
        sort_best_first(best_ids, best_scores)


@inlined
def _matchable(formula: int, walk: Walk, extra: float, rarity: float, length: int) -> float:
    if formula not in (TRACESIM, FAST):
        return extra
    frames = extra / rarity
    return float(rarity * walk.depths[int(frames) + 1 if frames < length else length])
