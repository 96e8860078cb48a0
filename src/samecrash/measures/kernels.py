"""The compiled formulas. A query is prepared once, and then scored against many stored traces."""

import math
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import count_bits, inlined, kernel, prefetch, step
from samecrash.measures.corpus import Coded

JACCARD, COSINE, EDIT, LERCH, FAST, PDM, MOROO, BRODIE, TRACESIM = range(9)

_AHEAD = 8


class Weights(NamedTuple):
    """A `Definition` worked out for one set of statistics."""

    formula: int
    blend: float
    rarity: Array
    """By term. The last entry stands for all later terms."""
    depth: Array
    shift: Array


class Query(NamedTuple):
    """One thread's working memory. A term's slot is its first position in the prepared trace."""

    table: Array
    """Open addressing from term to slot. A term that the trace lacks finds the slot one past its end."""
    terms: Array
    first: Array
    """The slot of each position."""
    count: Array
    following: Array
    """The next position of the same term, or -1."""
    rarity: Array
    weight: Array
    met: Array
    """By slot, and all zero between scores."""
    slots: Array
    """The slot of each position of the stored trace."""
    best: Array
    gains: Array


class Prepared(NamedTuple):
    length: int
    mask: int
    norm: float
    """The trace's part of the formula's denominator."""


def new_query(longest: int) -> Query:
    """Working memory for traces of up to `longest` terms."""
    size = longest + 2
    terms, first, count, following, met, slots = np.zeros((6, size), np.int64)
    rarity, weight, best, gains = np.zeros((4, size))
    table = np.empty(32 * size, np.int32)
    return Query(table, terms, first, count, following, rarity, weight, met, slots, best, gains)


@inlined
def _cell(query: Query, term: int, mask: int, length: int) -> int:
    cell = (term * 0x9E3779B1 >> 11) & mask
    slot = query.table[np.uint64(cell)]
    while (slot != length) & (query.terms[np.uint32(slot)] != term):
        cell = (cell + 1) & mask
        slot = query.table[np.uint64(cell)]
    return cell


@inlined
def slot_of(query: Query, prepared: Prepared, term: int) -> int:
    return int(query.table[np.uint64(_cell(query, term, prepared.mask, prepared.length))])


@step
def prepare(weights: Weights, query: Query, traces: Coded, row: int) -> Prepared:
    start, formula = traces.edges[row], weights.formula
    length = traces.edges[row + 1] - start
    mask = 15
    while mask < 16 * length - 1:
        mask += mask + 1
    for cell in range(mask + 1):
        query.table[cell] = length
    query.count[length] = query.rarity[length] = 0
    for i in range(length - 1, -1, -1):
        term = query.terms[i] = traces.terms[start + i]
        cell = _cell(query, term, mask, length)
        later = query.table[cell]
        query.table[cell] = i
        query.following[i] = later if later < length else -1
        query.count[i] = query.count[later] + 1
        query.count[later] = 0
        query.rarity[i] = weights.rarity[min(term, len(weights.rarity) - 1)]
    norm = weights.depth[length] if formula in (PDM, MOROO) else 0.0
    for i in range(length):
        if query.count[i]:
            query.first[i] = i
        if query.following[i] >= 0:
            query.first[query.following[i]] = query.first[i]
        if formula == JACCARD:
            weight = 1.0 if query.count[i] else 0.0
        elif formula == COSINE:
            weight = (query.count[i] * query.rarity[i]) ** 2
        elif formula == BRODIE:
            weight = query.rarity[i] * (1 - i / length)
        elif formula == MOROO:
            weight = weights.depth[i]
        else:
            weight = query.rarity[i] * weights.depth[i]
        query.weight[i] = weight
        norm += weight
    return Prepared(length, mask, norm)


@inlined
def _overlap(query: Query, stored_length: int, most: int) -> int:
    """How many frames the traces share, counting each term at most `most` times."""
    shared = 0
    for j in range(stored_length):
        slot = np.uint64(query.slots[j])
        shared += query.met[slot] < min(query.count[slot], most)
        query.met[slot] += 1
    _forget(query, stored_length)
    return shared


@inlined
def _forget(query: Query, stored_length: int) -> None:
    for j in range(stored_length):
        query.met[np.uint64(query.slots[j])] = 0


@inlined
def _dot_product(query: Query, stored_length: int) -> float:
    total = 0.0
    for j in range(stored_length):
        slot = np.uint64(query.slots[j])
        total += query.count[slot] * query.rarity[slot] ** 2
    return total


@inlined
def _edit_distance(query: Query, length: int, stored_length: int) -> int:
    """Myers's bit-parallel algorithm, on 64 positions of the query at a time."""
    carries, masks = query.gains, query.met
    for j in range(stored_length):
        carries[j] = 1
    distance = stored_length
    for low in range(0, length, 64):
        high = min(low + 64, length)
        for i in range(low, high):
            masks[query.first[i]] |= 1 << (i - low)
        up, down = -1, 0
        for j in range(stored_length):
            rose, fell = int(carries[j] > 0), int(carries[j] < 0)
            equal = masks[np.uint64(query.slots[j])] | fell
            same = (((equal & up) + up) ^ up) | equal | down
            rises, falls = down | ~(same | up), up & same
            carries[j] = int(rises < 0) - int(falls < 0)
            rises, falls = rises << 1 | rose, falls << 1 | fell
            up, down = falls | ~(same | rises), rises & same
        unused = 64 - (high - low)
        distance += count_bits(up << unused) - count_bits(down << unused)
        for i in range(low, high):
            masks[query.first[i]] = 0
    return distance


