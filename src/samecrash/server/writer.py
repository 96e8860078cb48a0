"""The group commit: reports that arrive during one transaction share the next."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence

from samecrash.errors import InputError, StoreError
from samecrash.model import Filed, Report
from samecrash.server import metrics
from samecrash.store import Store

Outcome = Filed | InputError

_GATHER_SECONDS = 0.02


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[Report] = []
        self._next_commit: asyncio.Task[list[Outcome]] | None = None
        self._turn = asyncio.Lock()
        self._senders = 0

    async def file(self, reports: Sequence[Report]) -> list[Outcome]:
        """Returns once they are committed."""
        if not reports:
            return []
        start = len(self._waiting)
        self._waiting += reports
        commit = self._next_commit = self._next_commit or asyncio.create_task(self._commit())
        await asyncio.wait([commit])
        if isinstance(commit.exception(), StoreError | None):
            return commit.result()[start : start + len(reports)]
        # A report that trips a bug of ours must not take other senders' reports with it.
        return await asyncio.to_thread(self._file_now, reports)

    async def add(self, reports: Sequence[Report]) -> list[Filed]:
        """Like `file`, but a refused report raises."""
        filed = []
        for outcome in await self.file(reports):
            if isinstance(outcome, InputError):
                raise outcome
            filed.append(outcome)
        return filed

    async def _commit(self) -> list[Outcome]:
        async with self._turn:
            await self._gather()
            reports, self._waiting, self._next_commit = self._waiting, [], None
            outcomes = await asyncio.to_thread(self._file_now, reports)
            self._senders = len(reports) + len(self._waiting)
        return outcomes

    def _file_now(self, reports: Sequence[Report]) -> list[Outcome]:
        outcomes = list(self._store.file(reports))
        for name, count in Counter(map(_name, outcomes)).items():
            metrics.REPORTS.labels(name).inc(count)
        return outcomes

    async def _gather(self) -> None:
        """Wait a moment for the last round's senders, because a transaction costs as much as ten reports."""
        deadline = time.monotonic() + _GATHER_SECONDS
        while len(self._waiting) < self._senders and time.monotonic() < deadline:
            before = len(self._waiting)
            await asyncio.sleep(0.001)
            if len(self._waiting) == before:
                break


def _name(outcome: Outcome) -> str:
    if isinstance(outcome, InputError):
        return "refused"
    if outcome.already_stored:
        return "resent"
    return "opened" if outcome.is_new else "regressed" if outcome.is_regression else "joined"
