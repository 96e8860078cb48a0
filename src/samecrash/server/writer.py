"""The group commit: reports that arrive during one transaction share the next."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from samecrash.errors import InputError
from samecrash.model import Filed, Report
from samecrash.server import metrics
from samecrash.store import Store

Outcome = Filed | InputError


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[Report] = []
        self._next_commit: asyncio.Task[list[Outcome]] | None = None
        self._turn = asyncio.Lock()

    async def file(self, reports: Sequence[Report]) -> list[Outcome]:
        """Returns once they are committed."""
        if not reports:
            return []
        start = len(self._waiting)
        self._waiting += reports
        self._next_commit = self._next_commit or asyncio.create_task(self._commit())
        return (await asyncio.shield(self._next_commit))[start : start + len(reports)]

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
            reports, self._waiting, self._next_commit = self._waiting, [], None
            outcomes = await asyncio.to_thread(lambda: list(self._store.file(reports)))
        for name, count in Counter(map(_name, outcomes)).items():
            metrics.REPORTS.labels(name).inc(count)
        return outcomes


def _name(outcome: Outcome) -> str:
    if isinstance(outcome, InputError):
        return "refused"
    if outcome.already_stored:
        return "resent"
    return "opened" if outcome.is_new else "regressed" if outcome.is_regression else "joined"
