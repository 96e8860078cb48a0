"""Moving and deleting stored reports."""

from collections.abc import Collection, Sequence
from typing import Any, get_args

import sqlalchemy as sa

from samecrash.model import Decider
from samecrash.storage import schema
from samecrash.storage.rows import random_number
from samecrash.storage.schema import buckets, events, placements, reports, suggestions, tallies, variants
from samecrash.storage.sql import KEYS, PROJECT, Row, lookup, upsert


def _change(connection: sa.Connection, statement: Any, keys: Collection[Any], project: int = 0) -> None:
    for _ in lookup(connection, statement.returning(sa.literal_column("1")), keys, project):
        pass


def _moved_to(target: int, how: str, decided_by: Any) -> sa.Update:
    step = "/" + sa.cast(reports.c.bucket, sa.Text) + f":{how}:" + reports.c.decided_by
    return reports.update().values(bucket=target, trail=reports.c.trail + step, decided_by=decided_by)


def move_all(connection: sa.Connection, source: int, target: int, by: Decider | None = None) -> None:
    """A person who merges places the report that opened the bucket. Its guesses stay guesses."""
    decided_by = (
        sa.case((reports.c.opened, by), else_=reports.c.decided_by)
        if by == "person"
        else reports.c.decided_by
    )
    connection.execute(_moved_to(target, "merged", decided_by).where(reports.c.bucket == source))


def move(connection: sa.Connection, sequence_numbers: Collection[int], target: int, by: Decider) -> None:
    _change(connection, _moved_to(target, "split", by).where(reports.c.seq.in_(KEYS)), sequence_numbers)


def reassign(connection: sa.Connection, sequence_numbers: Collection[int], target: int) -> None:
    """Move reports as if they had always been there."""
    _change(
        connection, reports.update().values(bucket=target).where(reports.c.seq.in_(KEYS)), sequence_numbers
    )


def move_back(connection: sa.Connection, holder: int, origin: int, how: str) -> None:
    """Return the reports whose last move was to be "merged" or "split" from `origin`."""
    for decider in get_args(Decider):
        step = f"/{origin}:{how}:{decider}"
        earlier = sa.func.substr(reports.c.trail, 1, sa.func.length(reports.c.trail) - len(step))
        came = reports.update().where(reports.c.bucket == holder, reports.c.trail.endswith(step))
        connection.execute(came.values(bucket=origin, trail=earlier, decided_by=decider))


def count_merged_from(connection: sa.Connection, holder: int, origin: int) -> int:
    came = sa.or_(*(reports.c.trail.endswith(f"/{origin}:merged:{decider}") for decider in get_args(Decider)))
    return connection.execute(sa.select(sa.func.count()).where(reports.c.bucket == holder, came)).scalar_one()


def members(
    connection: sa.Connection, bucket: int, seq: int | None = None, label: str | None = None
) -> Sequence[Row]:
    """A bucket's reports in order of arrival: all, or the one with `seq` and those with `label`."""
    names = ("seq", "id", "variant", "label", "ticket", "decided_by", "opened", "trail")
    query = sa.select(*(reports.c[name] for name in names), reports.c.body.is_not(None).label("has_body"))
    if seq is not None:
        query = query.where(
            (reports.c.seq == seq) | (reports.c.label == label) if label else reports.c.seq == seq
        )
    return connection.execute(query.where(reports.c.bucket == bucket).order_by(reports.c.seq)).all()


def update_report(connection: sa.Connection, project: int, id: str, **values: Any) -> None:
    connection.execute(
        reports.update().where(reports.c.project == project, reports.c.id == id).values(values)
    )


def set_variants(connection: sa.Connection, changes: Sequence[tuple[int, int]]) -> None:
    """Give each report, by sequence number, its variant."""
    if changes:
        statement = (
            reports.update().where(reports.c.seq == sa.bindparam("at")).values(variant=sa.bindparam("now"))
        )
        connection.execute(statement, [{"at": seq, "now": row} for seq, row in changes])


def update_event(connection: sa.Connection, event: int, **values: Any) -> None:
    connection.execute(events.update().where(events.c.id == event).values(values))


def pass_on_suggestions(
    connection: sa.Connection, source: int, target: int, refused: Collection[int]
) -> None:
    """Suggest for `target` what was suggested for `source`, which goes into it."""
    for side, far_side in (("bucket", "other"), ("other", "bucket")):
        rows = connection.execute(sa.select(suggestions).where(suggestions.c[side] == source)).mappings()
        copies = [{**row, side: target} for row in rows if row[far_side] not in (target, *refused)]
        upsert(connection, suggestions, copies, score="greatest")


def drop_suggestions(connection: sa.Connection, bucket: int, report_ids: Collection[str]) -> None:
    """Those that rest on reports which the bucket no longer holds."""
    for side, report in (("bucket", "report"), ("other", "other_report")):
        stale = suggestions.delete().where(suggestions.c[side] == bucket, suggestions.c[report].in_(KEYS))
        _change(connection, stale, report_ids)


def delete_reports(connection: sa.Connection, project: int, ids: Collection[str]) -> None:
    _change(
        connection, reports.delete().where(reports.c.project == PROJECT, reports.c.id.in_(KEYS)), ids, project
    )


def erase_unused_variants(connection: sa.Connection, project: int, rows: Collection[int]) -> None:
    """Empty those of `rows` that no report has any more. The row numbers stay, for the matcher's sake."""
    placed = sa.exists().where(
        placements.c.project == variants.c.project, placements.c.variant == variants.c.row
    )
    unused = variants.update().where(variants.c.project == PROJECT, variants.c.row.in_(KEYS), ~placed)
    erased = unused.values(fingerprint=None, profile=b"", frames=b"").returning(variants.c.row)
    if list(lookup(connection, erased, rows, project)):
        note_erasure(connection)


def note_erasure(connection: sa.Connection) -> None:
    connection.execute(schema.state.update().values(erasures=random_number()))


def delete_empty_buckets(connection: sa.Connection, ids: Collection[int]) -> None:
    """Remove buckets and every mention of them."""
    for column in (events.c.bucket, events.c.other, suggestions.c.bucket, suggestions.c.other, buckets.c.id):
        _change(connection, column.table.delete().where(column.in_(KEYS)), ids)
    labels = schema.labels
    _change(connection, labels.update().where(labels.c.bucket.in_(KEYS)).values(bucket=None), ids)


def clear_project(connection: sa.Connection, project: int, *tables: sa.Table) -> None:
    for table in tables:
        connection.execute(table.delete().where(schema.in_project(table, project)))


def delete_project(connection: sa.Connection, project: int) -> None:
    derived = (placements, tallies, variants, schema.releases)
    clear_project(connection, project, *derived, events, suggestions, schema.labels, reports, buckets)
    connection.execute(schema.projects.delete().where(schema.projects.c.id == project))
    note_erasure(connection)


def expire_bodies(connection: sa.Connection, before: float, after: int, span: int) -> int | None:
    """Drop the old bodies among `span` sequence numbers past `after`, but not a variant's sample.

    Returns how many, or None when no report is left past `after`.
    """
    if connection.scalar(sa.select(reports.c.seq).where(reports.c.seq > after).limit(1)) is None:
        return None
    is_sample = sa.exists().where(
        placements.c.project == reports.c.project,
        placements.c.variant == reports.c.variant,
        placements.c.sample == reports.c.id,
    )
    old = (reports.c.created < before) & reports.c.body.is_not(None) & ~is_sample
    statement = reports.update().where(reports.c.seq.between(after + 1, after + span), old).values(body=None)
    return connection.execute(statement).rowcount
