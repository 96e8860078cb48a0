"""The compiled formulas. A query is prepared once, and then scored against many stored traces."""

import math

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, kernel, step
from samecrash.measures.corpus import Coded
from samecrash.measures.formulas import BRODIE, COSINE, EDIT, FAST, JACCARD, LERCH, MOROO, PDM, TRACESIM
from samecrash.measures.instructions import count_bits, prefetch, signed, unsigned
from samecrash.measures.query import Query, Weights, match_gain, prepare

_AHEAD = 6
_TERMS_A_LINE = 16


@inlined
def _distinct(query: Query, slots: Array) -> int:
    for slot in slots:
        query.met[slot] = slot > 0
    shared = 0
    for met in query.met[: query.terms[0] + 1]:
        shared += met
    _forget(query)
    return shared


@inlined
def _forget(query: Query) -> None:
    for slot in range(query.terms[0] + 1):
        query.met[slot] = 0


@inlined
def _dot_product(query: Query, stored: Array) -> float:
    total = 0.0
    for term in stored:
        slot = query.slot_of[unsigned(term)]
        total += query.times[slot] * query.rarity[slot] ** 2
    return total


@inlined
def _edit_distance(query: Query, slots: Array) -> int:
    """Myers's bit-parallel algorithm, on 64 positions of the query at a time."""
    carries, masks, length = query.carries, query.masks, signed(query.terms[0])
    for j in range(len(slots)):
        carries[j] = 1
    distance = len(slots)
    for low in range(1, length + 1, 64):
        block = query.terms[low : min(low + 64, length + 1)]
        for bit, term in enumerate(block):
            masks[query.slot_of[term]] |= 1 << bit
        up, down = -1, 0
        for j in range(len(slots)):
            rose, fell = int(carries[j] > 0), int(carries[j] < 0)
            equal = masks[slots[j]] | fell
            same = (((equal & up) + up) ^ up) | equal | down
            rises, falls = down | ~(same | up), up & same
            carries[j] = int(rises < 0) - int(falls < 0)
            rises, falls = rises << 1 | rose, falls << 1 | fell
            up, down = falls | ~(same | rises), rises & same
        unused = 64 - len(block)
        distance += count_bits(up << unused) - count_bits(down << unused)
        for term in block:
            masks[query.slot_of[term]] = 0
    return distance


@inlined
def _lerch(query: Query, slots: Array) -> float:
    for slot in slots:
        query.met[slot] += 1
    found = unfound = 0.0
    for slot in range(query.terms[0] + 1):
        count, met = query.times[slot], query.met[slot]
        weight = count * query.rarity[slot] ** 2 * math.sqrt(met + count * (met == 0))
        found += weight * (met > 0)
        unfound += weight * (met == 0)
    _forget(query)
    return found / (found + unfound)


@inlined
def _pair_in_turn(weights: Weights, query: Query, slots: Array) -> float:
    """The gain of pairing each term's n-th occurrence in one trace with its n-th in the other."""
    total = 0.0
    for j, slot in enumerate(slots, 1):
        i = query.following[query.met[slot]] if query.met[slot] else slot
        if i:
            total += match_gain(weights, query, i, j, abs(i - j))
            query.met[slot] = i
    _forget(query)
    return total


@inlined
def _align(weights: Weights, query: Query, slots: Array) -> float:
    """The largest gain of an order-preserving matching, visiting only pairs of equal frames.

    `best[i]` is the gain within the query's first `i` frames. Past `reach` it is `total`.
    """
    best, reach, total = query.best, 0, 0.0
    for j, slot in enumerate(slots, 1):
        i = slot
        while i:
            before = best[np.uint64(i - 1)] if i <= reach else total
            query.gains[i] = before + match_gain(weights, query, i, j, abs(i - j))
            i = query.following[i]
        while reach < query.last[slot]:
            reach += 1
            best[np.uint64(reach)] = total
        i, gain = slot, 0.0
        while i:
            gain = max(gain, query.gains[i])
            later = query.following[i]
            for place in range(np.uint64(i), np.uint64(later if later else reach + 1)):
                best[place] = max(best[place], gain)
            i = later
        total = max(total, gain)
    return total


