"""A stream of reports as batches that have been read, here or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from samecrash.errors import InputError, require_extra
from samecrash.model import Report
from samecrash.store.reading import Batch, Reader, size_of
from samecrash.store.sharing import SharedReading
from samecrash.triage.profile import Sighting

if TYPE_CHECKING:
    from samecrash.hashing import DeepLSH

_BATCH_REPORTS = 2_000
_BATCH_SIZE = 16_000_000


class Past(NamedTuple):
    """What a cluster needs to search as the store would."""

    sightings: Callable[[str], Iterable[Sighting]]
    family: "DeepLSH | None"


def read_batches(
    reader: Reader, reports: Iterable[Report], scheduler: str | None = None, past: Past | None = None
) -> Iterator[Batch]:
    if scheduler is None:
        return SharedReading(reader).run(_batches(reports))
    require_extra("dask", "distributed")
    from samecrash.store.cluster import Backfill

    return Backfill(reader, past).run(scheduler, _batches(reports))


def _batches(reports: Iterable[Report]) -> Iterator[list[Report]]:
    batch: list[Report] = []
    size = 0
    try:
        for report in reports:
            size += size_of(report)
            batch.append(report)
            if len(batch) == _BATCH_REPORTS or size > _BATCH_SIZE:
                yield batch
                batch, size = [], 0
    except InputError:
        # What was read before a bad record is still stored.
        yield batch
        raise
    yield batch
