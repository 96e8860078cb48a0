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
from samecrash.measures import kernel
from samecrash.measures.arrays import Array

SPARE_FUNCTIONS = 1472
_SWEEPS = 8
_PARTS = 4
"""One swap looks at this part of the pool."""
_TABLE_WEIGHTS = {2: 0.03, 4: 0.14, 8: 0.16, 16: 0.08, 32: 0.04}
"""How much the tables of each K count."""
_UNRELATED_WEIGHT = 0.008
"""What it costs that two unrelated traces collide at all."""


def select(pool: Sampler, functions: int, traces: Traces, train: Pairs, validation: Pairs) -> Sampler:
    """Start from the pool's first functions, and keep the sweep that does best on the validation traces."""
    fitting, checking = _Choice(pool, functions, traces, train), _Choice(pool, functions, traces, validation)
    chosen = np.arange(functions)
    best = checking.loss(), chosen.copy()
    parts = np.array_split(np.arange(len(pool.kinds)), _PARTS)
    for sweep in range(_SWEEPS):
        for slot in range(functions):
            options = np.append(chosen[slot], np.setdiff1d(parts[(sweep + slot) % _PARTS], chosen))
            for choice in (fitting, checking):
                choice.count(slot, chosen[slot], -1)
            chosen[slot] = fitting.best_for(slot, options)
            for choice in (fitting, checking):
                choice.count(slot, chosen[slot], 1)
        best = min(best, (checking.loss(), chosen.copy()), key=lambda outcome: outcome[0])
    return pool.only(best[1])


class _Choice:
    """What the chosen functions make of some pairs."""

    def __init__(self, pool: Sampler, functions: int, traces: Traces, pairs: Pairs) -> None:
        rows, sides = np.unique([pairs.left, pairs.right], return_inverse=True)
        left, right = sides.reshape(2, -1)
        codes = pool.encode(traces.take(rows))
        blocks = [
            (codes[left[at : at + 256]] == codes[right[at : at + 256]]).T for at in range(0, len(left), 256)
        ]
        self._collide = np.ascontiguousarray(np.concatenate(blocks, 1)).view(np.int8)
        self._targets = spread_out(pairs.targets).astype(np.float32)
        self._scale = spread_out(np.arange(functions + 1) / functions).astype(np.float32)
        unrelated = (pairs.targets == 0) * pairs.stands_for / pairs.stands_for.mean()
        self._first_costs = (_UNRELATED_WEIGHT * unrelated).astype(np.float32)
        self._agreeing = np.zeros(len(left), np.int16)
        self._finding_costs, self._in_table = {}, {}
        for length, weight in _TABLE_WEIGHTS.items():
            if functions % length == 0:
                chance = chance_of_finding(pairs.targets, functions // length, length)
                # Each anchor counts alike, however many neighbours it has.
                neighbours = np.bincount(left, chance * pairs.stands_for)[left] + 2
                cost = weight * (1 - 2 * chance) * pairs.stands_for / neighbours
                self._finding_costs[length] = (cost * len(left) / len(np.unique(left))).astype(np.float32)
                self._in_table[length] = np.zeros((functions // length, len(left)), np.int8)
        for slot in range(functions):
            self.count(slot, slot, 1)

    def count(self, slot: int, function: int, sign: int) -> None:
        """Put a function of the pool in a slot, or with a sign of -1 take it out."""
        change = sign * self._collide[function]
        self._agreeing += change
        for length, counts in self._in_table.items():
            counts[slot // length] += change

    def loss(self) -> float:
        loss = np.sum((self._scale[self._agreeing] - self._targets) ** 2) + self._first_costs @ (
            self._agreeing > 0
        )
        for length, counts in self._in_table.items():
            loss += self._finding_costs[length] @ (counts.max(0) == length)
        return float(loss)

    def best_for(self, slot: int, options: Array) -> int:
        """The option that adds least to the loss in an empty slot."""
        without, with_one = self._scale.take(self._agreeing), self._scale.take(self._agreeing + 1)
        cost = (with_one - without) * (with_one + without - 2 * self._targets)
        cost += self._first_costs * (self._agreeing == 0)
        for length, counts in self._in_table.items():
            decides = (counts[slot // length] == length - 1) & (counts.max(0) < length)
            cost += self._finding_costs[length] * decides
        # Whole numbers add up in vector registers, where floats would have to keep their order.
        whole = np.rint(cost * np.float32(2**30 / (np.abs(cost).sum() + 1e-9))).astype(np.int32)
        totals = np.empty(len(options), np.int32)
        _add_up(self._collide, options, whole, totals)
        return int(options[totals.argmin()])


@kernel
def _add_up(collide: Array, options: Array, cost: Array, totals: Array) -> None:
    for number in range(len(options)):
        row, total = collide[options[number]], np.int32(0)
        for pair in range(len(cost)):
            total = np.int32(total + np.int32(cost[pair] & -row[pair]))
        totals[number] = total