@inlined
def harmonic_blend(lerch: float, pdm: float, alpha: float) -> float:
    return lerch * pdm / (alpha * pdm + (1 - alpha) * lerch) if lerch * pdm > 0 else 0.0


@inlined
def _is_equal(query: Query, stored: Array) -> bool:
    same = 0
    if len(stored) == query.terms[0]:
        while same < len(stored) and stored[same] == query.terms[same + 1]:
            same += 1
    return same == len(stored)


@step
def score(weights: Weights, query: Query, norm: float, stored: Array, stored_norm: float) -> float:
    """The prepared query's score for the terms of a stored trace."""
    if _is_equal(query, stored):
        return 1.0
    value = _formula(weights, query, norm, stored, stored_norm)
    # A zero denominator gives NaN, which fails both tests.
    return 1.0 if value > 1 - 1e-14 else value if value > 0 else 0.0


@inlined
def _formula(weights: Weights, query: Query, norm: float, stored: Array, stored_norm: float) -> float:
    formula = weights.formula
    if formula == COSINE:
        return _dot_product(query, stored) / math.sqrt(norm * stored_norm)
    slots, shared = query.slots[: len(stored)], 0
    for j, term in enumerate(stored):
        slot = slots[j] = query.slot_of[unsigned(term)]
        shared += slot > 0
    if not shared:
        return 0.0
    if formula == JACCARD:
        shared = _distinct(query, slots)
        return shared / (norm + stored_norm - shared)
    if formula == EDIT:
        return (max(norm, stored_norm) - _edit_distance(query, slots)) / max(norm, stored_norm)
    if formula == FAST:
        return _pair_in_turn(weights, query, slots) / (norm + stored_norm)
    lerch = _lerch(query, slots) if formula in (LERCH, MOROO) else 1.0
    if formula == LERCH:
        return lerch
    gain = _align(weights, query, slots)
    if formula == TRACESIM:
        return gain / (norm + stored_norm)
    if formula == BRODIE:
        return gain / max(norm, stored_norm)
    pdm = gain / min(norm, stored_norm)
    return pdm if formula == PDM else harmonic_blend(lerch, pdm, weights.blend)


@inlined
def load_ahead(stored: Coded, rows: Array, place: int) -> None:
    """Called for each place of `rows` in turn, this has each trace in the cache when its turn comes."""
    for later in range(place + 2 * _AHEAD if place else 0, min(place + 2 * _AHEAD + 1, len(rows))):
        prefetch(stored.edges, rows[later])
    for later in range(place + _AHEAD if place else 0, min(place + _AHEAD + 1, len(rows))):
        row = unsigned(rows[later])
        line, end = stored.edges[row], stored.edges[row + 1]
        while line < end + _TERMS_A_LINE - 1:
            prefetch(stored.terms, line)
            line += _TERMS_A_LINE


@kernel
def score_lists(
    weights: Weights,
    query: Query,
    queries: Coded,
    query_rows: Array,
    stored: Coded,
    norms: Array,
    rows: Array,
    edges: Array,
    scores: Array,
) -> None:
    """Score query `query_rows[n]` against `rows[edges[n]:edges[n + 1]]`, filling in the `norms` still 0."""
    for number in range(len(query_rows)):
        low, listed = edges[number], rows[edges[number] : edges[number + 1]]
        for row in listed:
            if norms[row] == 0:
                norms[row] = prepare(weights, query, stored.terms[stored.edges[row] : stored.edges[row + 1]])
        asked = query_rows[number]
        norm = prepare(weights, query, queries.terms[queries.edges[asked] : queries.edges[asked + 1]])
        for place, row in enumerate(listed):
            load_ahead(stored, listed, place)
            terms = stored.terms[stored.edges[row] : stored.edges[row + 1]]
            scores[low + place] = score(weights, query, norm, terms, norms[row])
