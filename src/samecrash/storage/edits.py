"""Moving and deleting stored reports, and counting their buckets again."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, get_args

import sqlalchemy as sa

from samecrash.model import Decider
from samecrash.storage import schema
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import DAY, random_number
from samecrash.storage.schema import buckets, events, placements, reports, suggestions, tallies, variants
from samecrash.storage.sql import KEYS, PROJECT, insert, lookup


def _change(connection: sa.Connection, statement: Any, keys: Collection[Any], project: int = 0) -> None:
    for _ in lookup(connection, statement.returning(sa.literal_column("1")), keys, project):
        pass


def _moved_to(target: int, how: str, by: Decider | None = None) -> sa.Update:
    step = "/" + sa.cast(reports.c.bucket, sa.Text) + f":{how}:" + reports.c.decided_by
    return reports.update().values(
        bucket=target, trail=reports.c.trail + step, decided_by=by or reports.c.decided_by
    )


def move_all(connection: sa.Connection, source: int, target: int) -> None:
    connection.execute(_moved_to(target, "merged").where(reports.c.bucket == source))


def move(connection: sa.Connection, sequence_numbers: Collection[int], target: int, by: Decider) -> None:
    _change(connection, _moved_to(target, "split", by).where(reports.c.seq.in_(KEYS)), sequence_numbers)


def move_back(connection: sa.Connection, holder: int, origin: int, how: str) -> None:
    """Return the reports whose last move was to be "merged" or "split" from `origin`."""
    for decider in get_args(Decider):
        step = f"/{origin}:{how}:{decider}"
        earlier = sa.func.substr(reports.c.trail, 1, sa.func.length(reports.c.trail) - len(step))
        came = reports.update().where(reports.c.bucket == holder, reports.c.trail.endswith(step))
        connection.execute(came.values(bucket=origin, trail=earlier, decided_by=decider))


def move_followers(connection: sa.Connection, holder: int, origin: int, after: int) -> None:
    """Send `origin` the repeats of its crashes that first reached `holder` past the sequence number."""
    held = reports.c.bucket == holder
    theirs = set(
        connection.scalars(sa.select(reports.c.variant).where(reports.c.bucket == origin).distinct())
    )
    firsts = sa.select(reports.c.variant, sa.func.min(reports.c.seq)).where(held).group_by(reports.c.variant)
    late = [variant for variant, first in connection.execute(firsts) if variant in theirs and first > after]
    guessed = (reports.c.decided_by == "samecrash") & (reports.c.trail == "") & ~reports.c.opened
    _change(
        connection,
        reports.update().where(held, guessed, reports.c.variant.in_(KEYS)).values(bucket=origin),
        late,
    )


def members(connection: sa.Connection, bucket: int) -> Sequence[Any]:
    columns = (
        reports.c.seq,
        reports.c.id,
        reports.c.variant,
        reports.c.label,
        reports.c.ticket,
        reports.c.decided_by,
    )
    return connection.execute(
        sa.select(*columns).where(reports.c.bucket == bucket).order_by(reports.c.seq)
    ).all()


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


def mark_undone(connection: sa.Connection, event: int) -> None:
    connection.execute(events.update().where(events.c.id == event).values(undone=True))


def recount(ledger: Ledger, ids: Collection[int], profile_of: Callable[[str], bytes]) -> None:
    """Derive the placements, tallies and counters of these buckets from their reports."""
    ledger.flush()
    connection, project = ledger.connection, ledger.project.id
    before = sa.select(placements).where(placements.c.bucket.in_(ids))
    profiles = {(row.variant, row.sample): row.profile for row in connection.execute(before)}
    placed: dict[tuple[int, int], dict[str, Any]] = {}
    days: Counter[tuple[int, int, str]] = Counter()
    for id in ids:
        bucket = ledger.bucket(id)
        seen: list[float] = []
        bucket.unresolved = 0
        columns = (reports.c[name] for name in ("id", "variant", "created", "release", "resolved"))
        anchor = reports.c.opened | (reports.c.decided_by != "samecrash")
        query: Any = (
            sa.select(*columns, anchor)
            .where(reports.c.bucket == id)
            .order_by(reports.c.body.is_(None), reports.c.seq)
        )
        for report, variant, created, release, resolved, is_anchor in connection.execute(query):
            if (place := placed.get((variant, id))) is None:
                # The oldest is an anchor in any case, or a bucket that lost its founder would have none.
                place = {"sample": report, "anchor": not seen, "count": 0, "last_seen": created}
                placed[variant, id] = place
            place["count"] += 1
            place["anchor"] |= is_anchor
            place["last_seen"] = max(place["last_seen"], created)
            days[id, int(created // DAY), release or ""] += 1
            bucket.unresolved += resolved is False
            seen.append(created)
        bucket.count = len(seen)
        if seen:
            bucket.first_seen, bucket.last_seen = min(seen), max(seen)
        ledger.save(bucket)
    for (variant, id), place in placed.items():
        key = variant, place["sample"]
        profile = profiles[key] if key in profiles else profile_of(place["sample"])
        place.update(project=project, variant=variant, bucket=id, profile=profile)
    for table in (placements, tallies):
        connection.execute(table.delete().where(table.c.bucket.in_(ids)))
    insert(connection, placements, list(placed.values()))
    insert(
        connection, tallies, [dict(zip(tallies.c.keys(), (*key, n), strict=True)) for key, n in days.items()]
    )
    ledger.flush()


def delete_reports(connection: sa.Connection, project: int, ids: Collection[str]) -> None:
    _change(
        connection, reports.delete().where(reports.c.project == PROJECT, reports.c.id.in_(KEYS)), ids, project
    )
    for side, report in (
        (suggestions.c.bucket, suggestions.c.report),
        (suggestions.c.other, suggestions.c.other_report),
    ):
        mine = side.in_(sa.select(buckets.c.id).where(buckets.c.project == PROJECT))
        _change(connection, suggestions.delete().where(report.in_(KEYS), mine), ids, project)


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


def delete_empty_bucket(connection: sa.Connection, id: int) -> None:
    """Remove a bucket, those that were merged into it, and every mention of them."""
    ids = [id]
    for successor in ids:
        ids += connection.scalars(sa.select(buckets.c.id).where(buckets.c.merged_into == successor))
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
