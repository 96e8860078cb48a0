"""Upper bounds on a score, from how much of each trace's mass the two can still share.

Every trace's terms are put in one order, rarest first. If `t` is the first term that two traces share,
nothing before `t` counts in either. So a bound needs only the query's mass from `t` on, and the stored
trace's, which its posting carries as a level.
"""

import math
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, step
from samecrash.measures.kernels import (
    BRODIE,
    COSINE,
    EDIT,
    FAST,
    JACCARD,
    LERCH,
    MOROO,
    PDM,
    TRACESIM,
    Prepared,
    Query,
    Weights,
    harmonic_blend,
    slot_of,
)

SHARES = np.concatenate(
    [np.geomspace(1e-9, 0.1, 64, endpoint=False), np.linspace(0.1, 1, 150), np.geomspace(1.03, 4, 41), [1e9]]
)
"""What each of the 256 levels stands for: a share of the stored trace's norm, rounded up."""

SLACK = 1 + 1e-4
"""Masses are widened by this factor, so that rounding never hides a tie."""

_TERM_BITS = 32
_TERM_MASK = (1 << _TERM_BITS) - 1


class Ordered(NamedTuple):
    """Working memory: a prepared trace's distinct terms, in the common order."""

    keys: Array
    terms: Array
    mass: Array
    """The most that the term can add to the formula's numerator."""
    extra: Array
    """A second mass, for the formulas whose bound needs two."""


def new_ordered(longest: int) -> Ordered:
    return Ordered(*np.empty((2, longest + 1), np.int64), *np.empty((2, longest + 1)))


@step
def put_in_order(
    weights: Weights, frequencies: Array, query: Query, prepared: Prepared, as_stored: bool, ordered: Ordered
) -> int:
    """Fill `ordered` from the prepared trace, and return the number of its distinct terms."""
    keys, size, formula = ordered.keys, 0, weights.formula
    for slot in range(prepared.length):
        term = query.terms[slot]
        keys[size] = np.int64(frequencies[min(term, len(frequencies) - 1)]) << _TERM_BITS | term
        size += query.count[slot] > 0
    _sort(keys, size)
    for rank in range(size):
        term = ordered.terms[rank] = keys[rank] & _TERM_MASK
        i = slot = slot_of(query, prepared, term)
        mass = 0.0
        while i >= 0:
            if formula in (PDM, MOROO):
                mass += max(weights.depth[i], weights.shift[i])
            elif formula == BRODIE and as_stored:
                mass += query.rarity[i]
            else:
                mass += query.weight[i]
            i = query.following[i]
        extra = query.count[slot] * query.rarity[slot]
        if formula in (LERCH, MOROO):
            extra *= query.rarity[slot]
        ordered.mass[rank] = mass if formula != LERCH else query.count[slot] if as_stored else extra
        ordered.extra[rank] = extra
    if formula in (PDM, MOROO):
        # Equal traces score 1, though their gain falls short of the norm by this much.
        ordered.mass[0] += weights.depth[prepared.length]
    return size


@inlined
def _sort(keys: Array, size: int) -> None:
    """Shell sort: Numba's own sort allocates."""
    gap = size
    while gap > 1:
        gap = gap * 3 // 10 | 1
        for place in range(gap, size):
            key = keys[place]
            while place >= gap and keys[np.uint64(place - gap)] > key:
                keys[np.uint64(place)] = keys[np.uint64(place - gap)]
                place -= gap
            keys[np.uint64(place)] = key


class Side(NamedTuple):
    """What a bound needs of the query, besides the mass that it can still share."""

    formula: int
    blend: float
    norm: float
    extra: float
    """Its whole extra mass."""


@inlined
def upper_bound(side: Side, mass: float, extra: float, share: float, norm: float, repeats: float) -> float:
    """The most that a stored trace of this `norm` can score. NaN where a norm is 0.

    `repeats` is the root of its largest term count. For `tracesim` and `fast`, `extra` is the most
    of the stored trace's mass that the query's terms can match.
    """
    formula = side.formula
    if formula == COSINE:
        return math.sqrt(mass / side.norm * min(share, 1.0))
    if formula in (TRACESIM, FAST):
        return (mass + min(extra, min(share, 1.0) * norm)) / (side.norm + norm)
    if formula == LERCH:
        return _lerch_bound(side, mass, share)
    shared = min(mass, share * norm)
    if formula == JACCARD:
        shared = min(shared, norm)
        return shared / (side.norm + norm - shared)
    if formula in (EDIT, BRODIE):
        return shared / max(side.norm, norm)
    pdm = shared / min(side.norm, norm)
    return pdm if formula == PDM else harmonic_blend(_lerch_bound(side, extra, repeats), pdm, side.blend)


@inlined
def _lerch_bound(side: Side, mass: float, repeats: float) -> float:
    return mass * repeats / (mass * repeats + max(side.extra - mass, 0.0))


@step
def lowest_level(side: Side, mass: float, extra: float, extremes: Array, floor: float) -> int:
    """The lowest level at which any stored trace might score `floor`; one past the last if none might."""
    least, most, repeats = extremes[0], extremes[1], extremes[2]
    low, high = 0, len(SHARES)
    while low < high:
        middle = (low + high) // 2
        share = SHARES[middle]
        # Every bound is monotone in the stored norm between these points.
        filled = (extra if side.formula in (TRACESIM, FAST) else mass) / min(share, 1.0)
        hopeless = True
        for norm in (least, most, filled, side.norm):
            hopeless &= upper_bound(side, mass, extra, share, min(max(norm, least), most), repeats) < floor
        if hopeless:
            low = middle + 1
        else:
            high = middle
    return low
