"""The evidence for and against a known crash being the same bug, as numbers from 0 to 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.triage import overlap
from samecrash.triage.history import Known
from samecrash.triage.outline import SURE, Verdict, judge
from samecrash.triage.overlap import HEAVIEST, PRODUCT, SHARED, SHARED_ASKED, SQUARES, TOTAL
from samecrash.triage.path import CAUTIOUS_FRAMES
from samecrash.triage.profile import COMPONENT, ENDS, ROOT_TYPE, Sighting

FEATURES = {
    "path": "same failing function and callers",
    "top": "same frames near the top",
    "frames": "same uncommon frames",
    "rarest": "a rare frame in common",
    "own": "same application frames",
    "root": "same root cause",
    "calls": "same order of calls",
    "lines": "same line numbers",
    "classes": "same classes",
    "packages": "same packages",
    "sources": "same libraries and source files",
    "words": "similar wording",
    "rare_word": "a rare word in common",
    "types": "same exception types",
    "message": "similar message",
    "title": "similar title",
    "component": "same component",
    "other_type": "a different root exception",
    "other_lines": "different line numbers",
    "unproven": "differs near the top, in a store too new to know which frames are common",
    "days": "bucket seen in recent weeks",
    "hours": "bucket seen in recent hours",
    "recent": "among the newest crashes",
    "size": "a bucket with many reports",
    "repeats": "a trace that came often",
    "votes": "several of its reports are close",
    "recurring": "crashes like this one recur",
    "specific": "telling frames in common",
    "plain_type": "a common exception type",
    "closest": "a close trace is known",
}
"""Each feature's key in the weights, and the words that users see."""
AGAINST = ("other_type", "other_lines", "unproven")
"""Their weights stay at or below 0, and all others' at or above."""
AGE_AND_SIZE = ("days", "hours", "recent", "size", "repeats", "votes", "recurring")
CIRCUMSTANCES = (*AGE_AND_SIZE, "plain_type", "closest", "unproven")
"""Features that say nothing of how alike the two crashes are."""

_DAY = 86_400
_MOST_REPEATS = 10**9
_TINY = 1e-12
_YOUNG = 20
"""With this many distinct traces, a store's term statistics are half trusted."""
_SHARPNESS = 8
"""How quickly a candidate's say fades as it falls behind the closest one."""


class Comparison(NamedTuple):
    """One crash against its candidates, with a row for each."""

    values: Array
    buckets: Array
    verdicts: list[Verdict]


def columns(*names: str) -> list[int]:
    return [list(FEATURES).index(name) for name in names]


def compare(
    sighting: Sighting, row: int | None, candidates: Sequence[Known], counts: Array, rows: int
) -> Comparison:
    """`row` is the sighting's own, if it has one. `counts` are the term statistics of all `rows`."""
    known_rows, buckets, _, profiles, _, sizes, last_seen, repeats = zip(*candidates, strict=True)
    values = _similarity(overlap.overlaps([sighting.profile, *profiles], counts), rows)
    values |= _fields(sighting.profile, profiles, rows)
    closeness = (values["top"] + values["frames"] + values["calls"]) / 3
    age = np.abs(sighting.created - np.array(last_seen))
    values |= {"days": _fading(age / _DAY, 3_000), "hours": _fading(age / 600, 160_000)}
    values["repeats"] = 1 - _fading(np.array(repeats) - 1, _MOST_REPEATS)
    values |= _standing(buckets, np.array(sizes), rows - np.array(known_rows), closeness)
    table = np.empty((len(FEATURES), len(candidates)), np.float32)
    for at, name in enumerate(FEATURES):
        table[at] = values[name]
    verdicts = [
        Verdict.IDENTICAL if known.row == row else judge(sighting.profile, known.profile)
        for known in candidates
    ]
    if len({bucket for bucket, verdict in zip(buckets, verdicts, strict=True) if verdict in SURE}) > 1:
        # This shape is already spread over several buckets, so it decides nothing.
        verdicts = [Verdict.OPEN if verdict is Verdict.SAME else verdict for verdict in verdicts]
    return Comparison(table.T, np.array(buckets), verdicts)


