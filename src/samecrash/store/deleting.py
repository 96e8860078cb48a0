"""Erasing reports."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from samecrash.errors import NotFoundError
from samecrash.model import Report, Trace
from samecrash.normalize import traces_of
from samecrash.normalize.text import masked
from samecrash.storage import edits, queries
from samecrash.store import status
from samecrash.store.actions import Actions


def delete(actions: Actions, report_ids: Collection[str]) -> int:
    """Erase reports, and any bucket that this empties. Returns how many reports went."""
    ledger = actions.ledger
    ledger.load_reports(report_ids)
    rows = []
    for id in set(report_ids):
        if (row := ledger.report(id)) is None:
            raise NotFoundError(f"There is no report {id!r} in project {ledger.project.name!r}.")
        rows.append(row)
    for bucket in remove(actions, rows):
        ledger.flush()
        edits.delete_empty_buckets(ledger.connection, queries.with_predecessors(ledger.connection, bucket))
    return len(rows)


def remove(actions: Actions, rows: Sequence[dict[str, Any]]) -> list[int]:
    """Take reports out of the store. Returns the buckets that this empties."""
    ledger, connection, project = actions.ledger, actions.ledger.connection, actions.ledger.project.id
    ledger.flush()
    leaving: dict[int, list[dict[str, Any]]] = {}
    for row in rows:
        leaving.setdefault(row["bucket"], []).append(row)
    ids = {row["id"] for row in rows}
    for bucket, gone in leaving.items():
        _hand_on_samples(actions, bucket, ids)
        edits.drop_suggestions(connection, bucket, [row["id"] for row in gone])
    edits.delete_reports(connection, project, ids)
    for bucket, gone in leaving.items():
        before = status.tickets_of(ledger.bucket(bucket))
        actions.recount(bucket)
        if ledger.bucket(bucket).count:
            actions.drop_tickets(bucket, [row["ticket"] for row in gone if row["ticket"]])
            actions.retitle(bucket)
            status.follow_tracker(ledger, ledger.bucket(bucket), before)
    ledger.flush()
    edits.erase_unused_variants(connection, project, {row["variant"] for row in rows})
    ledger.forget_fingerprints()
    return [bucket for bucket in leaving if not ledger.bucket(bucket).count]


def _hand_on_samples(actions: Actions, bucket: int, doomed: Collection[str]) -> None:
    """Where retention left a variant no other body, give an heir what all its reports have in common."""
    ledger = actions.ledger
    heirs: dict[int, str] = {}
    sources, provided = {}, set()
    for member in edits.members(ledger.connection, bucket):
        if member.id in doomed:
            if member.has_body:
                sources[member.variant] = member.id
        elif member.has_body:
            provided.add(member.variant)
        else:
            heirs.setdefault(member.variant, member.id)
    for variant in heirs.keys() & sources.keys() - provided:
        source = actions.read(sources[variant])
        for keep_messages in (False, True):
            traces = [_anonymous(trace, keep_messages) for trace in traces_of(source.report)]
            shared = actions.reader.read(
                Report(traces=traces, fingerprint=source.report.fingerprint, project=source.project)
            )
            if source.crash and shared.crash and shared.crash.fingerprint == source.crash.fingerprint:
                edits.update_report(ledger.connection, ledger.project.id, heirs[variant], body=shared.body)
                break


def _anonymous(trace: Trace, keep_messages: bool) -> Trace:
    exceptions = tuple(
        replace(
            thrown,
            message=masked(thrown.message) if keep_messages and thrown.message else None,
            suppressed=(),
            members=tuple(_anonymous(member, keep_messages) for member in thrown.members),
        )
        for thrown in trace.exceptions
    )
    return Trace(trace.language, exceptions)
