"""The tests that a candidate must pass before it is scored, each tighter and dearer than the last.

They read its signature, then its placed bits, then its frames. A NaN bound, from a norm of 0, passes.
"""

from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array, with_room
from samecrash.measures.compiled import inlined, step
from samecrash.measures.instructions import masked_sum, prefetch, signed, unsigned
from samecrash.measures.query import (
    BRODIE,
    FAST,
    MOROO,
    PDM,
    TRACESIM,
    Query,
    Weights,
    match_gain,
)
from samecrash.measures.scorer import SHORTEST_TABLE
from samecrash.search.bounds import SLACK, Side, matchable, upper_bound
from samecrash.search.masses import Ordered
from samecrash.search.postings import (
    NORM,
    PLACED,
    PLACED_BITS,
    RECORD_WORDS,
    REPEATS,
    SIGNATURE,
    SIGNATURE_BITS,
    SIZE,
    Postings,
    placed_bit,
    signature_bit,
)

BATCH = 192
BY_GAIN = (FAST, PDM, MOROO, BRODIE, TRACESIM)
"""The formulas that add up gains of matched positions."""

_MASS, _EXTRA, _IN_PLACE = range(3)
_COLUMNS = SHORTEST_TABLE
_TINY = 1e-30
"""Keeps a mass from vanishing in single precision."""


class Sieves(NamedTuple):
    """One thread's working memory. Single-precision masses are in units of `Side.unit`."""

    rows: Array
    """A batch of candidates."""
    bounds: Array
    facts: Array
    """What their records say."""
    by_bit: Array
    """The mass and the extra mass of the terms still ahead, by signature bit; the gain by placed bit."""
    passed: Array
    """By rank: what the term's cells of `by_bit` hold once it is passed."""
    depths: Array
    """Running sums of the weights by position."""
    gains: Array
    """By slot and stored position: the most that the term gains there, or in the last column, later."""


def new_sieves(longest: int) -> Sieves:
    return Sieves(
        rows=np.empty(BATCH, np.int32),
        bounds=np.empty(BATCH),
        facts=np.zeros((4, BATCH)),
        by_bit=with_room(np.empty((0, PLACED_BITS), np.float32), 3),
        passed=np.empty((longest, 2), np.float32),
        depths=np.zeros(longest + 1),
        gains=np.empty((longest + 1, _COLUMNS), np.float32),
    )


@step
def set_sieves(
    weights: Weights, query: Query, norm: float, ordered: Ordered, size: int, lists: Array, sieves: Sieves
) -> Side:
    """Fill `sieves` for the prepared query, and turn the masses of `ordered` into sums from each term on."""
    by_bit, unit = sieves.by_bit, norm if norm > 0 else 1.0
    for bit in range(PLACED_BITS):
        by_bit[_MASS, bit] = by_bit[_EXTRA, bit] = by_bit[_IN_PLACE, bit] = 0
    for i in range(1, query.terms[0] + 1):
        sieves.depths[i] = sieves.depths[i - 1] + weights.depth[i]
        gain = match_gain(weights, query, unsigned(i), i, signed(0))
        by_bit[_IN_PLACE, placed_bit(signed(query.terms[i]), i)] += gain / unit + _TINY
    if weights.formula in BY_GAIN:
        _tabulate_gains(weights, query, 1 / unit, sieves.gains)
    whole_extra = ordered.mass[size] = ordered.extra[size] = 0.0
    for rank in range(size - 1, -1, -1):
        term = ordered.terms[rank]
        whole_extra += ordered.extra[rank]
        if term >= len(lists) or lists[term, SIZE] == 0:
            ordered.mass[rank] = ordered.extra[rank] = 0
        bit = signature_bit(term)
        sieves.passed[rank, _MASS], sieves.passed[rank, _EXTRA] = by_bit[_MASS, bit], by_bit[_EXTRA, bit]
        by_bit[_MASS, bit] += ordered.mass[rank] / unit + _TINY
        by_bit[_EXTRA, bit] += ordered.extra[rank] / unit + _TINY
        ordered.mass[rank] += ordered.mass[rank + 1]
        ordered.extra[rank] += ordered.extra[rank + 1]
    stretch = max(1.0, query.terms[0] / (2 * norm))
    return Side(weights.formula, weights.blend, norm, whole_extra, stretch, unit * SLACK)


