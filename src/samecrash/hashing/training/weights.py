"""Learning what each token weighs, and what share of the functions each kind of token gets."""

from typing import Any, cast

import numpy as np
from scipy import optimize, sparse

from samecrash.hashing.tokens import CELLS, KINDS, TRAITS, Traces, tokenise
from samecrash.hashing.training.pairs import Pairs
from samecrash.measures.arrays import Array

_KNOTS = {
    "depth": (0, 1, 2, 4, 8, 16, 32, 63),
    "height": (0, 2, 6, 16, 63),
    "place": (0, 5, 10, 13, 15),
    "frequency": (0, 3, 8, 13, 18, 22, 26, 32, 40, 63),
    "count": (0, 1, 3, 15),
    "context": (0, 1, 2),
}
_FRAMES = 160_000
"""Pairs are sampled until their traces hold this many frames a side."""
_ROUNDS = ((20, 0.03), (40, 0.0))
"""Iterations, and the share that a kind then needs to stay."""
_PATIENCE = 12
_PENALTY = 2e-6
_LIMIT = 8.0
_LOW, _HIGH = 0.005, 0.02


def spread_out(rate: Array) -> Array:
    """Errors are measured on this scale, where a collision rate's own noise is about even."""
    return np.arcsin(np.sqrt((rate + _LOW) / (1 + _LOW + _HIGH)))


