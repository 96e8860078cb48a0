"""The hashed side of an index. It proposes candidates, and the index scores them."""

import copy
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from samecrash.errors import InputError
from samecrash.hashing import DeepLSH, Guarantee, HashFamily, MinHash, SimHash
from samecrash.hashing.family import whole_number
from samecrash.hashing.tokens import Traces
from samecrash.hashing.training.pairs import Progress
from samecrash.measures import Corpus, Frames, Measure, MeasureLike, Scorer
from samecrash.measures.arrays import Array
from samecrash.measures.definitions import frames as as_given
from samecrash.search.lsh_probing import Prober
from samecrash.search.lsh_recall import Goal, Trial
from samecrash.search.lsh_tables import Layout, Tables

FEWEST_HASHED = 50
"""An index that trains itself scans until it has this many traces."""

_GROWTH = 4
_LAST_TRAINING = 20_000
_HELD_OUT_SHARE = 0.15
_PAIRS_TO_TEST = 50_000_000
_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Options:
    """The keyword options of a hashed `Index`."""

    recall: float | None = None
    """The recall wanted: of the best `k`, or of all traces that reach `threshold`."""
    k: int | None = None
    threshold: float | None = None
    budget: int | None = None
    """The most calls of the measure for one query."""
    effort: float | None = None
    """A multiple of the default work for a query."""
    tables: Sequence[int] | None = None
    """(L, K) for textbook tables, in place of adaptive probing."""
    encoder: str = "weighted"
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("recall", "threshold"):
            if (value := getattr(self, name)) is not None and not (
                isinstance(value, Real) and 0 < float(value) <= 1
            ):
                raise InputError(f"{name} must be a number above 0 and at most 1, not {value!r}.")
        for name in ("k", "budget"):
            if (value := getattr(self, name)) is not None:
                whole_number(name, value, 1)
        if self.tables is not None and np.shape(self.tables) != (2,):
            raise InputError(f"tables must be a pair (L, K), not {self.tables!r}.")
        if self.effort is not None and not (isinstance(self.effort, Real) and 0 < float(self.effort) <= 1000):
            raise InputError(f"effort must be a number above 0 and at most 1000, not {self.effort!r}.")
        if sum(value is not None for value in (self.recall, self.budget, self.effort)) > 1:
            raise InputError("Give only one of recall, budget and effort: each of them sets the other two.")

    def goal(self) -> Goal:
        return Goal(self.k or (None if self.threshold else 10), self.threshold or 0.0, self.recall)

    def layout(self, functions: int) -> Layout:
        if self.tables is None:
            return Layout.adaptive(functions)
        tables = whole_number("L", self.tables[0], 1, functions)
        return Layout.fixed(
            tables, whole_number(f"With L = {tables}, K", self.tables[1], 1, functions // tables)
        )


class LshSearch:
    def __init__(
        self,
        method: str,
        measure: Measure,
        family: HashFamily | None = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> None:
        known = [field.name for field in fields(Options)]
        if unknown := options.keys() - known:
            raise InputError(f"Method {method} has no option {min(unknown)!r}. It takes: {', '.join(known)}.")
        if not isinstance(family, HashFamily | None):
            raise InputError(f"family must be a DeepLSH, MinHash, SimHash or CNNH, not {family!r}.")
        self._options, self._measure, self._progress = Options(**options), measure, progress
        self._trains = family is None or family.model is None
        # A copy, so that fitting the caller's family again cannot part it from the stored codes.
        self.family = copy.copy(family) or _new_family(method, measure, self._options)
        self._for_this_measure = self.family.is_for(measure)
        self.guarantee = self.family.guarantee if self._for_this_measure else None
        self._tuned_at = 0
        self._tables = self._new_tables()
        self._own_frames = None if measure.terms is as_given else Corpus(as_given)

    def add(self, traces: Sequence[Frames], scorer: Scorer) -> None:
        """Take in `traces`, the last rows of the scorer's corpus."""
        if self._own_frames is not None:
            self._own_frames.add(traces)
        size = len(scorer.corpus)
        due = size >= max(_GROWTH * self._tuned_at, FEWEST_HASHED) and self._tuned_at < _LAST_TRAINING
        if due and (self._trains or self._options.recall):
            self._tune(scorer)
        elif self._tuned_at or not self._trains:
            for start in range(0, len(traces), _ROWS_AT_ONCE):
                self._tables.add(self.family.encode(traces[start : start + _ROWS_AT_ONCE]))

    def candidates(self, queries: Sequence[Frames], scorer: Scorer, k: int, threshold: float) -> Array:
        """The rows to score for each query, padded with -1."""
        size = len(scorer.corpus)
        if self._tables.size < size or not size:
            return np.tile(np.arange(size, dtype=np.int32), (len(queries), 1))
        prober, traces = self._prober(scorer), Traces.of(queries)
        return prober.above(traces, threshold) if threshold and k >= size else prober.best(traces, k)

    def recheck(self, scorer: Scorer, queries: int = 100) -> Guarantee | None:
        """The recall now, with the newest traces as queries. None while the index is still scanned."""
        size, before = len(scorer.corpus), self.guarantee
        if self._tables.size < max(size, FEWEST_HASHED):
            return None
        goal = Goal(before.k, before.threshold, before.wanted) if before else self._options.goal()
        prober, newest = (
            self._prober(scorer),
            np.arange(max(size - whole_number("queries", queries, 1), 0), size),
        )
        return Trial(prober, scorer, newest, goal).measure(prober.effort)

    def save(self, folder: Path) -> None:
        (folder / "lsh.model").unlink(missing_ok=True)
        if self.family.model is not None:
            self.family.save(folder / "lsh.model")
        self._tables.save(folder)
        if self._own_frames is not None:
            (folder / "lsh-frames").mkdir(exist_ok=True)
            self._own_frames.save(folder / "lsh-frames")
        facts = {
            "options": asdict(self._options),
            "guarantee": self.guarantee and asdict(self.guarantee),
            "for_this_measure": self._for_this_measure,
            "trains": self._trains,
            "tuned_at": self._tuned_at,
            "size": self._tables.size,
            "frames": len(self._own_frames or ()),
        }
        (folder / "lsh.json").write_text(json.dumps(facts, default=lambda number: number.item()), "utf-8")

    @classmethod
    def load(cls, folder: Path, measure: Measure, family: HashFamily | None = None) -> "LshSearch":
        """The saved codes belong to the saved family, so `family` must be that one."""
        facts, model = json.loads((folder / "lsh.json").read_text("utf-8")), folder / "lsh.model"
        saved = HashFamily.load(model, measure) if model.exists() or facts["size"] else None
        probe = [[f"a{depth % 3}.B{depth % 7}.c{depth}" for depth in range(20)]]
        if family and saved and not np.array_equal(family.encode(probe), saved.encode(probe)):
            raise ValueError("it was built with another hash family")
        search = cls("deeplsh", measure, saved, **facts["options"])
        search.guarantee = facts["guarantee"] and Guarantee(**facts["guarantee"])
        search._trains, search._tuned_at = facts["trains"], facts["tuned_at"]
        search._for_this_measure = facts["for_this_measure"]
        if facts["size"]:
            search._tables.restore(folder, facts["size"])
        if search._own_frames is not None:
            search._own_frames.restore(folder / "lsh-frames", facts["frames"])
        return search

    def _tune(self, scorer: Scorer) -> None:
        """Train if that is this index's job, choose the effort, and measure recall, each on other traces."""
        size, goal = len(scorer.corpus), self._options.goal()
        rows = np.random.default_rng(self._options.seed).permutation(size)
        affordable = 60 if self._measure.function else min(max(_PAIRS_TO_TEST // size, 100), 300)
        count = min(affordable, round(_HELD_OUT_SHARE * size))
        tested, tuning, rest = np.split(rows, [count, 2 * count if goal.recall else count])
        traces, family = Traces.stored(self._frames(scorer), np.arange(size)), copy.copy(self.family)
        if self._trains:
            family.fit_pairs(traces.take(rest), lambda a, b: scorer.pairs(rest[a], rest[b]), self._progress)
        self.family, self._tables = family, self._new_tables()
        self._tables.add(family.encode_traces(traces))
        self._tuned_at, prober = size, self._prober(scorer)
        effort = Trial(prober, scorer, tuning, goal).effort_for(goal.recall) if goal.recall else prober.effort
        self.guarantee = Trial(prober, scorer, tested, goal).measure(effort)

    def _prober(self, scorer: Scorer) -> Prober:
        ranker = self.family.ranker if self._for_this_measure else None
        effort = self._options.effort or (self.guarantee.effort if self.guarantee else 1.0)
        slow = self._measure.function is not None
        return Prober(
            self.family, self._tables, self._frames(scorer), ranker, slow, self._options.budget, effort
        )

    def _frames(self, scorer: Scorer) -> Corpus:
        return scorer.corpus if self._own_frames is None else self._own_frames

    def _new_tables(self) -> Tables:
        return Tables(self._options.layout(self.family.functions), self.family.functions)


def train(
    known: Iterable[Frames],
    measure: MeasureLike = "tracesim",
    *,
    progress: Progress | None = None,
    **options: Any,
) -> HashFamily:
    """A DeepLSH whose `guarantee` holds the effort to search with, and its recall on held-out traces."""
    known = list(known)
    search = LshSearch("deeplsh", Measure(measure), progress=progress, **options)
    if len(known) < FEWEST_HASHED:
        raise InputError(
            f"Training needs at least {FEWEST_HASHED} distinct traces, and there are {len(known)}."
        )
    search.add(known, Scorer.over(known, measure))
    search.family.guarantee = search.guarantee
    return search.family


def _new_family(method: str, measure: Measure, options: Options) -> HashFamily:
    if method == "deeplsh":
        return DeepLSH(measure, options.encoder, seed=options.seed)
    return {"minhash": MinHash, "simhash": SimHash}[method](measure, seed=options.seed)
