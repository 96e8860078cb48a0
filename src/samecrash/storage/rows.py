"""Rows as objects, and the packing of bodies and frame lists."""

import json
import os
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from samecrash.errors import StoreError
from samecrash.model import Bucket, Report, Status
from samecrash.readers import from_record, to_record
from samecrash.storage.sql import Row

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAY = 86_400
BODY_FIELDS = ("text", "frames", "traces", "fingerprint")
_COMPRESSOR = zstd.ZstdCompressor(
    options={zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.checksum_flag: 1}
)
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
# Our own, which a program's `random.seed` leaves alone.
_RANDOM = random.Random()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_RANDOM.seed)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def random_number() -> int:
    return _RANDOM.getrandbits(53)


@dataclass
class BucketRow:
    id: int
    project: int
    title: str
    culprit: str
    first_seen: float
    last_seen: float
    uid: int = field(default_factory=random_number)
    merged_into: int | None = None
    count: int = 0
    unresolved: int = 0
    fixed_at: float | None = None
    status: Status = "open"
    regressed: bool = False
    resolved_at: float | None = None
    resolved_in: str | None = None
    tickets: list[str] = field(default_factory=list)

    def include(
        self, count: int, first_seen: float, last_seen: float, unresolved: int, fixed_at: float | None
    ) -> None:
        """Count further reports."""
        self.first_seen = min(self.first_seen, first_seen) if self.count else first_seen
        self.last_seen = max(self.last_seen, last_seen) if self.count else last_seen
        self.count += count
        self.unresolved += unresolved
        if fixed_at is not None and (self.fixed_at is None or fixed_at > self.fixed_at):
            self.fixed_at = fixed_at

    def public(self, project: str) -> Bucket:
        return Bucket(
            self.id,
            project,
            self.title,
            self.culprit,
            self.count,
            moment(self.first_seen),
            moment(self.last_seen),
            self.status,
            self.regressed,
            self.resolved_in,
            tuple(self.tickets),
        )


def is_anchor(opened: bool, decided_by: str) -> bool:
    return opened or decided_by != "samecrash"


@dataclass(slots=True)
class Placement:
    """A variant in a bucket, with the bucket's counters as they stood when it was read."""

    variant: int
    bucket: int
    sample: str
    profile: bytes
    anchor: bool
    last_seen: float
    count: int = 0
    bucket_size: int = 0
    bucket_last_seen: float = 0.0


def _pack(value: object) -> bytes:
    return _COMPRESSOR.compress(_to_json(value).encode(), zstd.ZstdCompressor.FLUSH_FRAME)


def _unpack(packed: bytes) -> Any:
    try:
        return json.loads(zstd.decompress(packed))
    except (zstd.ZstdError, TypeError, ValueError) as error:
        raise StoreError(f"The store is damaged: {error}") from error


def pack_frames(frames: Sequence[str]) -> bytes:
    return _pack(frames)


def unpack_frames(packed: bytes) -> list[str]:
    return _unpack(packed) if packed else []


def frames_as_body(packed: bytes) -> bytes:
    return _pack({"frames": unpack_frames(packed)})


def pack_body(report: Report) -> bytes:
    record = to_record(report)
    return _pack({name: record[name] for name in BODY_FIELDS if name in record})


def report_of(row: Row, project: str, body: bytes | None = None) -> Report:
    """The report as it was received. `body` stands in for its own."""
    return replace(
        from_record(_unpack(body or row.body)),
        id=row.id,
        created=moment(row.created),
        title=row.title,
        component=row.component,
        severity=row.severity,
        release=row.release,
        project=project,
        ticket=row.ticket,
        resolved=row.resolved if row.resolved_at is None else moment(row.resolved_at),
        bucket=row.label,
    )
