"""A ledger as triage sees it."""

from collections.abc import Iterable, Sequence

from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import Placement
from samecrash.triage.history import Known


class LedgerHistory:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def row_of(self, fingerprint: bytes) -> int | None:
        return self._ledger.row_of(fingerprint)

    def at_rows(self, rows: Sequence[int]) -> list[Known]:
        self._ledger.load_placements(rows)
        return self._known(placed for row in rows for placed in self._ledger.placements(row))

    def anchors(self, bucket: int) -> list[Known]:
        return self._known(self._ledger.anchors(bucket))

    def _known(self, placements: Iterable[Placement]) -> list[Known]:
        known = []
        for placed in placements:
            # A bucket that this transaction touched is ahead of what was read with the placement.
            live = self._ledger.buckets.get(placed.bucket)
            size, seen = (
                (live.count, live.last_seen) if live else (placed.bucket_size, placed.bucket_last_seen)
            )
            if placed.profile:
                known.append(
                    Known(
                        placed.variant,
                        placed.bucket,
                        placed.sample,
                        placed.profile,
                        placed.anchor,
                        size,
                        seen,
                        placed.count,
                    )
                )
        return known
