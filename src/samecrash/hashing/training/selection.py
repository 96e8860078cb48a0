"""Choosing the M hash functions from many random ones.

Random functions are right on average, but 64 of them err on a hub frame for every pair that holds it.
So functions are swapped, one at a time, for ones that bring the real codes closer to the scores, and the
real (L, K) tables closer to equation 2.
"""

import numpy as np

from samecrash.hashing.codes import chance_of_finding
from samecrash.hashing.sampling import Sampler
from samecrash.hashing.tokens import Traces
from samecrash.hashing.training.pairs import Pairs
from samecrash.hashing.training.weights import spread_out
from samecrash.measures.arrays import Array

POOL = 16
"""Candidates for each function."""
_SWEEPS = 4
_KEY_LENGTHS = {2: 0.5, 4: 1.0, 8: 0.5}
"""How much the tables of each K count."""
_TABLE_WEIGHT = 0.02


def select(pool: Sampler, functions: int, traces: Traces, train: Pairs, validation: Pairs) -> Sampler:
    """Start from the pool's first functions, and keep the sweep that does best on the validation traces."""
    fitting, checking = _Choice(pool, functions, traces, train), _Choice(pool, functions, traces, validation)
    chosen = np.arange(functions)
    best = checking.loss(chosen), chosen.copy()
    blocks = np.array_split(np.arange(len(pool.kinds)), 4)
    for sweep in range(_SWEEPS):
        for slot in range(functions):
            options = np.append(chosen[slot], np.setdiff1d(blocks[(sweep + slot) % len(blocks)], chosen))
            chosen[slot] = options[np.argmin(fitting.costs(chosen, slot, options))]
        best = min(best, (checking.loss(chosen), chosen.copy()), key=lambda outcome: outcome[0])
    return pool.only(best[1])


class _Choice:
    def __init__(self, pool: Sampler, functions: int, traces: Traces, pairs: Pairs) -> None:
        rows, sides = np.unique([pairs.left, pairs.right], return_inverse=True)
        left, right = sides.reshape(2, -1)
        codes = np.ascontiguousarray(pool.encode(traces.take(rows)).T)
        self._collide = np.array([code[left] == code[right] for code in codes])
        self._targets = spread_out(pairs.targets).astype(np.float32)
        self._scale = spread_out(np.arange(functions + 1) / functions).astype(np.float32)
        self._finding_costs = {}
        for length, weight in _KEY_LENGTHS.items():
            if functions % length == 0:
                chance = chance_of_finding(pairs.targets, functions // length, length)
                # Each anchor counts alike, however many neighbours it has.
                neighbours = np.bincount(left, chance * pairs.stands_for)[left] + 2
                cost = _TABLE_WEIGHT * weight * (1 - 2 * chance) * pairs.stands_for / neighbours
                self._finding_costs[length] = (cost * len(left) / len(np.unique(left))).astype(np.float32)

    def loss(self, chosen: Array) -> float:
        collide = self._collide[chosen]
        loss = np.sum((self._scale[collide.sum(0)] - self._targets) ** 2)
        for length, cost in self._finding_costs.items():
            loss += cost @ collide.reshape(-1, length, len(cost)).all(1).any(0)
        return float(loss)

    def costs(self, chosen: Array, slot: int, options: Array) -> Array:
        """The loss with each option in the slot, up to a constant."""
        collide = self._collide[chosen]
        collide[slot] = False
        count = collide.sum(0, np.uint16)
        cost = (self._scale[count + 1] - self._targets) ** 2 - (self._scale[count] - self._targets) ** 2
        for length, finding_cost in self._finding_costs.items():
            tables = collide.view(np.uint8).reshape(-1, length, len(cost)).sum(1, np.uint8)
            cost += finding_cost * ((tables[slot // length] == length - 1) & (tables.max(0) < length))
        return np.array([self._collide[option].astype(np.float32) @ cost for option in options])
