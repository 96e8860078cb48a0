"""A stream of reports into the store, a transaction for each batch."""

import time
from collections.abc import Iterable, Iterator
from functools import partial

import sqlalchemy as sa

from samecrash.errors import InputError
from samecrash.model import Filed, Report
from samecrash.storage import catalog, queries, schema
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import unpack_frames
from samecrash.store.actions import Actions
from samecrash.store.core import Core
from samecrash.store.filing import Filer, preload
from samecrash.store.reading import Arrival, Batch, no_trace
from samecrash.store.streams import Past, read_batches
from samecrash.triage.profile import Sighting

Outcome = Filed | InputError

# Other writers wait for a transaction, so one ends early when ranking makes it slow.
_TRANSACTION_SECONDS = 0.5


def file_reports(core: Core, reports: Iterable[Report], scheduler: str | None) -> Iterator[Outcome]:
    past = None
    if scheduler:
        with core.searching():
            past = Past(partial(_stored_sightings, core), core.matchers.family())
    reader = core.reader
    for batch in read_batches(reader, reports, scheduler, past):
        yield from _file_batch(core, batch, reader.rules)


def _stored_sightings(core: Core, project: str) -> Iterator[Sighting]:
    with core.database.read() as connection:
        if found := catalog.find_project(connection, project):
            for row in queries.rows_of(connection, schema.variants, found.id):
                yield Sighting(row.fingerprint, tuple(unpack_frames(row.frames)), row.profile, 0.0)


def _file_batch(core: Core, waiting: Batch, rules: bytes) -> Iterator[Outcome]:
    """File what was read under `rules`. An outcome is yielded only once it is committed."""
    step = len(waiting)
    while waiting:
        with core.writing() as connection:
            if rules != core.reader.rules:
                rules = core.reader.rules
                waiting = [
                    core.reader.try_read(it.report) if isinstance(it, Arrival) else it for it in waiting
                ]
            outcomes = _file_until_deadline(core, connection, waiting[:step])
        waiting, step = waiting[len(outcomes) :], 2 * len(outcomes)
        yield from outcomes


def _file_until_deadline(core: Core, connection: sa.Connection, batch: Batch) -> list[Outcome]:
    """The outcomes of as many of the first reports as one transaction has time for."""
    deadline = time.monotonic() + _TRANSACTION_SECONDS
    by_project: dict[str, list[Arrival]] = {}
    for arrival in batch:
        if isinstance(arrival, Arrival):
            by_project.setdefault(arrival.project, []).append(arrival)
    filers: dict[str, Filer] = {}
    ledgers = []
    outcomes: list[Outcome] = []
    for arrival in batch:
        if isinstance(arrival, InputError):
            outcomes.append(arrival)
            continue
        if arrival.project not in filers:
            ledger = Ledger(connection, catalog.ensure_project(connection, arrival.project))
            preload(ledger, by_project[arrival.project])
            ledgers.append((ledger, ledger.variant_count))
            filers[arrival.project] = Filer(Actions(ledger, core.reader), core.matchers.current)
        outcomes.append(filers[arrival.project].file(arrival) or no_trace())
        if time.monotonic() > deadline:
            break
    for ledger, variants_before in ledgers:
        core.matchers.keep_up(ledger)
        ledger.flush()
        project = ledger.project.id
        core.grown[project] = core.grown.get(project, 0) + ledger.variant_count - variants_before
    return outcomes
