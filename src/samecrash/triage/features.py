"""The evidence for and against a pair of crashes being one bug, as numbers from 0 to 1."""

from collections.abc import Sequence

import numpy as np

from samecrash.triage.history import Known
from samecrash.triage.overlap import Floats, Words, overlaps, packed
from samecrash.triage.profile import Sighting

FEATURES = {
    "top": "same frames near the top",
    "frames": "same rare frames",
    "own": "same application frames",
    "root": "same root cause",
    "first": "same failing function",
    "lines": "same line numbers",
    "calls": "same order of calls",
    "classes": "same classes",
    "packages": "same packages",
    "words": "similar function names",
    "types": "same exception types",
    "message": "similar message",
    "title": "similar title",
}


def measure(sighting: Sighting, candidates: Sequence[Known], counts: Words, rows: int) -> Floats:
    sums = overlaps(*packed([sighting.profile, *(known.profile for known in candidates)]), counts, rows)
    return np.asarray((sums[1:, :, 2] + sums[1:, :, 3]) / (sums[0, :, 0] + sums[1:, :, 0] + 1e-12))
