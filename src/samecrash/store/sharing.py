"""Sharing the reading of a long stream with a second process, while this one files what is read."""

import multiprocessing
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from samecrash.errors import InputError, SamecrashError
from samecrash.model import Report
from samecrash.store.reading import Batch, Reader, read_elsewhere, rejoined

_WORTH_A_PROCESS_SECONDS = 0.6
# Repeats are read from memory in less time than it takes to send them.
_WORTH_SENDING_SECONDS = 50e-6
_SENT_AT_ONCE = 2
_READ_AHEAD = 4
_IDLE_SECONDS = 10


class SharedReading:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._waiting: deque[tuple[Sequence[Report], Future[Batch] | Batch]] = deque()
        self._pool: Any = None
        self._slow_seconds = 0.0
        self._is_slow = False
        self._may_help = not multiprocessing.current_process().daemon

    def run(self, batches: Iterable[Sequence[Report]]) -> Iterator[Batch]:
        try:
            for reports in batches:
                self._waiting.append((reports, self._send(reports) or self._read(reports)))
                while self._waiting and (len(self._waiting) > _READ_AHEAD or self._first_is_ready()):
                    yield self._take()
            yield from self._drain()
        except InputError:
            yield from self._drain()
            raise
        finally:
            if self._pool:
                self._pool.shutdown(kill_workers=True)

    def _read(self, reports: Sequence[Report]) -> Batch:
        start = time.thread_time()
        batch = [self._reader.try_read(report) for report in reports]
        seconds = time.thread_time() - start
        self._is_slow = seconds > _WORTH_SENDING_SECONDS * len(reports)
        self._slow_seconds += seconds * self._is_slow
        return batch

    def _send(self, reports: Sequence[Report]) -> "Future[Batch] | None":
        if not (self._may_help and self._is_slow and self._slow_seconds > _WORTH_A_PROCESS_SECONDS):
            return None
        if sum(isinstance(work, Future) and not work.done() for _, work in self._waiting) >= _SENT_AT_ONCE:
            return None
        # Unlike multiprocessing, loky neither forks our threads nor runs the user's script again.
        import loky

        try:
            if self._pool is None:
                if loky.cpu_count() < 2:
                    return None
                self._pool = loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)
            sent: Future[Batch] = self._pool.submit(read_elsewhere, self._reader.rules, reports)
        except (BrokenExecutor, OSError):
            self._may_help = False
            return None
        return sent

    def _first_is_ready(self) -> bool:
        _, work = self._waiting[0]
        return not isinstance(work, Future) or work.done()

    def _take(self) -> Batch:
        reports, work = self._waiting.popleft()
        try:
            return rejoined(work.result(), reports) if isinstance(work, Future) else work
        except (BrokenExecutor, SamecrashError):
            self._may_help = False
            return self._read(reports)

    def _drain(self) -> Iterator[Batch]:
        while self._waiting:
            yield self._take()
