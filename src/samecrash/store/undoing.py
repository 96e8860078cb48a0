"""Taking back a change to a bucket."""

import sqlalchemy as sa

from samecrash.errors import InputError
from samecrash.model import Event
from samecrash.storage import edits, queries
from samecrash.store import status
from samecrash.store.actions import Actions

_UNDOABLE = ("merged", "split", "rejected", "linked", "unlinked", "resolved", "muted", "reopened")
_LOOKED_BACK = 500


def can_undo(event: Event) -> bool:
    """A tracker's status is not ours to take back, but a merge that it caused is."""
    ours = event.kind in _UNDOABLE if event.by == "person" else event.kind == "merged"
    return ours and not event.undone and not event.detail.get("final")


def last_change(connection: sa.Connection, bucket: int | None) -> list[Event]:
    """The events of the newest change that can be undone, newest first: several for a merge of several."""
    by = ("person",) if bucket is None else ()
    found = queries.find_events(
        connection,
        bucket=bucket,
        kinds=_UNDOABLE,
        by=by,
        in_force=True,
        newest_first=True,
        limit=_LOOKED_BACK,
    )
    events = list(filter(can_undo, found))
    return [
        it for it in events if (it.at, it.kind, it.bucket) == (events[0].at, events[0].kind, events[0].bucket)
    ]


def undo(actions: Actions, event: Event) -> bool:
    """False if later deletions or moves rule it out for good. It is then never offered again."""
    ledger, connection = actions.ledger, actions.ledger.connection
    ledger.flush()
    if not _is_possible(actions, event):
        edits.update_event(connection, event.id, detail=event.detail | {"final": True})
        return False
    if event.kind == "merged" and event.other:
        _unmerge(actions, event, event.other)
    elif event.kind == "split" and event.other:
        _unsplit(actions, event, event.other)
    elif event.kind in ("linked", "unlinked"):
        actions.set_ticket(ledger.bucket(event.bucket), event.detail["ticket"], event.kind == "unlinked")
    edits.update_event(connection, event.id, undone=True)
    ledger.record("undone", event.bucket, "person", event.other, detail={"what": event.kind})
    if "before" in event.detail:
        status.return_to(ledger, ledger.bucket(event.bucket), event.detail["before"])
    ledger.flush()
    return True


def _is_possible(actions: Actions, event: Event) -> bool:
    ledger = actions.ledger
    for id in (event.bucket, event.other if event.kind == "split" else None):
        if id is not None and (holder := ledger.bucket(id).merged_into):
            merges = queries.find_events(ledger.connection, bucket=id, kinds=("merged",))
            if any(can_undo(merge) and merge.other == id for merge in merges):
                raise InputError(f"Bucket {id} has been merged into {holder} since. Undo that first.")
            return False
    if event.kind == "merged" and event.other:
        return (
            0
            < edits.count_merged_from(ledger.connection, event.bucket, event.other)
            < ledger.bucket(event.bucket).count
        )
    return True


def _unmerge(actions: Actions, event: Event, origin: int) -> None:
    ledger, connection = actions.ledger, actions.ledger.connection
    before = status.tickets_of(ledger.bucket(origin))
    edits.move_back(connection, event.bucket, origin, "merged")
    returned = edits.members(connection, origin)
    last = ledger.report(event.detail["last"])
    merged_at = last["seq"] if last else returned[-1].seq
    # Reports that came since go along if only a returned report's fingerprint or label brought them.
    held = edits.members(connection, event.bucket)
    earlier = [it for it in held if it.seq <= merged_at or it.trail or it.opened] or held[:1]
    variants = {it.variant for it in returned} - {it.variant for it in earlier}
    labels = {name for it in returned for name in (it.id, it.label)} - {
        name for it in earlier for name in (it.id, it.label)
    }
    staying, followers = {it.seq for it in earlier}, []
    for member in held:
        if member.seq not in staying and (
            member.label in labels if member.label else member.variant in variants
        ):
            followers.append(member)
            labels.add(member.id)
            variants.add(member.variant)
    edits.reassign(connection, [it.seq for it in followers], origin)
    edits.drop_suggestions(connection, event.bucket, [it.id for it in returned])
    ledger.bucket(origin).merged_into = None
    ledger.save(ledger.bucket(origin))
    actions.recount(event.bucket, origin)
    actions.retitle(origin)
    carried = [it.ticket for it in followers if it.ticket]
    actions.add_tickets(ledger.bucket(origin), carried)
    actions.drop_tickets(event.bucket, [*event.detail["tickets"], *carried])
    status.follow_tracker(ledger, ledger.bucket(origin), before)
    status.regress_if_due(ledger, ledger.bucket(origin))


def _unsplit(actions: Actions, event: Event, parted: int) -> None:
    ledger, connection = actions.ledger, actions.ledger.connection
    edits.move_back(connection, parted, event.bucket, "split")
    edits.move_all(connection, parted, event.bucket)
    for later in queries.find_events(connection, bucket=parted, after=event.id):
        edits.update_event(connection, later.id, detail=later.detail | {"final": True})
    actions.recount(event.bucket, parted)
    bucket = ledger.bucket(event.bucket)
    actions.absorb(ledger.bucket(parted), bucket)
    order = {ticket: position for position, ticket in enumerate(event.detail["tickets"])}
    bucket.tickets.sort(key=lambda ticket: order.get(ticket, len(order)))
    actions.retitle(bucket.id)
