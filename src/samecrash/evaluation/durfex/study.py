"""The paper's experiment: each approach on every later duplicate, with and without a time window."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samecrash.config import Settings
from samecrash.errors import InputError
from samecrash.evaluation.durfex.method import Durfex
from samecrash.evaluation.durfex.terms import calls, description_words
from samecrash.evaluation.ranking.baseline import GRAM_LENGTHS, rank_of
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.measures.arrays import Array

TRAIN_SHARE = 0.1
DAY = 86_400
FUNCTIONS, WORDS = "Functions only", "Words"
_WORDS_OF_A_DESCRIPTION = 5


@dataclass(frozen=True)
class Run:
    """One approach. Each array has an entry for each query."""

    weights: Array
    terms: int
    ranks: Array
    cosine_ranks: Array
    """Without component and severity."""
    window_ranks: Array
    seconds: Array


@dataclass(frozen=True)
class Study:
    history: LabelledHistory
    functions: list[list[str]]
    packages: list[list[str]]
    queries: Array
    window_days: int
    in_window: Array
    """For each query, whether its group has a report inside the window."""
    runs: dict[str, Run]

    @property
    def is_dated(self) -> bool:
        return bool(self.history.times.any())

    @cached_property
    def periods(self) -> Array:
        """Each report's year, or its tenth of an undated history."""
        if self.is_dated:
            years = self.history.times.astype("datetime64[s]").astype("datetime64[Y]")
            return np.asarray(1970 + years.astype(int))
        return 1 + 10 * np.arange(len(self.history)) // len(self.history)


def study(
    history: LabelledHistory,
    settings: Settings,
    gram_lengths: Sequence[int] = GRAM_LENGTHS,
    window_days: int = 100,
    step: Callable[[int, int], None] = lambda done, total: None,
) -> Study:
    start = int(TRAIN_SHARE * len(history))
    if not len(queries := history.duplicates(start, len(history))):
        raise InputError("All duplicates lie in the first 10% of the reports, which train the weights.")
    called = [calls(report, settings) for report in history.reports]
    functions = [[function for function, _ in each] for each in called]
    packages = [[package for _, package in each] for each in called]
    approaches = {f"Packages ({n}-gram)": (packages, n) for n in gram_lengths} | {FUNCTIONS: (functions, 1)}
    words = list(map(description_words, history.reports))
    if np.median(list(map(len, words))) >= _WORDS_OF_A_DESCRIPTION:
        approaches[WORDS] = words, 1
    oldest = np.searchsorted(history.times, history.times - window_days * DAY)
    runs = {}
    for done, (name, (terms, n)) in enumerate(approaches.items()):
        step(done, len(approaches))
        method = Durfex(history, terms, n)
        method.train(start)
        runs[name] = _run(method, history.groups, queries, oldest)
    in_window = np.array([history.groups[at] in history.groups[oldest[at] : at] for at in queries])
    return Study(history, functions, packages, queries, window_days, in_window, runs)


def _run(method: Durfex, groups: Array, queries: Array, oldest: Array) -> Run:
    random = np.random.default_rng(0)
    results = []
    clock = time.process_time()
    for query, features in zip(queries, method.features(queries), strict=True):
        seconds = time.process_time() - clock
        scores, group, past, window = features @ method.weights, groups[query], groups[:query], oldest[query]
        rankings = (scores, past), (features[:, 0], past), (scores[window:], past[window:])
        results.append([*(rank_of(group, by, among, random) for by, among in rankings), seconds])
        clock = time.process_time()
    return Run(method.weights, method.corpus.vocabulary.size, *np.transpose(results))