@inlined
def _lerch(query: Query, length: int, stored_length: int) -> float:
    for j in range(stored_length):
        query.met[np.uint64(query.slots[j])] += 1
    found = unfound = 0.0
    for slot in range(length):
        count, met = query.count[slot], query.met[slot]
        weight = count * query.rarity[slot] ** 2
        found += weight * math.sqrt(met)
        unfound += weight * math.sqrt(0 if met else count)
        query.met[slot] = 0
    query.met[length] = 0
    return found / (found + unfound)


@inlined
def _gain(weights: Weights, query: Query, i: int, j: int) -> float:
    weight, depth = query.weight[np.uint64(i)], weights.depth[np.uint64(j)]
    if weights.formula in (PDM, MOROO):
        weight = max(weight, depth)
    elif weights.formula != BRODIE:
        weight += query.rarity[np.uint64(i)] * depth
    return float(weight * weights.shift[np.uint64(abs(i - j))])


@inlined
def _pair_in_turn(weights: Weights, query: Query, length: int, stored_length: int) -> float:
    """The gain of pairing each term's n-th occurrence in one trace with its n-th in the other."""
    total = 0.0
    for j in range(stored_length):
        slot = query.slots[j]
        i = slot + query.met[np.uint64(slot)]
        if 0 <= i < length:
            total += _gain(weights, query, i, j)
            query.met[np.uint64(slot)] = query.following[np.uint64(i)] - slot
    _forget(query, stored_length)
    return total


@inlined
def _align(weights: Weights, query: Query, length: int, stored_length: int) -> float:
    """The largest gain of an order-preserving matching, visiting only pairs of equal frames.

    `best[i]` is the gain within the query's first `i` frames. Past `reach` it equals `best[reach]`.
    """
    best, reach = query.best, 0
    best[0] = 0.0
    for j in range(stored_length):
        i = first = query.slots[j]
        if first == length:
            continue
        while i >= 0:
            while reach <= i:
                best[np.uint64(reach + 1)] = best[np.uint64(reach)]
                reach += 1
            query.gains[np.uint64(i)] = best[np.uint64(i)] + _gain(weights, query, i, j)
            i = query.following[np.uint64(i)]
        i, gain = first, 0.0
        while i >= 0:
            gain = max(gain, query.gains[np.uint64(i)])
            place, i = i + 1, query.following[np.uint64(i)]
            stop = i if i >= 0 else reach
            while place <= stop and best[np.uint64(place)] < gain:
                best[np.uint64(place)] = gain
                place += 1
    return float(best[reach])


@inlined
def harmonic_blend(lerch: float, pdm: float, alpha: float) -> float:
    return lerch * pdm / (alpha * pdm + (1 - alpha) * lerch) if lerch * pdm > 0 else 0.0


@inlined
def _score(
    weights: Weights, query: Query, prepared: Prepared, stored_length: int, stored_norm: float, floor: float
) -> float:
    formula, length, norm = weights.formula, prepared.length, prepared.norm
    if formula == JACCARD:
        shared = _overlap(query, stored_length, 1)
        return shared / (norm + stored_norm - shared)
    if formula == COSINE:
        return _dot_product(query, stored_length) / math.sqrt(norm * stored_norm)
    if formula == EDIT:
        longer = max(length, stored_length)
        if _overlap(query, stored_length, length) / longer < floor:
            return 0.0
        return (longer - _edit_distance(query, length, stored_length)) / longer
    if formula == FAST:
        return _pair_in_turn(weights, query, length, stored_length) / (norm + stored_norm)
    lerch = _lerch(query, length, stored_length) if formula in (LERCH, MOROO) else 1.0
    if formula == LERCH:
        return lerch
    gain = _align(weights, query, length, stored_length)
    if formula == TRACESIM:
        return gain / (norm + stored_norm)
    if formula == BRODIE:
        return gain / max(norm, stored_norm)
    pdm = gain / min(norm, stored_norm)
    return pdm if formula == PDM else harmonic_blend(lerch, pdm, weights.blend)


@step
def score_rows(
    weights: Weights,
    query: Query,
    prepared: Prepared,
    stored: Coded,
    norms: Array,
    rows: Array,
    floor: float,
    scores: Array,
) -> None:
    """Score the prepared query against `rows`. A score below `floor` may come out as 0."""
    length = prepared.length
    for place in range(-2 * _AHEAD, len(rows)):
        if place + 2 * _AHEAD < len(rows):
            prefetch(stored.edges, rows[place + 2 * _AHEAD])
            prefetch(norms, rows[place + 2 * _AHEAD])
        if 0 <= place + _AHEAD < len(rows):
            row = rows[place + _AHEAD]
            for line in range(stored.edges[row], stored.edges[row + 1] + 15, 16):
                prefetch(stored.terms, line)
        if place < 0:
            continue
        row = rows[place]
        start = stored.edges[row]
        stored_length = stored.edges[row + 1] - start
        shared = in_place = 0
        for j in range(stored_length):
            term = stored.terms[np.uint64(start + j)]
            slot = query.slots[j] = slot_of(query, prepared, term)
            shared += slot != length
            in_place += query.terms[j] == term
        if in_place == length == stored_length:
            scores[place] = 1.0
            continue
        score = _score(weights, query, prepared, stored_length, norms[row], floor) if shared else 0.0
        # A zero denominator gives NaN, which fails both tests.
        scores[place] = 1.0 if score > 1 - 1e-14 else score if score > 0 else 0.0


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
        low, high = edges[number], edges[number + 1]
        for place in range(low, high):
            if norms[rows[place]] == 0:
                norms[rows[place]] = prepare(weights, query, stored, np.int64(rows[place])).norm
        prepared = prepare(weights, query, queries, query_rows[number])
        score_rows(weights, query, prepared, stored, norms, rows[low:high], 0.0, scores[low:high])
