"""Giving each arriving report its bucket."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from samecrash.model import Decider, Filed, Match
from samecrash.storage import edits, queries
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import pack_frames
from samecrash.store import status
from samecrash.store.actions import Actions, headline
from samecrash.store.groups import Groups
from samecrash.store.history import LedgerHistory
from samecrash.store.reading import Arrival
from samecrash.triage.decision import recognise

if TYPE_CHECKING:
    from samecrash.triage.matcher import Matcher


def _resolution(arrival: Arrival) -> dict[str, Any]:
    resolved = arrival.report.resolved
    if isinstance(resolved, datetime):
        return {"resolved": True, "resolved_at": resolved.timestamp()}
    return {"resolved": resolved, "resolved_at": None}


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
    frames, profile = (arrival.sighting.frames, arrival.sighting.profile) if arrival.crash else ((), b"")
    if row is not None:
        return row, profile, False
    return ledger.add_variant(fingerprint, pack_frames(frames), profile), profile, True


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
        **_resolution(arrival),
    }
    ledger.add_report(row, profile, is_new_variant)
    return row


class Filer:
    def __init__(self, actions: Actions, matcher: Callable[[Ledger], "Matcher"]) -> None:
        self._actions = actions
        self._ledger = actions.ledger
        self._matcher = matcher
        self._groups = Groups(actions)
        self._history = LedgerHistory(self._ledger)

    def file(self, arrival: Arrival) -> Filed | None:
        """None for a report with no trace."""
        group = self._groups.join(arrival.id, arrival.label, arrival.ticket)
        if stored := self._ledger.report(arrival.id):
            return self._complete(stored, arrival) or self._update(stored, arrival)
        if arrival.crash is None:
            return None
        by: Decider = "import" if group else "samecrash"
        score = 1.0
        suggestions: Sequence[Match] = ()
        if group:
            chosen = self._groups.bucket_of(group)
        elif (chosen := recognise(arrival.crash.fingerprint, arrival.crash.keyed, self._history)) is None:
            neighbours = arrival.neighbours_among(self._ledger.variant_count)
            chosen, score, suggestions = self._matcher(self._ledger).decide(
                arrival.sighting, self._history, neighbours
            )
        if chosen is None:
            bucket = self._ledger.open_bucket(*headline(arrival), arrival.created)
            self._ledger.record("opened", bucket.id, by, detail={"report": arrival.id})
            for match in suggestions:
                self._ledger.suggest(bucket.id, arrival.id, match.bucket, match.report_id, match.score)
        else:
            bucket = self._ledger.bucket(chosen)
        if group:
            self._groups.settle(group, bucket.id)
        row = enter(self._ledger, arrival, bucket.id, by, chosen is None)
        if arrival.ticket and arrival.ticket not in bucket.tickets:
            # The ticket that the others duplicate comes first.
            bucket.tickets.insert(
                0 if group and group.name == arrival.id else len(bucket.tickets), arrival.ticket
            )
        regressed = not row["resolved"] and status.regress_if_newer(
            self._ledger, bucket, arrival.created, arrival.release, by
        )
        if row["resolved"] is not None:
            status.follow_tracker(self._ledger, bucket, row["resolved"], row["resolved_at"], arrival.created)
        return Filed(
            bucket.id, arrival.id, chosen is None, score, tuple(suggestions), is_regression=regressed
        )

    def _update(self, stored: dict[str, Any], arrival: Arrival) -> Filed:
        """A known report again, as in a later export: only its ticket and status can change."""
        changes: dict[str, Any] = {}
        resolution = _resolution(arrival)
        if resolution["resolved"] != stored["resolved"] and (
            resolution["resolved"] is not None or arrival.label
        ):
            changes |= resolution
        if arrival.ticket and arrival.ticket != stored["ticket"]:
            changes["ticket"] = arrival.ticket
        if changes:
            self._ledger.flush()
            edits.update_report(self._ledger.connection, self._ledger.project.id, arrival.id, **changes)
            bucket = self._ledger.bucket(stored["bucket"])
            self._ledger.save(bucket)
            if "ticket" in changes and arrival.ticket not in bucket.tickets:
                bucket.tickets.append(changes["ticket"])
            if "resolved" in changes:
                bucket.unresolved += (changes["resolved"] is False) - (stored["resolved"] is False)
                if changes["resolved"] is not None:
                    status.follow_tracker(
                        self._ledger, bucket, changes["resolved"], changes["resolved_at"], stored["created"]
                    )
        return Filed(stored["bucket"], arrival.id, False, 1.0, already_stored=True)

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
        emptied = self._actions.remove([stored])
        filed = self.file(arrival)
        assert filed
        for bucket in emptied:
            self._actions.absorb(self._ledger.bucket(bucket), self._ledger.bucket(filed.bucket))
        return filed
