"""A small network that guesses which candidates the measure will score best, to save calls."""

from dataclasses import dataclass

import numpy as np

from samecrash.hashing.tokens import COUNT, FREQUENCY, HOLDERS, SLOTS, Traces, kind_numbers, tokenise
from samecrash.measures import kernel
from samecrash.measures.arrays import Array

# Shared tokens of the first kind are also weighed by how far they have moved.
_KINDS = kind_numbers(
    "repeat", "frame", "bigram", "class", "package", "package-repeat", "package-bigram", "method"
)
_MOVES, _PROFILES, _SHAPES = 5, 8, 8
_CHANNELS = len(_KINDS) + _MOVES
_SPELLED_TOPS = (1, 2, 4)
FEATURES = 2 * (_CHANNELS * _PROFILES + len(_KINDS) + len(_SPELLED_TOPS) + 2) + _SHAPES
UNITS = 32

_POSITIONS = np.arange(128)
_DECAYS = np.exp(-np.outer([0.1, 0.5], _POSITIONS)).astype(np.float32)


@dataclass(frozen=True)
class Ranker:
    frequencies: Array
    hidden: Array
    """(feature, unit), with the biases as its last row."""
    output: Array

    def __post_init__(self) -> None:
        if (self.hidden.shape, self.output.shape) != ((FEATURES + 1, UNITS), (UNITS,)):
            raise ValueError("its ranker has the wrong shape")

    def guess(self, queries: Traces, stored: Traces, rows: Array) -> Array:
        """A number for each of `rows`, (query, candidate), that rises with the score."""
        features = describe(queries, stored, rows, self.frequencies)
        guesses = np.empty(rows.size, np.float32)
        _forward(
            features.reshape(-1, FEATURES), self.hidden, self.output, np.empty_like(self.output), guesses
        )
        return guesses.reshape(rows.shape)


def describe(queries: Traces, stored: Traces, rows: Array, frequencies: Array) -> Array:
    """How query `n` overlaps each of the stored traces `rows[n]`: (query, candidate, feature)."""
    queries, stored = queries.clipped(), stored.clipped()
    shared = np.zeros((*rows.shape, 2, _CHANNELS, _PROFILES), np.float32)
    runs = np.zeros((*rows.shape, 4), np.float32)
    asked, asked_totals = _weighed(queries, frequencies)
    known, known_totals = _weighed(stored, frequencies)
    _overlap(*asked, *known, rows, _DECAYS, np.zeros(SLOTS, np.int32), shared, runs)

    kind_of_channel = np.append(np.arange(len(_KINDS)), np.zeros(_MOVES, int))
    shared[:, :, 0] /= asked_totals[:, None, kind_of_channel]
    shared[:, :, 1] /= known_totals[:, kind_of_channel][rows]
    # The sharpest profile's shares span many orders of magnitude.
    shared[..., -1] **= 0.25
    lengths = np.stack(np.broadcast_arrays(np.diff(queries.edges)[:, None], np.diff(stored.edges)[rows]), -1)
    shorter, longer = lengths.min(-1, keepdims=True), lengths.max(-1, keepdims=True)
    sharpest = np.broadcast_arrays(asked_totals[:, None, :, -1], known_totals[:, :, -1][rows])
    ours, theirs = _spelling(queries)[:, None], _spelling(stored)
    letters = np.bitwise_count(ours & theirs[rows]).sum(-1, np.uint16)
    parts = [
        letters / (np.bitwise_count(ours).sum(-1) + 1),
        letters / (np.bitwise_count(theirs).sum(-1) + 1)[rows],
        np.sqrt(shared).reshape(*rows.shape, -1),
        runs / longer,
        np.log(lengths) / 3,
        shorter / longer,
        runs[..., :1] / (runs[..., :1] + 2),
        np.log(np.concatenate(sharpest, -1)) / 6,
    ]
    return np.concatenate(parts, -1, dtype=np.float32)


def _spelling(traces: Traces) -> Array:
    """(trace, stretch, word): the letter runs of the top few frames, of the outermost, and of all."""
    letters, starts, lasts = traces.letters[traces.frames], traces.edges[:-1], traces.edges[1:] - 1
    tops = np.bitwise_or.accumulate(letters[np.minimum(starts + np.c_[: max(_SPELLED_TOPS)], lasts)])
    stretches = [tops[depth - 1] for depth in _SPELLED_TOPS]
    return np.stack([*stretches, letters[lasts], np.bitwise_or.reduceat(letters, starts)], 1)


