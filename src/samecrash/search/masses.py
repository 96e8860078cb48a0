"""A trace's terms in the common order, rarest first, each with the most that it can add to a score."""

from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, step
from samecrash.measures.formulas import BRODIE, LERCH, MOROO, PDM
from samecrash.measures.instructions import signed
from samecrash.measures.query import Query, Weights

AS_QUERY, AS_STORED = range(2)

_TERM_BITS = 32
_TERM_MASK = (1 << _TERM_BITS) - 1


class Ordered(NamedTuple):
    """Working memory: a prepared trace's distinct terms, in the common order."""

    keys: Array
    terms: Array
    mass: Array
    """The most that the term can add to the formula's numerator. For `lerch`, a stored term's count."""
    extra: Array
    """For `lerch` and `moroo`, the term's part of F; for `tracesim` and `fast`, its frames' rarity."""


def new_ordered(longest: int) -> Ordered:
    return Ordered(*np.empty((2, longest + 1), np.int64), *np.empty((2, longest + 1)))


@step
def put_in_order(weights: Weights, frequencies: Array, query: Query, role: int, ordered: Ordered) -> int:
    """Fill `ordered` from the prepared trace, and return the number of its distinct terms."""
    keys, size, formula = ordered.keys, 0, weights.formula
    for slot in range(1, query.terms[0] + 1):
        term = query.terms[slot]
        if query.times[slot]:
            keys[size] = signed(frequencies[min(term, len(frequencies) - 1)]) << _TERM_BITS | term
            size += 1
    _sort(keys, size)
    for rank in range(size):
        term = ordered.terms[rank] = keys[rank] & _TERM_MASK
        i = slot = query.slot_of[term]
        mass = 0.0
        while i:
            if formula in (PDM, MOROO):
                mass += max(weights.depth[i], weights.shift[i - 1])
            elif formula == BRODIE and role == AS_STORED:
                mass += query.rarity[i] * _brodie_reach(i - 1, query.terms[0])
            else:
                mass += query.weight[i]
            i = query.following[i]
        extra = query.times[slot] * query.rarity[slot]
        if formula in (LERCH, MOROO):
            extra *= query.rarity[slot]
        ordered.mass[rank] = mass if formula != LERCH else query.times[slot] if role == AS_STORED else extra
        ordered.extra[rank] = extra
    if formula in (PDM, MOROO):
        # Equal traces score 1, though their gain falls short of the norm by this much.
        ordered.mass[0] += weights.depth[query.terms[0] + 1]
    return size


@inlined
def _brodie_reach(j: int, length: int) -> float:
    """The most that a stored position gains in `brodie`, scaled by `length / max(length, query's length)`.

    The gain has the query's weight. A longer query makes that larger, and the denominator too. With
    `u = j / length`, `(1 - u / x) / x` peaks at `x = max(1, 2u)`. From 1.55 frames' worth up, matching a
    higher frame of the query loses more by the shift than it wins in weight.
    The last factor allows for a norm of up to `(length + 1) / 2`.
    """
    u = j / length
    return max(1 - u if u <= 0.5 else 0.25 / u, 1.55 / length) * (length + 1) / length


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