def _similarity(sums: Array, rows: int) -> dict[str, Array]:
    asked, known = sums[:, :, :1], sums[:, :, 1:]
    asked_total, total = asked[:, TOTAL] + _TINY, known[:, TOTAL] + _TINY
    dice = (known[:, SHARED_ASKED] + known[:, SHARED]) / (asked_total + total)
    cosine = known[:, PRODUCT] / np.sqrt(asked[:, SQUARES] * known[:, SQUARES] + _TINY**2)
    # A trace that was cut short is still contained in the whole one.
    contained = np.maximum(known[:, SHARED_ASKED] / asked_total, known[:, SHARED] / total)
    holders = (known[:, HEAVIEST] + _TINY) ** -2 - 2
    rarest = _fading(holders, rows + _YOUNG) ** 2
    has_lines = known[overlap.LINES, TOTAL] * asked[overlap.LINES, TOTAL] > 0
    return {
        "top": dice[overlap.TOP],
        "frames": cosine[overlap.FRAMES],
        "rarest": rarest[overlap.FRAMES],
        "own": cosine[overlap.OWN],
        "specific": 1 - np.exp(-2 * known[overlap.OWN, SHARED]),
        "root": cosine[overlap.ROOT],
        "calls": dice[overlap.CALLS],
        "lines": contained[overlap.LINES],
        "other_lines": np.maximum(dice[overlap.TOP] - dice[overlap.LINES], 0) * has_lines,
        "classes": cosine[overlap.CLASSES],
        "packages": contained[overlap.PACKAGES],
        "sources": dice[overlap.SOURCES],
        "words": cosine[overlap.WORDS],
        "rare_word": rarest[overlap.WORDS],
        "types": cosine[overlap.TYPES],
        "plain_type": np.exp(-2 * asked_total[overlap.TYPES]),
        "message": cosine[overlap.MESSAGE],
        "title": cosine[overlap.TITLE],
    }


def _fields(profile: bytes, profiles: Sequence[bytes], rows: int) -> dict[str, Array]:
    """A missing field is evidence of nothing."""
    headers = np.frombuffer(b"".join([each[: 4 * ENDS] for each in (profile, *profiles)]), np.uint32)
    asked, known = headers[:ENDS], headers[ENDS:].reshape(-1, ENDS)
    same = (known == asked) & (asked > 0)
    path = same[:, :CAUTIOUS_FRAMES].cumprod(axis=1).sum(axis=1)
    depth = max(np.count_nonzero(asked[:CAUTIOUS_FRAMES]), 1)
    return {
        "path": path / depth,
        "unproven": (1 - path / depth) * _YOUNG / (_YOUNG + rows),
        "other_type": ~same[:, ROOT_TYPE] & (np.minimum(known[:, ROOT_TYPE], asked[ROOT_TYPE]) > 0),
        "component": same[:, COMPONENT],
    }


def _standing(buckets: Sequence[int], sizes: Array, rows_since: Array, closeness: Array) -> dict[str, Array]:
    """How a candidate's bucket stands among the others."""
    first: dict[int, int] = {}
    members = np.array([first.setdefault(bucket, at) for at, bucket in enumerate(buckets)])
    newest = rows_since.copy()
    np.minimum.at(newest, members, rows_since)
    closest = closeness.max()
    say = np.exp(_SHARPNESS * (closeness - closest))
    say /= say.sum()
    return {
        "recent": _fading(newest[members] - 1, 8_000),
        "size": 1 - _fading(sizes - 1, 100),
        "votes": np.bincount(members, say)[members],
        "recurring": say @ (1 - 1 / np.maximum(sizes, 1)),
        "closest": closest,
    }


def _fading(amount: Array, limit: float) -> Array:
    """From 1 at none to 0 at `limit`, on a logarithmic scale."""
    return np.asarray(1 - np.log1p(np.minimum(amount, limit)) / np.log1p(limit))
