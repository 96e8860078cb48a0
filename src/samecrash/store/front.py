"""Opening a store, adding and finding crashes, and looking after it."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from samecrash.config import Settings
from samecrash.errors import InputError, NoTraceError
from samecrash.model import DEFAULT_PROJECT, Filed, Match, Project, Report
from samecrash.storage import catalog, check, edits
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import DAY
from samecrash.store import upkeep
from samecrash.store.core import Core
from samecrash.store.export import Line, export_lines
from samecrash.store.intake import Outcome, file_reports
from samecrash.store.learning import Learning
from samecrash.store.past import LedgerHistory
from samecrash.store.reading import checked_name, no_trace
from samecrash.store.restore import Restorer
from samecrash.store.triaging import Triaging

_EXPIRED_AT_ONCE = 20_000


class Store(Triaging, Learning):
    """Crash reports in lasting buckets, in a SQLite file or at a `postgresql://` URL.

    Threads may share one. A method that takes a merged bucket's id acts on its successor.
    """

    def __init__(
        self,
        location: str | os.PathLike[str] = "samecrash.db",
        settings: Settings | None = None,
        *,
        create: bool = True,
    ) -> None:
        self._core = Core(location, settings, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.close()
        else:
            self._core.database.close()

    def close(self) -> None:
        try:
            upkeep.maintain(self._core, apart=False)
        finally:
            self._core.database.close()

    def add(self, report: Report) -> Filed:
        """Store a report and give it its bucket. An id that the project knows is not counted again."""
        [outcome] = self.file([report])
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def add_many(self, reports: Iterable[Report]) -> list[Filed | None]:
        """Like `add` for each, but faster. None stands for a report with no trace.

        If a report is refused, the others are stored and then its error is raised.
        """
        outcomes = list(self.file(reports))
        for position, outcome in enumerate(outcomes):
            if not isinstance(outcome, Filed | NoTraceError):
                raise type(outcome)(f"Report {position}: {outcome} The other reports are stored.")
        return [outcome if isinstance(outcome, Filed) else None for outcome in outcomes]

    def file(self, reports: Iterable[Report], scheduler: str | None = None) -> Iterator[Outcome]:
        """Stream reports in. Yields each one's `Filed` once it is committed, or the error that refused it.

        With the address of a Dask `scheduler`, its workers do the parsing and the neighbour search.
        """
        return file_reports(self._core, reports, scheduler)

    def similar(self, report: Report, k: int = 10) -> list[Match]:
        """The nearest buckets of the report's project, best first. Stores nothing."""
        if k < 1:
            raise InputError("k must be 1 or more.")
        reader = self._core.reader
        arrival = reader.read(report)
        with self._core.searching() as connection:
            if reader is not self._core.reader:
                arrival = self._core.reader.read(report)
            if arrival.crash is None:
                raise no_trace()
            if (project := catalog.find_project(connection, arrival.project)) is None:
                return []
            ledger = Ledger(connection, project)
            return self._core.matchers.current(ledger).rank(arrival.sighting, LedgerHistory(ledger), k)

    def add_project(self, name: str = DEFAULT_PROJECT) -> Project:
        """The project of that name, made if need be."""
        if not name.strip():
            raise InputError("A project needs a name.")
        with self._core.writing() as connection:
            return catalog.ensure_project(connection, checked_name("project", name))

    def export(self, project: str | None = None) -> Iterator[Line]:
        """Everything, as lines for JSON Lines, from one snapshot."""
        with self._core.database.read() as connection:
            yield from export_lines(
                connection, catalog.named_project(connection, project) if project else None
            )

    def restore(self, lines: Iterable[Line]) -> int:
        """Read an export in, and return how many reports it added. An error is raised at the end."""
        added, error = 0, None
        for outcome in self.file_export(lines):
            added += isinstance(outcome, Filed) and not outcome.already_stored
            if error is None and isinstance(outcome, InputError):
                error = outcome
        if error:
            raise error
        return added

    def file_export(self, lines: Iterable[Line]) -> Iterator[Outcome | None]:
        """Stream an export in. Yields what `file` does for a report's line, and None for any other."""
        return Restorer(self._core).restore(lines)

    def check(self) -> list[str]:
        """What is wrong with the store: nothing, if it is sound."""
        with self._core.database.read() as connection:
            return list(check.faults(connection))

    def backup(self, target: str | os.PathLike[str]) -> None:
        """Copy a SQLite store, in use or not, to a new file."""
        self._core.database.backup(Path(target))

    def expire(self) -> int:
        """Drop the bodies that `retention_days` no longer keeps. Returns how many."""
        dropped = position = 0
        while days := self.settings.retention_days:
            with self._core.writing() as connection:
                count = edits.expire_bodies(connection, time.time() - days * DAY, position, _EXPIRED_AT_ONCE)
            if count is None:
                break
            dropped, position = dropped + count, position + _EXPIRED_AT_ONCE
        return dropped

    def warm_up(self) -> None:
        """Load every project's index now, instead of at its first new crash."""
        for project in self.projects():
            self.similar(Report(frames=["warm.Up.first", "warm.Up.second"], project=project.name))

    def maintain(self) -> None:
        """Save the search cache, and recheck a hash model that the store has outgrown, as `close` does.

        For a process that runs long. Other threads do not wait for it.
        """
        upkeep.maintain(self._core, apart=True)

    def advance_cursor(self, name: str, position: int) -> None:
        """Remember how far a consumer of `events` has come."""
        with self._core.writing() as connection:
            catalog.advance_cursor(connection, name, position)

    @contextmanager
    def lease(self, name: str, seconds: int) -> Iterator[bool]:
        """Whether this process alone may consume under `name`, until the block or the time ends."""
        key, now = f"{name} lease", int(time.time())
        with self._core.writing() as connection:
            if is_free := (catalog.cursor(connection, key) or 0) < now:
                catalog.set_cursor(connection, key, now + seconds)
        try:
            yield is_free
        finally:
            if is_free and time.time() < now + seconds:
                with self._core.writing() as connection:
                    catalog.set_cursor(connection, key, 0)
