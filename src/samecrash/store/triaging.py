"""The part of `Store` by which people change buckets."""

import time
from collections.abc import Collection
from dataclasses import replace

from samecrash.errors import InputError, NotFoundError
from samecrash.model import DEFAULT_PROJECT, Bucket, Event, Project, Status
from samecrash.storage import catalog, edits, queries
from samecrash.storage.ledger import Ledger
from samecrash.storage.schema import storable
from samecrash.store import deleting, status, undoing
from samecrash.store.actions import Actions
from samecrash.store.browsing import Browsing
from samecrash.store.reading import checked_name, ticket_name


class Triaging(Browsing):
    def merge(self, bucket: int, *others: int) -> Bucket:
        """Move the reports and tickets of `others` into `bucket`."""
        with self._core.acting_on(bucket) as actions:
            ledger = actions.ledger
            for other in others:
                _check_same_project(ledger, bucket, other)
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
            _check_same_project(actions.ledger, bucket, other)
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


def _check_same_project(ledger: Ledger, bucket: int, other: int) -> None:
    if catalog.project_of_bucket(ledger.connection, other) != ledger.project:
        raise InputError(f"Buckets {bucket} and {other} belong to different projects.")


def _ids(report_ids: Collection[str]) -> list[str]:
    return [storable(str(id)) for id in ([report_ids] if isinstance(report_ids, str | int) else report_ids)]
