"""A similarity measure: a built-in one with its parameters, or a user's function."""

import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import TypeAlias

import numpy as np

from samecrash.errors import InputError, MeasureError
from samecrash.measures.corpus import Frames
from samecrash.measures.definitions import DEFINITIONS, Definition, frames

NAMES = tuple(DEFINITIONS)

MeasureLike: TypeAlias = "str | Callable[..., float] | Measure"

# A cosine that a user computes for two equal traces can come out a rounding error above 1.
_ROUNDING = 1e-6


class Measure:
    """`Measure("pdm", c=0.2)`, or `Measure(function)` for a function `(query, stored) -> [0, 1]`."""

    name: str
    parameters: dict[str, float]
    function: Callable[..., float] | None
    """A user's function; None for a built-in measure."""
    definition: Definition | None
    """None for a user's function."""

    def __init__(self, measure: MeasureLike = "tracesim", **parameters: float) -> None:
        if isinstance(measure, Measure):
            parameters = measure.parameters | parameters
            measure = measure.function or measure.name
        if callable(measure):
            self.name = getattr(measure, "__name__", type(measure).__name__)
            self.function, self.definition, self.parameters = measure, None, parameters
        else:
            self.name, self.function = measure, None
            self.parameters = _checked(measure, parameters)
            self.definition = DEFINITIONS[measure](**self.parameters)
        self.terms = self.definition.terms if self.definition else frames
        self.symmetric = self.definition is not None and self.definition.symmetric

    def __repr__(self) -> str:
        parameters = "".join(f", {name}={value!r}" for name, value in self.parameters.items())
        return f"Measure({self.name if self.function else repr(self.name)}{parameters})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Measure) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self.name)

    def _identity(self) -> tuple[object, ...]:
        return self.name, self.function, self.parameters

    def call_function(self, query: Frames, stored: Frames) -> float:
        """The score that the user's function gives, checked."""
        assert self.function is not None
        try:
            score = self.function(query, stored, **self.parameters)
        except Exception as error:
            problem = f"raised {type(error).__name__}: {error}"
            raise MeasureError(self._complaint(problem, query, stored)) from error
        if not isinstance(score, Real | np.bool_) or not -_ROUNDING <= score <= 1 + _ROUNDING:
            problem = f"returned {score!r}, which is not a number from 0 to 1"
            raise MeasureError(self._complaint(problem, query, stored))
        return min(max(float(score), 0.0), 1.0)

    def _complaint(self, problem: str, *traces: Frames) -> str:
        query, stored = (f"{list(trace[:3])}{' and more' if len(trace) > 3 else ''}" for trace in traces)
        return f"The measure {self.name} {problem}. It was comparing {query} with {stored}."


def _checked(name: str, parameters: dict[str, float]) -> dict[str, float]:
    """Every parameter of a built-in measure, defaults included."""
    if not isinstance(name, str) or name not in DEFINITIONS:
        raise InputError(f"Unknown measure {name!r}. Known: {', '.join(NAMES)}.")
    defaults = {key: value.default for key, value in inspect.signature(DEFINITIONS[name]).parameters.items()}
    for key, value in parameters.items():
        if key not in defaults:
            raise InputError(f"{name} has no parameter {key!r}. It takes: {', '.join(defaults) or 'none'}.")
        if not isinstance(value, Real) or not 0 <= value < math.inf:
            raise InputError(f"{name}'s {key} must be a number, 0 or more, not {value!r}.")
    return {key: float(value) for key, value in (defaults | parameters).items()}
