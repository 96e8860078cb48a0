"""The plain, frozen data that the layers hand each other."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from numbers import Integral
from typing import Any, Literal, NamedTuple
from uuid import UUID

from samecrash.errors import InputError

DEFAULT_PROJECT = "default"

Status = Literal["open", "resolved", "muted"]
Decider = Literal["import", "person", "samecrash"]
Order = Literal["count", "recent", "new"]
StatusFilter = Literal["open", "resolved", "muted", "regressed"]


class Frame(NamedTuple):
    """One call, as printed. A tuple, because parsers make millions of them."""

    function: str | None
    module: str | None = None
    file: str | None = None
    line: int | None = None
    in_app: bool | None = None
    """The sender's word, where it gave one."""


@dataclass(frozen=True, slots=True)
class Thrown:
    """One exception of a cause chain, or the stack of a thread that threw none."""

    type: str | None = None
    message: str | None = None
    frames: tuple[Frame, ...] = ()
    """Innermost first, and only those printed for this exception."""
    omitted: int = 0
    """The N of `... N more`: outer frames shared with the enclosing exception."""
    suppressed: tuple["Trace", ...] = ()
    members: tuple["Trace", ...] = ()
    """What an exception group holds."""


@dataclass(frozen=True, slots=True)
class Trace:
    """One crash: an exception and its causes, outermost first."""

    language: str
    exceptions: tuple[Thrown, ...]
    thread: str | None = None


@dataclass(frozen=True, slots=True)
class Report:
    """A crash as it was received: `text`, or `frames` (names, innermost first), or an SDK's `traces`."""

    text: str | None = None
    _: KW_ONLY
    frames: Sequence[str] | None = None
    traces: Sequence[Trace] | None = None
    id: str | None = None
    created: datetime | None = None
    """Taken as UTC when it has no time zone."""
    title: str | None = None
    component: str | None = None
    severity: str | None = None
    release: str | None = None
    project: str | None = None
    ticket: str | None = None
    resolved: bool | datetime | None = None
    """Whether the ticket is resolved, or since when."""
    bucket: str | int | None = None
    """The label of a known duplicate group, usually the id of one of its reports."""
    fingerprint: Sequence[str] | None = None
    """The sender's own grouping key. `{{ default }}` in it stands for ours."""

    def __post_init__(self) -> None:
        if self.text is None and self.frames is None and self.traces is None:
            raise InputError("A report needs text or frames.")
        for name in ("text", "title", "component", "severity", "release", "project", "ticket"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"A report's {name} must be text.")
        for name in ("frames", "fingerprint"):
            if (names := getattr(self, name)) is not None:
                if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
                    raise InputError(f"A report's {name} must be a list of names.")
                object.__setattr__(self, name, tuple(names))
        for name in ("id", "bucket"):
            if not isinstance(label := getattr(self, name), str | None):
                object.__setattr__(self, name, _label(name, label))
        if self.traces is not None and not (
            isinstance(self.traces, list | tuple) and all(isinstance(it, Trace) for it in self.traces)
        ):
            raise InputError("A report's traces must be a list of Trace.")
        if not isinstance(self.created, datetime | None):
            raise InputError("A report's created must be a datetime.")
        if not isinstance(self.resolved, bool | datetime | None):
            raise InputError("A report's resolved must be true, false or a datetime.")
        for name in ("created", "resolved"):
            if isinstance(moment := getattr(self, name), datetime):
                if not MINYEAR < moment.year < MAXYEAR:
                    raise InputError(f"A report's {name} cannot be in the year {moment.year}.")
                if moment.tzinfo is None:
                    object.__setattr__(self, name, moment.replace(tzinfo=UTC))


def _label(name: str, value: object) -> str | None:
    """Data frames give whole numbers as floats, and an empty cell as NaN."""
    if isinstance(value, float) and (value.is_integer() or math.isnan(value)):
        return None if math.isnan(value) else str(int(value))
    if isinstance(value, Integral | UUID) and not isinstance(value, bool):
        return str(value)
    raise InputError(f"A report's {name} must be text or a whole number.")


class Evidence(NamedTuple):
    """One reason for or against a match. `weight` is its share of the log-odds."""

    name: str
    value: float
    weight: float


@dataclass(frozen=True, slots=True)
class Match:
    """A bucket that may hold the same bug, by its most similar report."""

    bucket: int
    report_id: str
    score: float
    """The probability that it is the same bug."""
    evidence: tuple[Evidence, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Filed:
    """Where a report went."""

    bucket: int
    report_id: str
    is_new: bool
    """Whether this report opened the bucket."""
    score: float
    """1 for a known fingerprint or an imported link; otherwise the best match's score, or 0."""
    suggestions: tuple[Match, ...] = ()
    already_stored: bool = False
    is_regression: bool = False
    id_clashes: bool = False
    """Its id was stored already, but for a crash with another fingerprint."""


@dataclass(frozen=True, slots=True)
class Bucket:
    """One bug."""

    id: int
    project: str
    title: str
    culprit: str
    """The innermost application frame of its first report."""
    count: int
    first_seen: datetime
    last_seen: datetime
    status: Status = "open"
    regressed: bool = False
    resolved_in: str | None = None
    tickets: tuple[str, ...] = ()

    @property
    def ticket(self) -> str | None:
        return self.tickets[0] if self.tickets else None


@dataclass(frozen=True, slots=True)
class Project:
    id: int
    name: str
    key: str
    """The key in its DSN, which can only write."""


@dataclass(frozen=True, slots=True)
class Stored:
    """A report in a store."""

    report: Report
    bucket: int
    decided_by: Decider
    expired: bool
    """Retention dropped its body, so `report` holds that of an identical crash."""


@dataclass(frozen=True, slots=True)
class Variant:
    """One distinct crash in a bucket, with the id of its first report."""

    report_id: str
    count: int
    last_seen: datetime


@dataclass(frozen=True, slots=True)
class Event:
    """A line of a bucket's history."""

    id: int
    bucket: int
    other: int | None
    """The bucket that was merged into it, split from it, or declared different."""
    at: datetime
    kind: str
    by: Decider
    undone: bool
    detail: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Suggestion:
    """Two buckets that may be one bug, and the two reports that look alike."""

    bucket: Bucket
    other: Bucket
    score: float
    report_id: str
    other_report_id: str
