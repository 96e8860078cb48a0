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
from samecrash.measures.formulas import BRODIE, COSINE, EDIT, FAST, JACCARD, LERCH, MOROO, PDM, TRACESIM
from samecrash.measures.kernels import harmonic_blend

SHARES = np.concatenate(
    [np.geomspace(1e-9, 0.1, 64, endpoint=False), np.linspace(0.1, 1, 150), np.geomspace(1.03, 4, 41), [1e9]]
)
"""What each of the 256 levels stands for: a share of the stored trace's norm, rounded up."""

SLACK = 1 + 1e-4
"""Masses are widened by this factor, so that rounding never hides a tie."""


class Side(NamedTuple):
    """What a bound needs of the query, besides the mass that it can still share."""

    formula: int
    blend: float
    norm: float
    extra: float
    """Its whole extra mass."""
    stretch: float
    """For `brodie`: how far its norm falls short of half its length, as a factor."""


@inlined
def upper_bound(side: Side, mass: float, extra: float, share: float, norm: float, repeats: float) -> float:
    """The most that a stored trace of this `norm` can score. NaN where a norm is 0.

    `repeats` is the root of its largest term count. For `tracesim` and `fast`, `extra` is the most
    of the stored trace's mass that the query's terms can match.
    """
    formula = side.formula
    if formula == COSINE:
        return math.sqrt(mass / side.norm * min(share, SLACK))
    if formula in (TRACESIM, FAST):
        return (mass + min(extra, min(share, SLACK) * norm)) / (side.norm + norm)
    if formula == LERCH:
        return _lerch_bound(side, mass, share)
    if formula == BRODIE:
        return min(mass / max(side.norm, norm), share * side.stretch)
    shared = min(mass, share * norm)
    if formula == JACCARD:
        shared = min(shared, norm)
        return shared / (side.norm + norm - shared)
    if formula == EDIT:
        return shared / max(side.norm, norm)
    pdm = shared / min(side.norm, norm)
    return pdm if formula == PDM else harmonic_blend(_lerch_bound(side, extra, repeats), pdm, side.blend)


@inlined
def gain_needed(side: Side, score: float, extra: float, norm: float, repeats: float) -> float:
    """The least gain of matched positions with which a stored trace of this `norm` reaches `score`."""
    if side.formula in (TRACESIM, FAST):
        return score * (side.norm + norm)
    if side.formula == BRODIE:
        return score * max(side.norm, norm)
    if side.formula == MOROO:
        lerch = _lerch_bound(side, extra, repeats)
        room = lerch * SLACK - score * side.blend
        score = score * (1 - side.blend) * lerch / room if room > 0 else 0.0
    return score * min(side.norm, norm)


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
        share = SHARES[middle] * SLACK
        # Every bound is monotone in the stored norm between these points.
        filled = (extra if side.formula in (TRACESIM, FAST) else mass) / min(share, SLACK)
        hopeless = True
        for norm in (least, most, filled, side.norm):
            hopeless &= upper_bound(side, mass, extra, share, min(max(norm, least), most), repeats) < floor
        if hopeless:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def matchable(formula: int, extra: float, rarity: float, depths: Array) -> float:
    """For `tracesim` and `fast`, turn a sum of rarities, none above `rarity`, into a stored mass.

    A stored trace holds the most of it if it has those frames at its very top. `depths` has the
    running sums of the weights by position.
    """
    if formula not in (TRACESIM, FAST):
        return extra
    frames, most = extra / rarity, len(depths) - 1
    return float(rarity * depths[np.uint64(frames + 1 if frames < most else most)] * SLACK)
