"""The tests that a candidate must pass before it is scored, each tighter and dearer than the last.

They read its signature, then its placed bits, then its frames. A NaN bound, from a norm of 0, passes.
"""

from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array, with_room
from samecrash.measures.compiled import inlined, step
from samecrash.measures.formulas import BRODIE, FAST, MOROO, PDM, TRACESIM
from samecrash.measures.instructions import masked_sum, prefetch, signed, unsigned
from samecrash.measures.query import Query, Weights, match_gain
from samecrash.measures.scorer import TABLE_MARGIN
from samecrash.search.bounds import SLACK, Side, gain_needed, matchable, upper_bound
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

_MASS, _EXTRA, _NEARBY = range(3)
_COLUMNS = TABLE_MARGIN
_NEAR = 2
"""Placed bits are read for matches up to this far out of place."""
_STEPS = (1 << 16) - 2 * PLACED_BITS
"""A row of `by_bit` is this many steps in all, so that it fits 16 bits with every cell rounded up."""
_GAIN_STEP = 1 / 32_000
"""No match gains more than 2, so a gain in these steps fits 16 bits."""
_TINY = 1e-300


class Sieves(NamedTuple):
    """One thread's working memory."""

    rows: Array
    """A batch of candidates."""
    bounds: Array
    facts: Array
    """What their records say."""
    by_bit: Array
    """The mass and the extra mass of the terms still ahead, by signature bit; near gains by placed bit."""
    steps: Array
    """`by_bit` in whole steps."""
    step_sizes: Array
    passed: Array
    """By rank: what the term's cells of `by_bit` hold once it is passed."""
    depths: Array
    """Running sums of the weights by position."""
    gains: Array
    """By slot and stored position: the most that the term gains there, or in the last column, later."""
    tails: Array
    """By stored position: the most that any terms gain from there to the last column."""


def new_sieves(longest: int) -> Sieves:
    return Sieves(
        rows=np.empty(BATCH, np.int32),
        bounds=np.empty(BATCH),
        facts=np.zeros((4, BATCH)),
        by_bit=np.empty((3, PLACED_BITS)),
        steps=with_room(np.empty((0, PLACED_BITS), np.uint16), 3),
        step_sizes=np.empty(3),
        passed=np.empty((longest, 2)),
        depths=np.zeros(longest + 1),
        gains=np.empty((longest + 1, _COLUMNS), np.uint16),
        tails=np.zeros(_COLUMNS + 1, np.int64),
    )


@step
def set_sieves(
    weights: Weights, query: Query, norm: float, ordered: Ordered, size: int, lists: Array, sieves: Sieves
) -> Side:
    """Fill `sieves` for the prepared query, and turn the masses of `ordered` into sums from each term on."""
    by_bit = sieves.by_bit
    for bit in range(PLACED_BITS):
        by_bit[_MASS, bit] = by_bit[_EXTRA, bit] = by_bit[_NEARBY, bit] = 0
    for i in range(1, query.terms[0] + 1):
        sieves.depths[i] = sieves.depths[i - 1] + weights.depth[i]
        if weights.formula in PLACED:
            for j in range(max(i - _NEAR, 1), i + _NEAR + 1):
                gain = match_gain(weights, query, unsigned(i), j, abs(i - j))
                if_far = match_gain(weights, query, unsigned(i), j, signed(_NEAR + 1))
                by_bit[_NEARBY, placed_bit(signed(query.terms[i]), j)] += gain - if_far
    if weights.formula in BY_GAIN:
        _tabulate_gains(weights, query, sieves.gains, sieves.tails)
    whole_extra = ordered.mass[size] = ordered.extra[size] = 0.0
    for rank in range(size - 1, -1, -1):
        term = ordered.terms[rank]
        whole_extra += ordered.extra[rank]
        if term >= len(lists) or lists[term, SIZE] == 0:
            ordered.mass[rank] = ordered.extra[rank] = 0
        bit = signature_bit(term)
        sieves.passed[rank, _MASS], sieves.passed[rank, _EXTRA] = by_bit[_MASS, bit], by_bit[_EXTRA, bit]
        by_bit[_MASS, bit] += ordered.mass[rank]
        by_bit[_EXTRA, bit] += ordered.extra[rank]
        ordered.mass[rank] += ordered.mass[rank + 1]
        ordered.extra[rank] += ordered.extra[rank + 1]
    for table in range(3):
        total = 0.0
        for bit in range(PLACED_BITS):
            total += by_bit[table, bit]
        size_of_step = sieves.step_sizes[table] = total / _STEPS + _TINY
        for bit in range(PLACED_BITS):
            sieves.steps[table, bit] = np.ceil(by_bit[table, bit] / size_of_step)
    stretch = max(1.0, query.terms[0] / (2 * norm))
    return Side(weights.formula, weights.blend, norm, whole_extra, stretch)


