"""Retrieves the known crashes that resemble a new one, ranks their buckets, and decides."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from samecrash.model import Evidence, Match
from samecrash.search import Index
from samecrash.triage.decision import JOIN, MAX_SUGGESTIONS, SUGGEST, Decision
from samecrash.triage.features import FEATURES, measure
from samecrash.triage.history import History, Known
from samecrash.triage.outline import Verdict, judge, outline_of
from samecrash.triage.overlap import COUNT_SLOTS, Floats, count_terms, packed
from samecrash.triage.profile import Sighting
from samecrash.triage.weights import Weights

CANDIDATES = 40


class Matcher:
    """One project's index and term statistics. Rows count from 0, in the order added."""

    def __init__(self, weights: Weights | None = None, family: Any = None) -> None:
        self.weights = weights or Weights.default()
        self._index = Index(measure="fast", method="exact") if family is None else Index(family=family)
        self._counts = np.zeros(COUNT_SLOTS, np.uint32)

    def __len__(self) -> int:
        return len(self._index)

    def add(self, frames_lists: Sequence[Sequence[str]], profiles: Sequence[bytes]) -> None:
        self._index.add(frames_lists)
        count_terms(*packed(profiles), self._counts)

    def candidates(self, sighting: Sighting, history: History, k: int = CANDIDATES) -> list[Known]:
        found = self._index.search([sighting.frames], k=k)[0][0] if len(self) else np.empty(0, int)
        rows = {*found.tolist(), history.row_of(sighting.fingerprint)} - {-1, None}
        return history.at_rows(sorted(rows)) if rows else []

    def rank(self, sighting: Sighting, history: History, k: int = 10) -> list[Match]:
        return self._matches(sighting, self.candidates(sighting, history, max(CANDIDATES, 2 * k)))[:k]

    def decide(self, sighting: Sighting, history: History) -> Decision:
        row = history.row_of(sighting.fingerprint)
        if row is not None and (holders := history.at_rows([row])):
            return Decision(
                holders[0].bucket if len(holders) == 1 else self._matches(sighting, holders)[0].bucket, 1.0
            )
        matches = self._matches(sighting, self.candidates(sighting, history))[:MAX_SUGGESTIONS]
        for match in matches:
            if match.score >= JOIN and (anchors := history.anchors(match.bucket)):
                if self._matches(sighting, anchors)[0].score >= JOIN:
                    return Decision(match.bucket, match.score)
        return Decision(
            None, matches[0].score if matches else 0.0, tuple(m for m in matches if m.score >= SUGGEST)
        )

    def _matches(self, sighting: Sighting, candidates: list[Known]) -> list[Match]:
        if not candidates:
            return []
        values = measure(sighting, candidates, self._counts, len(self))
        shares = values * [self.weights.evidence[name] for name in FEATURES]
        scores = 1 / (1 + np.exp(-shares.sum(axis=1) - self.weights.bias))
        outline = outline_of(sighting.profile)
        for at, known in enumerate(candidates):
            verdict = judge(outline, outline_of(known.profile))
            if verdict is Verdict.SAME:
                scores[at] = JOIN + (1 - JOIN) * scores[at]
            elif verdict is not Verdict.OPEN:
                scores[at] *= JOIN
        best: dict[int, Match] = {}
        for at in sorted(range(len(candidates)), key=lambda at: (-scores[at], -candidates[at].bucket)):
            known = candidates[at]
            if known.bucket not in best:
                evidence = map(Evidence, FEATURES.values(), values[at].tolist(), shares[at].tolist())
                best[known.bucket] = Match(known.bucket, known.report_id, float(scores[at]), tuple(evidence))
        return list(best.values())

    def save(self, folder: Path) -> None:
        self._index.save(folder)
        np.save(Path(folder) / "term_counts.npy", self._counts)

    @classmethod
    def load(cls, folder: Path, weights: Weights | None = None, family: Any = None) -> "Matcher":
        matcher = cls(weights, family)
        matcher._index = Index.load(folder)
        matcher._counts = np.asarray(np.load(Path(folder) / "term_counts.npy", mmap_mode="c"))
        return matcher
