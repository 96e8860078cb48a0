"""Bringing placements, tallies and counters in line after reports have moved."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

import sqlalchemy as sa

from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import DAY, BucketRow, is_anchor
from samecrash.storage.schema import placements, reports, tallies
from samecrash.storage.sql import insert, upsert

_COUNTED = ("id", "variant", "created", "release", "resolved", "fixed_at", "opened", "decided_by")


def fold(ledger: Ledger, source_id: int, target_id: int) -> None:
    """Add all of one bucket's counts to another's, at a cost that does not grow with the other."""
    for table, rules in (
        (placements, {"count": "added", "anchor": "either", "last_seen": "greatest"}),
        (tallies, {"count": "added"}),
    ):
        taken = ledger.connection.execute(table.delete().where(table.c.bucket == source_id).returning(table))
        upsert(ledger.connection, table, [{**row, "bucket": target_id} for row in taken.mappings()], **rules)
    source, target = ledger.bucket(source_id), ledger.bucket(target_id)
    target.include(source.count, source.first_seen, source.last_seen, source.unresolved, source.fixed_at)
    source.count = 0
    ledger.save(source)
    ledger.save(target)


def restate(ledger: Ledger, bucket: BucketRow, was: dict[str, Any], now: dict[str, Any]) -> None:
    """Count a change in what a tracker says of one report, which is written already."""
    bucket.unresolved -= was["resolved"] is False
    if was["fixed_at"] is not None and was["fixed_at"] == bucket.fixed_at:
        latest = sa.select(sa.func.max(reports.c.fixed_at)).where(reports.c.bucket == bucket.id)
        bucket.fixed_at = ledger.connection.scalar(latest)
    bucket.include(0, now["created"], now["created"], now["resolved"] is False, now["fixed_at"])
    ledger.save(bucket)


def recount(ledger: Ledger, ids: Collection[int], profile_of: Callable[[str], bytes]) -> None:
    """Derive the counts of these buckets from their reports."""
    ledger.flush()
    connection = ledger.connection
    before = sa.select(placements).where(placements.c.bucket.in_(ids))
    profiles = {(row.variant, row.sample): row.profile for row in connection.execute(before)}
    counted = [_count(ledger, ledger.bucket(id)) for id in ids]
    placed = [place for places, _ in counted for place in places]
    for place in placed:
        key = place["variant"], place["sample"]
        place["profile"] = profiles[key] if key in profiles else profile_of(place["sample"])
    for table, rows in ((placements, placed), (tallies, [day for _, days in counted for day in days])):
        connection.execute(table.delete().where(table.c.bucket.in_(ids)))
        insert(connection, table, rows)
    ledger.flush()


def _count(ledger: Ledger, bucket: BucketRow) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Set a bucket's counters, and return its rows of `placements` and `tallies`."""
    bucket.count, bucket.unresolved, bucket.fixed_at = 0, 0, None
    ledger.save(bucket)
    placed: dict[int, dict[str, Any]] = {}
    days: Counter[tuple[int, str]] = Counter()
    query = sa.select(*(reports.c[name] for name in _COUNTED)).where(reports.c.bucket == bucket.id)
    # Those with a body come first, to become the samples.
    rows = ledger.connection.execute(query.order_by(reports.c.body.is_(None), reports.c.seq)).all()
    for row in rows:
        if (place := placed.get(row.variant)) is None:
            place = placed[row.variant] = {
                "project": bucket.project,
                "variant": row.variant,
                "bucket": bucket.id,
                "sample": row.id,
                "anchor": False,
                "count": 0,
                "last_seen": row.created,
            }
        place["count"] += 1
        place["anchor"] |= is_anchor(row.opened, row.decided_by)
        place["last_seen"] = max(place["last_seen"], row.created)
        days[int(row.created // DAY), row.release or ""] += 1
        bucket.include(1, row.created, row.created, row.resolved is False, row.fixed_at)
    if rows and not any(place["anchor"] for place in placed.values()):
        # It has lost the report that opened it, so the oldest takes that place.
        heir = (reports.c.project == bucket.project) & (reports.c.id == rows[0].id)
        ledger.connection.execute(reports.update().where(heir).values(opened=True))
        placed[rows[0].variant]["anchor"] = True
    tallied = [
        {"bucket": bucket.id, "day": day, "release": release, "count": count}
        for (day, release), count in days.items()
    ]
    return list(placed.values()), tallied