def learn_weights(traces: Traces, frequencies: Array, train: Pairs, validation: Pairs) -> tuple[Array, Array]:
    """The weight of each (kind, cell), and each kind's share of the functions. The pairs come shuffled."""
    basis = _basis()
    fitting = _Fit(traces, frequencies, train, _FRAMES, basis)
    checking = _Fit(traces, frequencies, validation, _FRAMES // 3, basis)
    slopes, mix = np.zeros((len(KINDS), basis.shape[1])), np.full(len(KINDS), 1 / len(KINDS))
    kinds = np.arange(len(KINDS))
    for iterations, least in _ROUNDS:
        best = _descend(fitting, checking, kinds, np.c_[slopes[kinds], mix[kinds]], iterations)
        mix[:] = 0
        slopes[kinds], mix[kinds] = best[:, :-1], best[:, -1] / best[:, -1].sum()
        kinds = np.flatnonzero(mix > least)
    return np.exp(np.clip(slopes @ basis.T, -_LIMIT, _LIMIT)).astype(np.float32), mix


def _descend(fitting: "_Fit", checking: "_Fit", kinds: Array, start: Array, iterations: int) -> Array:
    """L-BFGS, keeping the step that did best on the validation traces."""
    steps = [(checking.loss(start, kinds)[0], start)]

    def check(flat: Array) -> None:
        steps.append((checking.loss(flat, kinds)[0], flat.reshape(start.shape).copy()))
        if np.argmin([loss for loss, _ in steps]) < len(steps) - _PATIENCE:
            raise StopIteration

    bounds = ([(-_LIMIT, _LIMIT)] * (start.shape[1] - 1) + [(1e-6, 10.0)]) * len(kinds)
    optimize.minimize(
        cast("Any", lambda flat: fitting.loss(flat, kinds)),
        start.ravel(),
        method="L-BFGS-B",
        jac=True,
        bounds=bounds,
        callback=cast("Any", check),
        options={"maxiter": iterations, "ftol": 1e-7, "gtol": 1e-7},
    )
    return min(steps, key=lambda step: step[0])[1]


def _basis() -> Array:
    """(cell, slope): a trait's log-weight is linear between knots, and a slope is one piece's rise."""
    blocks = []
    for trait, size in TRAITS.items():
        knots = np.array(_KNOTS[trait])
        blocks.append(np.clip((np.arange(size)[:, None] - knots[:-1]) / np.diff(knots), 0, 1))
    return np.asarray(sparse.block_diag(blocks).toarray())


class _Fit:
    """The error of the expected collision rate on some pairs."""

    def __init__(self, traces: Traces, frequencies: Array, pairs: Pairs, frames: int, basis: Array) -> None:
        pairs = pairs.take(
            np.arange(min(len(pairs.left), max(frames * traces.size // len(traces.frames), 200)))
        )
        rows, sides = np.unique([pairs.left, pairs.right], return_inverse=True)
        left, right = sides.reshape(2, -1)
        self._basis, self._targets = basis, spread_out(pairs.targets)
        traces = traces.take(rows)
        hashes, cells = tokenise(traces, np.arange(len(KINDS)), frequencies)
        self._kinds = [
            _Overlaps(*tokens, traces.owners, left, right) for tokens in zip(hashes, cells, strict=True)
        ]

    def loss(self, flat: Array, kinds: Array) -> tuple[float, Array]:
        parameters = flat.reshape(len(kinds), -1)
        slopes, shares = parameters[:, :-1], parameters[:, -1]
        passes = [
            self._kinds[kind].rates(row) for kind, row in zip(kinds, slopes @ self._basis.T, strict=True)
        ]
        rates, mix = np.array([rate for rate, _ in passes]), shares / shares.sum()
        expected = mix @ rates
        error = spread_out(expected) - self._targets
        pull = error / np.sqrt((expected + _LOW) * (1 + _HIGH - expected)) / len(error)
        by_cell = np.array([back(share * pull) for share, (_, back) in zip(mix, passes, strict=True)])
        gradient = np.c_[
            by_cell @ self._basis + 2 * _PENALTY * slopes, (rates - expected) @ pull / shares.sum()
        ]
        return float(np.mean(error**2) + _PENALTY * np.sum(slopes**2)), gradient.ravel()


class _Overlaps:
    """The tokens of one kind that each pair shares."""

    def __init__(self, hashes: Array, cells: Array, owners: Array, left: Array, right: Array) -> None:
        present = hashes > 0
        self._owners, cells = owners[present], cells[present]
        _, unique = np.unique(self._owners << 32 | hashes[present], return_index=True)
        _, tokens = np.unique(hashes[present], return_inverse=True)
        self._cells = sparse.csr_array(
            (np.ones(cells.size), cells.ravel(), np.arange(len(cells) + 1) * len(TRAITS)), (len(cells), CELLS)
        )
        places = sparse.csr_array((unique + 1, (self._owners[unique], tokens[unique])))
        ours, theirs = places[left], places[right]
        ours, theirs = ours.multiply(theirs > 0).tocsr(), theirs.multiply(ours > 0).tocsr()
        self._ours, self._theirs = ours.data - 1, theirs.data - 1
        self._shared = np.diff(ours.indptr)
        self._by_pair = sparse.csr_array(
            (np.ones(ours.nnz), np.arange(ours.nnz), ours.indptr), (len(left), ours.nnz)
        )

    def rates(self, log_weights: Array) -> tuple[Array, Any]:
        """Each pair's chance to collide, and a function from the gradient by those to the gradient by cell.

        With shares `a` and `b` of the two traces' weight on shared tokens, the chance is `ab / (a + b - ab)`
        where the two weigh them alike. The squared sum of geometric means, in place of `ab`, covers the rest.
        """
        weights = np.exp(self._cells @ log_weights)
        weights /= np.bincount(self._owners, weights)[self._owners]
        ours, theirs = weights[self._ours], weights[self._theirs]
        means = np.sqrt(ours * theirs)
        common = self._by_pair @ means
        either = self._by_pair @ (ours + theirs) - common**2 + 1e-12
        rates = common**2 / either

        def back(pull: Array) -> Array:
            by_mean = np.repeat(pull * common * (1 + rates) / either, self._shared) * means
            by_share = np.repeat(pull * rates / either, self._shared)
            by_token = np.bincount(self._ours, by_mean - by_share * ours, len(weights))
            by_token = by_token + np.bincount(self._theirs, by_mean - by_share * theirs, len(weights))
            return np.asarray(
                (by_token - weights * np.bincount(self._owners, by_token)[self._owners]) @ self._cells
            )

        return rates, back