@inlined
def _tabulate_gains(weights: Weights, query: Query, scale: float, gains: Array) -> None:
    for slot in range(query.terms[0] + 1):
        for j in range(_COLUMNS):
            gains[slot, j] = 0
    for i in range(1, query.terms[0] + 1):
        row, position = gains[query.slot_of[query.terms[i]]], unsigned(i)
        split = min(i, _COLUMNS) - 1
        for j in range(split):
            row[j] = max(row[j], np.float32(scale * match_gain(weights, query, position, j + 1, i - j - 1)))
        later = row[split:]
        for j in range(len(later)):
            gain = match_gain(weights, query, position, split + j + 1, j)
            later[j] = max(later[j], np.float32(scale * gain))


@inlined
def pass_term(sieves: Sieves, rank: int, term: int) -> None:
    """A trace that holds this term has been met by now, or is hopeless. So the term counts no more."""
    bit = signature_bit(term)
    sieves.by_bit[_MASS, bit] = sieves.passed[rank, _MASS]
    sieves.by_bit[_EXTRA, bit] = sieves.passed[rank, _EXTRA]


@inlined
def sift(
    weights: Weights,
    side: Side,
    postings: Postings,
    rarity: float,
    depths: Array,
    floor: float,
    sieves: Sieves,
    held: int,
) -> int:
    """Thin out a batch, whose `bounds` start as its shares, and return how many are left."""
    rows, bounds = sieves.rows[:held], sieves.bounds
    masses, extras, norms, repeats = sieves.facts[0], sieves.facts[1], sieves.facts[2], sieves.facts[3]
    for at in range(held):
        row = unsigned(rows[at])
        masses[at] = _present(side, postings, sieves.by_bit[_MASS], row)
        norms[at], repeats[at] = postings.records[row, NORM], postings.records[row, REPEATS]
    if side.formula in (TRACESIM, FAST, MOROO):
        for at in range(held):
            extras[at] = _present(side, postings, sieves.by_bit[_EXTRA], unsigned(rows[at]))
    for at in range(held):
        extra = matchable(side.formula, extras[at], rarity, depths)
        bounds[at] = upper_bound(side, masses[at], extra, bounds[at] * SLACK, norms[at], repeats[at])
    held = _drop_below(floor, sieves, held)
    if side.formula not in PLACED:
        return held
    for at in range(held):
        prefetch(postings.placed, RECORD_WORDS * signed(rows[at]))
    # A match that is out of place keeps at most this share of its gain.
    shifted = weights.shift[1]
    for at in range(held):
        row = unsigned(rows[at])
        gain = masked_sum(sieves.by_bit[_IN_PLACE], postings.placed, RECORD_WORDS * signed(row), PLACED_BITS)
        in_place = min(_bound_of_gain(side, postings, sieves, row, gain * side.unit), bounds[at])
        bounds[at] = shifted * bounds[at] + (1 - shifted) * in_place
    return _drop_below(floor, sieves, held)


@inlined
def bound_by_frames(
    weights: Weights, query: Query, side: Side, postings: Postings, sieves: Sieves, row: int, stored: Array
) -> float:
    """The score if every stored frame could have its best match."""
    total = _TINY
    for j in range(min(len(stored), _COLUMNS)):
        total += sieves.gains.flat[np.uint64(query.slot_of[unsigned(stored[j])] * _COLUMNS + j)]
    for term in stored[_COLUMNS:]:
        total += sieves.gains[query.slot_of[unsigned(term)], _COLUMNS - 1]
    gain = total * side.unit
    if side.formula in (PDM, MOROO) and len(stored) == query.terms[0]:
        gain += weights.depth[len(stored) + 1]  # They may be equal, and then score 1.
    return _bound_of_gain(side, postings, sieves, row, gain)


@inlined
def _drop_below(floor: float, sieves: Sieves, held: int) -> int:
    kept = 0
    for at in range(held):
        if not sieves.bounds[at] < floor:
            sieves.rows[np.uint64(kept)], sieves.bounds[np.uint64(kept)] = sieves.rows[at], sieves.bounds[at]
            kept += 1
    return kept


@inlined
def _present(side: Side, postings: Postings, by_bit: Array, row: int) -> float:
    signature = RECORD_WORDS * signed(row) + SIGNATURE
    return masked_sum(by_bit, postings.records, signature, SIGNATURE_BITS) * side.unit


@inlined
def _bound_of_gain(side: Side, postings: Postings, sieves: Sieves, row: int, gain: float) -> float:
    extra = _present(side, postings, sieves.by_bit[_EXTRA], row) if side.formula == MOROO else 0.0
    return upper_bound(side, gain, extra, np.inf, postings.records[row, NORM], postings.records[row, REPEATS])
