"""Adding, finding and triaging crashes."""

import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from samecrash.config import Settings
from samecrash.errors import InputError, NotFoundError, NoTraceError
from samecrash.model import DEFAULT_PROJECT, Bucket, Event, Filed, Match, Project, Report, Status
from samecrash.storage import catalog, check, edits, queries
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import DAY, unpack_frames
from samecrash.storage.schema import storable
from samecrash.store import deleting, hash_model, status, undoing, upkeep
from samecrash.store.actions import Actions
from samecrash.store.browsing import Browsing
from samecrash.store.core import MODEL, WEIGHTS, Core
from samecrash.store.export import Line, export_lines
from samecrash.store.intake import Outcome, file_reports
from samecrash.store.past import LedgerHistory
from samecrash.store.reading import checked_name, no_trace, ticket_name
from samecrash.store.restore import Restorer

if TYPE_CHECKING:
    from samecrash.hashing import HashFamily
    from samecrash.measures import MeasureLike
    from samecrash.triage.learning import Fit

_EXPIRED_AT_ONCE = 20_000
_TRAINED_ON = 100_000


class Store(Browsing):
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

    def merge(self, bucket: int, *others: int) -> Bucket:
        """Move the reports and tickets of `others` into `bucket`."""
        with self._core.acting_on(bucket) as actions:
            ledger = actions.ledger
            for other in others:
                if catalog.project_of_bucket(ledger.connection, other) != ledger.project:
                    raise InputError(f"Buckets {bucket} and {other} belong to different projects.")
            if all(ledger.successor(other).id == ledger.successor(bucket).id for other in others):
                raise InputError("A merge needs two different buckets, and these are one already.")
            now = time.time()
            for other in others:
                actions.merge(other, bucket, "person", now)
        return self.bucket(bucket)

    def split(self, bucket: int, report_ids: Collection[str], *, alike: bool = False) -> Bucket:
        """Move these reports to a new bucket. With `alike`, all that have their fingerprints go too."""
        with self._core.acting_on(bucket) as actions:
            new = actions.split(bucket, _ids(report_ids), alike)
        return self.bucket(new)

    def reject(self, bucket: int, other: int) -> None:
        """Say that two buckets are different bugs. The suggestion goes away, and `fit` learns from it."""
        with self._core.acting_on(bucket) as actions:
            if catalog.project_of_bucket(actions.ledger.connection, other) != actions.ledger.project:
                raise InputError(f"Buckets {bucket} and {other} belong to different projects.")
            actions.reject(bucket, other)

    def undo(self, bucket: int | None = None, *, expected: int | None = None) -> Event:
        """Take back the last change to a bucket, or the last that a person made to any. Returns it.

        With `expected`, only if that is the id of its event.
        """
        with self._core.writing() as connection:
            if bucket is not None:
                catalog.project_of_bucket(connection, bucket)
            if not (events := undoing.last_change(connection, bucket and int(bucket))):
                raise NotFoundError("There is nothing to undo.")
            if expected not in (None, events[0].id):
                raise InputError(f"Bucket {events[0].bucket} has changed since. Look at its history again.")
            ledger = Ledger(connection, catalog.project_of_bucket(connection, events[0].bucket))
            undone = [event for event in events if undoing.undo(Actions(ledger, self._core.reader), event)]
        if not undone:
            raise InputError(
                f"The last change to bucket {events[0].bucket} cannot be undone: its reports have been "
                "deleted or moved since. The next `undo` takes the change before it."
            )
        return replace(undone[0], undone=True)

    def link(self, bucket: int, ticket: str) -> Bucket:
        return self._link(bucket, ticket, True)

    def unlink(self, bucket: int, ticket: str) -> Bucket:
        return self._link(bucket, ticket, False)

    def resolve(self, bucket: int, in_release: str | None = None) -> Bucket:
        """A newer report will mark it as a regression, unless that comes from before `in_release`."""
        return self._set_status(
            bucket, "resolved", checked_name("release", in_release) if in_release else None
        )

    def mute(self, bucket: int) -> Bucket:
        return self._set_status(bucket, "muted")

    def reopen(self, bucket: int) -> Bucket:
        return self._set_status(bucket, "open")

    def delete_reports(self, report_ids: Collection[str], project: str | None = None) -> int:
        """Erase reports for good, and any bucket that this empties. Returns how many reports went."""
        with self._core.writing() as connection:
            ledger = Ledger(connection, catalog.named_project(connection, project or DEFAULT_PROJECT))
            count = deleting.delete(Actions(ledger, self._core.reader), _ids(report_ids))
            ledger.flush()
        self._erase_copies(ledger.project)
        return count

    def delete_bucket(self, bucket: int) -> int:
        with self._core.acting_on(bucket) as actions:
            ledger = actions.ledger
            if (holder := ledger.successor(bucket).id) != bucket:
                raise InputError(
                    f"Bucket {bucket} was merged into {holder}. Delete that, or undo the merge first."
                )
            count = deleting.delete(
                actions, [member.id for member in edits.members(ledger.connection, holder)]
            )
        self._erase_copies(ledger.project)
        return count

    def delete_project(self, project: str) -> int:
        with self._core.writing() as connection:
            found = catalog.named_project(connection, project)
            count = queries.count_reports(connection, found)
            edits.delete_project(connection, found.id)
        self._erase_copies(found)
        return count

    def add_project(self, name: str = DEFAULT_PROJECT) -> Project:
        """The project of that name, made if need be."""
        if not name.strip():
            raise InputError("A project needs a name.")
        with self._core.writing() as connection:
            return catalog.ensure_project(connection, checked_name("project", name))

    def fit(self) -> "Fit":
        """Learn the ranking from imported links and people's decisions. Keeps it only if it does better."""
        from samecrash.store.lessons import lessons
        from samecrash.triage.learning import fit

        with self._core.searching():
            reader, current = self._core.reader, self._core.matchers.weights()
        with self._core.database.read() as connection:
            histories, different = lessons(connection, reader)
        result = fit(histories, different, current)
        if result.kept:
            with self._core.writing() as connection:
                catalog.put_document(connection, WEIGHTS, result.weights.to_json().encode())
        return result

    def train(self, measure: "MeasureLike" = "fast", **options: Any) -> "HashFamily":
        """Learn a DeepLSH on the newest distinct traces, and find candidates through it from now on.

        The options are those of `Index(method="deeplsh")`, such as `encoder`, `k`, `threshold` and `recall`.
        """
        from samecrash.search import lsh

        with self._core.searching() as connection:
            packed = queries.newest_frames(connection, _TRAINED_ON)
        known = dict.fromkeys(tuple(map(sys.intern, unpack_frames(frames))) for frames in packed)
        family = lsh.train(filter(None, known), measure, **options)
        hash_model.remember(family, model := hash_model.pack(family))
        with self._core.writing() as connection:
            catalog.put_document(connection, MODEL, model)
        self._core.grown |= {project.id: len(known) for project in self.projects()}
        return family

    def forget_model(self) -> None:
        """Go back to exact search."""
        with self._core.writing() as connection:
            catalog.put_document(connection, MODEL, None)

    def check_recall(self) -> list[str]:
        """The hash model's recall on each project's newest traces, a sentence each. None without a model."""
        with self._core.database.read() as connection:
            projects = catalog.all_projects(connection) if catalog.document(connection, MODEL) else []
        return list(filter(None, (upkeep.check_recall(self._core, it) for it in projects)))

    def export(self, project: str | None = None) -> Iterator[Line]:
        """Everything, as lines for JSON Lines, from one snapshot."""
        with self._core.database.read() as connection:
            yield from export_lines(
                connection, catalog.named_project(connection, project) if project else None
            )

    def restore(self, lines: Iterable[Line]) -> int:
        """Read an export in, and return how many reports it added. An error is raised at the end."""
        added, errors = 0, []
        for outcome in self.file_export(lines):
            added += isinstance(outcome, Filed) and not outcome.already_stored
            errors += [outcome] if isinstance(outcome, InputError) and not errors else []
        if errors:
            raise errors[0]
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

    def _link(self, bucket: int, ticket: str, linked: bool) -> Bucket:
        if not (name := ticket_name(str(ticket))):
            raise InputError("A ticket needs a key or an address.")
        with self._core.acting_on(bucket) as actions:
            actions.link(bucket, name, linked)
        return self.bucket(bucket)

    def _set_status(self, bucket: int, wanted: Status, release: str | None = None) -> Bucket:
        with self._core.acting_on(bucket) as actions:
            status.set_status(actions.ledger, actions.ledger.successor(bucket), wanted, "person", release)
        return self.bucket(bucket)

    def _erase_copies(self, project: Project) -> None:
        self._core.matchers.erase_cache(project.id)
        self._core.database.flush_journal()


def _ids(report_ids: Collection[str]) -> list[str]:
    return [storable(str(id)) for id in ([report_ids] if isinstance(report_ids, str | int) else report_ids)]
