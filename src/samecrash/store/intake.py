"""A stream of reports into the store, a transaction for each batch."""

import time
from collections.abc import Iterable, Iterator, Sequence

from samecrash.errors import InputError
from samecrash.model import Filed, Report
from samecrash.storage import catalog
from samecrash.storage.ledger import Ledger
from samecrash.store.actions import Actions
from samecrash.store.core import Core
from samecrash.store.filing import Filer, preload
from samecrash.store.reading import Arrival, no_trace

Outcome = Filed | InputError

_BATCH_REPORTS = 2_000
_BATCH_SIZE = 16_000_000
# Other writers wait for a transaction, so one ends early when ranking makes it slow.
_TRANSACTION_SECONDS = 0.5


def batches(reports: Iterable[Report]) -> Iterator[list[Report]]:
    batch: list[Report] = []
    size = 0
    try:
        for report in reports:
            if not isinstance(report, Report):
                raise InputError(f"Expected a Report, not {type(report).__name__}.")
            batch.append(report)
            size += len(report.text or "") + 64 * len(report.frames or ())
            if len(batch) == _BATCH_REPORTS or size > _BATCH_SIZE:
                yield batch
                batch, size = [], 0
    except InputError:
        # What was read before a bad record is still stored.
        yield batch
        raise
    yield batch


def file_reports(core: Core, reports: Iterable[Report]) -> Iterator[Outcome]:
    for batch in batches(reports):
        reader = core.reader
        yield from file_arrivals(core, [reader.try_read(report) for report in batch], reader.rules)


def file_arrivals(core: Core, waiting: Sequence[Arrival | InputError], rules: bytes) -> Iterator[Outcome]:
    """File what was read under `rules`. An outcome is yielded only once it is committed."""
    while waiting:
        outcomes: list[Outcome] = []
        with core.writing() as connection:
            if rules != core.reader.rules:
                rules = core.reader.rules
                waiting = [
                    core.reader.try_read(it.report) if isinstance(it, Arrival) else it for it in waiting
                ]
            filers: dict[str, Filer] = {}
            ledgers = []
            deadline = time.monotonic() + _TRANSACTION_SECONDS
            for arrival in waiting:
                if isinstance(arrival, InputError):
                    outcomes.append(arrival)
                    continue
                if arrival.project not in filers:
                    ledger = Ledger(connection, catalog.ensure_project(connection, arrival.project))
                    preload(
                        ledger,
                        [it for it in waiting if isinstance(it, Arrival) and it.project == arrival.project],
                    )
                    ledgers.append((ledger, ledger.variant_count))
                    filers[arrival.project] = Filer(Actions(ledger, core.reader), core.matchers.current)
                outcomes.append(filers[arrival.project].file(arrival) or no_trace())
                if time.monotonic() > deadline:
                    break
            for ledger, variants_before in ledgers:
                ledger.flush()
                project = ledger.project.id
                core.grown[project] = core.grown.get(project, 0) + ledger.variant_count - variants_before
        waiting = waiting[len(outcomes) :]
        yield from outcomes
