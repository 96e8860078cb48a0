"""SimHash: each bit is the sign of a random projection of the trace's weighted tokens."""

from dataclasses import dataclass

import numpy as np

from samecrash.hashing.codes import packed
from samecrash.hashing.tokens import COUNT, FREQUENCY, MIX, Traces, tokenise
from samecrash.measures.arrays import Array


@dataclass(frozen=True)
class Projector:
    kind: Array
    planes: Array
    """(function, bit): the seed of each random plane."""
    rarity: Array
    """A token's weight, by its frequency cell."""
    frequencies: Array

    def encode(self, traces: Traces) -> Array:
        codes = np.empty((traces.size, len(self.planes)), np.uint16)
        for rows, piece in traces.pieces(0, traces.size):
            (hashes,), (cells,) = tokenise(piece, self.kind, self.frequencies)
            tokens, numbers = np.unique(hashes, return_inverse=True)
            mixed = (tokens[:, None] ^ self.planes.ravel()).astype(np.int64) * MIX
            directions = (((mixed ^ (mixed >> 29)) * MIX) >> 40).astype(np.float32)
            present = hashes > 0
            weights = present * (cells[:, 4] - COUNT + 1) * self.rarity[(cells[:, 3] - FREQUENCY) * present]
            sums = np.add.reduceat(directions[numbers] * weights[:, None], piece.edges[:-1])
            codes[rows] = packed(sums.reshape(-1, *self.planes.shape))
        return codes
