"""The files named on a command line, and the tally of what was wrong with them."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import typer

from samecrash.cli.console import counted, warn
from samecrash.cli.options import column_names
from samecrash.config import Settings
from samecrash.errors import InputError, NoTraceError
from samecrash.model import Report

if TYPE_CHECKING:
    from samecrash.readers import Exported, Found, Place

Item = TypeVar("Item")
Result = TypeVar("Result")

_PROBLEMS_SHOWN = 100


def _prompt_if_typing(path: str) -> None:
    if path == "-" and sys.stdin.isatty():
        warn("Paste the text, then press Ctrl-D.")


def one_report(path: str, project: str | None = None) -> Report:
    from samecrash.normalize import traces_of
    from samecrash.readers import read_one

    _prompt_if_typing(path)
    report = read_one(path)
    if not (traces := traces_of(report)):
        raise NoTraceError(f"No stack trace found in {'standard input' if path == '-' else path}.")
    return replace(report, traces=traces, project=project or report.project)


class Sources:
    def __init__(
        self, paths: list[str] | None, project: str | None, columns: list[str] | None, day_first: bool | None
    ) -> None:
        self._paths = paths or ["-"]
        self._project = project
        self._columns = column_names(columns)
        self._day_first = day_first
        self._problems = 0
        self._without_trace = 0

    def entries(self) -> Iterator["Found | Exported"]:
        from samecrash.readers import Blank, Found, Problem, entries

        for path in self._paths:
            _prompt_if_typing(path)
            for entry in entries(path, columns=self._columns, day_first=self._day_first):
                if isinstance(entry, Problem):
                    self._complain(str(entry))
                elif isinstance(entry, Blank):
                    self._without_trace += 1
                elif isinstance(entry, Found) and self._project:
                    yield Found(entry.place, replace(entry.report, project=self._project))
                elif self._project:
                    raise InputError(f"{path} is an export, which names its projects. Leave out --project.")
                else:
                    yield entry

    def reports(self) -> Iterator[tuple["Place", Report]]:
        """The reports alone, those of an export too."""
        from samecrash.readers import Found
        from samecrash.readers.records import exported_report

        for entry in self.entries():
            if report := entry.report if isinstance(entry, Found) else exported_report(entry.record):
                yield entry.place, report

    def through(
        self,
        work: Callable[[Iterator[Item]], Iterable[Result | InputError]],
        placed: Iterable[tuple["Place", Item]],
    ) -> Iterator[tuple["Place", Result]]:
        """The good results of `work`, which gives one outcome for each item, with the items' places."""
        places: deque[Place] = deque()

        def items() -> Iterator[Item]:
            for place, item in placed:
                places.append(place)
                yield item

        for outcome in work(items()):
            place = places.popleft()
            if isinstance(outcome, NoTraceError):
                self._without_trace += 1
            elif isinstance(outcome, InputError):
                self._complain(f"{place}: {outcome}")
            else:
                yield place, outcome

    def frame_lists(self) -> Iterator[Sequence[str]]:
        """Each report's frames for a hash family to learn from: as given, or normalised from its text."""
        from samecrash.normalize import normalize

        settings = Settings.load()

        def frames_of(report: Report) -> Sequence[str] | InputError:
            try:
                return report.frames or normalize(report, settings).frames or NoTraceError()
            except InputError as error:
                return error

        return (frames for _, frames in self.through(lambda reports: map(frames_of, reports), self.reports()))

    def finish(self, found_any: bool) -> None:
        """Say what was left out, and fail if any of it was bad."""
        if self._without_trace > 1 or (self._without_trace and found_any):
            warn(f"{counted(self._without_trace, 'record')} held no stack trace.")
        elif not found_any and not self._problems:
            warn("No stack trace found.")
        if self._problems > 1 or (self._problems and found_any):
            warn(f"{counted(self._problems, 'record')} could not be read.")
        if self._problems:
            raise typer.Exit(1)

    def _complain(self, problem: str) -> None:
        self._problems += 1
        if self._problems <= _PROBLEMS_SHOWN:
            warn(problem)
