"""Resolving, muting, reopening, and telling a regression from a straggler."""

import re
import time
from typing import Any

from samecrash.model import Decider, Status
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import BucketRow

_FIELDS = ("status", "regressed", "resolved_at", "resolved_in")
_EVENTS = {"open": "reopened", "resolved": "resolved", "muted": "muted"}
_VERSION = re.compile(r"(?:^|[@\s_/-])v?(\d{1,18}(?:\.\d{1,18})+|\d{1,18}$)(?:\+.*|(.*))$", re.IGNORECASE)


def snapshot(bucket: BucketRow) -> dict[str, Any]:
    return {name: getattr(bucket, name) for name in _FIELDS}


def restore(ledger: Ledger, bucket: BucketRow, before: dict[str, Any]) -> None:
    for name in _FIELDS:
        setattr(bucket, name, before[name])
    ledger.save(bucket)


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
    if bucket.status != "resolved" or created <= (bucket.resolved_at or 0):
        return False
    if (
        bucket.resolved_in
        and release
        and _is_older(ledger, release, bucket.resolved_in, bucket.resolved_at or 0)
    ):
        return False
    ledger.record("regressed", bucket.id, by, detail={"release": release})
    bucket.status, bucket.regressed, bucket.resolved_at, bucket.resolved_in = "open", True, None, None
    ledger.save(bucket)
    return True


def follow_tracker(
    ledger: Ledger, bucket: BucketRow, resolved: bool, at: float | None, created: float
) -> None:
    """Take in a tracker's word on one report. A bucket stays open while any of its tickets is."""
    if not resolved:
        if bucket.status == "resolved":
            set_status(ledger, bucket, "open", "import")
    elif bucket.status == "resolved":
        bucket.resolved_at = max(bucket.resolved_at or 0, time.time() if at is None else at)
        ledger.save(bucket)
    elif bucket.status == "open" and not bucket.unresolved:
        set_status(ledger, bucket, "resolved", "import", at=at)
        if bucket.last_seen > created:
            regress_if_newer(ledger, bucket, bucket.last_seen, None, "import")


def _is_older(ledger: Ledger, release: str, fixed_in: str, resolved_at: float) -> bool:
    """By version number, or, for names such as commit hashes, by which sent a crash first."""
    if release == fixed_in:
        return False
    if (version := _version(release)) and (fixed_version := _version(fixed_in)):
        return version < fixed_version
    seen, fix_seen = ledger.release_first_seen(release), ledger.release_first_seen(fixed_in)
    return seen is not None and seen < (resolved_at if fix_seen is None else fix_seen)


def _version(release: str) -> tuple[list[int], bool, list[str]] | None:
    """A sort key for `1.2`, `v1.2.0-rc.1` or `shop@1.2.0+build`. A suffix marks a pre-release."""
    if not (found := _VERSION.search(release)):
        return None
    numbers = [int(number) for number in found[1].split(".")]
    while numbers and not numbers[-1]:
        numbers.pop()
    suffix = [
        part.zfill(18) if part.isdigit() else part
        for part in re.findall(r"\d+|[a-z]+", (found[2] or "").lower())
    ]
    return numbers, suffix in ([], ["final"], ["release"], ["ga"]), suffix
