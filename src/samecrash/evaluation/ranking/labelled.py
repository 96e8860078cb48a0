"""A history of reports whose duplicate groups are known."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from samecrash.config import Settings
from samecrash.errors import InputError, NoTraceError
from samecrash.measures.arrays import Array
from samecrash.model import DEFAULT_PROJECT, Report
from samecrash.normalize import normalize
from samecrash.normalize.crash import Crash
from samecrash.store.links import names_its_group
from samecrash.triage.profile import Sighting, describe


@dataclass(frozen=True)
class LabelledHistory:
    """The reports that hold a trace, oldest first. Everything else is indexed by that position."""

    reports: list[Report]
    crashes: list[Crash]
    groups: Array
    """The position of the first report of each one's group."""

    @classmethod
    def of(
        cls, reports: Iterable[Report], settings: Settings, project: str | None = None
    ) -> "LabelledHistory":
        """Reports stay in the order given unless all are dated."""
        given = _of_one_project(list(reports), project)
        if all(report.created for report in given):
            given.sort(key=_seconds)
        kept: list[Report] = []
        crashes, groups = [], []
        first: dict[object, int] = {}
        # A report without a trace may still be the link between two that have one.
        for report, group in zip(given, _linked_groups(given), strict=True):
            try:
                crashes.append(normalize(report, settings))
            except NoTraceError:
                continue
            groups.append(first.setdefault(group, len(kept)))
            kept.append(report)
        if len(first) == len(kept):
            raise InputError(
                f"Of {len(kept):,} reports with a trace, no two are marked as duplicates. "
                "Give duplicates the same `bucket`, or export the tracker's duplicate links."
            )
        return cls(kept, crashes, np.array(groups))

    def __len__(self) -> int:
        return len(self.reports)

    @cached_property
    def times(self) -> Array:
        """Unix seconds; all 0 unless every report is dated."""
        dated = all(report.created for report in self.reports)
        return np.array([_seconds(report) if dated else 0.0 for report in self.reports])

    @cached_property
    def sightings(self) -> list[Sighting]:
        return list(map(describe, self.crashes, self.reports, self.times.tolist()))

    @cached_property
    def traces(self) -> list[tuple[str, ...]]:
        return [crash.frames for crash in self.crashes]

    @cached_property
    def is_duplicate(self) -> Array:
        return np.asarray(self.groups < np.arange(len(self)))

    @cached_property
    def is_repeat(self) -> Array:
        """Whether the same normalised trace came before."""
        first: dict[bytes, int] = {}
        return np.array([first.setdefault(c.fingerprint, at) < at for at, c in enumerate(self.crashes)])

    def duplicates(self, start: int, stop: int) -> Array:
        return start + np.flatnonzero(self.is_duplicate[start:stop])


def _seconds(report: Report) -> float:
    return report.created.timestamp() if report.created else 0.0


def _of_one_project(reports: list[Report], project: str | None) -> list[Report]:
    names = sorted({report.project or DEFAULT_PROJECT for report in reports})
    if (len(names) > 1 and project is None) or project not in (None, *names):
        raise InputError(f"Choose a project with --project. The file holds: {', '.join(names)}.")
    return [report for report in reports if project in (None, report.project or DEFAULT_PROJECT)]


def _linked_groups(reports: list[Report]) -> list[object]:
    """Links chain as they do in a store: a `bucket` may name a ticket that itself names another."""
    linked: DisjointSet[int | str] = DisjointSet(range(len(reports)))
    for at, report in enumerate(reports):
        label = None if report.bucket is None else str(report.bucket)
        own = report.id if report.id and names_its_group(report.id, label, report.ticket) else None
        for name in filter(None, (label, own)):
            linked.add(name)
            linked.merge(at, name)
    return [linked[at] for at in range(len(reports))]
