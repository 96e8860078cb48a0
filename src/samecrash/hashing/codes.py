"""Comparing hash codes."""

import numpy as np

from samecrash.measures import kernel, spread
from samecrash.measures.arrays import Array
from samecrash.measures.compiled import inlined


def collisions(queries: Array, stored: Array) -> Array:
    """How many functions agree, for each query (a row) and stored trace."""
    counts = np.empty((len(queries), len(stored)), np.uint16)
    spread(lambda start, stop: _count_all(queries[start:stop], stored, counts[start:stop]), len(queries), 32)
    return counts


@inlined
def agreeing(one: Array, other: Array) -> int:
    count = np.uint16(0)
    for function in range(len(one)):
        count = np.uint16(count + np.uint16(one[function] == other[function]))
    return int(count)


@kernel
def _count_all(queries: Array, stored: Array, counts: Array) -> None:
    for query in range(len(queries)):
        for row in range(len(stored)):
            counts[query, row] = agreeing(queries[query], stored[row])


def chance_of_finding(collision_rate: Array, tables: int, key_length: int) -> Array:
    """The paper's equation 2: the chance to share a bucket in one of L tables keyed by K functions."""
    return np.asarray(1 - (1 - collision_rate**key_length) ** tables)


def packed(values: Array) -> Array:
    """Codes from the signs of `values`, (trace, function, bit)."""
    return np.asarray((values > 0) @ (1 << np.arange(values.shape[2])), np.uint16)
