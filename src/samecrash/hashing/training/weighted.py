"""Training the default encoder, step by step."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from samecrash.hashing.ranker import Ranker
from samecrash.hashing.sampling import Sampler
from samecrash.hashing.tokens import count_frequencies, kind_numbers
from samecrash.hashing.training.pairs import Lesson, Lists, Pairs
from samecrash.hashing.training.ranking import learn_ranker
from samecrash.hashing.training.selection import SPARE_FUNCTIONS, select
from samecrash.hashing.training.weights import learn_weights
from samecrash.measures.arrays import Array

_FIRST_KINDS = kind_numbers("frame", "repeat", "class", "package-repeat", "method", "depth-4")
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_STEPS = 5
_LOWEST_RATES = 0.12


def train_weighted(lesson: Lesson, functions: int) -> tuple[Sampler, Ranker]:
    traces, rng = lesson.traces.clipped(), lesson.rng
    lesson.progress(0, _STEPS)
    frequencies = count_frequencies(lesson.counted())
    first = _mine(lesson, Sampler.uniform(np.resize(_FIRST_KINDS, 64), rng), anchors=400, width=24)
    wanted = _wanted_rates(first[0].pairs())

    def stretched(lists: Lists) -> Pairs:
        pairs = lists.pairs()
        return pairs._replace(targets=wanted(pairs.targets)).take(rng.permutation(len(pairs.left)))

    lesson.progress(1, _STEPS)
    weights, mix = learn_weights(traces, frequencies, *map(stretched, first))
    # Steps of the golden ratio give every run of functions, and so every table, about the learned mix.
    kinds = np.cumsum(mix)[:-1].searchsorted(
        (np.arange(functions + SPARE_FUNCTIONS) + 0.5) * _GOLDEN_RATIO % 1
    )
    pool = replace(Sampler.uniform(kinds, rng), weights=weights, frequencies=frequencies)
    lesson.progress(2, _STEPS)
    width = 48 if lesson.measure.function else 96
    train, validation = _mine(lesson, pool.only(np.arange(functions)), anchors=1000, width=width)
    lesson.progress(3, _STEPS)
    sampler = select(pool, functions, traces, stretched(train), stretched(validation))
    lesson.progress(4, _STEPS)
    ranker = learn_ranker(traces, frequencies, train, validation, rng)
    lesson.progress(5, _STEPS)
    return sampler, ranker


def _mine(lesson: Lesson, sampler: Sampler, anchors: int, width: int) -> tuple[Lists, Lists]:
    codes = sampler.encode(lesson.traces)
    train, validation = lesson.train[:anchors], lesson.validation[: anchors // 4]
    return lesson.mine(codes, train, width), lesson.mine(codes, validation, width)


def _wanted_rates(sample: Pairs) -> Callable[[Array], Array]:
    """From a score to the collision rate to aim for. For most measures that is the score itself.

    But a measure may give unrelated traces far more than 0, or tell them apart by scores too small for M
    functions to show. Those are spread, by rank, over the lowest rates.
    """
    order = sample.targets.argsort()
    scores, shares = sample.targets[order], np.cumsum(sample.stands_for[order]) / sample.stands_for.sum()
    low = scores[shares.searchsorted(0.1)]
    above = scores.searchsorted(low, "right")
    ranks = np.append(0, (shares[above:] - shares[above - 1]) / (1 - shares[above - 1] + 1e-9))

    def rates(targets: Array) -> Array:
        by_rank = _LOWEST_RATES * np.interp(targets, np.append(low, scores[above:]), ranks)
        return np.asarray(np.clip((targets - low) / (scores[-1] - low + 1e-9), by_rank, 1))

    return rates
