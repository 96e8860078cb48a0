"""The exact search: walk the query's posting lists, rarest first, while the bounds leave any hope."""

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, kernel
from samecrash.measures.corpus import Coded
from samecrash.measures.instructions import lowest_bit, prefetch, signed, unsigned
from samecrash.measures.kernels import load_ahead, score
from samecrash.measures.query import Query, Weights, prepare
from samecrash.search.bounds import SHARES, SLACK, lowest_level, matchable
from samecrash.search.masses import AS_QUERY, Ordered, put_in_order
from samecrash.search.postings import NORM, RECORD_WORDS, SIZE, SORTED, START, Postings
from samecrash.search.ranking import Found, offer, sort_best_first
from samecrash.search.sieves import (
    BATCH,
    BY_GAIN,
    Sieves,
    frames_allow,
    pass_term,
    set_sieves,
    sift,
)


@kernel
def search(
    weights: Weights,
    frequencies: Array,
    query: Query,
    ordered: Ordered,
    sieves: Sieves,
    seen: Array,
    stored: Coded,
    postings: Postings,
    queries: Coded,
    threshold: float,
    found: Found,
) -> None:
    """Fill `found`. `seen` has a bit for each trace."""
    lists, formula = postings.lists, weights.formula
    for number in range(len(found.ids)):
        best_ids, best_scores, floor = found.ids[number], found.scores[number], threshold
        norm = prepare(weights, query, queries.terms[queries.edges[number] : queries.edges[number + 1]])
        size = put_in_order(weights, frequencies, query, signed(AS_QUERY), ordered)
        side = set_sieves(weights, query, norm, ordered, size, lists, sieves)
        depths = sieves.depths[: query.terms[0] + 1]
        for word in range(postings.used[0] // 64 + 1):
            seen[word] = 0
        for rank, term in enumerate(ordered.terms[:size]):
            if term >= len(lists):
                continue
            rarity = query.rarity[query.slot_of[term]]
            mass = ordered.mass[rank] * SLACK
            extra = matchable(formula, ordered.extra[rank] * SLACK, rarity, depths)
            cut = lowest_level(side, mass, extra, postings.extremes, floor)
            if cut == len(SHARES):
                break
            place = lists[term, START]
            sorted_end, end = place + lists[term, SORTED], place + lists[term, SIZE]
            while place < end:
                place, held = _gather(postings, place, sorted_end, end, cut, seen, sieves)
                held = sift(weights, side, postings, rarity, depths, floor, sieves, held)
                rows, earlier_floor = sieves.rows[:held], floor
                for at in range(held):
                    load_ahead(stored, rows, at)
                    row = unsigned(rows[at])
                    terms = stored.terms[stored.edges[row] : stored.edges[row + 1]]
                    if sieves.bounds[at] < floor or (
                        formula in BY_GAIN
                        and not frames_allow(weights, query, side, postings, sieves, row, terms, floor)
                    ):
                        continue
                    value = score(weights, query, norm, terms, postings.records[row, NORM])
                    offer(best_ids, best_scores, signed(row), value, threshold)
                    floor = max(floor, best_scores[0])
                if floor > earlier_floor:
                    cut = lowest_level(side, mass, extra, postings.extremes, floor)
            pass_term(sieves, rank, term)
        sort_best_first(best_ids, best_scores)


@inlined
def _gather(
    postings: Postings, place: int, sorted_end: int, end: int, cut: int, seen: Array, sieves: Sieves
) -> tuple[int, int]:
    """Batch up the list's next unseen traces of level `cut` or more. Returns the new place, and their number.

    They are first marked in a word, so that no store's address waits for a load: many hosts switch off
    speculative store bypass, and such a store then holds up every load after it.
    """
    held = 0
    while place < end and held <= BATCH - 64:
        if place < sorted_end and postings.levels[place] < cut:
            place = sorted_end
        rows, levels = postings.rows[place : min(place + 64, end)], postings.levels[place:end]
        fresh = 0
        for at in range(len(rows)):
            fresh |= (~seen[unsigned(rows[at] >> 6)] >> (rows[at] & 63) & (levels[at] >= cut)) << at
        while fresh:
            chosen, free = np.uint64(lowest_bit(fresh)), np.uint64(held)
            sieves.rows[free], sieves.bounds[free] = rows[chosen], SHARES[levels[chosen]]
            prefetch(postings.records, RECORD_WORDS * signed(rows[chosen]))
            fresh &= fresh - 1
            held += 1
        place += len(rows)
    for row in sieves.rows[:held]:
        seen[unsigned(row >> 6)] |= 1 << (row & 63)
    return place, held