def _weighed(traces: Traces, frequencies: Array) -> tuple[tuple[Array, Array, Array], Array]:
    """Tokens, their weights under each profile, the traces' edges, and each trace's total weights."""
    hashes, cells = tokenise(traces, _KINDS, frequencies)
    weights = np.zeros((*hashes.shape, _PROFILES), np.float32)
    totals = np.zeros((traces.size, len(_KINDS), _PROFILES), np.float32)
    idf = 1 + np.log(np.maximum(2 * HOLDERS[frequencies.max()] / HOLDERS, 1))
    rarities = np.array([idf**2, HOLDERS**-2], np.float32)
    _weigh(hashes, cells, traces.edges, _DECAYS, rarities, weights, totals)
    return (hashes, weights, traces.edges), totals


@kernel
def _forward(features: Array, hidden: Array, output: Array, units: Array, guesses: Array) -> None:
    """Not a matrix product, since BLAS's own threads would fight those of the search."""
    for pair in range(len(features)):
        for unit in range(UNITS):
            units[unit] = hidden[FEATURES, unit]
        for feature in range(FEATURES):
            value = features[pair, feature]
            if value != 0:
                for unit in range(len(units)):
                    units[unit] += value * hidden[feature, unit]
        guesses[pair] = 0
        for unit in range(UNITS):
            guesses[pair] += max(units[unit], np.float32(0)) * output[unit]


@kernel
def _weigh(
    hashes: Array, cells: Array, edges: Array, decays: Array, rarities: Array, weights: Array, totals: Array
) -> None:
    for kind in range(len(hashes)):
        for trace in range(len(edges) - 1):
            start, length = edges[trace], edges[trace + 1] - edges[trace]
            for depth in range(length):
                at = start + depth
                if hashes[kind, at]:
                    frequency, count = cells[kind, at, 3] - FREQUENCY, cells[kind, at, 4] - COUNT + 1
                    weight = weights[kind, at]
                    weight[0] = 1
                    weight[1] = decays[0, min(depth, 127)]
                    weight[2] = decays[1, min(depth, 127)]
                    weight[3] = decays[0, min(2 * (length - 1 - depth), 127)]
                    weight[4] = 1 - depth / length
                    weight[5] = rarities[0, frequency]
                    weight[6] = rarities[0, frequency] * count * count
                    weight[7] = rarities[1, frequency] * count * count
                    for profile in range(_PROFILES):
                        totals[trace, kind, profile] += weight[profile]


@kernel
def _overlap(
    asked: Array,
    asked_weights: Array,
    asked_edges: Array,
    known: Array,
    known_weights: Array,
    known_edges: Array,
    rows: Array,
    decays: Array,
    places: Array,
    shared: Array,
    runs: Array,
) -> None:
    """Sum the weights of shared tokens on both sides.

    `runs` gets the lengths of the common top, the common bottom and the longest run, and the frames in order.
    """
    for query in range(len(rows)):
        first, last = asked_edges[query], asked_edges[query + 1]
        for kind in range(len(asked)):
            # Stale entries of `places` do no harm, since a match is checked against the token itself.
            for at in range(first, last):
                places[(asked[kind, at] >> 1) & (SLOTS - 1)] = at
            for candidate in range(rows.shape[1]):
                start, stop = known_edges[rows[query, candidate]], known_edges[rows[query, candidate] + 1]
                growth = (stop - start) - (last - first)
                sums, run, previous, previous_at = shared[query, candidate], 0, -2, -2
                for at in range(start, stop):
                    token = known[kind, at]
                    place = places[(token >> 1) & (SLOTS - 1)]
                    if not token or not first <= place < last or asked[kind, place] != token:
                        continue
                    move = (at - start) - (place - first)
                    detour = max(min(growth, 0) - move, move - max(growth, 0), 0)
                    gates = (
                        np.float32(1),
                        decays[0, min(abs(move), 127)],
                        decays[1, min(abs(move), 127)],
                        np.float32(move == 0),
                        np.float32(move == growth),
                        decays[1, min(detour, 127)],
                    )
                    for gate in range(1 if kind else 1 + _MOVES):
                        channel = len(asked) + gate - 1 if gate else kind
                        for profile in range(_PROFILES):
                            sums[0, channel, profile] += gates[gate] * asked_weights[kind, place, profile]
                            sums[1, channel, profile] += gates[gate] * known_weights[kind, at, profile]
                    if kind == 0:
                        run = run + 1 if place == previous + 1 and at == previous_at + 1 else 1
                        if move == 0 and run == at - start + 1:
                            runs[query, candidate, 0] = run
                        if at == stop - 1 and place == last - 1:
                            runs[query, candidate, 1] = run
                        runs[query, candidate, 2] = max(runs[query, candidate, 2], np.float32(run))
                        runs[query, candidate, 3] += place > previous
                        previous, previous_at = place, at
