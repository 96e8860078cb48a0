"""The tables and plots of `samecrash evaluate ranking`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from samecrash.errors import InputError
from samecrash.evaluation.output import Table, plot
from samecrash.evaluation.ranking.baseline import Outcome, corpus_of, replay_measure, tune
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.evaluation.ranking.metrics import (
    AUC_BLOCK,
    Grouping,
    block_auc,
    mean_of,
    roc_curve,
    score_grouping,
)
from samecrash.evaluation.ranking.ranker import (
    TRAIN_SHARE,
    Replayed,
    exact_hashes,
    own_buckets,
    top_signatures,
)
from samecrash.measures import Measure
from samecrash.measures.arrays import Array
from samecrash.triage.decision import JOIN, SUGGEST
from samecrash.triage.training import link_rate, train
from samecrash.triage.weights import Weights

FITTED, DEFAULT, AGELESS = "ranker, fitted", "ranker, default weights", "ranker, fitted without age and size"
EXACT, SIGNATURE = "exact hash", "top-5-frames signature"
_LIST_SIZES = (1, 5, 10, 20)
_SCORE_BANDS = (0, 0.05, SUGGEST, 0.5, JOIN, 0.95, 1)


@dataclass(frozen=True)
class Evaluation:
    """How each method did on the reports from `start` on."""

    history: LabelledHistory
    start: int
    outcomes: dict[str, Outcome]
    groupings: dict[str, Grouping]
    link_rate: float

    @property
    def is_duplicate(self) -> Array:
        return self.history.is_duplicate[self.start :]

    def tables(self) -> dict[str, Table]:
        is_unseen = ~self.history.is_repeat[self.start :]
        unseen = self.is_duplicate & is_unseen
        scored = f"the last {len(self.history) - self.start:,} of {len(self.history):,} reports"
        return {
            "ranking": self._ranks(
                f"Rank of the true bug, for the duplicates among {scored}", self.is_duplicate
            ),
            "ranking-unseen": self._ranks("The same, without traces that were seen before", unseen),
            "novelty": Table(
                f"Duplicate against new, within blocks of {AUC_BLOCK} reports",
                ("Method", "AUC", "Low", "High", "AUC without traces seen before"),
                [
                    (
                        name,
                        *block_auc(best, self.is_duplicate),
                        block_auc(best, self.is_duplicate, is_unseen).value,
                    )
                    for name, (_, best) in self.outcomes.items()
                ],
            ),
            "calibration": Table(
                f"How often the fitted ranker's first bucket is the linked one; about {self.link_rate:.0%} "
                "of repeated traces are linked",
                ("Score from", "Reports", "Mean score", "Linked"),
                self._calibration(),
            ),
            "buckets": Table(
                "Buckets built from an empty store, with no links given",
                ("Method", "Attached", "Precision", "Recall", "B³ precision", "B³ recall", "B³ F1"),
                [(name, *grouping, grouping.bcubed_f1) for name, grouping in self.groupings.items()],
            ),
        }

    def _ranks(self, title: str, chosen: Array) -> Table:
        groups = self.history.groups[self.start :][chosen]
        rows = []
        for name, outcome in self.outcomes.items():
            ranks = outcome.ranks[chosen]
            first, *further = (mean_of(ranks <= size, groups) for size in _LIST_SIZES)
            recalls = [estimate.value for estimate in further]
            rows.append(
                (name, len(ranks), int((ranks > 1).sum()), *first, *recalls, *mean_of(1 / ranks, groups))
            )
        recall, *recalls_at = (f"Bug RR@{size}" for size in _LIST_SIZES)
        headers = ("Method", "Queries", "Misses", recall, "RR low", "RR high", *recalls_at)
        return Table(title, (*headers, "Bug MRR", "MRR low", "MRR high"), rows)

    def _calibration(self) -> list[tuple[float, int, float, float]]:
        ranks, scores = self.outcomes[FITTED]
        bands = [(low, (low <= scores) & (scores < high)) for low, high in pairwise(_SCORE_BANDS)]
        return [
            (float(low), int(band.sum()), float(scores[band].mean()), float((ranks[band] == 1).mean()))
            for low, band in bands
            if band.any()
        ]

    def plot(self, folder: Path) -> None:
        sizes = np.arange(1, 26)
        with plot(folder / "ranking.png", "Finding the bug, and knowing a new one", 2, size=(5.2, 4)) as (
            recall,
            roc,
        ):
            for name, (ranks, best) in self.outcomes.items():
                recall.plot(sizes, (ranks[self.is_duplicate, None] <= sizes).mean(axis=0), label=name)
                roc.plot(*roc_curve(best, self.is_duplicate))
            recall.set(xlabel="List size", ylabel="Duplicates whose bug is listed")
            roc.set(xlabel="New reports taken for duplicates", ylabel="Duplicates recognised (all blocks)")
            recall.legend(fontsize=7)
        with plot(folder / "buckets.png", "Scores and buckets", 2, size=(5.2, 4)) as (calibration, attach):
            _, _, scores, linked = zip(*self._calibration(), strict=True)
            calibration.plot(scores, linked, "o-", label=FITTED)
            calibration.plot([0, 1], [0, 1], ":", color="grey", label="if every duplicate were linked")
            calibration.set(xlabel="Score of the first bucket", ylabel="Share linked to it")
            calibration.legend(fontsize=7)
            for name, grouping in self.groupings.items():
                attach.plot(grouping.recall, grouping.precision, "o", label=name)
            attach.set(xlabel="Attach recall", ylabel="Attach precision", xlim=(0, 1.02), ylim=(0, 1.02))
            attach.legend(fontsize=7)


def evaluate(
    history: LabelledHistory,
    measures: Sequence[Measure],
    *,
    train_share: float = TRAIN_SHARE,
    tuned: bool = True,
    step: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Fit and tune on the first `train_share` of the history, and score the rest."""
    start, stop = int(train_share * len(history)), len(history)
    if not len(history.duplicates(start, stop)):
        raise InputError(f"The last {stop - start:,} reports hold no duplicate to score. Lower --train.")
    steps = 2 + len(measures)
    step(0, steps)
    replayed = Replayed(history)
    lessons = replayed.before(start)
    fitted = train([lessons], Weights.default())
    outcomes = {
        FITTED: replayed.outcome(fitted, start, stop),
        AGELESS: replayed.ageless_outcome(start, stop),
        DEFAULT: replayed.outcome(Weights.default(), start, stop),
    }
    for done, measure in enumerate(measures, 1):
        step(done, steps)
        variants = {measure.name: measure}
        if tuned and measure.parameters:
            best = tune(history.traces, measure, history.groups, history.duplicates(0, start))
            variants[f"{best.name}, tuned ({parameters_of(best)})"] = best
        for name, variant in variants.items():
            corpus = corpus_of(history.traces, variant)
            outcomes[name] = replay_measure(corpus, variant, history.groups, np.arange(start, stop))
    step(steps - 1, steps)
    buckets = {
        EXACT: exact_hashes(history),
        SIGNATURE: top_signatures(history),
        FITTED: own_buckets(history, fitted),
    }
    groupings = {name: score_grouping(keys, history.groups, start) for name, keys in buckets.items()}
    return Evaluation(history, start, outcomes, groupings, link_rate(replayed.before(stop)))


def parameters_of(measure: Measure) -> str:
    return ", ".join(f"{name}={value:g}" for name, value in measure.parameters.items())