@inlined
def _tabulate_gains(weights: Weights, query: Query, gains: Array, tails: Array) -> None:
    for j in range(_COLUMNS):
        tails[j] = 0
    for slot in range(query.terms[0] + 1):
        for j in range(_COLUMNS):
            gains[slot, j] = 0
    for i in range(1, query.terms[0] + 1):
        row, split = gains[query.slot_of[query.terms[i]]], min(i, _COLUMNS) - 1
        for j in range(split):
            gain = match_gain(weights, query, unsigned(i), j + 1, i - j - 1)
            row[j] = max(row[j], np.uint16(gain * (1 / _GAIN_STEP) + 1))
        later = row[split:]
        for j in range(len(later)):
            gain = match_gain(weights, query, unsigned(i), split + j + 1, j)
            later[j] = max(later[j], np.uint16(gain * (1 / _GAIN_STEP) + 1))
        for j in range(_COLUMNS):
            tails[j] = max(tails[j], row[j])
    for j in range(_COLUMNS - 1, -1, -1):
        tails[j] += tails[j + 1]


@inlined
def pass_term(sieves: Sieves, rank: int, term: int) -> None:
    """A trace that holds this term has been met by now, or is hopeless. So the term counts no more."""
    bit = signature_bit(term)
    for table in (_MASS, _EXTRA):
        sieves.steps[table, bit] = np.ceil(sieves.passed[rank, table] / sieves.step_sizes[table])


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
        masses[at] = _present(postings, sieves, signed(_MASS), row)
        norms[at], repeats[at] = postings.records[row, NORM], postings.records[row, REPEATS]
    if side.formula in (TRACESIM, FAST, MOROO):
        for at in range(held):
            extras[at] = _present(postings, sieves, signed(_EXTRA), unsigned(rows[at]))
    for at in range(held):
        extra = matchable(side.formula, extras[at], rarity, depths)
        bounds[at] = upper_bound(side, masses[at], extra, bounds[at] * SLACK, norms[at], repeats[at])
    held = _drop_below(floor, sieves, held)
    if side.formula not in PLACED:
        return held
    for at in range(held):
        prefetch(postings.placed, RECORD_WORDS * signed(rows[at]))
    for at in range(held):
        row = unsigned(rows[at])
        whole = gain_needed(side, 1.0, 0.0, postings.records[row, NORM], 1.0)
        steps = masked_sum(sieves.steps[_NEARBY], postings.placed, RECORD_WORDS * signed(row), PLACED_BITS)
        nearby = steps * sieves.step_sizes[_NEARBY] * SLACK / whole
        # The level of `brodie` has allowed for the shift already.
        unshifted = masses[at] / whole if side.formula == BRODIE else bounds[at]
        bounds[at] = min(bounds[at], weights.shift[_NEAR + 1] * unshifted + nearby)
    return _drop_below(floor, sieves, held)


@inlined
def frames_allow(
    weights: Weights,
    query: Query,
    side: Side,
    postings: Postings,
    sieves: Sieves,
    row: int,
    stored: Array,
    floor: float,
) -> bool:
    """Whether the score would reach `floor` if every stored frame could have its best match."""
    extra = _present(postings, sieves, signed(_EXTRA), row) if side.formula == MOROO else 0.0
    gain = gain_needed(side, floor, extra, postings.records[row, NORM], postings.records[row, REPEATS])
    if side.formula in (PDM, MOROO) and len(stored) == query.terms[0]:
        gain -= weights.depth[len(stored) + 1]  # They may be equal, and then score 1.
    end = min(len(stored), _COLUMNS)
    lacking = int(gain / (_GAIN_STEP * SLACK)) + sieves.tails[end]
    for term in stored[_COLUMNS:]:
        lacking -= sieves.gains[query.slot_of[unsigned(term)], _COLUMNS - 1]
    for j in range(end):
        lacking -= sieves.gains.flat[np.uint64(query.slot_of[unsigned(stored[j])] * _COLUMNS + j)]
        if lacking > sieves.tails[j + 1]:
            return False
    return True


@inlined
def _drop_below(floor: float, sieves: Sieves, held: int) -> int:
    kept = 0
    for at in range(held):
        if not sieves.bounds[at] < floor:
            sieves.rows[np.uint64(kept)], sieves.bounds[np.uint64(kept)] = sieves.rows[at], sieves.bounds[at]
            sieves.facts[0, np.uint64(kept)] = sieves.facts[0, at]
            kept += 1
    return kept


@inlined
def _present(postings: Postings, sieves: Sieves, table: int, row: int) -> float:
    signature = RECORD_WORDS * signed(row) + SIGNATURE
    steps = masked_sum(sieves.steps[table], postings.records, signature, SIGNATURE_BITS)
    return float(steps * (sieves.step_sizes[table] * SLACK))
