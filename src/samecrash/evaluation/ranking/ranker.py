"""The learned ranker, and the buckets that decisions build, on a labelled history."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np

from samecrash.evaluation.ranking.baseline import Outcome
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.triage.decision import JOIN
from samecrash.triage.features import AGE_AND_SIZE, FEATURES, Comparison
from samecrash.triage.memory import Grouper
from samecrash.triage.replay import LINKED, Labelled, Question, replay
from samecrash.triage.scoring import Model
from samecrash.triage.training import train
from samecrash.triage.weights import Weights

TRAIN_SHARE = 0.7
SIGNATURE_FRAMES = 5


class Replayed:
    """Each report's evidence against its past. One replay serves all weights."""

    def __init__(self, history: LabelledHistory) -> None:
        ids = map(str, range(len(history)))
        labelled = list(map(Labelled, history.sightings, ids, history.groups.tolist()))
        self.questions = {question.position: question for question in replay(labelled, range(len(history)))}

    def before(self, stop: int) -> list[Question]:
        return [question for position, question in self.questions.items() if position < stop]

    def outcome(self, weights: Weights, start: int, stop: int, without: Collection[str] = ()) -> Outcome:
        """Buckets that tie stand in random order, as they do for a measure."""
        model, shuffled = Model(weights), np.random.default_rng(0).permutation(stop)
        visible = [name not in without for name in FEATURES]
        outcome = Outcome(np.full(stop - start, np.inf), np.zeros(stop - start))
        for at, question in enumerate(map(self.questions.get, range(start, stop))):
            if question:
                values, buckets, verdicts = question.comparison
                comparison = Comparison(values * visible, shuffled[buckets], verdicts)
                ranking = model.rank(comparison, None if question.is_duplicate else 1)
                places = np.flatnonzero(question.labels[ranking.candidates] == LINKED)
                outcome.ranks[at] = places[0] + 1 if len(places) else np.inf
                outcome.best[at] = max(ranking.scores, default=0)
        return outcome

    def ageless_outcome(self, start: int, stop: int) -> Outcome:
        """Of a ranker that is fitted and run without a bucket's age and size."""
        weights = train([self.before(start)], Weights.default(), AGE_AND_SIZE)
        return self.outcome(weights, start, stop, AGE_AND_SIZE)


def own_buckets(history: LabelledHistory, weights: Weights, join: float = JOIN) -> list[int]:
    """Where a store that starts empty and is told no links would put each report."""
    grouper = Grouper(weights, join)
    return [grouper.add(sighting, str(at)) for at, sighting in enumerate(history.sightings)]


def exact_hashes(history: LabelledHistory) -> Sequence[Hashable]:
    return [crash.fingerprint for crash in history.crashes]


def top_signatures(history: LabelledHistory) -> Sequence[Hashable]:
    """The first normalised frames. A report with none stands alone."""
    return [trace[:SIGNATURE_FRAMES] or at for at, trace in enumerate(history.traces)]
