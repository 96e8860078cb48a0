"""DeepLSH, and the three families that its paper compares it with."""

from typing import Any

import numpy as np

from samecrash.errors import InputError, require_extra
from samecrash.hashing.family import Encoder, HashFamily
from samecrash.hashing.projection import Projector
from samecrash.hashing.ranker import Ranker
from samecrash.hashing.sampling import Sampler
from samecrash.hashing.tokens import HOLDERS, NO_FREQUENCIES, count_frequencies, kind_numbers
from samecrash.hashing.training.pairs import Lesson
from samecrash.measures import Measure, MeasureLike
from samecrash.measures.arrays import Array
from samecrash.measures.definitions import idf

ENCODERS = ("weighted", "cnn")


class DeepLSH(HashFamily):
    """Hash functions learned for any measure.

    The `weighted` encoder draws tokens by learned weights and needs no vocabulary. `cnn` is the paper's.
    """

    def __init__(
        self,
        measure: MeasureLike = "tracesim",
        encoder: str = "weighted",
        *,
        functions: int = 64,
        bits: int | None = None,
        seed: int = 0,
    ) -> None:
        if encoder not in ENCODERS:
            raise InputError(f"Unknown encoder {encoder!r}. Known: {', '.join(ENCODERS)}.")
        super().__init__(measure, functions, (8 if encoder == "cnn" else 16) if bits is None else bits, seed)
        self.encoder = encoder

    def _learn(self, lesson: Lesson) -> tuple[Encoder, Ranker | None]:
        if self.encoder == "cnn":
            return _train_network(self, lesson, locality_sensitive=True), None
        from samecrash.hashing.training.weighted import train_weighted

        return train_weighted(lesson, self.functions)

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"encoder": self.encoder}


class CNNH(HashFamily):
    """The paper's CNN, trained on a continuous distance and made binary afterwards."""

    def __init__(
        self, measure: MeasureLike = "tracesim", *, functions: int = 64, bits: int = 8, seed: int = 0
    ) -> None:
        super().__init__(measure, functions, bits, seed)

    def _learn(self, lesson: Lesson) -> tuple[Encoder, Ranker | None]:
        return _train_network(self, lesson, locality_sensitive=False), None


class MinHash(HashFamily):
    """Collides at the Jaccard index of frames, or of pairs for a bigram measure. `fit` only calibrates."""

    def __init__(
        self, measure: MeasureLike = "jaccard", *, functions: int = 64, bits: int = 16, seed: int = 0
    ) -> None:
        super().__init__(measure, functions, bits, seed)
        self.model = Sampler.uniform(_kind(self.measure).repeat(functions), np.random.default_rng(seed))

    def _learn(self, lesson: Lesson) -> tuple[Encoder, Ranker | None]:
        return self._trained(), None


class SimHash(HashFamily):
    """Each bit collides by the angle between count vectors. `fit` calibrates, and counts for `tfidf`."""

    def __init__(
        self, measure: MeasureLike = "cosine", *, functions: int = 64, bits: int = 4, seed: int = 0
    ) -> None:
        super().__init__(measure, functions, bits, seed)
        self.model = self._projector(np.ones(len(HOLDERS)), NO_FREQUENCIES)

    def _learn(self, lesson: Lesson) -> tuple[Encoder, Ranker | None]:
        if self.measure_name != "tfidf":
            return self._trained(), None
        counted = lesson.counted()
        return self._projector(idf(HOLDERS, counted.size), count_frequencies(counted)), None

    def _projector(self, rarity: Array, frequencies: Array) -> Projector:
        seeds = np.random.default_rng(self.seed).integers(1 << 32, size=(self.functions, self.bits))
        return Projector(_kind(self.measure), seeds, rarity.astype(np.float32), frequencies)


def _kind(measure: Measure) -> Array:
    return kind_numbers("bigram" if measure.name.endswith("-bigram") else "frame")


def _train_network(family: HashFamily, lesson: Lesson, locality_sensitive: bool) -> Encoder:
    require_extra("train", "jax", "optax")
    from samecrash.hashing.training.siamese import train_network

    return train_network(lesson, family.functions, family.bits, locality_sensitive)
