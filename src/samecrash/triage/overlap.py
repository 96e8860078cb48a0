"""Compiled comparison of profiles: each is spread into weighted terms, by kind of evidence."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from samecrash.triage.profile import (
    ENDS,
    IN_APP,
    LINE_SHIFT,
    MAX_FRAMES,
    MAX_STACKS,
    MAX_WORDS,
    ROOT_CAUSE,
    SECTIONS,
    STACK_SHIFT,
)

Words = NDArray[np.uint32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float64]

TOP, FRAMES, OWN, ROOT, FIRST, LINES, CALLS, CLASSES, PACKAGES, WORDS, TYPES, MESSAGE, TITLE = range(13)
KINDS = 13
COUNT_SLOTS = 1 << 21
_MAX_TERMS = 9 * MAX_FRAMES + 4 * MAX_WORDS
_TABLE = 4096


def packed(profiles: Sequence[bytes]) -> tuple[Words, Offsets]:
    """Profiles end to end, and where each starts."""
    starts = np.zeros(len(profiles) + 1, np.int64)
    np.cumsum([len(profile) >> 2 for profile in profiles], out=starts[1:])
    return np.frombuffer(b"".join(profiles), np.uint32), starts


@njit(cache=True, nogil=True)
def _spread(profile: Words, terms: Offsets, places: Floats) -> int:
    """Write a profile's terms, as `token << 4 | kind`, with the weight of their places. Returns how many."""
    start = ENDS + SECTIONS
    frames = (np.int64(profile[ENDS]) - start) // 2
    n = depth = own_depth = 0
    stack = callee = -1
    for at in range(frames):
        name = np.int64(profile[start + 2 * at])
        home = np.int64(profile[start + 2 * at + 1])
        mark = np.int64(profile[start + 2 * frames + at])
        if (mark >> STACK_SHIFT) % MAX_STACKS != stack:
            stack = (mark >> STACK_SHIFT) % MAX_STACKS
            depth = own_depth = callee = 0
        depth += 1
        own = mark & IN_APP
        own_depth += own
        line = mark >> LINE_SHIFT
        near = 1 / depth
        mild = np.sqrt(near)
        for kind, value, place in (
            (TOP, name, near),
            (FRAMES, name, 1.0),
            (OWN, name, 1 / own_depth**2 if own else 0.0),
            (ROOT, name, near if mark & ROOT_CAUSE and stack == 0 else 0.0),
            (FIRST, name, 1.0 if own and own_depth == 1 else 0.0),
            (LINES, name + line * 40503, near if line else 0.0),
            (CALLS, name + callee * 31, mild),
            (CLASSES, home & 0xFFFF, near),
            (PACKAGES, home >> 16, mild),
        ):
            if place:
                terms[n], places[n] = value << 4 | kind, place
                n += 1
        callee = name
    for bag in range(4):
        for at in range(np.int64(profile[ENDS + 1 + bag]), np.int64(profile[ENDS + 2 + bag])):
            terms[n], places[n] = np.int64(profile[at]) << 4 | (WORDS + bag), 1.0
            n += 1
    return n


@njit(cache=True, nogil=True)
def _counted_at(term: int) -> int:
    """A term's slot in the counts. The kinds that weigh frames by their place share one."""
    return ((term & ~15 if term & 15 <= FIRST else term) * 0x9E3779B1 >> 11) & (COUNT_SLOTS - 1)


@njit(cache=True, nogil=True)
def _find(table: Offsets, term: int) -> int:
    """The slot that holds a term, or the free one that would."""
    slot = (term * 0x9E3779B1 >> 20) & (_TABLE - 1)
    while table[slot] != term and table[slot] != -1:
        slot = (slot + 1) & (_TABLE - 1)
    return slot


@njit(cache=True, nogil=True)
def _distinct(profile: Words, terms: Offsets, places: Floats, table: Offsets, slots: Offsets) -> int:
    """As `_spread`, with each term once, at its first place. `table` is left as empty as it came."""
    n = 0
    for at in range(_spread(profile, terms, places)):
        slot = _find(table, terms[at])
        if table[slot] == -1:
            table[slot] = terms[n] = terms[at]
            places[n], slots[n] = places[at], slot
            n += 1
    for at in range(n):
        table[slots[at]] = -1
    return n


@njit(cache=True, nogil=True)
def count_terms(profiles: Words, starts: Offsets, counts: Words) -> None:
    """Add to `counts` the number of profiles that hold each term."""
    terms, places, slots = (
        np.empty(_MAX_TERMS, np.int64),
        np.empty(_MAX_TERMS),
        np.empty(_MAX_TERMS, np.int64),
    )
    table = np.full(_TABLE, -1, np.int64)
    for row in range(len(starts) - 1):
        if starts[row] < starts[row + 1]:
            for at in range(_distinct(profiles[starts[row] :], terms, places, table, slots)):
                if terms[at] & 15 == TOP or terms[at] & 15 > FIRST:
                    counts[_counted_at(terms[at])] += 1


@njit(cache=True, nogil=True)
def overlaps(profiles: Words, starts: Offsets, counts: Words, rows: int) -> Floats:
    """Compare the first profile with each, itself included."""
    terms, places, slots = (
        np.empty(_MAX_TERMS, np.int64),
        np.empty(_MAX_TERMS),
        np.empty(_MAX_TERMS, np.int64),
    )
    table, asked = np.full(_TABLE, -1, np.int64), np.full(_TABLE, -1, np.int64)
    asked_weights = np.empty(_TABLE)
    sums = np.zeros((len(starts) - 1, KINDS, 6))
    most = np.log(rows + 20.0)
    for row in range(len(starts) - 1):
        for at in range(_distinct(profiles[starts[row] :], terms, places, table, slots)):
            term = terms[at]
            rarity = 1 - np.log(min(counts[_counted_at(term)], rows) + 1.0) / most
            weight = places[at] * rarity * rarity
            slot = _find(asked, term)
            if row == 0:
                asked[slot], asked_weights[slot] = term, weight
            kind = term & 15
            sums[row, kind, 0] += weight
            sums[row, kind, 1] += weight * weight
            if asked[slot] == term:
                sums[row, kind, 2] += asked_weights[slot]
                sums[row, kind, 3] += weight
                sums[row, kind, 4] += weight * asked_weights[slot]
                sums[row, kind, 5] = max(sums[row, kind, 5], min(weight, asked_weights[slot]))
    return sums
