"""Sentry's envelopes and single events, to reports."""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from samecrash.config import LIMITS
from samecrash.errors import InputError, LimitError
from samecrash.model import Report
from samecrash.readers import event_report
from samecrash.readers.dates import Dates
from samecrash.readers.json_values import string
from samecrash.readers.source import too_long
from samecrash.server.bodies import json_object

# A smaller gap between `sent_at` and now may be time on the way.
_WRONG_CLOCK_SECONDS = 3_300


class Envelope(NamedTuple):
    reports: list[Report]
    event_id: str | None = None
    key: str | None = None
    """From the DSN in its header."""


def read_envelope(body: bytes) -> Envelope:
    """Items that are no events are skipped unread."""
    line, at = _line(body, 0)
    header = json_object(line, "The envelope's header")
    event_id, count = string(header.get("event_id")), 0
    reports: list[Report] = []
    while at < len(body):
        if (count := count + 1) > LIMITS.envelope_items:
            raise LimitError(f"The envelope has more than {LIMITS.envelope_items:,} items.")
        line, at = _line(body, at)
        if not line.strip():
            continue
        item = json_object(line, "An item's header")
        payload, at = _payload(body, at, item.get("length"))
        if item.get("type") == "event":
            # The header's id wins. A second event is against the protocol, but is kept under its own.
            reports += _reports(payload, None if reports else event_id)
    if drift := _drift(header.get("sent_at")):
        reports = [_shifted(report, drift) for report in reports]
    return Envelope(reports, event_id, _key_in(string(header.get("dsn"))))


def read_event(body: bytes) -> Envelope:
    return Envelope(_reports(body, None))


def _reports(payload: bytes, event_id: str | None) -> list[Report]:
    if len(payload) > LIMITS.report_size:
        raise too_long()
    event = json_object(payload, "The event")
    if event_id:
        event["event_id"] = event_id
    return [report] if (report := event_report(event)) else []


def _line(body: bytes, start: int) -> tuple[bytes, int]:
    end = body.find(b"\n", start)
    return (body[start:], len(body)) if end < 0 else (body[start:end], end + 1)


def _payload(body: bytes, start: int, length: Any) -> tuple[bytes, int]:
    if length is None:
        return _line(body, start)
    if type(length) is not int or not 0 <= length <= len(body) - start:
        raise InputError("An item's length must be a number of bytes that the envelope holds.")
    end = start + length
    if body[end : end + 1] not in (b"\n", b""):
        raise InputError("An item is longer than its length says.")
    return body[start:end], end + 1


def _key_in(dsn: str | None) -> str | None:
    return dsn and dsn.partition("://")[2].partition("@")[0].partition(":")[0]


def _drift(sent_at: object) -> float:
    """How many seconds the sender's clock is behind ours."""
    with suppress(InputError):
        if sent_at and abs(drift := time.time() - Dates().read(sent_at).timestamp()) > _WRONG_CLOCK_SECONDS:
            return drift
    return 0


def _shifted(report: Report, seconds: float) -> Report:
    try:
        return replace(report, created=report.created and report.created + timedelta(seconds=seconds))
    except (OverflowError, InputError):
        return replace(report, created=None)
