"""Training the default encoder, step by step."""

from dataclasses import replace

import numpy as np

from samecrash.hashing.ranker import Ranker
from samecrash.hashing.sampling import Sampler
from samecrash.hashing.tokens import count_frequencies, kind_numbers
from samecrash.hashing.training.pairs import Lesson, Lists, Pairs
from samecrash.hashing.training.ranking import learn_ranker
from samecrash.hashing.training.selection import POOL, select
from samecrash.hashing.training.weights import learn_weights

_FIRST_KINDS = kind_numbers("frame", "repeat", "class", "package-repeat", "method", "depth-4")
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_STEPS = 5


def train_weighted(lesson: Lesson, functions: int) -> tuple[Sampler, Ranker]:
    traces, rng = lesson.traces, lesson.rng
    lesson.progress(0, _STEPS)
    frequencies = count_frequencies(lesson.counted())
    first = _mine(lesson, Sampler.uniform(np.resize(_FIRST_KINDS, 64), rng), anchors=400, width=24)
    low, high = _range(first[0].pairs())

    def stretched(lists: Lists) -> Pairs:
        pairs = lists._replace(targets=np.clip((lists.targets - low) / (high - low), 0, 1)).pairs()
        return pairs.take(rng.permutation(len(pairs.left)))

    lesson.progress(1, _STEPS)
    weights, mix = learn_weights(traces, frequencies, *map(stretched, first))
    # Steps of the golden ratio give every run of functions, and so every table, about the learned mix.
    kinds = np.cumsum(mix)[:-1].searchsorted((np.arange(POOL * functions) + 0.5) * _GOLDEN_RATIO % 1)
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


def _range(pairs: Pairs) -> tuple[float, float]:
    """The scores that should never and always collide: a measure may give unrelated traces far more than 0."""
    low = float(np.quantile(pairs.targets, 0.1, weights=pairs.stands_for, method="inverted_cdf"))
    return low, max(float(pairs.targets.max()), low + 1e-9)
