"""Turning reports into what filing needs. No database, so it can run before the write lock or elsewhere."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from samecrash.config import LIMITS, Settings
from samecrash.errors import InputError, LimitError, NoTraceError, SamecrashError
from samecrash.model import DEFAULT_PROJECT, Report
from samecrash.normalize import Crash, normalize, rules_version
from samecrash.storage.rows import pack_body, pack_frames
from samecrash.storage.schema import storable
from samecrash.triage.profile import PROFILE_VERSION, Sighting, describe

_LEFT_BEHIND = Report("")
_REMEMBERED = 2_048
_REMEMBERED_SIZE = 32_768


def checked_name(kind: str, name: str) -> str:
    if len(name) > LIMITS.name_size:
        raise LimitError(f"The {kind} {name[:40]!r}… is longer than {LIMITS.name_size} characters.")
    return storable(name)


def ticket_name(ticket: str) -> str:
    return checked_name("ticket", " ".join(ticket.split()))


@dataclass(slots=True)
class Arrival:
    """A report on its way in. `crash` is None if it holds no trace: its duplicate link still counts."""

    report: Report
    id: str
    project: str
    label: str | None
    ticket: str | None
    release: str | None
    created: float
    crash: Crash | None
    body: bytes
    foreseen: tuple[int, list[int]] | None = None
    """From a cluster: the row that it expects this crash to get, and its neighbours before that row."""
    _sighting: Sighting | None = None
    _packed_frames: bytes | None = None

    @property
    def packed_frames(self) -> bytes:
        if self._packed_frames is None:
            self._packed_frames = pack_frames(self.sighting.frames if self.crash else ())
        return self._packed_frames

    @property
    def headline(self) -> tuple[str, str]:
        """The title and culprit of a bucket that this report opens."""
        title, culprit = (self.crash.title, self.crash.culprit) if self.crash else ("", "")
        return (self.report.title or title)[:500], culprit[:500]

    def neighbours_among(self, rows: int) -> list[int] | None:
        """None, so that the search runs here, if another writer has added rows that the cluster missed."""
        return self.foreseen[1] if self.foreseen and self.foreseen[0] == rows else None

    @property
    def sighting(self) -> Sighting:
        if self._sighting is None:
            assert self.crash
            self._sighting = describe(self.crash, self.report, self.created)
        return self._sighting


Batch = list[Arrival | InputError]


def settings_in(rules: bytes | None) -> dict[str, Any]:
    return {name: tuple(json.loads(rules)[name]) for name in ("in_app", "ignore_frames") if rules}


def size_of(report: Report) -> int:
    """About how many characters a report holds."""
    if not isinstance(report, Report):
        raise InputError(f"Expected a Report, not {type(report).__name__}.")
    frames = len(report.frames or ())
    for trace in report.traces or ():
        frames += sum([len(thrown.frames) for thrown in trace.exceptions])
    return len(report.text or "") + 64 * frames


class Reader:
    """Reads reports under one version of the rules."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.rules = json.dumps(
            {
                "version": f"{rules_version(settings)}/{PROFILE_VERSION}",
                "in_app": settings.in_app,
                "ignore_frames": settings.ignore_frames,
            }
        ).encode()
        self._remembered = lru_cache(_REMEMBERED)(self._read_content)

    def under(self, rules: bytes) -> "Reader":
        """A reader with the settings that `rules` names."""
        return Reader(replace(self.settings, **settings_in(rules)))

    def read(self, report: Report) -> Arrival:
        size = size_of(report)
        if report.id:
            id = checked_name("id", report.id)
        else:
            # Time first, so that new ids land together in the index.
            id = f"{time.time_ns() // 1_000_000:011x}{os.urandom(7).hex()}"
        project = checked_name("project", report.project or DEFAULT_PROJECT)
        if report.traces is None and size <= _REMEMBERED_SIZE:
            crash, body = self._remembered(report.text, report.frames, report.fingerprint, project)
        else:
            crash, body = self._read(replace(report, project=project))
        return Arrival(
            report,
            id,
            project,
            checked_name("bucket", str(report.bucket)) if report.bucket else None,
            ticket_name(report.ticket) or None if report.ticket else None,
            checked_name("release", report.release) if report.release else None,
            report.created.timestamp() if report.created else time.time(),
            crash,
            body,
        )

    def try_read(self, report: Report) -> Arrival | InputError:
        try:
            return self.read(report)
        except InputError as error:
            return error

    def _read_content(
        self,
        text: str | None,
        frames: tuple[str, ...] | None,
        fingerprint: tuple[str, ...] | None,
        project: str,
    ) -> tuple[Crash | None, bytes]:
        return self._read(Report(text, frames=frames, fingerprint=fingerprint, project=project))

    def _read(self, report: Report) -> tuple[Crash | None, bytes]:
        try:
            return normalize(report, self.settings), pack_body(report)
        except NoTraceError:
            return None, b""


@lru_cache(1)
def _reader_for(rules: bytes) -> Reader:
    if (reader := Reader(Settings()).under(rules)).rules != rules:
        raise SamecrashError("The workers run another version of samecrash.")
    return reader


def read_elsewhere(rules: bytes, reports: Sequence[Report]) -> Batch:
    """Read for another process. The reports do not travel back: it gets them in again with `rejoined`."""
    batch = [_reader_for(rules).try_read(report) for report in reports]
    described = set()
    for arrival in batch:
        if isinstance(arrival, Arrival):
            if arrival.crash and arrival.crash.fingerprint not in described:
                described.add(arrival.crash.fingerprint)
                _ = arrival.packed_frames
            arrival.report = _LEFT_BEHIND
    return batch


def rejoined(batch: Batch, reports: Sequence[Report]) -> Batch:
    for arrival, report in zip(batch, reports, strict=True):
        if isinstance(arrival, Arrival):
            arrival.report = report
    return batch


def no_trace() -> NoTraceError:
    return NoTraceError("No stack trace found.")
