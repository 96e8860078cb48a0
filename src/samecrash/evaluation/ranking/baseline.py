"""Ranking by one similarity measure, against every earlier report and with the statistics of the past."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from samecrash.errors import InputError
from samecrash.measures import Corpus, Frames, Measure, Scorer
from samecrash.measures.arrays import Array

_STATISTICS_LAG = 1.02
_TUNING_QUERIES = 600
_TUNING_ROUNDS = 2
_LADDER = (0, 0.03, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 4, 8, 16, 64)
GRAM_LENGTHS = (1, 2, 3, 4, 5)


class Outcome(NamedTuple):
    """For each report asked about."""

    ranks: Array
    """Of its true bucket, from 1. Infinite if that was not retrieved, or if it has none."""
    best: Array
    """The score of the first bucket."""


def corpus_of(traces: Sequence[Frames], measure: Measure) -> Corpus:
    corpus = Corpus(measure.terms)
    corpus.add(traces)
    return corpus


def past_scores(corpus: Corpus, measure: Measure, queries: Array) -> Iterator[Array]:
    """For each of the ascending `queries`, its scores for all earlier reports."""
    scorer = None
    for query in queries.tolist():
        if scorer is None or query > scorer.statistics.traces * _STATISTICS_LAG:
            scorer = Scorer(measure, corpus, corpus.statistics(query))
        rows = np.arange(query, dtype=np.int32)
        yield scorer.pairs(np.full(len(rows), query), rows) if len(rows) else np.zeros(0)


def rank_of(group: int, scores: Array, groups: Array, random: np.random.Generator) -> float:
    """A bucket scores as its best report. Buckets that tie stand in random order."""
    own = scores[groups == group].max(initial=0)
    if own <= 0:
        return np.inf
    above = len(np.unique(groups[scores > own + 1e-9]))
    level = len(np.unique(groups[scores >= own - 1e-9]))
    return float(random.integers(above, level) + 1)


def replay_measure(corpus: Corpus, measure: Measure, groups: Array, queries: Array) -> Outcome:
    random = np.random.default_rng(0)
    outcome = Outcome(np.empty(len(queries)), np.empty(len(queries)))
    for at, scores in enumerate(past_scores(corpus, measure, queries)):
        outcome.ranks[at] = rank_of(groups[queries[at]], scores, groups[: len(scores)], random)
        outcome.best[at] = scores.max(initial=0)
    return outcome


def tune(traces: Sequence[Frames], measure: Measure, groups: Array, duplicates: Array) -> Measure:
    """The parameters with the best mean reciprocal rank on `duplicates`, sought one parameter at a time."""
    queries = duplicates[:: 1 + len(duplicates) // _TUNING_QUERIES]
    if not len(queries):
        return measure
    past = traces[: queries[-1] + 1]

    @cache
    def corpus(gram_length: float | None) -> Corpus:
        return corpus_of(past, Measure(measure, n=gram_length) if gram_length else measure)

    @cache
    def quality(trial: Measure) -> float:
        return float(
            np.mean(1 / replay_measure(corpus(trial.parameters.get("n")), trial, groups, queries).ranks)
        )

    for name in [*measure.parameters] * _TUNING_ROUNDS:
        trials = [measure]
        for value in GRAM_LENGTHS if name == "n" else _LADDER:
            with suppress(InputError):  # Outside the parameter's range.
                trials.append(Measure(measure, **{name: value}))
        measure = max(trials, key=quality)
    return measure
