"""Resolving, muting and reopening, by a person, a tracker or a regression."""

import time
from typing import Any, NamedTuple

from samecrash.model import Decider, Status
from samecrash.storage import queries
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import BucketRow
from samecrash.store.releases import is_older

_FIELDS = ("status", "regressed", "resolved_at", "resolved_in")
_EVENTS = {"open": "reopened", "resolved": "resolved", "muted": "muted"}


class Tickets(NamedTuple):
    """What trackers say of a bucket's reports."""

    unresolved: int = 0
    fixed_at: float | None = None


def tickets_of(bucket: BucketRow) -> Tickets:
    return Tickets(bucket.unresolved, bucket.fixed_at)


def snapshot(bucket: BucketRow) -> dict[str, Any]:
    return {name: getattr(bucket, name) for name in (*_FIELDS, *Tickets._fields)}


def return_to(ledger: Ledger, bucket: BucketRow, before: dict[str, Any]) -> None:
    """Go back to a snapshot, and take in again what trackers and reports have brought since."""
    for name in _FIELDS:
        setattr(bucket, name, before[name])
    ledger.save(bucket)
    follow_tracker(ledger, bucket, Tickets(before["unresolved"], before["fixed_at"]))
    regress_if_due(ledger, bucket)


def set_status(
    ledger: Ledger,
    bucket: BucketRow,
    status: Status,
    by: Decider,
    release: str | None = None,
    at: float | None = None,
) -> None:
    if (bucket.status, bucket.resolved_in, bucket.regressed) == (status, release, False):
        return
    ledger.record(
        _EVENTS[status], bucket.id, by, at=at, detail={"before": snapshot(bucket), "release": release}
    )
    bucket.status, bucket.regressed, bucket.resolved_in = status, False, release
    bucket.resolved_at = (time.time() if at is None else at) if status == "resolved" else None
    ledger.save(bucket)


def regress_if_newer(
    ledger: Ledger, bucket: BucketRow, created: float, release: str | None, by: Decider
) -> bool:
    """Reopen a resolved bucket for a crash that its fix should have stopped."""
    if bucket.resolved_at is None or created <= bucket.resolved_at:
        return False
    if bucket.resolved_in and release and is_older(ledger, release, bucket.resolved_in, bucket.resolved_at):
        return False
    ledger.record("regressed", bucket.id, by, detail={"release": release})
    bucket.status, bucket.regressed, bucket.resolved_at, bucket.resolved_in = "open", True, None, None
    ledger.save(bucket)
    return True


def regress_if_due(ledger: Ledger, bucket: BucketRow) -> None:
    """The same for the reports that a bucket holds already."""
    if bucket.resolved_at is not None and bucket.last_seen > bucket.resolved_at:
        ledger.flush()
        for release in queries.releases_since(ledger.connection, bucket.id, bucket.resolved_at):
            regress_if_newer(ledger, bucket, bucket.last_seen, release, "samecrash")


def follow_tracker(ledger: Ledger, bucket: BucketRow, before: Tickets) -> None:
    """Act on a change in what trackers say. A bucket is resolved once a ticket is and none is open."""
    if bucket.unresolved:
        if bucket.unresolved > before.unresolved and bucket.status == "resolved":
            set_status(ledger, bucket, "open", "import")
        return
    if bucket.fixed_at is None or not (
        before.unresolved or before.fixed_at is None or bucket.fixed_at > before.fixed_at
    ):
        return
    if bucket.resolved_at is not None:
        bucket.resolved_at = max(bucket.resolved_at, bucket.fixed_at)
        ledger.save(bucket)
    elif (
        bucket.status == "open"
        and not (bucket.regressed and bucket.last_seen > bucket.fixed_at)
        and not queries.reopened_since(ledger.connection, bucket.id, bucket.fixed_at)
    ):
        set_status(ledger, bucket, "resolved", "import", at=bucket.fixed_at)
        regress_if_newer(ledger, bucket, bucket.last_seen, None, "import")
