"""The learned part of the ranker."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files

from samecrash.errors import InputError


@dataclass(frozen=True)
class Weights:
    evidence: dict[str, float]
    """The log-odds that each feature adds at its full value."""
    bias: float

    @staticmethod
    @cache
    def default() -> "Weights":
        return Weights(**json.loads(files(__package__).joinpath("default_weights.json").read_text()))

    @staticmethod
    def from_json(text: str) -> "Weights":
        try:
            weights = Weights(**json.loads(text))
        except (TypeError, ValueError) as error:
            raise InputError(f"These are not ranking weights: {error}") from error
        if set(weights.evidence) != set(Weights.default().evidence):
            raise InputError("These weights were fitted by another version. Run `samecrash fit` again.")
        return weights

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)
