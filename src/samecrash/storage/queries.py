"""Reading buckets, reports and history."""

import logging
from collections.abc import Collection, Iterator
from typing import Any, get_args

import sqlalchemy as sa

from samecrash.errors import NotFoundError, SamecrashError
from samecrash.model import Bucket, Event, Order, Project, Report, StatusFilter, Stored, Suggestion, Variant
from samecrash.storage import schema
from samecrash.storage.rows import BucketRow, frames_as_body, moment, pack_body, report_of
from samecrash.storage.schema import buckets, events, placements, projects, reports, tallies, variants
from samecrash.storage.sql import KEYS, ROWS_AT_ONCE, Row, holds, lookup, stream

_ORDERS = {"count": buckets.c["count"], "recent": buckets.c.last_seen, "new": buckets.c.first_seen}
_REOPENED = sa.select(events.c.id).where(
    events.c.bucket == sa.bindparam("bucket"),
    events.c.at > sa.bindparam("since"),
    events.c.kind == "reopened",
    events.c.by == "person",
    ~events.c.undone,
)
_WITH_UID = sa.select(buckets.c.id, buckets.c.project).where(buckets.c.uid == sa.bindparam("uid"))
_EVENT_TIMES = sa.select(events.c.at, events.c.other).where(
    events.c.bucket == sa.bindparam("bucket"), events.c.kind == sa.bindparam("kind")
)


def _page(query: Any, limit: int | None, offset: int = 0) -> Any:
    def bounded(number: int) -> int:
        return min(max(number, 0), schema.LARGEST)

    return query.limit(None if limit is None else bounded(limit)).offset(bounded(offset))


def _public(connection: sa.Connection, query: Any) -> list[Bucket]:
    names = {row.id: row.name for row in connection.execute(sa.select(projects))}
    return [BucketRow(**row._asdict()).public(names[row.project]) for row in connection.execute(query)]


def _has(status: StatusFilter) -> Any:
    return buckets.c.regressed if status == "regressed" else buckets.c.status == status


def _chosen(project: Project | None, status: StatusFilter | None, search: str) -> Iterator[Any]:
    # `+ 0` keeps the planner off an index: here those that would not give the order, or that jump
    # through the table for a search, which reads all of it anyway.
    words = search.split()[:20]
    yield buckets.c["count"] + 0 > 0
    if project:
        yield (buckets.c.project + 0 if words else buckets.c.project) == project.id
    if status:
        yield _has(status)
    searched = (buckets.c.title, buckets.c.culprit, sa.type_coerce(buckets.c.tickets, schema.Text))
    for word in words:
        # The databases ignore case only in ASCII.
        spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
        yield sa.or_(*(holds(column, schema.storable(it[:500])) for column in searched for it in spellings))


def list_buckets(
    connection: sa.Connection,
    project: Project | None,
    status: StatusFilter | None,
    search: str,
    order: Order,
    limit: int | None,
    offset: int,
) -> list[Bucket]:
    query = sa.select(buckets).where(*_chosen(project, status, search))
    return _public(
        connection, _page(query.order_by(_ORDERS[order].desc(), buckets.c.id.desc()), limit, offset)
    )


def count_buckets(
    connection: sa.Connection, project: Project | None, status: StatusFilter | None, search: str
) -> int:
    query = sa.select(sa.func.count()).select_from(buckets).where(*_chosen(project, status, search))
    return connection.execute(query).scalar_one()


def buckets_by_id(connection: sa.Connection, ids: Collection[int]) -> dict[int, Bucket]:
    return {found.id: found for found in _public(connection, sa.select(buckets).where(buckets.c.id.in_(ids)))}


def count_by_status(connection: sa.Connection, project: Project | None) -> dict[str, int]:
    counts: dict[str, Any] = {"all": sa.func.count()}
    counts |= {name: sa.func.count().filter(_has(name)) for name in get_args(StatusFilter)}
    row = connection.execute(sa.select(*counts.values()).where(*_chosen(project, None, ""))).one()
    return dict(zip(counts, row, strict=True))


def count_reports(connection: sa.Connection, project: Project | None) -> int:
    query = sa.select(sa.func.sum(buckets.c["count"])).where(*_chosen(project, None, ""))
    return int(connection.scalar(query) or 0)


