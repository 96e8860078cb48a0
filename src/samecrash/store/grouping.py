"""Grouping reports in one go, by their traces alone and with no database."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from samecrash.config import Settings
from samecrash.errors import InputError, NoTraceError
from samecrash.model import Report
from samecrash.store.reading import Arrival, Reader, no_trace
from samecrash.store.streams import read_batches

if TYPE_CHECKING:
    from samecrash.triage.memory import Grouper


@dataclass
class Group:
    """The times are None where no report of the group has one."""

    title: str
    culprit: str
    project: str
    example: Report
    count: int = 0
    first_seen: datetime | None = None
    last_seen: datetime | None = None


class Grouping:
    def __init__(self, settings: Settings | None = None) -> None:
        self._reader = Reader(settings or Settings.load())
        self._groupers: dict[str, Grouper] = {}
        self._groups: dict[tuple[str, int], Group] = {}
        self._counted: dict[tuple[str, str], Group] = {}

    def file(self, reports: Iterable[Report], scheduler: str | None = None) -> Iterable[Group | InputError]:
        """Yields each report's group, or the error that refused it."""
        for batch in read_batches(self._reader, reports, scheduler):
            for arrival in batch:
                yield arrival if isinstance(arrival, InputError) else self._add(arrival)

    def groups(self) -> list[Group]:
        """Most frequent first."""
        return sorted(self._groups.values(), key=lambda group: -group.count)

    def _add(self, arrival: Arrival) -> Group | InputError:
        from samecrash.triage.memory import Grouper

        if arrival.crash is None:
            return no_trace()
        if group := self._counted.get((arrival.project, arrival.id)):
            return group
        if arrival.project not in self._groupers:
            self._groupers[arrival.project] = Grouper()
        neighbours = arrival.foreseen[1] if arrival.foreseen else None
        key = arrival.project, self._groupers[arrival.project].add(arrival.sighting, arrival.id, neighbours)
        if (group := self._groups.get(key)) is None:
            group = self._groups[key] = Group(*arrival.headline, arrival.project, arrival.report)
        self._counted[arrival.project, arrival.id] = group
        group.count += 1
        if seen := arrival.report.created:
            group.first_seen, group.last_seen = (
                min(group.first_seen or seen, seen),
                max(group.last_seen or seen, seen),
            )
        return group


def group(reports: Iterable[Report], settings: Settings | None = None) -> list[Group]:
    """The distinct crashes among the reports, most frequent first. Reports with no trace are passed over."""
    grouping = Grouping(settings)
    for outcome in grouping.file(reports):
        if not isinstance(outcome, Group | NoTraceError):
            raise outcome
    return grouping.groups()
