"""Teaching the ranker to put each anchor's best partners first."""

import numpy as np

from samecrash.hashing.ranker import FEATURES, UNITS, Ranker, describe
from samecrash.hashing.tokens import Traces
from samecrash.hashing.training.pairs import Lists
from samecrash.measures.arrays import Array

_WIDTH = 48
_LISTS_A_STEP = 8
_STEPS = 3500
_CHECKS = 10
_RATE = 0.02


def learn_ranker(
    traces: Traces, frequencies: Array, train: Lists, validation: Lists, rng: np.random.Generator
) -> Ranker:
    features, wins = _examples(traces, frequencies, train, rng)
    held_features, held_wins = _examples(traces, frequencies, validation, rng)
    centre = features.mean((0, 1))
    centre[-1] = 0
    features -= centre
    held_features -= centre
    # The hidden layer, its biases and the output layer, in one array for Adam.
    network = (rng.standard_normal((FEATURES + 2, UNITS)) * 0.1).astype(np.float32)
    mean, square = np.zeros_like(network), np.zeros_like(network)
    best = np.inf, network
    for step in range(1, _STEPS + 1):
        batch = rng.integers(len(features), size=_LISTS_A_STEP)
        gradient = _loss(network, features[batch], wins[batch])[1] + 1e-5 * network
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        network = network - _RATE * min(step / 50, 1.01 - step / _STEPS) * mean / (np.sqrt(square) + 1e-8)
        if (
            step % (_STEPS // _CHECKS) == 0
            and (loss := _loss(network, held_features, held_wins)[0]) <= best[0]
        ):
            best = loss, network
    hidden, output = best[1][:-1].copy(), best[1][-1]
    hidden[-1] -= centre @ hidden
    return Ranker(frequencies, hidden, output)


def _examples(
    traces: Traces, frequencies: Array, lists: Lists, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Features with a last column of ones, and what it is worth to rank one partner above another."""
    order = np.argsort(-np.nan_to_num(lists.scores, nan=-1), kind="stable")
    count = order.shape[1]
    # The best third as they come, and a sample of the rest.
    kept = np.sort(np.argsort(rng.random(count) * (np.arange(count) >= _WIDTH // 3), kind="stable")[:_WIDTH])
    partners, scores = (
        np.take_along_axis(table, order[:, kept], 1) for table in (lists.partners, lists.scores)
    )
    features = np.ones((*partners.shape, FEATURES + 1), np.float32)
    for start in range(0, len(partners), 64):
        some = slice(start, start + 64)
        rows, numbers = np.unique(partners[some], return_inverse=True)
        queries = traces.take(lists.anchors[some])
        features[some, :, :-1] = describe(queries, traces.take(rows), numbers, frequencies)
    # A far partner ranked above one of the best few is the mistake that costs recall.
    worth = np.sqrt(np.abs(kept[:, None] - kept)) / (kept[:, None] + 4)
    wins = (scores[:, :, None] > scores[:, None, :] + 1e-9) * worth
    return features, (wins / worth.sum()).astype(np.float32)


def _loss(network: Array, features: Array, wins: Array) -> tuple[float, Array]:
    """The logistic loss over each list's ordered pairs, and its gradient."""
    flat = features.reshape(-1, features.shape[-1])
    units = np.maximum(flat @ network[:-1], 0)
    guesses = (units @ network[-1]).reshape(len(features), -1)
    wrong = 0.5 + 0.5 * np.tanh(0.5 * (guesses[:, None, :] - guesses[:, :, None]))
    wrong *= wins
    pull = (wrong.sum(1) - wrong.sum(2)).ravel()
    gradient = np.vstack([flat.T @ (np.outer(pull, network[-1]) * (units > 0)), pull @ units])
    return float(wrong.sum()), gradient
