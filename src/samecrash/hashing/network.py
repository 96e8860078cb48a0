"""The paper's encoder: convolutions over one-hot frames, max pooling, and a tanh hash layer."""

from dataclasses import dataclass

import numpy as np

from samecrash.hashing.codes import packed
from samecrash.hashing.tokens import FRAME, Traces
from samecrash.measures.arrays import Array

WIDTHS = (2, 3, 4)
DEPTH = 64
"""The network reads this many frames of a trace."""
PADDING, UNKNOWN = 0, 1

_TRACES_AT_ONCE = 64


@dataclass(frozen=True)
class Network:
    vocabulary: Array
    """The sorted hashes of the frames that have a row of `filters`, after those of PADDING and UNKNOWN."""
    filters: Array
    """(frame, tap, filter). A convolution over one-hot input is a sum of these rows."""
    dense: Array
    """(pooled filter, function, bit), with the biases last."""

    def encode(self, traces: Traces) -> Array:
        return np.concatenate([packed(self.outputs(piece)) for piece in _batches(traces)])

    def outputs(self, traces: Traces) -> Array:
        """The hash layer before it is made binary: (trace, function, bit)."""
        frames = numbered(traces, self.vocabulary)
        pooled = np.concatenate([windows.max(1, initial=0) for windows in convolve(self.filters, frames)], 1)
        return np.asarray(np.tanh(np.tensordot(pooled, self.dense[:-1], 1) + self.dense[-1]))


def convolve(filters: Array, frames: Array) -> list[Array]:
    """For each width, (trace, window, filter). It takes JAX's arrays as well."""
    windows, first_taps = frames.shape[1] - max(WIDTHS) + 1, np.cumsum([0, *WIDTHS[:-1]])
    return [
        sum(filters[frames[:, tap : tap + windows], first + tap] for tap in range(width))  # type: ignore[misc]
        for width, first in zip(WIDTHS, first_taps, strict=True)
    ]


def numbered(traces: Traces, vocabulary: Array) -> Array:
    """(trace, position): rows of `filters`, padded so that a window can start at every frame."""
    lengths = np.minimum(np.diff(traces.edges), DEPTH)
    positions = np.arange(lengths.max(initial=1) + max(WIDTHS) - 1)
    inside = positions < lengths[:, None]
    hashes = traces.names[traces.frames[(traces.edges[:-1, None] + positions)[inside]], FRAME]
    places = vocabulary.searchsorted(hashes)
    known = vocabulary.searchsorted(hashes, "right") > places
    frames = np.full(inside.shape, PADDING, np.int32)
    frames[inside] = np.where(known, places + UNKNOWN + 1, UNKNOWN)
    return frames


def _batches(traces: Traces) -> list[Traces]:
    return [
        traces.take(rows)
        for rows in np.array_split(np.arange(traces.size), traces.size // _TRACES_AT_ONCE + 1)
    ]
