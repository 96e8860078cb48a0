"""What every hash family has: a measure, an encoder, a calibration, and a file."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from samecrash.errors import InputError
from samecrash.hashing.files import File, damaged, read_model, write_model
from samecrash.hashing.importing import name_of
from samecrash.hashing.network import Network
from samecrash.hashing.projection import Projector
from samecrash.hashing.ranker import Ranker
from samecrash.hashing.sampling import Sampler
from samecrash.hashing.tokens import Traces
from samecrash.hashing.training.pairs import Lesson, Progress, ScorePairs, calibrate
from samecrash.measures import Frames, Measure, MeasureLike, Scorer
from samecrash.measures.arrays import Array

Encoder: TypeAlias = Sampler | Projector | Network

FEWEST_TRACES = 8
_TOLERATED_DROP = 0.02
_PARTS: dict[str, Any] = {part.__name__: part for part in (Sampler, Projector, Network, Ranker)}
_ARRAYS = {
    "kinds": ("int64", 1),
    "seeds": ("uint32", 1),
    "weights": ("float32", 2),
    "frequencies": ("uint8", 1),
    "kind": ("int64", 1),
    "planes": ("int64", 2),
    "rarity": ("float32", 1),
    "vocabulary": ("uint32", 1),
    "filters": ("float32", 3),
    "dense": ("float32", 3),
    "hidden": ("float32", 2),
    "output": ("float32", 1),
}


@dataclass(frozen=True)
class Guarantee:
    """What was asked of a search, and what it gave."""

    k: int | None
    """Recall is of the best `k`, or if that is None, of all traces that reach `threshold`."""
    threshold: float
    wanted: float | None
    recall: float | None
    """None if no query had a neighbour."""
    error: float
    """The standard error of `recall`."""
    calls: float
    """Calls of the measure a query."""
    queries: int
    traces: int
    exhaustive: bool
    """Whether the true neighbours came from a scan. For a user's function it is a much wider search."""
    effort: float = 1.0
    """The multiple of the default work that a search does."""

    @property
    def falls_short(self) -> bool:
        """Whether the recall is below the one wanted by more than chance explains."""
        return self.recall is not None and self.recall + 2 * self.error < (self.wanted or 0)

    def dropped_from(self, before: "Guarantee") -> bool:
        """Whether the recall is below the one wanted, or with none wanted, clearly below `before`."""
        if self.wanted or self.recall is None or before.recall is None:
            return self.falls_short
        return self.recall + 2 * math.hypot(self.error, before.error) < before.recall - _TOLERATED_DROP

    def __str__(self) -> str:
        goal = f"the best {self.k}" if self.k else f"traces scoring {self.threshold:g} or more"
        if self.recall is None:
            return f"Recall of {goal} is unknown: none of {self.queries} test queries has such a neighbour."
        against = "" if self.exhaustive else ", against a much wider search"
        return (
            f"Recall of {goal} is {self.recall:.3f} ± {self.error:.3f} on {self.queries} test queries "
            f"over {self.traces:,} traces{against}, with {self.calls:.0f} calls of the measure a query."
        )


