"""A trace prepared for scoring: its terms found by number, and weighed."""

from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined, step
from samecrash.measures.formulas import BRODIE, COSINE, JACCARD, MOROO, PDM
from samecrash.measures.instructions import unsigned


class Weights(NamedTuple):
    """A `Definition` worked out for one set of statistics."""

    formula: int
    blend: float
    rarity: Array
    """By term. The last entry stands for all later terms."""
    depth: Array
    """By position, counted from 1."""
    shift: Array


class Query(NamedTuple):
    """One thread's working memory, holding a prepared trace by position, counted from 1.

    A term's slot is its first position. Slot 0 weighs nothing, and stands for every term the trace lacks.
    """

    slot_of: Array
    """By term."""
    terms: Array
    """Entry 0 holds the trace's length."""
    times: Array
    """How often the term occurs, by slot; 0 at a term's later positions."""
    last: Array
    following: Array
    """The next position of the same term, or 0."""
    met: Array
    """By slot, and all 0 between scores."""
    slots: Array
    """The slot of each of the stored trace's terms."""
    rarity: Array
    weight: Array
    best: Array
    gains: Array
    """With `best`, for alignment."""
    masks: Array
    carries: Array
    """With `masks`, for edit distance."""


def new_query(span: int, longest: int) -> Query:
    """Working memory for traces of up to `longest` terms, numbered below `span`."""
    positions = np.zeros((6, longest + 1), np.uint32)
    reals, words = np.zeros((4, longest + 1)), np.zeros((2, longest + 1), np.int64)
    return Query(np.zeros(span, np.uint32), *positions, *reals, *words)


@step
def prepare(weights: Weights, query: Query, trace: Array) -> float:
    """Make a trace the prepared one. Returns its norm: its part of the formula's denominator."""
    for term in query.terms[1 : query.terms[0] + 1]:
        query.slot_of[term] = 0
    length, formula = len(trace), weights.formula
    query.terms[0] = length
    for i in range(1, length + 1):
        term = unsigned(trace[i - 1])
        query.terms[i], query.following[i], query.times[i], query.last[i] = term, 0, 1, i
        query.rarity[i] = weights.rarity[min(term, len(weights.rarity) - 1)]
        slot = query.slot_of[term]
        if slot:
            query.following[query.last[slot]] = i
            query.last[slot] = i
            query.times[slot] += 1
            query.times[i] = 0
        else:
            query.slot_of[term] = i
    norm = weights.depth[length + 1] if formula in (PDM, MOROO) else 0.0
    for i in range(1, length + 1):
        if formula == JACCARD:
            weight = 1.0 if query.times[i] else 0.0
        elif formula == COSINE:
            weight = (query.times[i] * query.rarity[i]) ** 2
        elif formula == BRODIE:
            weight = query.rarity[i] * (1 - (i - 1) / length)
        elif formula == MOROO:
            weight = weights.depth[i]
        else:
            weight = query.rarity[i] * weights.depth[i]
        query.weight[i] = weight
        norm += weight
    return float(norm)


@inlined
def match_gain(weights: Weights, query: Query, i: int, j: int, distance: int) -> float:
    """What a match of the query's position `i` with the stored trace's `j` gains; 0 for slot 0."""
    weight, depth = query.weight[i], weights.depth[np.uint64(j)]
    if weights.formula in (PDM, MOROO):
        weight = max(weight, depth * min(query.rarity[i], 1.0))
    elif weights.formula != BRODIE:
        weight += query.rarity[i] * depth
    return float(weight * weights.shift[np.uint64(distance)])
