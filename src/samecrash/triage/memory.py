"""A project's past held in memory, for replays and for grouping without a database."""

from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, field

from samecrash.triage.decision import JOIN
from samecrash.triage.history import MAX_ANCHORS, Known
from samecrash.triage.matcher import Matcher
from samecrash.triage.profile import Sighting
from samecrash.triage.weights import Weights


@dataclass(slots=True)
class _Entry:
    row: int
    bucket: int
    report_id: str
    profile: bytes
    anchor: bool
    repeats: int = 0


@dataclass(slots=True)
class _Bucket:
    last_seen: float
    size: int = 0
    anchors: list[_Entry] = field(default_factory=list)


class MemoryHistory:
    def __init__(self) -> None:
        self._rows: dict[bytes, int] = {}
        self._entries: list[dict[int, _Entry]] = []
        self._buckets: dict[int, _Bucket] = {}

    def record(self, sighting: Sighting, report_id: str, bucket: int, anchor: bool) -> bool:
        """File a report. Returns whether its fingerprint is new, and so has to be added to the matcher."""
        row = self._rows.setdefault(sighting.fingerprint, len(self._rows))
        if is_new := row == len(self._entries):
            self._entries.append({})
        home = self._buckets.setdefault(bucket, _Bucket(sighting.created))
        home.size += 1
        home.last_seen = max(home.last_seen, sighting.created)
        entry = self._entries[row].setdefault(bucket, _Entry(row, bucket, report_id, sighting.profile, False))
        entry.repeats += 1
        if anchor and not entry.anchor:
            entry.anchor = True
            insort(home.anchors, entry, key=lambda anchor: anchor.row)
            del home.anchors[MAX_ANCHORS:]
        return is_new

    def row_of(self, fingerprint: bytes) -> int | None:
        return self._rows.get(fingerprint)

    def at_rows(self, rows: Sequence[int]) -> list[Known]:
        return [self._known(entry) for row in rows for entry in self._entries[row].values()]

    def anchors(self, bucket: int) -> list[Known]:
        return [self._known(entry) for entry in self._buckets[bucket].anchors]

    def _known(self, e: _Entry) -> Known:
        home = self._buckets[e.bucket]
        return Known(
            e.row,
            e.bucket,
            e.report_id,
            e.profile,
            e.anchor,
            home.size,
            home.last_seen,
            e.repeats,
        )


class Grouper:
    """Gives reports their buckets, numbered from 1, as an empty store would."""

    def __init__(self, weights: Weights | None = None, join: float = JOIN) -> None:
        self._matcher = Matcher(weights)
        self._join = join
        self._history = MemoryHistory()
        self._buckets: dict[bytes, int] = {}
        self._opened = 0

    def add(self, sighting: Sighting, report_id: str, neighbours: Sequence[int] | None = None) -> int:
        """`neighbours` are those of `Matcher.neighbours`, where they were found ahead."""
        bucket = self._buckets.get(sighting.fingerprint)
        if bucket is None:
            bucket = self._matcher.decide(sighting, self._history, neighbours, self._join).bucket
        opens = bucket is None
        if bucket is None:
            bucket = self._opened = self._opened + 1
        if self._history.record(sighting, report_id, bucket, opens):
            self._matcher.add([sighting.frames], [sighting.profile])
            self._buckets[sighting.fingerprint] = bucket
        return bucket
