"""The inverted index: for each term, the traces that hold it and their level there."""

import math
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, kernel
from samecrash.measures.corpus import Coded
from samecrash.measures.formulas import BRODIE, FAST, LERCH
from samecrash.measures.instructions import prefetch, signed
from samecrash.measures.query import Query, Weights, prepare
from samecrash.search.bounds import SHARES
from samecrash.search.masses import AS_STORED, Ordered, put_in_order

START, SORTED, SIZE, ROOM = range(4)
NORM, REPEATS, SIGNATURE = range(3)
RECORD_WORDS = 8
SIGNATURE_BITS = 64 * (RECORD_WORDS - SIGNATURE)

PLACED_BITS = 64 * RECORD_WORDS
PLACED = (FAST, BRODIE)
"""The formulas in which a match loses much by being out of place."""

_WORTH_SORTING = 32


class Postings(NamedTuple):
    lists: Array
    """By term: where its list starts, how much of it is sorted by falling level, its size and its room."""
    rows: Array
    levels: Array
    """Beside each of `rows`. For `lerch` it stands for the root of the largest count from that term on."""
    records: Array
    """By trace, one cache line: its norm, the root of its largest term count, and a bit for each term."""
    placed: Array
    """By trace, for the measures in `PLACED` only: a bit for each pair of a term and its position."""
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
    return Postings(
        lists,
        rows=np.zeros(room, np.int32),
        levels=np.zeros(room, np.uint8),
        records=np.zeros((0, RECORD_WORDS)),
        placed=np.zeros((0, RECORD_WORDS), np.int64),
        extremes=np.array([np.inf, 0, 1]),
        used=np.array([0, ends[-1]]),
    )


@inlined
def signature_bit(term: int) -> int:
    return (term * 0x9E3779B1 & 0xFFFFFFFF) * SIGNATURE_BITS >> 32


@inlined
def placed_bit(term: int, position: int) -> int:
    return (term * 0x9E3779B1 + position * 0x85EBCA6B & 0xFFFFFFFF) * PLACED_BITS >> 32


@kernel
def append(
    weights: Weights,
    frequencies: Array,
    query: Query,
    ordered: Ordered,
    stored: Coded,
    stop: int,
    postings: Postings,
) -> int:
    """List the traces up to `stop`. Returns 0, or the length that `postings.rows` needs to go on."""
    lists = postings.lists
    for row in range(postings.used[0], stop):
        trace = stored.terms[stored.edges[row] : stored.edges[row + 1]]
        for term in trace:
            prefetch(lists, 4 * signed(term))
        norm = prepare(weights, query, trace)
        size = put_in_order(weights, frequencies, query, signed(AS_STORED), ordered)
        for term in ordered.terms[:size]:
            if lists[term, SIZE] == lists[term, ROOM]:
                end = postings.used[1] + lists[term, SIZE] * 3 // 2 + 2
                if end > len(postings.rows):
                    return int(end)
                _move_list(postings, term, end)
            prefetch(postings.rows, lists[term, START] + lists[term, SIZE])
            prefetch(postings.levels, lists[term, START] + lists[term, SIZE])
        _write_record(weights, query, norm, postings, row)
        rest = 0.0
        for rank in range(size - 1, -1, -1):
            term, mass = ordered.terms[rank], ordered.mass[rank]
            rest = max(rest, mass) if weights.formula == LERCH else rest + mass
            place = lists[term, START] + lists[term, SIZE]
            postings.rows[place] = row
            postings.levels[place] = _level(math.sqrt(rest) if weights.formula == LERCH else rest / norm)
            lists[term, SIZE] += 1
        postings.used[0] = row + 1
    return 0


@inlined
def _move_list(postings: Postings, term: int, end: int) -> None:
    """Give a full list the room from what is given out up to `end`."""
    old, new = postings.lists[term, START], postings.used[1]
    for place in range(postings.lists[term, SIZE]):
        postings.rows[new + place] = postings.rows[old + place]
        postings.levels[new + place] = postings.levels[old + place]
    postings.lists[term, START], postings.lists[term, ROOM], postings.used[1] = new, end - new, end


@inlined
def _write_record(weights: Weights, query: Query, norm: float, postings: Postings, row: int) -> None:
    signature, most = postings.records[row, SIGNATURE:].view(np.int64), 1
    for position in range(1, query.terms[0] + 1):
        term, most = signed(query.terms[position]), max(most, query.times[position])
        bit = signature_bit(term)
        signature[bit >> 6] |= 1 << (bit & 63)
        if weights.formula in PLACED:
            bit = placed_bit(term, position)
            postings.placed[row, bit >> 6] |= 1 << (bit & 63)
    repeats, extremes = math.sqrt(most), postings.extremes
    postings.records[row, NORM], postings.records[row, REPEATS] = norm, repeats
    extremes[0], extremes[1] = min(extremes[0], norm), max(extremes[1], norm)
    extremes[2] = max(extremes[2], repeats)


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
