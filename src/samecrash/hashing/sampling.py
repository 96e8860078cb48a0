"""Hash functions that draw one token of a trace, by weight. With equal weights that is MinHash."""

from dataclasses import dataclass

import numpy as np

from samecrash.hashing.tokens import CELLS, FREQUENCY, KINDS, MIX, NO_FREQUENCIES, Traces, tokenise
from samecrash.measures import kernel, spread
from samecrash.measures.arrays import Array

_NEVER = np.float32(1e30)


@dataclass(frozen=True)
class Sampler:
    kinds: Array
    """The kind of token that each function draws."""
    seeds: Array
    weights: Array
    """(kind, cell): a token's weight is the product over its cells."""
    frequencies: Array

    def __post_init__(self) -> None:
        if (self.seeds.shape, self.weights.shape) != (self.kinds.shape, (len(KINDS), CELLS)):
            raise ValueError("its functions have the wrong shape")

    @classmethod
    def uniform(cls, kinds: Array, rng: np.random.Generator) -> "Sampler":
        seeds = rng.integers(1 << 32, size=len(kinds), dtype=np.uint32)
        return cls(kinds, seeds, np.ones((len(KINDS), CELLS), np.float32), NO_FREQUENCIES)

    def only(self, functions: Array) -> "Sampler":
        return Sampler(self.kinds[functions], self.seeds[functions], self.weights, self.frequencies)

    def familiar(self) -> "Sampler":
        """The same functions, passing over tokens that fewer than two training traces held."""
        weights = self.weights.copy()
        weights[:, FREQUENCY] *= 1e-4
        return Sampler(self.kinds, self.seeds, weights, self.frequencies)

    def encode(self, traces: Traces) -> Array:
        codes = np.empty((traces.size, len(self.kinds)), np.uint16)
        used, kinds = np.unique(self.kinds, return_inverse=True)
        weights = self.weights[used]

        def work(start: int, stop: int) -> None:
            for rows, piece in traces.pieces(start, stop):
                hashes, cells = tokenise(piece, used, self.frequencies)
                slowness, times = np.empty(hashes.shape, np.float32), np.empty(hashes.shape[1], np.int64)
                _race(hashes, cells, piece.edges, weights, kinds, self.seeds, slowness, times, codes[rows])

        spread(work, traces.size, least=256)
        return codes


@kernel
def _race(
    hashes: Array,
    cells: Array,
    edges: Array,
    weights: Array,
    kinds: Array,
    seeds: Array,
    slowness: Array,
    times: Array,
    codes: Array,
) -> None:
    """Each token takes an exponential time, fixed by its hash and divided by its weight. The first wins."""
    for kind in range(len(hashes)):
        for at in range(len(times)):
            weight = np.float32(1)
            for trait in range(cells.shape[2]):
                weight *= weights[kind, cells[kind, at, trait]]
            slowness[kind, at] = np.float32(1) / weight if hashes[kind, at] else _NEVER
    for function in range(len(kinds)):
        tokens, slow, seed = hashes[kinds[function]], slowness[kinds[function]], seeds[function]
        for at in range(len(times)):
            bits = np.uint32(np.uint32(tokens[at] ^ seed) * np.uint32(0x85EBCA6B))
            bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(15))) * np.uint32(0xC2B2AE35))
            chance = np.float32(np.int32(bits >> np.uint32(8))) * np.float32(2.0**-24) + np.float32(2.0**-25)
            # Close enough to -log(1 - chance), and it vectorises.
            time = np.float32((chance + np.float32(1.8) * chance * chance * chance) * slow[at])
            times[at] = (np.int64(time.view(np.int32)) << 32) | np.int64(tokens[at])
        for trace in range(len(edges) - 1):
            first = times[edges[trace]]
            for at in range(np.uint64(edges[trace] + 1), np.uint64(edges[trace + 1])):
                first = min(first, times[at])
            codes[trace, function] = (((first & 0xFFFFFFFF) << 31) + np.int64(seed)) * MIX >> 48
