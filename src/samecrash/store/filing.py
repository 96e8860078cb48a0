"""Giving each arriving report its bucket."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from string import digits
from typing import TYPE_CHECKING, Any

from samecrash.model import Decider, Filed
from samecrash.storage import counts, edits, queries
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import BucketRow
from samecrash.store import deleting, status
from samecrash.store.actions import Actions
from samecrash.store.links import Chain, Links
from samecrash.store.past import LedgerHistory
from samecrash.store.reading import Arrival
from samecrash.triage.decision import Decision, recognise

if TYPE_CHECKING:
    from samecrash.triage.matcher import Matcher


def _resolution(arrival: Arrival, created: float) -> dict[str, Any]:
    resolved = arrival.report.resolved
    if isinstance(resolved, datetime):
        return {
            "resolved": True,
            "resolved_at": resolved.timestamp(),
            "fixed_at": max(resolved.timestamp(), created),
        }
    return {
        "resolved": resolved,
        "resolved_at": None,
        "fixed_at": max(time.time(), created) if resolved else None,
    }


def preload(ledger: Ledger, arrivals: Sequence[Arrival]) -> None:
    """Read in a few queries what filing these would read in thousands."""
    names = {arrival.label for arrival in arrivals if arrival.label} | {arrival.id for arrival in arrivals}
    ledger.load_reports(names)
    ledger.load_labels(names)
    fingerprints = {arrival.crash.fingerprint for arrival in arrivals if arrival.crash}
    ledger.load_fingerprints(fingerprints)
    rows = [row for fingerprint in fingerprints if (row := ledger.row_of(fingerprint)) is not None]
    ledger.load_buckets(placed.bucket for row in rows for placed in ledger.placements(row))


def variant_of(ledger: Ledger, arrival: Arrival, bucket: int) -> tuple[int, bytes, bool]:
    """Its row, its profile (unless the bucket has this variant), and whether the row had to be made."""
    fingerprint = arrival.crash.fingerprint if arrival.crash else b""
    row = ledger.row_of(fingerprint)
    if row is not None and any(placed.bucket == bucket for placed in ledger.placements(row)):
        return row, b"", False
    profile = arrival.sighting.profile if arrival.crash else b""
    if row is not None:
        return row, profile, False
    return ledger.add_variant(fingerprint, arrival.packed_frames, profile), profile, True


def enter(
    ledger: Ledger, arrival: Arrival, bucket: int, by: Decider, opened: bool, trail: str = ""
) -> dict[str, Any]:
    """Put a report in a bucket. Returns its row, which is written at the next flush."""
    variant, profile, is_new_variant = variant_of(ledger, arrival, bucket)
    report = arrival.report
    row = {
        "project": ledger.project.id,
        "id": arrival.id,
        "bucket": bucket,
        "variant": variant,
        "decided_by": by,
        "opened": opened,
        "trail": trail,
        "created": arrival.created,
        "title": report.title,
        "component": report.component,
        "severity": report.severity,
        "release": arrival.release,
        "ticket": arrival.ticket,
        "label": arrival.label,
        "size": len(report.text or ""),
        "body": arrival.body,
        **_resolution(arrival, arrival.created),
    }
    ledger.add_report(row, profile, is_new_variant)
    return row


class Filer:
    def __init__(self, actions: Actions, matcher: Callable[[Ledger], "Matcher"]) -> None:
        self._actions = actions
        self._ledger = actions.ledger
        self._matcher = matcher
        self._links = Links(actions)
        self._history = LedgerHistory(self._ledger)

    def file(self, arrival: Arrival) -> Filed | None:
        """None for a report with no trace."""
        chain = self._links.take(arrival)
        if stored := self._ledger.report(arrival.id):
            return self._complete(stored, arrival) or self._update(stored, arrival, chain)
        return self._file_new(arrival, chain) if arrival.crash else None

    def _file_new(self, arrival: Arrival, chain: Chain, vacant: int | None = None) -> Filed:
        """`vacant` is an emptied bucket to use in place of a new one."""
        by: Decider = "import" if chain else "samecrash"
        chosen, score, suggestions = self._follow(arrival, chain) if chain else self._decide(arrival)
        if chosen is not None:
            bucket = self._ledger.bucket(chosen)
        elif vacant is not None:
            bucket = self._ledger.bucket(vacant)
            bucket.title, bucket.culprit = arrival.headline
        else:
            bucket = self._ledger.open_bucket(*arrival.headline, arrival.created)
            self._ledger.record("opened", bucket.id, by, detail={"report": arrival.id})
        for match in suggestions:
            self._ledger.suggest(bucket.id, arrival.id, match.bucket, match.report_id, match.score)
        if chain:
            self._links.settle(chain, bucket.id)
        tickets = status.tickets_of(bucket)
        row = enter(self._ledger, arrival, bucket.id, by, chosen is None or not bucket.count)
        self._note_tickets(bucket, arrival, chain)
        regressed = not row["resolved"] and status.regress_if_newer(
            self._ledger, bucket, arrival.created, arrival.release, by
        )
        if row["resolved"] is not None:
            status.follow_tracker(self._ledger, bucket, tickets)
        return Filed(
            bucket.id, arrival.id, chosen is None, score, tuple(suggestions), is_regression=regressed
        )

    def _follow(self, arrival: Arrival, chain: Chain) -> Decision:
        """A new group takes over the bucket of its very crash, if nobody has had a say on that bucket."""
        assert arrival.crash
        if (bucket := self._links.bucket_of(chain)) is None:
            known = recognise(arrival.crash.fingerprint, arrival.crash.keyed, self._history)
            bucket = known if known is not None and self._ledger.holds_only_guesses(known) else None
        return Decision(bucket, 1.0)

    def _decide(self, arrival: Arrival) -> Decision:
        assert arrival.crash
        if (known := recognise(arrival.crash.fingerprint, arrival.crash.keyed, self._history)) is not None:
            return Decision(known, 1.0)
        neighbours = arrival.neighbours_among(self._ledger.variant_count)
        return self._matcher(self._ledger).decide(arrival.sighting, self._history, neighbours)

    def _note_tickets(self, bucket: BucketRow, arrival: Arrival, chain: Chain) -> None:
        # The ticket that the others duplicate comes first, whether or not it holds a trace.
        if (
            chain
            and arrival.id == arrival.ticket
            # A key of the same tracker, and not just some label.
            and (original := chain[-1].name).rstrip(digits) == arrival.id.rstrip(digits)
            and (original not in bucket.tickets or bucket.tickets[0] == arrival.id)
            and self._links.bucket_of(chain[-1:]) == bucket.id
        ):
            self._actions.set_ticket(bucket, original, True)
        if arrival.ticket:
            self._actions.add_tickets(bucket, [arrival.ticket])

    def _update(self, stored: dict[str, Any], arrival: Arrival, chain: Chain) -> Filed:
        """A known report again, as in a later export: only its link, ticket and status can change."""
        changes: dict[str, Any] = {}
        resolution = _resolution(arrival, stored["created"])
        if any(resolution[name] != stored[name] for name in ("resolved", "resolved_at")):
            # No word on the status changes nothing, unless the ticket was closed as a duplicate.
            changes |= resolution if resolution["resolved"] is not None or arrival.label else {}
        if arrival.ticket and arrival.ticket != stored["ticket"]:
            changes["ticket"] = arrival.ticket
        if changes or chain:
            self._ledger.flush()
            bucket = self._ledger.bucket(stored["bucket"])
            self._note_tickets(bucket, arrival, chain)
        if changes:
            edits.update_report(self._ledger.connection, self._ledger.project.id, arrival.id, **changes)
            tickets = status.tickets_of(bucket)
            counts.restate(self._ledger, bucket, stored, stored | changes)
            status.follow_tracker(self._ledger, bucket, tickets)
        clashes = (
            arrival.crash is not None and self._ledger.row_of(arrival.crash.fingerprint) != stored["variant"]
        )
        return Filed(stored["bucket"], arrival.id, False, 1.0, already_stored=True, id_clashes=clashes)

    def _complete(self, stored: dict[str, Any], arrival: Arrival) -> Filed | None:
        """File again a trace that was stored while its log had only been half written."""
        text = arrival.report.text or ""
        if not (arrival.crash and 0 < stored["size"] < len(text) and stored["decided_by"] == "samecrash"):
            return None
        if (
            stored["ticket"]
            or stored["trail"]
            or self._ledger.row_of(arrival.crash.fingerprint) == stored["variant"]
        ):
            return None
        self._ledger.flush()
        earlier = queries.report(self._ledger.connection, self._ledger.project, arrival.id).report.text or ""
        if not text.startswith(earlier.rstrip()):
            return None
        vacant = next(iter(deleting.remove(self._actions, [stored])), None)
        filed = self._file_new(arrival, self._links.take(arrival), vacant)
        if vacant not in (None, filed.bucket):
            self._actions.absorb(self._ledger.bucket(stored["bucket"]), self._ledger.bucket(filed.bucket))
        return filed
