"""Training the paper's Siamese CNN in JAX.

Each trace of a batch is encoded once, and the loss covers every pair in the batch.
"""

from functools import partial
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax

from samecrash.hashing.network import PADDING, UNKNOWN, WIDTHS, Network, convolve, numbered
from samecrash.hashing.sampling import Sampler
from samecrash.hashing.tokens import FRAME, kind_numbers
from samecrash.hashing.training.pairs import Lesson
from samecrash.measures.arrays import Array

Parameters: TypeAlias = tuple[Any, Any]

_TRACES = 1000
_FILTERS = 64
_VOCABULARY = 4096
_BATCH = 64
_STEPS, _CNNH_STEPS = 1500, 600
"""A Euclidean distance is far easier to fit."""
_RATE = 0.007
_LAST_GAIN = 20.0
_BINARY, _BALANCE, _DECAY = 0.002, 0.01, 1e-4
"""The paper's λ1, λ2 and λ3."""
_ADAM = optax.scale_by_adam(b2=0.99)


def train_network(lesson: Lesson, functions: int, bits: int, locality_sensitive: bool) -> Network:
    rng, rows = lesson.rng, _training_rows(lesson)
    traces = lesson.traces.take(rows)
    scores = lesson.score(*np.meshgrid(rows, rows, indexing="ij"))
    targets = ((scores + scores.T) / 2).astype(np.float32)
    np.fill_diagonal(targets, np.nan)

    held = np.unique(traces.owners << 32 | traces.names[traces.frames, FRAME]).astype(np.uint32)
    names, holders = np.unique(held, return_counts=True)
    # Frames of a single trace share one row, which thereby learns what to make of a frame never seen.
    vocabulary = np.sort(names[np.argsort(-holders, kind="stable")[: min(_VOCABULARY, np.sum(holders > 1))]])
    frames, words = numbered(traces, vocabulary), len(vocabulary) + UNKNOWN + 1
    # Rounded up, so that a compiled step serves the next training too.
    filters = rng.normal(0, 0.1, (words + -words % 256, sum(WIDTHS), _FILTERS)).astype(np.float32)
    filters[PADDING] = 0
    dense = rng.normal(0, 0.1, (len(WIDTHS) * _FILTERS + 1, bits, functions)).astype(np.float32)

    parameters: Parameters = jnp.asarray(filters), jnp.asarray(dense)
    state = _ADAM.init(parameters)
    steps = _STEPS if locality_sensitive else _CNNH_STEPS
    for step in range(steps):
        batch, done = rng.choice(len(rows), _BATCH, replace=len(rows) < _BATCH), step / steps
        rate = _RATE * min(20 * done + 0.01, 1, 2 * (1 - done))
        # tanh grows steeper, so that the outputs end as binary as the codes made from them.
        gain = _LAST_GAIN ** (done**2) if locality_sensitive else 1.0
        parameters, state = _step(
            parameters, state, frames[batch], targets[np.ix_(batch, batch)], rate, gain, locality_sensitive
        )
        if step % 20 == 19:
            jax.block_until_ready(parameters)  # type: ignore[no-untyped-call]
            lesson.progress(step + 1, steps)
    filters, dense = map(np.array, parameters)
    return Network(vocabulary, filters[:words], np.ascontiguousarray(gain * dense.transpose(0, 2, 1)))


def _training_rows(lesson: Lesson) -> Array:
    """Every trace of a small corpus. Of a large one, random traces and a neighbour of each."""
    if lesson.traces.size <= _TRACES:
        return np.arange(lesson.traces.size)
    codes = Sampler.uniform(kind_numbers("frame").repeat(64), lesson.rng).encode(lesson.traces)
    anchors = lesson.train[: _TRACES // 2]
    return np.union1d(anchors, lesson.neighbours(codes, anchors, np.zeros((len(anchors), 1), int)))


@partial(jax.jit, static_argnames="locality_sensitive", donate_argnums=(0, 1))
def _step(
    parameters: Parameters,
    state: Any,
    frames: Any,
    targets: Any,
    rate: float,
    gain: float,
    locality_sensitive: bool,
) -> tuple[Parameters, Any]:
    gradient = jax.grad(_loss)(parameters, frames, targets, gain, locality_sensitive)
    (by_filter, by_dense), state = _ADAM.update(gradient, state)
    filters, dense = ((1 - rate * _DECAY) * array for array in parameters)
    return ((filters - rate * by_filter).at[PADDING].set(0), dense - rate * by_dense), state


def _loss(parameters: Parameters, frames: Any, targets: Any, gain: float, locality_sensitive: bool) -> Any:
    """Equation 11, with equation 8 as its first regulariser. CNNH has a Euclidean distance for gHam."""
    filters, dense = parameters
    hashes = jnp.tanh(gain * (jnp.tensordot(_pooled(filters, frames), dense[:-1], 1) + dense[-1]))
    flat = hashes.reshape(len(hashes), -1)
    squares = jnp.mean(flat**2, 1)
    if locality_sensitive:
        similarity = generalised_hamming(hashes)
    else:
        similarity = 1 - (squares[:, None] + squares) / 2 + flat @ flat.T / flat.shape[1]
    known = ~jnp.isnan(targets)
    error = jnp.sum(known * (similarity - jnp.nan_to_num(targets)) ** 2) / jnp.maximum(known.sum(), 1)
    return error + _BINARY * jnp.mean((squares - 1) ** 2) + _BALANCE * jnp.mean(flat.mean(1) ** 2)


def _pooled(filters: Any, frames: Any) -> Any:
    """Only a filter's best window has a gradient. Finding it first spares the backward pass the rest."""
    pooled, tap = [], 0
    for width, windows in zip(WIDTHS, convolve(jax.lax.stop_gradient(filters), frames), strict=True):
        best = jnp.max((windows == windows.max(1, keepdims=True)) * jnp.arange(windows.shape[1])[:, None], 1)
        words = jnp.stack([jnp.take_along_axis(frames, best + offset, 1) for offset in range(width)], 1)
        pooled.append(
            (words * sum(WIDTHS) + tap + jnp.arange(width)[:, None]) * _FILTERS + jnp.arange(_FILTERS)
        )
        tap += width
    taps = filters.ravel()[jnp.concatenate(pooled, 1)]
    return jax.nn.relu(
        jnp.concatenate([part.sum(1) for part in jnp.split(taps, np.cumsum(WIDTHS)[:-1], 1)], 1)
    )


@jax.custom_vjp
def generalised_hamming(hashes: Any) -> Any:
    """Equation 9 for every pair of (trace, bit, function)."""
    return _forward(hashes)[0]


def _forward(hashes: Any) -> tuple[Any, Any]:
    distances = jnp.zeros(())
    for bit in range(hashes.shape[1]):
        distances = jnp.maximum(distances, jnp.abs(hashes[:, None, bit] - hashes[None, :, bit]))
    return 1 - distances.mean(2) / 2, (hashes, distances)


def _backward(saved: Any, pull: Any) -> tuple[Any]:
    """Written out, since the derived one keeps an array for every bit of every pair."""
    hashes, distances = saved
    pull = (pull + pull.T)[..., None] / (-2 * hashes.shape[2])
    gaps = (hashes[:, None, bit] - hashes[None, :, bit] for bit in range(hashes.shape[1]))
    return (jnp.stack([jnp.sum(pull * jnp.sign(gap) * (jnp.abs(gap) == distances), 1) for gap in gaps], 1),)


generalised_hamming.defvjp(_forward, _backward)
