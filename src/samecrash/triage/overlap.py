"""Compiled comparison of profiles. Each is spread into terms, weighted by their place and rarity."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, kernel, step
from samecrash.measures.instructions import prefetch
from samecrash.triage.profile import (
    ENDS,
    IN_APP,
    LINE_SHIFT,
    MAX_FRAMES,
    MAX_WORDS,
    ROOT_CAUSE,
    SECTIONS,
    TOP_OF_STACK,
)

# The kinds of term. The first four are one frame name under four weightings.
FRAMES, TOP, OWN, ROOT, LINES, CALLS, CLASSES, PACKAGES, WORDS, TYPES, MESSAGE, SOURCES, TITLE = range(13)
KINDS = 13
# What is summed over the terms of one kind.
TOTAL, SQUARES, SHARED_ASKED, SHARED, PRODUCT, HEAVIEST = range(6)

COUNT_SLOTS = 1 << 21
"""Terms are counted by their hash, so the statistics have one size for any store."""

_TABLE_SLOTS = 1 << (2 * (WORDS * MAX_FRAMES + (KINDS - WORDS) * MAX_WORDS)).bit_length()
_MIXER = 0x5BD1E99
_TERMS, _SLOTS, _SEEN, _ASKED = range(4)
_PLACES, _ASKED_WEIGHTS = range(2)


def count_terms(profiles: Sequence[bytes], counts: Array) -> None:
    """Add to `counts` how many of the profiles hold each term."""
    _count(*_packed(profiles), *_scratch(), counts)


def overlaps(profiles: Sequence[bytes], counts: Array) -> Array:
    """What each profile shares with the first, as sums of shape `(kinds, sums, profiles)`."""
    sums = np.zeros((KINDS, HEAVIEST + 1, len(profiles)))
    _compare(*_packed(profiles), *_scratch(), counts, sums)
    return sums


def _packed(profiles: Sequence[bytes]) -> tuple[Array, Array]:
    edges = np.array([*accumulate(map(len, profiles), initial=0)]) >> 2
    return np.frombuffer(b"".join(profiles), np.uint32), edges


def _scratch() -> tuple[Array, Array]:
    return np.zeros((4, _TABLE_SLOTS), np.int64), np.empty((2, _TABLE_SLOTS))


@inlined
def _counted_at(term: int) -> int:
    name = term & ~15 if term & 15 <= ROOT else term
    return (name * _MIXER >> 15) & (COUNT_SLOTS - 1)


@inlined
def _find(work: Array, table: int, term: int) -> int:
    """The slot of a hash table that holds a term, or the free one that would."""
    slot = (term * _MIXER >> 20) & (_TABLE_SLOTS - 1)
    while work[table, slot] != term and work[table, slot]:
        slot = (slot + 1) & (_TABLE_SLOTS - 1)
    return slot


@inlined
def _note(work: Array, weights: Array, noted: int, value: int, kind: int, place: float) -> int:
    """Append a term unless it came before. Returns how many there are now."""
    term = (value + 1) << 4 | kind
    slot = _find(work, _SEEN, term)
    if place == 0 or work[_SEEN, slot]:
        return noted
    work[_SEEN, slot] = work[_TERMS, noted] = term
    work[_SLOTS, noted], weights[_PLACES, noted] = slot, place
    return noted + 1


@step
def _spread(tokens: Array, start: int, work: Array, weights: Array, counts: Array) -> int:
    """Write out a profile's distinct terms, each with the weight of its first place. Returns how many."""
    first = start + ENDS + SECTIONS
    frames = (start + tokens[start + ENDS] - first) // 2
    noted = depth = own_depth = callee = 0
    for at in range(frames):
        name, home = 0 + tokens[first + 2 * at], 0 + tokens[first + 2 * at + 1]
        mark = 0 + tokens[first + 2 * frames + at]
        if mark & TOP_OF_STACK:
            depth = own_depth = callee = 0
        depth += 1
        own_depth += mark & IN_APP
        near, line = 1 / depth, mark >> LINE_SHIFT
        values = name, name, name, name, name + line * 40503, name + callee * 31, home & 0xFFFF, home >> 16
        own = 1 / own_depth**2 if mark & IN_APP else 0.0
        root = near if mark & ROOT_CAUSE else 0.0
        places = 1.0, near, own, root, near if line else 0.0, near**0.5, near, near**0.5
        for kind in range(WORDS):
            noted = _note(work, weights, noted, values[kind], kind, places[kind])
        callee = name
    for bag in range(KINDS - WORDS):
        for at in range(start + tokens[start + ENDS + 1 + bag], start + tokens[start + ENDS + 2 + bag]):
            noted = _note(work, weights, noted, 0 + tokens[at], WORDS + bag, 1.0)
    for at in range(noted):
        work[_SEEN, work[_SLOTS, at]] = 0
        prefetch(counts, _counted_at(work[_TERMS, at]))
    return noted


@kernel
def _count(tokens: Array, edges: Array, work: Array, weights: Array, counts: Array) -> None:
    for row in range(len(edges) - 1):
        if edges[row] < edges[row + 1]:
            for at in range(_spread(tokens, edges[row], work, weights, counts)):
                term = work[_TERMS, at]
                counts[_counted_at(term)] += not TOP <= term & 15 <= ROOT


@kernel
def _compare(tokens: Array, edges: Array, work: Array, weights: Array, counts: Array, sums: Array) -> None:
    for row in range(len(edges) - 1):
        for at in range(_spread(tokens, edges[row], work, weights, counts)):
            term = work[_TERMS, at]
            weight = weights[_PLACES, at] / np.sqrt(counts[_counted_at(term)] + 2.0)
            kind, slot = term & 15, _find(work, _ASKED, term)
            if row == 0:
                work[_ASKED, slot], weights[_ASKED_WEIGHTS, slot] = term, weight
            sums[kind, TOTAL, row] += weight
            sums[kind, SQUARES, row] += weight * weight
            if work[_ASKED, slot]:
                asked = weights[_ASKED_WEIGHTS, slot]
                sums[kind, SHARED_ASKED, row] += asked
                sums[kind, SHARED, row] += weight
                sums[kind, PRODUCT, row] += asked * weight
                sums[kind, HEAVIEST, row] = max(sums[kind, HEAVIEST, row], min(asked, weight))