class HashFamily(ABC):
    """M functions from a trace to an integer. The share that agree on two traces is about their score."""

    def __init__(self, measure: MeasureLike, functions: int, bits: int, seed: int) -> None:
        self.measure = Measure(measure)
        self.measure_name = name_of(self.measure)
        """A built-in measure's name, or `module:function`."""
        self.functions = whole_number("functions", functions, 1, 1024)
        self.bits = whole_number("bits", bits, 1, 16)
        self.seed = whole_number("seed", seed, 0)
        self.model: Encoder | None = None
        self.ranker: Ranker | None = None
        self.calibration = np.linspace(0, 1, functions + 1)
        """The expected score of a pair, by how many functions agree."""
        self.guarantee: Guarantee | None = None

    @property
    def measure(self) -> Measure:
        if self._measure is None:
            raise InputError(
                f"This model was trained for the function {self.measure_name}, and a model file imports "
                "no code. Pass the function as measure=."
            )
        return self._measure

    @measure.setter
    def measure(self, measure: MeasureLike) -> None:
        self._measure: Measure | None = Measure(measure)

    def is_for(self, measure: Measure) -> bool:
        return self.measure_name == name_of(measure) if self._measure is None else self._measure == measure

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} for {self.measure_name}, {self.functions} functions of {self.bits} bits>"
        )

    def fit(self, known: Iterable[Frames], progress: Progress | None = None) -> Self:
        """Learn from the measure's scores on `known`. `progress(done, total)` is called along the way."""
        known = list(known)
        return self.fit_pairs(Traces.of(known), Scorer.over(known, self.measure).pairs, progress)

    def fit_pairs(self, traces: Traces, score: ScorePairs, progress: Progress | None = None) -> Self:
        """Like `fit`, with `score(query rows, stored rows)` standing for the measure."""
        from threadpoolctl import threadpool_limits

        if traces.size < FEWEST_TRACES:
            raise InputError(f"Training needs at least {FEWEST_TRACES} traces, and there are {traces.size}.")
        rng = np.random.default_rng(self.seed)
        lesson = Lesson.of(traces, score, self.measure, rng, progress or (lambda done, total: None))
        # The matrices are too small to gain from threads, and one thread adds up the same way everywhere.
        with threadpool_limits(1):
            self.model, self.ranker = self._learn(lesson)
        self.calibration, self.guarantee = calibrate(lesson, self.encode_traces(traces)), None
        return self

    @abstractmethod
    def _learn(self, lesson: Lesson) -> tuple[Encoder, Ranker | None]: ...

    def encode(self, queries: Iterable[Frames]) -> Array:
        """The codes, (trace, function), as 16-bit integers."""
        return self.encode_traces(Traces.of(queries))

    def encode_traces(self, traces: Traces, *, familiar: bool = False) -> Array:
        """`familiar` draws only tokens that training knew, since a new one can match no older trace."""
        model = self._trained()
        codes = (model.familiar() if familiar and isinstance(model, Sampler) else model).encode(traces)
        codes &= (1 << self.bits) - 1
        return codes

    def similarity(self, collision_rate: ArrayLike) -> Array:
        """The calibrated, monotone g: the score to expect where this share of the functions agree."""
        rates = np.linspace(0, 1, self.functions + 1)
        return np.asarray(np.interp(np.asarray(collision_rate, float), rates, self.calibration))

    def collision_rate(self, score: float) -> float:
        """The inverse of g, rounded down."""
        return max(int(self.calibration.searchsorted(score)) - 1, 0) / self.functions

    def save(self, file: File) -> None:
        """Write the model to a path or a binary file."""
        parts = [part for part in (self._trained(), self.ranker) if part]
        built_in = self._measure is not None and self._measure.function is None
        facts = {
            "family": type(self).__name__,
            "measure": self.measure_name,
            "parameters": self.measure.parameters if built_in else None,
            "settings": self._settings(),
            "parts": [type(part).__name__ for part in parts],
            "guarantee": self.guarantee and asdict(self.guarantee),
        }
        arrays = {
            f"{type(part).__name__}.{name}": array for part in parts for name, array in vars(part).items()
        }
        write_model(file, facts, arrays | {"calibration": self.calibration})

    @classmethod
    def load(cls, file: File, measure: "MeasureLike | None" = None) -> Self:
        """Read a saved model. One trained for a function needs that as `measure` to search."""
        facts, arrays = read_model(file)
        try:
            kind: Callable[..., Self] = {family.__name__: family for family in _families(cls)}[
                facts["family"]
            ]
            built_in = facts["parameters"] is not None
            trained_for = Measure(facts["measure"], **facts["parameters"]) if built_in else "jaccard"
            family = kind(trained_for, **facts["settings"])
            family.model, family.ranker, *_ = *(_part(name, arrays) for name in facts["parts"]), None
            family.calibration = arrays["calibration"].reshape(family.functions + 1)
            family.guarantee = facts["guarantee"] and Guarantee(**facts["guarantee"])
            family.measure_name = str(facts["measure"])
            if family.encode([["a.b.c"]]).shape != (1, family.functions):
                raise ValueError("its codes have another length")
        except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
            raise damaged(file, f"{type(error).__name__}: {error}") from error
        if not built_in:
            family._measure = None if measure is None else Measure(measure)
        return family

    def _settings(self) -> dict[str, Any]:
        return {"functions": self.functions, "bits": self.bits, "seed": self.seed}

    def _trained(self) -> Encoder:
        if self.model is None:
            raise InputError(f"This {type(self).__name__} is not trained yet. Call fit(known) first.")
        return self.model


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    if not isinstance(value, Integral) or int(value) < least or (most is not None and int(value) > most):
        allowed = f"{least} or more" if most is None else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number, {allowed}, not {value!r}.")
    return int(value)


def _families(base: Any) -> list[Any]:
    return [base, *base.__subclasses__()]


def _part(name: str, arrays: dict[str, Array]) -> Any:
    """Kernels check no types and no bounds, so a file's arrays are checked before one sees them."""
    members = {field.name: arrays[f"{name}.{field.name}"] for field in fields(_PARTS[name])}
    for member, array in members.items():
        if (array.dtype.name, array.ndim) != _ARRAYS[member] or (member != "vocabulary" and not array.size):
            raise ValueError(f"its {member} are not what they should be")
    return _PARTS[name](**members)
