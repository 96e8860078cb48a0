"""Retrieves the known crashes that resemble a new one, ranks their buckets, and decides."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from samecrash.measures import Measure
from samecrash.measures.arrays import load_array, save_array
from samecrash.model import Match
from samecrash.search import Index
from samecrash.triage.decision import JOIN, MAX_SUGGESTIONS, SUGGEST, Decision
from samecrash.triage.features import Comparison, compare
from samecrash.triage.history import History, Known
from samecrash.triage.overlap import COUNT_SLOTS, count_terms
from samecrash.triage.profile import Sighting, search_words
from samecrash.triage.scoring import Model
from samecrash.triage.weights import Weights

if TYPE_CHECKING:
    from samecrash.hashing import DeepLSH, Guarantee

BY_FRAMES = 40
BY_WORDS = 10
NEWEST = 3
"""How many candidates come from each source."""

_RETRIEVAL = Measure("fast", alpha=0.25, beta=32, gamma=0)
"""Rare frames count, wherever they stand. That finds more duplicates than the defaults do, and sooner."""


class Matcher:
    """One project's indexes and term statistics. Rows count from 0, in the order added."""

    def __init__(self, weights: Weights | None = None, family: "DeepLSH | None" = None) -> None:
        self._model = Model(weights or Weights.default())
        self._frames = Index(measure=_RETRIEVAL) if family is None else Index(family=family)
        self._words = Index(measure="tfidf")
        self._counts = np.zeros(COUNT_SLOTS, np.uint32)

    @property
    def weights(self) -> Weights:
        return self._model.weights

    @weights.setter
    def weights(self, weights: Weights) -> None:
        self._model = Model(weights)

    def __len__(self) -> int:
        return len(self._frames)

    def add(self, frames_lists: Sequence[Sequence[str]], profiles: Sequence[bytes]) -> None:
        self._words.add(map(search_words, profiles))
        self._frames.add(frames_lists)
        count_terms(profiles, self._counts)

    def neighbours(self, sighting: Sighting, by_frames: int = BY_FRAMES) -> list[int]:
        """The rows worth comparing. They depend on nothing but the rows added so far."""
        rows = set(self._frames.search([sighting.frames], by_frames)[0][0].tolist())
        if words := search_words(sighting.profile):
            rows.update(self._words.search([words], BY_WORDS)[0][0].tolist())
        rows.update(range(max(len(self) - NEWEST, 0), len(self)))
        return sorted(rows - {-1})

    def candidates(self, sighting: Sighting, history: History, neighbours: Sequence[int]) -> list[Known]:
        row = history.row_of(sighting.fingerprint)
        return history.at_rows(neighbours if row is None or row in neighbours else [*neighbours, row])

    def compare(self, sighting: Sighting, history: History, candidates: Sequence[Known]) -> Comparison:
        return compare(sighting, history.row_of(sighting.fingerprint), candidates, self._counts, len(self))

    def rank(self, sighting: Sighting, history: History, k: int = 10) -> list[Match]:
        """One match a bucket, best first."""
        neighbours = self.neighbours(sighting, max(BY_FRAMES, min(2 * k, len(self))))
        return self._matches(sighting, history, self.candidates(sighting, history, neighbours), k)

    def decide(
        self,
        sighting: Sighting,
        history: History,
        neighbours: Sequence[int] | None = None,
        join: float = JOIN,
    ) -> Decision:
        row = history.row_of(sighting.fingerprint)
        if row is not None and (holders := history.at_rows([row])):
            return Decision(self._matches(sighting, history, holders, 1)[0].bucket, 1.0)
        candidates = history.at_rows(self.neighbours(sighting) if neighbours is None else neighbours)
        matches = self._matches(sighting, history, candidates, MAX_SUGGESTIONS, SUGGEST)
        for match in matches:
            if match.score >= join and self._is_anchored(sighting, history, match, candidates, join):
                return Decision(match.bucket, match.score)
        suggestions = tuple(match for match in matches if match.score >= SUGGEST)
        return Decision(None, matches[0].score if matches else 0.0, suggestions)

    def _is_anchored(
        self, sighting: Sighting, history: History, match: Match, candidates: list[Known], join: float
    ) -> bool:
        """Being like a report that was itself only a guess is not enough: buckets would drift by chaining."""
        if any(known.anchor and known.report_id == match.report_id for known in candidates):
            return True
        if not (anchors := history.anchors(match.bucket)):
            return False
        comparison = self.compare(sighting, history, anchors + candidates)
        return any(self._model.score(comparison, at) >= join for at in range(len(anchors)))

    def _matches(
        self, sighting: Sighting, history: History, candidates: list[Known], k: int, explained: float = 0.0
    ) -> list[Match]:
        """Matches that score below `explained` come without evidence."""
        if not candidates:
            return []
        comparison = self.compare(sighting, history, candidates)
        return [
            Match(
                candidates[at].bucket,
                candidates[at].report_id,
                score,
                self._model.explain(comparison, at) if score >= explained else (),
            )
            for at, score in zip(*self._model.rank(comparison, k), strict=True)
        ]

    def check_recall(self) -> "Guarantee | None":
        """None where the search is exact."""
        return self._frames.check_recall()

    def save(self, folder: Path) -> None:
        self._frames.save(folder / "frames")
        self._words.save(folder / "words")
        save_array(folder / "term_counts.npy", self._counts)

    @classmethod
    def load(cls, folder: Path, weights: Weights | None = None, family: "DeepLSH | None" = None) -> "Matcher":
        matcher = cls.__new__(cls)
        matcher.weights = weights or Weights.default()
        matcher._frames = Index.load(folder / "frames", family=family)
        matcher._words = Index.load(folder / "words")
        matcher._counts = load_array(folder / "term_counts.npy")
        return matcher
