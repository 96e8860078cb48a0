"""The learned part of the ranker."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files

from samecrash.errors import InputError


@dataclass(frozen=True)
class Weights:
    """Two linear models over the same features."""

    order: dict[str, float]
    """Which of the known buckets is the likeliest."""
    odds: dict[str, float]
    """Whether that bucket is the same bug: the log-odds that each feature adds at its full value."""
    bias: float

    @staticmethod
    @cache
    def default() -> "Weights":
        return Weights(**json.loads(files(__package__).joinpath("default_weights.json").read_text("utf-8")))

    @staticmethod
    def from_json(text: str) -> "Weights":
        try:
            weights = Weights(**json.loads(text))
            known = set(weights.order) == set(weights.odds) == set(Weights.default().order)
        except (TypeError, ValueError) as error:
            raise InputError(f"These are not ranking weights ({error}).") from error
        if not known:
            raise InputError("These weights were fitted by another version of samecrash.")
        return weights

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)
