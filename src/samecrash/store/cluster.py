"""Reading reports and finding their neighbours on a Dask cluster.

Every new fingerprint becomes the next row of its project's matcher, whatever bucket it gets. So workers can
search ahead of the decisions, each in its own copy of the matcher, and find what one machine would.
"""

import threading
import uuid
from collections import UserList, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from samecrash.errors import InputError, SamecrashError
from samecrash.hashing import DeepLSH
from samecrash.model import Report
from samecrash.store.reading import Arrival, Batch, Reader, read_elsewhere, rejoined
from samecrash.store.streams import Past
from samecrash.triage.matcher import Matcher
from samecrash.triage.profile import Sighting

Item = TypeVar("Item")

_ROWS_A_TASK = 5_000
_CONNECT_SECONDS = 10

_copies: dict[tuple[str, str], Matcher] = {}
_copies_lock = threading.Lock()


def find_neighbours(
    job: str, project: str, family: DeepLSH | None, runs: Sequence[Sequence[Sighting]], wanted: Sequence[bool]
) -> list[list[int] | None]:
    """The neighbours of the wanted sightings of the last run, each among all the sightings before it."""
    *earlier, last = runs
    with _copies_lock:
        for key in [key for key in _copies if key[0] != job]:
            del _copies[key]
        matcher = _copies.pop((job, project), None)
        if matcher is None or len(matcher) > sum(map(len, earlier)):
            matcher = Matcher(family=family)
        start = 0
        for run in earlier:
            if start >= len(matcher):
                _extend(matcher, run)
            start += len(run)
        found = []
        for sighting, is_wanted in zip(last, wanted, strict=True):
            found.append(matcher.neighbours(sighting) if is_wanted else None)
            _extend(matcher, [sighting])
        _copies[job, project] = matcher
    return found


def _extend(matcher: Matcher, run: Sequence[Sighting]) -> None:
    matcher.add([sighting.frames for sighting in run], [sighting.profile for sighting in run])


@dataclass
class _Rows:
    """The rows that a project's matcher will have. `runs` holds them on the cluster."""

    fingerprints: set[bytes] = field(default_factory=set)
    runs: list[Any] = field(default_factory=list)
    count: int = 0


class Backfill:
    def __init__(self, reader: Reader, past: Past | None) -> None:
        self._reader = reader
        self._past = past
        self._job = uuid.uuid4().hex
        self._rows: dict[str, _Rows] = {}

    def run(self, scheduler: str, batches: Iterable[Sequence[Report]]) -> Iterator[Batch]:
        try:
            self._client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SamecrashError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
        with self._client as client:
            window = 2 * max(len(client.nthreads()), 1)
            try:
                reading = (
                    (self._submit(read_elsewhere, self._reader.rules, _Whole(batch)), batch)
                    for batch in batches
                )
                searching = (
                    self._search(rejoined(future.result(), reports))
                    for future, reports in _ahead(reading, window)
                )
                for batch, searches in _ahead(searching, window):
                    for first_row, arrivals, future in searches:
                        for row, (arrival, found) in enumerate(
                            zip(arrivals, future.result(), strict=True), first_row
                        ):
                            arrival.foreseen = None if found is None else (row, found)
                    yield batch
            except (KilledWorker, CancelledError) as error:
                raise SamecrashError(
                    f"The Dask cluster failed: {error} Run the command again to go on."
                ) from error

    def _submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        # As tasks, not scattered data, so that the scheduler can make again what a lost worker held.
        return self._client.submit(work, *arguments, pure=False)

    def _search(self, batch: Batch) -> tuple[Batch, list[tuple[int, list[Arrival], Any]]]:
        new: dict[str, list[Arrival]] = {}
        for arrival in batch:
            if isinstance(arrival, InputError) or arrival.crash is None:
                continue
            rows = self._rows.get(arrival.project) or self._load(arrival.project)
            if arrival.crash.fingerprint not in rows.fingerprints:
                rows.fingerprints.add(arrival.crash.fingerprint)
                new.setdefault(arrival.project, []).append(arrival)
        searches = []
        for project, arrivals in new.items():
            rows = self._rows[project]
            first_row = rows.count
            self._append(rows, [arrival.sighting for arrival in arrivals])
            wanted = [not (self._past and arrival.label) for arrival in arrivals]
            if any(wanted):
                family = self._past.family if self._past else None
                future = self._submit(
                    find_neighbours, self._job, project, family, list(rows.runs), _Whole(wanted)
                )
                searches.append((first_row, arrivals, future))
        return batch, searches

    def _load(self, project: str) -> _Rows:
        rows = self._rows[project] = _Rows()
        stored = iter(self._past.sightings(project) if self._past else ())
        while run := list(islice(stored, _ROWS_A_TASK)):
            rows.fingerprints.update(sighting.fingerprint for sighting in run)
            self._append(rows, run)
        return rows

    def _append(self, rows: _Rows, run: list[Sighting]) -> None:
        rows.runs.append(self._submit(_Whole, _Whole(run)))
        rows.count += len(run)


class _Whole(UserList[Any]):
    """A list that Dask does not search for tasks, item by item."""


def _ahead(items: Iterable[Item], window: int) -> Iterator[Item]:
    """The items, with `window` more already started."""
    started: deque[Item] = deque()
    try:
        for item in items:
            started.append(item)
            if len(started) > window:
                yield started.popleft()
    except InputError:
        yield from started
        raise
    yield from started
