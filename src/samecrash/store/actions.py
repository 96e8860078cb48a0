"""Merging, splitting and linking buckets, for people and for imported links."""

from collections.abc import Collection, Sequence
from typing import Any

from samecrash.errors import InputError, NotFoundError
from samecrash.model import Decider
from samecrash.storage import counts, edits, queries
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import BucketRow
from samecrash.store import status
from samecrash.store.reading import Arrival, Reader

_SPLIT_EXAMPLES = 20


class Actions:
    def __init__(self, ledger: Ledger, reader: Reader) -> None:
        self.ledger = ledger
        self.reader = reader
        self._connection = ledger.connection

    def merge(self, source_id: int, target_id: int, by: Decider, at: float | None = None) -> None:
        """Merges that are given the same `at` are undone together."""
        source_id, target_id = self.ledger.successor(source_id).id, self.ledger.successor(target_id).id
        if source_id == target_id:
            return
        self.ledger.flush()
        detail = {
            "same": [
                queries.founder(self._connection, id) for id in (target_id, source_id) if by == "person"
            ],
            "last": queries.last_arrival(self._connection, self.ledger.project.id),
            "before": status.snapshot(self.ledger.bucket(target_id)),
        }
        tickets = status.tickets_of(self.ledger.bucket(target_id))
        edits.move_all(self._connection, source_id, target_id, by)
        edits.pass_on_suggestions(self._connection, source_id, target_id, self.kept_apart_from(source_id))
        counts.fold(self.ledger, source_id, target_id)
        source, target = self.ledger.bucket(source_id), self.ledger.bucket(target_id)
        self.ledger.record(
            "merged",
            target_id,
            by,
            source_id,
            at=at,
            detail=detail | {"tickets": self.absorb(source, target)},
        )
        status.follow_tracker(self.ledger, target, tickets)
        if source.status == "open":
            status.regress_if_due(self.ledger, target)

    def absorb(self, emptied: BucketRow, target: BucketRow) -> list[str]:
        """Lead an emptied bucket's id to `target`. Returns the tickets that are new there."""
        # Its title quotes a report that may be deleted later.
        emptied.merged_into, emptied.title, emptied.culprit = target.id, "", ""
        self.ledger.save(emptied)
        return self.add_tickets(target, emptied.tickets)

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
        detail = {"before": status.snapshot(source), "tickets": source.tickets.copy()}
        target = self.ledger.open_bucket("", "", source.first_seen).id
        self.move(source.id, leaving, target, "person")
        examples = list({member.variant: member.id for member in leaving}.values())[:_SPLIT_EXAMPLES]
        stayed = queries.founder(self._connection, source.id)
        self.ledger.record(
            "split", source.id, "person", target, detail=detail | {"same": examples, "different": stayed}
        )
        return target

    def move(self, source_id: int, leaving: Sequence[Any], target_id: int, by: Decider) -> None:
        """Move some reports, with the tickets that they carry."""
        self.ledger.flush()
        before = {id: status.tickets_of(self.ledger.bucket(id)) for id in (source_id, target_id)}
        edits.move(self._connection, [member.seq for member in leaving], target_id, by)
        self.recount(source_id, target_id)
        carried = [member.ticket for member in leaving if member.ticket]
        self.add_tickets(self.ledger.bucket(target_id), carried)
        self.drop_tickets(source_id, carried)
        for id, tickets in before.items():
            if id == source_id or not self.ledger.bucket(id).title:
                self.retitle(id)
            status.follow_tracker(self.ledger, self.ledger.bucket(id), tickets)

    def reject(self, bucket_id: int, other_id: int) -> None:
        first, second = self.ledger.successor(bucket_id).id, self.ledger.successor(other_id).id
        if first == second:
            raise InputError(
                f"Buckets {bucket_id} and {other_id} are one. Use `split` or `undo` to part them."
            )
        mine, theirs = queries.founder(self._connection, first), queries.founder(self._connection, second)
        self.ledger.record("rejected", first, "person", second, detail={"same": [mine], "different": theirs})

    def kept_apart_from(self, bucket_id: int) -> set[int]:
        """The buckets that a person has called different from this one, or from any merged into it."""
        self.ledger.flush()
        named = set()
        for id in queries.with_predecessors(self._connection, bucket_id):
            for event in queries.find_events(
                self._connection, bucket=id, kinds=("split", "rejected", "undone"), in_force=True
            ):
                if event.other and (event.kind != "undone" or event.detail.get("what") == "merged"):
                    named |= {event.bucket, event.other}
        return {self.ledger.successor(id).id for id in named} - {bucket_id}

    def link(self, bucket_id: int, ticket: str, linked: bool) -> None:
        bucket = self.ledger.successor(bucket_id)
        if not linked and ticket not in bucket.tickets:
            raise NotFoundError(f"Bucket {bucket.id} is not linked to {ticket!r}.")
        if linked != (ticket in bucket.tickets):
            self.ledger.record(
                "linked" if linked else "unlinked", bucket.id, "person", detail={"ticket": ticket}
            )
        self.set_ticket(bucket, ticket, linked)

    def set_ticket(self, bucket: BucketRow, ticket: str, linked: bool) -> None:
        """A ticket that is linked becomes the one to show."""
        bucket.tickets = [ticket] * linked + [other for other in bucket.tickets if other != ticket]
        self.ledger.save(bucket)

    def add_tickets(self, bucket: BucketRow, tickets: Collection[str]) -> list[str]:
        new = [ticket for ticket in dict.fromkeys(tickets) if ticket not in bucket.tickets]
        bucket.tickets += new
        self.ledger.save(bucket)
        return new

    def drop_tickets(self, bucket_id: int, tickets: Collection[str]) -> None:
        """Take away those that no report in the bucket carries."""
        if tickets:
            gone = set(tickets) - {member.ticket for member in edits.members(self._connection, bucket_id)}
            bucket = self.ledger.bucket(bucket_id)
            bucket.tickets = [ticket for ticket in bucket.tickets if ticket not in gone]
            self.ledger.save(bucket)

    def retitle(self, bucket_id: int) -> None:
        bucket = self.ledger.bucket(bucket_id)
        bucket.title, bucket.culprit = self.read(queries.founder(self._connection, bucket_id)).headline
        self.ledger.save(bucket)

    def read(self, report_id: str) -> Arrival:
        return self.reader.read(queries.report(self._connection, self.ledger.project, report_id).report)

    def recount(self, *bucket_ids: int) -> None:
        def profile_of(report_id: str) -> bytes:
            arrival = self.read(report_id)
            return arrival.sighting.profile if arrival.crash else b""

        counts.recount(self.ledger, bucket_ids, profile_of)