def stand_in_body(connection: sa.Connection, project: int, variant: int) -> bytes:
    """A body for a report that lost its own: that of an identical crash, or else just the frames."""
    body = connection.scalar(
        sa.select(reports.c.body)
        .join(placements, (placements.c.project == reports.c.project) & (placements.c.sample == reports.c.id))
        .where(placements.c.project == project, placements.c.variant == variant, reports.c.body.is_not(None))
        .limit(1)
    )
    frames = sa.select(variants.c.frames).where(variants.c.project == project, variants.c.row == variant)
    return body or frames_as_body(connection.execute(frames).scalar_one())


def stored(connection: sa.Connection, row: Row, project: Project, stand_in: bytes | None = None) -> Stored:
    """`stand_in` is the body to use if retention has dropped the report's own."""
    try:
        body = row.body or stand_in or stand_in_body(connection, project.id, row.variant)
        return Stored(report_of(row, project.name, body), row.bucket, row.decided_by, row.body is None)
    except SamecrashError as error:
        logging.getLogger("samecrash").warning("The text of report %s is lost. %s", row.id, error)
        return Stored(report_of(row, project.name, pack_body(Report(""))), row.bucket, row.decided_by, True)


def report(connection: sa.Connection, project: Project, id: str) -> Stored:
    row = connection.execute(
        sa.select(reports).where(reports.c.project == project.id, reports.c.id == id)
    ).first()
    if row is None:
        raise NotFoundError(f"There is no report {id!r} in project {project.name!r}.")
    return stored(connection, row, project)


def reports_of(
    connection: sa.Connection, project: Project, bucket: int, limit: int, offset: int
) -> list[Stored]:
    query = (
        sa.select(reports)
        .where(reports.c.bucket == bucket)
        .order_by(reports.c.created.desc(), reports.c.seq.desc())
    )
    return [stored(connection, row, project) for row in connection.execute(_page(query, limit, offset)).all()]


def founder(connection: sa.Connection, bucket: int) -> str:
    """The id of the report that a bucket stands for: the earliest of those moved least."""
    query = sa.select(reports.c.id).where(reports.c.bucket == bucket)
    id = connection.scalar(query.order_by(sa.func.length(reports.c.trail), reports.c.seq).limit(1))
    if id is None:
        raise NotFoundError(f"Bucket {bucket} holds no reports.")
    return str(id)


def last_arrival(connection: sa.Connection, project: int) -> str:
    query = sa.select(reports.c.id).where(reports.c.project + 0 == project)
    return str(connection.scalar(query.order_by(reports.c.seq.desc()).limit(1)))


def with_predecessors(connection: sa.Connection, bucket: int) -> list[int]:
    """A bucket, and all that lead to it."""
    ids = [bucket]
    for successor in ids:
        ids += connection.scalars(sa.select(buckets.c.id).where(buckets.c.merged_into == successor))
    return ids


def releases_since(connection: sa.Connection, bucket: int, since: float) -> list[str | None]:
    query = sa.select(reports.c.release).where(reports.c.bucket == bucket, reports.c.created > since)
    return list(connection.scalars(query.distinct()))


def reopened_since(connection: sa.Connection, bucket: int, since: float) -> bool:
    """Whether a person has reopened the bucket."""
    return connection.scalar(_REOPENED, {"bucket": bucket, "since": since}) is not None


def variants_of(connection: sa.Connection, bucket: int, limit: int | None) -> list[Variant]:
    count = placements.c["count"]
    query = sa.select(placements.c.sample, count, placements.c.last_seen).where(placements.c.bucket == bucket)
    rows = connection.execute(_page(query.order_by(count.desc(), placements.c.variant), limit))
    return [Variant(sample, count, moment(seen)) for sample, count, seen in rows]


def counts_by_day(connection: sa.Connection, ids: Collection[int], first_day: int) -> Iterator[Row]:
    """Rows of bucket, day and count."""
    query = (
        sa.select(tallies.c.bucket, tallies.c.day, sa.func.sum(tallies.c["count"]))
        .where(tallies.c.bucket.in_(KEYS), tallies.c.day >= first_day)
        .group_by(tallies.c.bucket, tallies.c.day)
    )
    return lookup(connection, query, ids)


def counts_by_release(connection: sa.Connection, bucket: int) -> dict[str, int]:
    total = sa.func.sum(tallies.c["count"])
    query = sa.select(tallies.c.release, total).where(tallies.c.bucket == bucket, tallies.c.release != "")
    rows = connection.execute(query.group_by(tallies.c.release).order_by(total.desc(), tallies.c.release))
    return {release: int(count) for release, count in rows}


