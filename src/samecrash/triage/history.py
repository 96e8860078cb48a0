"""What triage needs to know of one project's past, wherever that is kept."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

MAX_ANCHORS = 8


class Known(NamedTuple):
    """One distinct crash in one bucket, as its first report there showed it. Times are Unix seconds."""

    row: int
    """The position at which the matcher was given this fingerprint."""
    bucket: int
    report_id: str
    profile: bytes
    anchor: bool
    """It opened the bucket, or an import or a person put it there."""
    bucket_size: int
    bucket_last_seen: float
    repeats: int = 1
    """How many reports with this fingerprint the bucket holds."""


class History(Protocol):
    def row_of(self, fingerprint: bytes) -> int | None:
        """The row of a known fingerprint."""

    def at_rows(self, rows: Sequence[int]) -> list[Known]:
        """One entry for each bucket that holds one of these rows. A deleted row has none."""

    def anchors(self, bucket: int) -> list[Known]:
        """The bucket's anchors with the lowest rows, `MAX_ANCHORS` at most."""
