"""The part of `Store` that only reads."""

from collections.abc import Collection
from datetime import date, timedelta
from typing import get_args
from urllib.parse import quote

import sqlalchemy as sa

from samecrash.config import Settings
from samecrash.errors import InputError
from samecrash.model import (
    DEFAULT_PROJECT,
    Bucket,
    Decider,
    Event,
    Order,
    Project,
    StatusFilter,
    Stored,
    Suggestion,
    Variant,
)
from samecrash.storage import catalog, queries
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import BucketRow
from samecrash.store.core import Core

_DAY_ZERO = date(1970, 1, 1)


class Browsing:
    """Where `project` is None, lists and counts cover all projects."""

    _core: Core

    @property
    def settings(self) -> Settings:
        return self._core.reader.settings

    def projects(self) -> list[Project]:
        with self._core.database.read() as connection:
            return catalog.all_projects(connection)

    def project(self, name: str = DEFAULT_PROJECT) -> Project:
        with self._core.database.read() as connection:
            return catalog.named_project(connection, name)

    def bucket(self, bucket: int) -> Bucket:
        with self._core.database.read() as connection:
            project, row = _successor(connection, bucket)
            return row.public(project.name)

    def buckets(
        self,
        project: str | None = None,
        *,
        status: StatusFilter | None = None,
        search: str = "",
        order: Order = "count",
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Bucket]:
        """`search` wants each of its words in the title, culprit or tickets."""
        for given, known in ((order, get_args(Order)), (status or "open", get_args(StatusFilter))):
            if given not in known:
                raise InputError(f"{given!r} is none of {', '.join(known)}.")
        with self._core.database.read() as connection:
            return queries.list_buckets(
                connection, _project(connection, project), status, search, order, limit, offset
            )

    def count_buckets(
        self, project: str | None = None, *, status: StatusFilter | None = None, search: str = ""
    ) -> int:
        with self._core.database.read() as connection:
            return queries.count_buckets(connection, _project(connection, project), status, search)

    def buckets_by_id(self, ids: Collection[int]) -> dict[int, Bucket]:
        """The buckets of some matches, in one query."""
        with self._core.database.read() as connection:
            return queries.buckets_by_id(connection, ids)

    def count_by_status(self, project: str | None = None) -> dict[str, int]:
        """Buckets for each `status` that `buckets` takes, and under "all"."""
        with self._core.database.read() as connection:
            return queries.count_by_status(connection, _project(connection, project))

    def count_suggestions(self, project: str | None = None, most: int = 1_000) -> int:
        with self._core.database.read() as connection:
            return queries.count_suggestions(connection, _project(connection, project), most)

    def count_reports(self, project: str | None = None) -> int:
        with self._core.database.read() as connection:
            return queries.count_reports(connection, _project(connection, project))

    def report(self, report_id: str, project: str | None = None) -> Stored:
        with self._core.database.read() as connection:
            return queries.report(
                connection, catalog.named_project(connection, project or DEFAULT_PROJECT), str(report_id)
            )

    def reports(self, bucket: int, limit: int = 20, offset: int = 0) -> list[Stored]:
        """Newest first."""
        with self._core.database.read() as connection:
            project, row = _successor(connection, bucket)
            return queries.reports_of(connection, project, row.id, limit, offset)

    def variants(self, bucket: int, limit: int | None = None) -> list[Variant]:
        """The bucket's distinct crashes, most frequent first."""
        with self._core.database.read() as connection:
            return queries.variants_of(connection, _successor(connection, bucket)[1].id, limit)

    def history(self, bucket: int, limit: int | None = None) -> list[Event]:
        """Newest first."""
        with self._core.database.read() as connection:
            id = _successor(connection, bucket)[1].id
            return queries.find_events(connection, bucket=id, newest_first=True, limit=limit)

    def releases(self, bucket: int) -> dict[str, int]:
        """Reports by release, most first."""
        with self._core.database.read() as connection:
            return queries.counts_by_release(connection, _successor(connection, bucket)[1].id)

    def daily_counts(self, buckets: Collection[int], since: date = date.min) -> dict[int, dict[date, int]]:
        """Reports by UTC day, for each of these unmerged buckets. Days with none are left out."""
        counts: dict[int, dict[date, int]] = {bucket: {} for bucket in buckets}
        with self._core.database.read() as connection:
            for bucket, day, count in queries.counts_by_day(connection, buckets, (since - _DAY_ZERO).days):
                counts[bucket][_DAY_ZERO + timedelta(day)] = int(count)
        return counts

    def suggestions(
        self, project: str | None = None, *, bucket: int | None = None, limit: int = 50, offset: int = 0
    ) -> list[Suggestion]:
        """Merges that wait for a person's answer, likeliest first."""
        with self._core.database.read() as connection:
            return queries.list_suggestions(connection, _project(connection, project), bucket, limit, offset)

    def events(
        self,
        after: int = 0,
        *,
        kinds: Collection[str] = (),
        by: Collection[Decider] = (),
        limit: int = 100,
        newest_first: bool = False,
    ) -> list[Event]:
        """The history of all buckets past the event id `after`. Ids are committed in order."""
        with self._core.database.read() as connection:
            return queries.find_events(
                connection, after=after, kinds=kinds, by=by, limit=limit, newest_first=newest_first
            )

    def cursor(self, name: str) -> int | None:
        with self._core.database.read() as connection:
            return catalog.cursor(connection, name)

    def ticket_url(self, ticket: str) -> str | None:
        """The ticket's web address: itself if it is one, or else by the `ticket_url` setting."""
        if ticket.lower().startswith(("https://", "http://")):
            return ticket
        template = self.settings.ticket_url
        if template.lower().startswith(("https://", "http://")):
            return template.replace("{ticket}", quote(ticket.removeprefix("#"), safe=""))
        return None


def _project(connection: sa.Connection, name: str | None) -> Project | None:
    return None if name is None else catalog.named_project(connection, name)


def _successor(connection: sa.Connection, bucket: int) -> tuple[Project, BucketRow]:
    project = catalog.project_of_bucket(connection, bucket)
    return project, Ledger(connection, project).successor(bucket)
