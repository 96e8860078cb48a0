"""Replays a labelled history in time order, so that each report meets only its past."""

from collections.abc import Collection, Container, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from samecrash.measures.arrays import Array
from samecrash.triage.features import Comparison
from samecrash.triage.matcher import Matcher
from samecrash.triage.memory import MemoryHistory
from samecrash.triage.outline import Verdict
from samecrash.triage.profile import Sighting

UNKNOWN, UNLINKED, DIFFERENT, LINKED = range(4)
"""What the labels say of a candidate. `UNLINKED` is weak evidence, since trackers miss most links."""


class Labelled(NamedTuple):
    sighting: Sighting
    report_id: str
    group: Hashable | None
    """The bug that an import or a person gave it. None where samecrash guessed, which teaches nothing."""


class Question(NamedTuple):
    """A report with at least one candidate."""

    position: int
    is_duplicate: bool
    comparison: Comparison
    labels: Array


def replay(
    history: Sequence[Labelled], asked: Container[int], different: Collection[tuple[str, str]] = ()
) -> Iterator[Question]:
    """The questions at the positions in `asked`. Each report is then filed under its true group."""
    numbers: dict[tuple[bool, Hashable], int] = {}
    keys = [(it.group is None, it.sighting.fingerprint if it.group is None else it.group) for it in history]
    buckets = [numbers.setdefault(key, len(numbers)) for key in keys]
    guessed = np.array([is_guess for is_guess, _ in numbers], bool)
    bucket_of = {it.report_id: bucket for it, bucket in zip(history, buckets, strict=True)}
    parted: dict[int, set[int]] = {}
    for pair in different:
        if all(report_id in bucket_of for report_id in pair):
            for one, other in (pair, pair[::-1]):
                parted.setdefault(bucket_of[one], set()).add(bucket_of[other])

    matcher, past, opened = Matcher(), MemoryHistory(), 0
    waiting: list[Sighting] = []
    for position, ((sighting, report_id, group), bucket) in enumerate(zip(history, buckets, strict=True)):
        if group is not None and position in asked:
            matcher.add([it.frames for it in waiting], [it.profile for it in waiting])
            waiting.clear()
            if candidates := matcher.candidates(sighting, past, matcher.neighbours(sighting)):
                comparison = matcher.compare(sighting, past, candidates)
                labels = _labels(comparison, bucket, guessed, parted.get(bucket, ()))
                yield Question(position, bucket < opened, comparison, labels)
        opened = max(opened, bucket + 1)
        if past.record(sighting, report_id, bucket, anchor=True):
            waiting.append(sighting)


def _labels(comparison: Comparison, bucket: int, guessed: Array, parted: Container[int]) -> Array:
    found = comparison.buckets.tolist()
    identical = {
        it for it, verdict in zip(found, comparison.verdicts, strict=True) if verdict is Verdict.IDENTICAL
    }

    def label(other: int) -> int:
        if other == bucket:
            return LINKED
        if other in parted:
            return DIFFERENT
        return UNKNOWN if other in identical or guessed[other] else UNLINKED

    return np.array(list(map(label, found)), np.int8)
