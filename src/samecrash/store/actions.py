"""What people and imported links do to buckets: merge, split, link, delete, and undo."""

from collections.abc import Collection, Sequence
from typing import Any

from samecrash.errors import InputError, NotFoundError
from samecrash.model import Decider, Event
from samecrash.storage import edits, queries
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import BucketRow
from samecrash.store import status
from samecrash.store.reading import Arrival, Reader

UNDOABLE = ("merged", "split", "rejected", "linked", "unlinked", "resolved", "muted", "reopened")
_SPLIT_EXAMPLES = 20


def headline(arrival: Arrival) -> tuple[str, str]:
    """The title and culprit of a bucket that this report opens."""
    crash = arrival.crash
    return ((arrival.report.title or crash.title)[:500], crash.culprit[:500]) if crash else ("", "")


class Actions:
    def __init__(self, ledger: Ledger, reader: Reader) -> None:
        self.ledger = ledger
        self._reader = reader
        self._connection = ledger.connection

    def merge(self, source_id: int, target_id: int, by: Decider) -> None:
        source, target = self.ledger.successor(source_id), self.ledger.successor(target_id)
        if source.id == target.id:
            return
        self.ledger.flush()
        founders = [queries.founder(self._connection, bucket.id) for bucket in (target, source)]
        edits.move_all(self._connection, source.id, target.id)
        self._recount(source.id, target.id)
        source, target = self.ledger.bucket(source.id), self.ledger.bucket(target.id)
        before, tickets = status.snapshot(target), self.absorb(source, target)
        regresses = (
            source.status == "open"
            and target.status == "resolved"
            and source.last_seen > (target.resolved_at or 0)
        )
        detail: dict[str, Any] = {
            "same": founders,
            "tickets": tickets,
            "before": before if regresses else None,
        }
        detail["last"] = queries.last_arrival(self._connection, target.id)
        self.ledger.record("merged", target.id, by, source.id, detail=detail)
        if regresses:
            [newest] = queries.reports_of(self._connection, self.ledger.project, target.id, 1, 0)
            status.regress_if_newer(self.ledger, target, source.last_seen, newest.report.release, by)

    def absorb(self, emptied: BucketRow, target: BucketRow) -> list[str]:
        """Lead an emptied bucket's id to `target`. Returns the tickets that are new there."""
        # Its title quotes a report that may be deleted later.
        emptied.merged_into, emptied.title, emptied.culprit = target.id, "", ""
        tickets = [ticket for ticket in emptied.tickets if ticket not in target.tickets]
        target.tickets += tickets
        self.ledger.save(emptied)
        self.ledger.save(target)
        return tickets

    def split(self, bucket_id: int, report_ids: Collection[str], alike: bool) -> int:
        source = self.ledger.successor(bucket_id)
        members = edits.members(self._connection, source.id)
        named = set(report_ids)
        if strangers := named - {member.id for member in members}:
            raise NotFoundError(f"Bucket {source.id} holds no report {min(strangers)!r}.")
        variants = {member.variant for member in members if alike and member.id in named}
        leaving = [member for member in members if member.id in named or member.variant in variants]
        if not 0 < len(leaving) < len(members):
            raise InputError(
                f"A split takes some of the reports of bucket {source.id} and leaves the others."
            )
        target = self.ledger.open_bucket("", "", source.first_seen).id
        self.move(source.id, leaving, target, "person")
        examples = list({member.variant: member.id for member in leaving}.values())[:_SPLIT_EXAMPLES]
        stayed = queries.founder(self._connection, source.id)
        self.ledger.record(
            "split", source.id, "person", target, detail={"same": examples, "different": stayed}
        )
        return target

    def move(self, source_id: int, leaving: Sequence[Any], target_id: int, by: Decider) -> None:
        """Move some reports, with the tickets that they carry."""
        self.ledger.flush()
        edits.move(self._connection, [member.seq for member in leaving], target_id, by)
        self._recount(source_id, target_id)
        carried = list(dict.fromkeys(member.ticket for member in leaving if member.ticket))
        target = self.ledger.bucket(target_id)
        target.tickets += [ticket for ticket in carried if ticket not in target.tickets]
        self.ledger.save(target)
        if not target.title:
            self._retitle(target_id)
        self._after_leaving(source_id, carried)

    def reject(self, bucket_id: int, other_id: int) -> None:
        first, second = self.ledger.successor(bucket_id).id, self.ledger.successor(other_id).id
        if first == second:
            raise InputError(
                f"Buckets {bucket_id} and {other_id} are one. Use `split` or `undo` to part them."
            )
        mine, theirs = queries.founder(self._connection, first), queries.founder(self._connection, second)
        self.ledger.record("rejected", first, "person", second, detail={"same": [mine], "different": theirs})

    def kept_apart(self, first: int, second: int) -> bool:
        """Whether a person has said that these two buckets are different bugs."""
        self.ledger.flush()
        said = queries.find_events(self._connection, bucket=first, kinds=("split", "rejected"), in_force=True)
        return any(second in (event.bucket, event.other) for event in said)

    def link(self, bucket_id: int, ticket: str, linked: bool) -> None:
        bucket = self.ledger.successor(bucket_id)
        if not linked and ticket not in bucket.tickets:
            raise NotFoundError(f"Bucket {bucket.id} is not linked to {ticket!r}.")
        if linked != (ticket in bucket.tickets):
            self.ledger.record(
                "linked" if linked else "unlinked", bucket.id, "person", detail={"ticket": ticket}
            )
        self._set_ticket(bucket, ticket, linked)

    def delete(self, report_ids: Collection[str]) -> int:
        self.ledger.load_reports(report_ids)
        rows = [self.ledger.report(id) for id in report_ids]
        if None in rows:
            missing = next(id for id, row in zip(report_ids, rows, strict=True) if row is None)
            raise NotFoundError(f"There is no report {missing!r} in project {self.ledger.project.name!r}.")
        for bucket in self.remove([row for row in rows if row]):
            self.ledger.flush()
            edits.delete_empty_bucket(self._connection, bucket)
        return len(set(report_ids))

    def remove(self, rows: Sequence[dict[str, Any]]) -> list[int]:
        """Take reports out of the store. Returns the buckets that this empties."""
        self.ledger.flush()
        edits.delete_reports(self._connection, self.ledger.project.id, [row["id"] for row in rows])
        tickets: dict[int, list[str]] = {}
        for row in rows:
            tickets.setdefault(row["bucket"], []).append(row["ticket"])
        for bucket, carried in tickets.items():
            self._recount(bucket)
            self._after_leaving(bucket, carried)
        self.ledger.flush()
        edits.erase_unused_variants(
            self._connection, self.ledger.project.id, {row["variant"] for row in rows}
        )
        self.ledger.forget_fingerprints()
        return [bucket for bucket in tickets if not self.ledger.bucket(bucket).count]

    def undo(self, event: Event) -> None:
        for id in (event.bucket, event.other if event.kind == "split" else None):
            if id is not None and (holder := self.ledger.successor(id).id) != id:
                raise InputError(f"Bucket {id} has been merged into {holder} since. Undo that first.")
        if event.kind == "merged" and event.other:
            edits.move_back(self._connection, event.bucket, event.other, event.kind)
            if last := self.ledger.report(event.detail["last"]):
                edits.move_followers(self._connection, event.bucket, event.other, last["seq"])
            self._recount(event.bucket, event.other)
            returned = self.ledger.bucket(event.other)
            if not (returned.count and self.ledger.bucket(event.bucket).count):
                raise InputError(
                    "That merge cannot be undone: the reports of one side have been moved or deleted."
                )
            returned.merged_into = None
            self._retitle(returned.id)
            for ticket in event.detail["tickets"]:
                self._set_ticket(self.ledger.bucket(event.bucket), ticket, False)
        elif event.kind == "split" and event.other:
            edits.move_back(self._connection, event.other, event.bucket, event.kind)
            edits.move_all(self._connection, event.other, event.bucket)
            self._recount(event.bucket, event.other)
            self.absorb(self.ledger.bucket(event.other), self.ledger.bucket(event.bucket))
            self._retitle(event.bucket)
        elif event.kind in ("linked", "unlinked"):
            self._set_ticket(
                self.ledger.bucket(event.bucket), event.detail["ticket"], event.kind == "unlinked"
            )
        if event.detail.get("before"):
            status.restore(self.ledger, self.ledger.bucket(event.bucket), event.detail["before"])
        edits.mark_undone(self._connection, event.id)
        self.ledger.record("undone", event.bucket, "person", event.other, detail={"what": event.kind})

    def _set_ticket(self, bucket: BucketRow, ticket: str, linked: bool) -> None:
        # The ticket that a person linked last is the one to show.
        bucket.tickets = [ticket] * linked + [other for other in bucket.tickets if other != ticket]
        self.ledger.save(bucket)

    def _after_leaving(self, bucket_id: int, carried: Collection[str]) -> None:
        bucket = self.ledger.bucket(bucket_id)
        if bucket.count:
            gone = set(carried) - {member.ticket for member in edits.members(self._connection, bucket_id)}
            bucket.tickets = [ticket for ticket in bucket.tickets if ticket not in gone]
            self._retitle(bucket_id)

    def _retitle(self, bucket_id: int) -> None:
        bucket = self.ledger.bucket(bucket_id)
        bucket.title, bucket.culprit = headline(self._read(queries.founder(self._connection, bucket_id)))
        self.ledger.save(bucket)

    def _read(self, report_id: str) -> Arrival:
        return self._reader.read(queries.report(self._connection, self.ledger.project, report_id).report)

    def _recount(self, *bucket_ids: int) -> None:
        def profile_of(report_id: str) -> bytes:
            arrival = self._read(report_id)
            return arrival.sighting.profile if arrival.crash else b""

        edits.recount(self.ledger, bucket_ids, profile_of)
