"""What share of the true neighbours a hashed search finds, and the effort that a wanted share takes."""

from dataclasses import dataclass, replace

import numpy as np

from samecrash.hashing import Guarantee
from samecrash.hashing.tokens import Traces
from samecrash.measures import Scorer
from samecrash.measures.arrays import Array
from samecrash.search.lsh_probing import Prober

_EFFORTS = (0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 32.0)
_SLOW_WIDTH = 1500
"""With a user's function, the true neighbours are sought among this many candidates."""
_TIE = 1e-9


@dataclass(frozen=True)
class Goal:
    k: int | None
    threshold: float
    recall: float | None


def recall_of(true: Array, found: Array) -> float:
    """The share of one query's true scores that are among those found. A tie for the last place is a hit."""
    if not len(true):
        return np.nan
    last = true.min()
    above, tied = np.sum(found > last + _TIE), np.sum(np.abs(found - last) <= _TIE)
    return float((above + min(tied, np.sum(true <= last + _TIE))) / len(true))


class Trial:
    """Stored traces as queries for all the others."""

    def __init__(self, prober: Prober, scorer: Scorer, rows: Array, goal: Goal) -> None:
        self._prober, self._scorer, self._rows, self._goal = prober, scorer, rows, goal
        self._queries = Traces.stored(prober.frames, rows)
        size = prober.tables.size
        self._exhaustive = not prober.slow or size <= _SLOW_WIDTH
        everything = np.broadcast_to(np.arange(size, dtype=np.int32), (len(rows), size))
        pools = everything if self._exhaustive else replace(prober, budget=_SLOW_WIDTH).best(self._queries, 1)
        self._true = [self._best(row, pool) for row, pool in zip(rows, pools, strict=True)]

    def measure(self, effort: float) -> Guarantee:
        goal, prober = self._goal, replace(self._prober, effort=effort)
        # A query finds itself, which takes one call that a new trace would spend on a neighbour.
        proposed = (
            prober.best(self._queries, goal.k) if goal.k else prober.above(self._queries, goal.threshold)
        )
        recalls = np.array(
            [
                recall_of(true, self._best(row, candidates))
                for true, row, candidates in zip(self._true, self._rows, proposed, strict=True)
            ]
        )
        recalls = recalls[~np.isnan(recalls)]
        return Guarantee(
            k=goal.k,
            threshold=goal.threshold,
            wanted=goal.recall,
            recall=min(float(recalls.mean()), 1.0) if len(recalls) else None,
            error=float(recalls.std() / np.sqrt(len(recalls))) if len(recalls) else 0.0,
            calls=float((proposed >= 0).sum(1).mean()),
            queries=len(self._rows),
            traces=prober.tables.size,
            exhaustive=self._exhaustive,
            effort=effort,
        )

    def effort_for(self, wanted: float) -> float:
        """The least effort whose recall clears `wanted` by two standard errors, or else the most."""
        for effort in _EFFORTS:
            outcome = self.measure(effort)
            if outcome.recall is None or outcome.recall - 2 * outcome.error >= wanted:
                break
        return effort

    def _best(self, row: int, candidates: Array) -> Array:
        candidates = candidates[(candidates >= 0) & (candidates != row)]
        scores = self._scorer.pairs(np.full(len(candidates), row), candidates)
        return np.sort(scores[(scores > 0) & (scores >= self._goal.threshold)])[::-1][: self._goal.k]