def find_events(
    connection: sa.Connection,
    *,
    bucket: int | None = None,
    kinds: Collection[str] = (),
    by: Collection[str] = (),
    in_force: bool = False,
    after: int = 0,
    newest_first: bool = False,
    limit: int | None = None,
) -> list[Event]:
    query = (
        sa.select(events)
        .where(events.c.id > after)
        .order_by(events.c.id.desc() if newest_first else events.c.id)
    )
    if bucket is not None:
        query = query.where((events.c.bucket == bucket) | (events.c.other == bucket))
    if kinds:
        query = query.where(events.c.kind.in_(kinds))
    if by:
        query = query.where(events.c.by.in_(by))
    if in_force:
        query = query.where(~events.c.undone)
    rows = connection.execute(_page(query, limit))
    return [
        Event(it.id, it.bucket, it.other, moment(it.at), it.kind, it.by, it.undone, it.detail) for it in rows
    ]


def _open_suggestions(project: Project | None, *columns: Any) -> Any:
    table, other = schema.suggestions, buckets.alias()
    refusal = sa.exists().where(
        events.c.kind == "rejected",
        ~events.c.undone,
        events.c.other.is_not(None),
        ((events.c.bucket == table.c.bucket) & (events.c.other == table.c.other))
        | ((events.c.bucket == table.c.other) & (events.c.other == table.c.bucket)),
    )
    return (
        sa.select(*columns)
        .join_from(table, buckets, buckets.c.id == table.c.bucket)
        .join(other, other.c.id == table.c.other)
        .where(buckets.c["count"] + 0 > 0, other.c["count"] + 0 > 0, ~refusal)
        .where(buckets.c.project + 0 == project.id if project else sa.true())
    )


def count_suggestions(connection: sa.Connection, project: Project | None, most: int) -> int:
    return len(connection.execute(_open_suggestions(project, schema.suggestions.c.bucket).limit(most)).all())


def list_suggestions(
    connection: sa.Connection, project: Project | None, bucket: int | None, limit: int, offset: int
) -> list[Suggestion]:
    table = schema.suggestions
    query = _open_suggestions(project, table).order_by(table.c.score.desc(), table.c.bucket, table.c.other)
    if bucket is not None:
        query = query.where((table.c.bucket == bucket) | (table.c.other == bucket))
    rows = connection.execute(_page(query, min(limit, 1_000), offset)).all()
    by_id = buckets_by_id(connection, {id for row in rows for id in (row.bucket, row.other)})
    return [
        Suggestion(by_id[row.bucket], by_id[row.other], row.score, row.report, row.other_report)
        for row in rows
    ]


def newest_frames(connection: sa.Connection, limit: int) -> list[bytes]:
    """The packed frames of the newest variants, oldest first."""
    query = sa.select(variants.c.frames).where(variants.c.fingerprint.is_not(None))
    return list(connection.scalars(query.order_by(variants.c.row.desc()).limit(limit)))[::-1]


def reports_in(connection: sa.Connection, project: int, newest: int | None = None) -> Iterator[Row]:
    """A project's reports in order of arrival, or only its newest."""
    # `+ 0` keeps the planner on the sequence instead of sorting the whole project for every page.
    mine = reports.c.project + 0 == project
    before = sa.select(reports.c.seq).where(mine).order_by(reports.c.seq.desc()).offset(newest).limit(1)
    after = (newest and connection.scalar(before)) or 0
    return stream(connection, sa.select(reports).where(mine), reports.c.seq, after)


def rows_of(connection: sa.Connection, table: sa.Table, project: int) -> Iterator[Row]:
    """A project's rows of any table, in key order."""
    query = sa.select(table).where(schema.in_project(table, project)).order_by(*table.primary_key)
    return iter(connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)))


def bucket_with_uid(connection: sa.Connection, project: int, uid: int) -> int | None:
    return next(
        (row.id for row in connection.execute(_WITH_UID, {"uid": uid}).all() if row.project == project), None
    )


def has_event(connection: sa.Connection, bucket: int, other: int | None, kind: str, at: float) -> bool:
    rows = connection.execute(_EVENT_TIMES, {"bucket": bucket, "kind": kind}).all()
    return any((moment(row.at), row.other) == (moment(at), other) for row in rows)


def variants_with_expired_reports(connection: sa.Connection, project: int) -> list[int]:
    query = sa.select(reports.c.variant).where(reports.c.project == project, reports.c.body.is_(None))
    return list(connection.scalars(query.distinct()))


def all_buckets(connection: sa.Connection, project: Project | None) -> Iterator[Row]:
    """Merged ones too, by id."""
    query = sa.select(buckets).where(buckets.c.project + 0 == project.id) if project else sa.select(buckets)
    return stream(connection, query, buckets.c.id)
