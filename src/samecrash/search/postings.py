"""The inverted index: for each term, the traces that hold it and their level there."""

import math
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, kernel, prefetch
from samecrash.measures.corpus import Coded
from samecrash.measures.kernels import LERCH, Query, Weights, prepare
from samecrash.search.bounds import SHARES, Ordered, put_in_order

START, SORTED, SIZE, ROOM = range(4)
NORM, REPEATS, SIGNATURE = range(3)
RECORD_WORDS = 8
SIGNATURE_BITS = 64 * (RECORD_WORDS - SIGNATURE)

_WORTH_SORTING = 32


class Postings(NamedTuple):
    lists: Array
    """By term: where its list starts, how much of it is sorted by falling level, its size and its room."""
    rows: Array
    levels: Array
    records: Array
    """By trace, one cache line: its norm, the root of its largest term count, and a bit for each term."""
    extremes: Array
    """The least and the greatest norm, and the greatest repeats."""
    used: Array
    """How many traces are listed, and how much of `rows` is given out."""


def empty_postings(frequencies: Array) -> Postings:
    """With room for lists of these sizes, and for their likely growth until the statistics change."""
    lists = np.zeros((len(frequencies), 4), np.int64)
    lists[:, ROOM] = frequencies + frequencies // 5
    ends = np.cumsum(lists[:, ROOM])
    lists[:, START] = ends - lists[:, ROOM]
    room = ends[-1] + ends[-1] // 4 + 1
    rows, levels, records = np.zeros(room, np.int32), np.zeros(room, np.uint8), np.zeros((0, RECORD_WORDS))
    return Postings(lists, rows, levels, records, np.array([np.inf, 0, 1]), np.array([0, ends[-1]]))


@inlined
def signature_bit(term: int) -> int:
    return (term * 0x9E3779B1 & 0xFFFFFFFF) * SIGNATURE_BITS >> 32


@kernel
def append(
    weights: Weights,
    frequencies: Array,
    query: Query,
    ordered: Ordered,
    stored: Coded,
    stop: int,
    postings: Postings,
    signatures: Array,
    norms: Array,
) -> int:
    """List the traces up to `stop`. Returns 0, or the length that `postings.rows` needs for the next one."""
    lists, rows, levels, records, extremes, used = postings
    for row in range(used[0], stop):
        for place in range(stored.edges[row], stored.edges[row + 1]):
            prefetch(lists, 4 * stored.terms[place])
        prepared = prepare(weights, query, stored, row)
        size = put_in_order(weights, frequencies, query, prepared, np.bool_(True), ordered)
        for term in ordered.terms[:size]:
            start, held = lists[term, START], lists[term, SIZE]
            if held == lists[term, ROOM]:
                room = held + held // 2 + 2
                if used[1] + room > len(rows):
                    return int(used[1] + room)
                for place in range(held):
                    rows[used[1] + place], levels[used[1] + place] = (
                        rows[start + place],
                        levels[start + place],
                    )
                lists[term, START], lists[term, ROOM] = used[1], room
                used[1] += room
        rest = 0.0
        for rank in range(size - 1, -1, -1):
            term, mass = ordered.terms[rank], ordered.mass[rank]
            rest = max(rest, mass) if weights.formula == LERCH else rest + mass
            place = lists[term, START] + lists[term, SIZE]
            rows[place] = row
            levels[place] = _level(math.sqrt(rest) if weights.formula == LERCH else rest / prepared.norm)
            lists[term, SIZE] += 1
            bit = signature_bit(term)
            signatures[row, SIGNATURE + (bit >> 6)] |= 1 << (bit & 63)
        most = 1
        for count in query.count[: prepared.length]:
            most = max(most, count)
        norms[row] = records[row, NORM] = prepared.norm
        records[row, REPEATS] = math.sqrt(most)
        extremes[0], extremes[1] = min(extremes[0], prepared.norm), max(extremes[1], prepared.norm)
        extremes[2] = max(extremes[2], records[row, REPEATS])
        used[0] = row + 1
    return 0


@inlined
def _level(share: float) -> int:
    """The lowest level that covers `share`; the highest for NaN."""
    level = 0
    for power in range(7, -1, -1):
        level += (not SHARES[level + (1 << power) - 1] >= share) << power
    return level


@kernel
def sort_lists(postings: Postings, places: Array, spare_rows: Array) -> None:
    """Counting sort of each long list by falling level."""
    lists, rows, levels = postings.lists, postings.rows, postings.levels
    for term in range(len(lists)):
        start, size = lists[term, START], lists[term, SIZE]
        if size < _WORTH_SORTING:
            continue
        for level in range(len(places)):
            places[level] = 0
        for place in range(start, start + size):
            places[levels[place]] += 1
        ahead = 0
        for level in range(len(places) - 1, -1, -1):
            places[level], ahead = ahead, ahead + places[level]
        for place in range(start, start + size):
            spare_rows[places[levels[place]]] = rows[place]
            places[levels[place]] += 1
        level = len(places) - 1
        for place in range(size):
            while places[level] <= place:
                level -= 1
            rows[start + place], levels[start + place] = spare_rows[place], level
        lists[term, SORTED] = size
