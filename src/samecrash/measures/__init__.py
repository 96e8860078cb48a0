"""Similarity measures over lists of frame names."""

from samecrash.measures.comparison import aligned, compare
from samecrash.measures.compiled import kernel, spread
from samecrash.measures.corpus import Corpus, Frames, Statistics
from samecrash.measures.measure import NAMES, Measure, MeasureLike
from samecrash.measures.scorer import Scorer

__all__ = [
    "NAMES",
    "Corpus",
    "Frames",
    "Measure",
    "MeasureLike",
    "Scorer",
    "Statistics",
    "aligned",
    "compare",
    "kernel",
    "spread",
]
