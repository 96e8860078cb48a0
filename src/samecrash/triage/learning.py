"""Learns from a store's labels, and keeps the result only if it does better on the most recent part."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from samecrash.triage.replay import DIFFERENT, LINKED, UNKNOWN, Labelled, Question, replay
from samecrash.triage.scoring import Model
from samecrash.triage.training import best_known, train
from samecrash.triage.weights import Weights

MAX_REPORTS = 30_000
"""Of each project, only the newest are replayed."""
MAX_QUESTIONS = 15_000
"""Of all projects together. The other reports only stand as candidates."""
MIN_DUPLICATES = 20
HELD_OUT = 0.25


class Fit(NamedTuple):
    weights: Weights
    """The current ones unless `kept`."""
    kept: bool
    before: float | None
    after: float | None
    """Mean reciprocal rank of the most recent duplicates; None with too few labels."""
    duplicates: int
    message: str

    def __str__(self) -> str:
        return self.message


def fit(
    histories: Iterable[Sequence[Labelled]],
    different: Collection[tuple[str, str]] = (),
    current: Weights | None = None,
) -> Fit:
    """`histories` has one for each project, in time order. `different` holds pairs of report ids."""
    current = current or Weights.default()
    projects = _questions([history[-MAX_REPORTS:] for history in histories], different)
    duplicates = sum(question.is_duplicate for questions in projects for question in questions)
    cuts = [_held_out_from(questions) for questions in projects]
    recent = [question for questions, cut in zip(projects, cuts, strict=True) for question in questions[cut:]]
    if duplicates < MIN_DUPLICATES:
        message = (
            f"Too few labels to learn from: {duplicates} of the {MIN_DUPLICATES} duplicates needed. "
            "Import a tracker's duplicate links, or merge more buckets."
        )
        return Fit(current, False, None, None, duplicates, message)
    trial = train([questions[:cut] for questions, cut in zip(projects, cuts, strict=True)], Weights.default())
    before, after = _quality(recent, Model(current)), _quality(recent, Model(trial))
    kept = after > before
    figures = f"mean reciprocal rank {after[0]:.3f} against {before[0]:.3f} on the most recent duplicates"
    if not kept:
        message = f"Kept the current weights: new ones did no better ({figures})."
        return Fit(current, False, before[0], after[0], duplicates, message)
    message = f"Learned new weights from {duplicates:,} duplicates: {figures}."
    return Fit(train(projects, Weights.default()), True, before[0], after[0], duplicates, message)


def _questions(
    histories: list[Sequence[Labelled]], different: Collection[tuple[str, str]]
) -> list[list[Question]]:
    labelled = [[at for at, it in enumerate(history) if it.group is not None] for history in histories]
    share = MAX_QUESTIONS / max(sum(map(len, labelled)), 1)
    return [
        list(replay(history, set(positions[-1 - int(share * len(positions)) :]), different))
        for history, positions in zip(histories, labelled, strict=True)
        if positions
    ]


def _held_out_from(questions: list[Question]) -> int:
    duplicates = [at for at, question in enumerate(questions) if question.is_duplicate]
    return duplicates[int(len(duplicates) * (1 - HELD_OUT))] if duplicates else len(questions)


def _quality(questions: list[Question], model: Model) -> tuple[float, float]:
    """Mean reciprocal rank, and to break a tie, how well the scores fit what is certain."""
    reciprocals, errors = [], [0.0]
    for question in questions:
        if question.is_duplicate:
            labels = question.labels[model.rank(question.comparison).candidates]
            places = np.flatnonzero(labels[labels != UNKNOWN] == LINKED)
            reciprocals.append(1 / (places[0] + 1) if len(places) else 0.0)
        if (at := best_known(question, model)) is not None and question.labels[at] in (LINKED, DIFFERENT):
            errors.append((model.score(question.comparison, at) - (question.labels[at] == LINKED)) ** 2)
    return float(np.mean(reciprocals)), -float(np.mean(errors))
