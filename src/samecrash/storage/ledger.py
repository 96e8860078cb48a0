"""One project inside one transaction: rows are read once, changed in memory and written in bulk."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from samecrash.errors import NotFoundError, StoreError
from samecrash.model import Decider, Project
from samecrash.storage import catalog, schema
from samecrash.storage.rows import DAY, BucketRow, Placement, is_anchor, random_number
from samecrash.storage.schema import buckets, labels, placements, reports, variants
from samecrash.storage.sql import KEYS, PROJECT, Row, insert, lookup, stream, upsert
from samecrash.triage.history import MAX_ANCHORS

_LAST_BUCKET = "last_bucket"

_SET_LAST_BUCKET = schema.state.update()
_BUCKETS = sa.select(buckets).where(buckets.c.id.in_(KEYS))
_LABELS = sa.select(labels).where(labels.c.project == PROJECT, labels.c.name.in_(KEYS))
_DECIDED = (
    sa.select(reports.c.seq)
    .where(reports.c.bucket == sa.bindparam("of_bucket"), reports.c.decided_by != "samecrash")
    .limit(1)
)
_ANY_LABEL = sa.select(labels.c.name).where(labels.c.project == PROJECT).limit(1)
_ROWS = sa.select(variants.c.fingerprint, variants.c.row).where(
    variants.c.project == PROJECT, variants.c.fingerprint.in_(KEYS)
)
_NEWEST = (
    sa.select(variants.c.row, variants.c.stamp)
    .where(variants.c.project == PROJECT)
    .order_by(variants.c.row.desc())
    .limit(1)
)
_REPORTS = sa.select(*(column for column in reports.c if column.name != "body")).where(
    reports.c.project == PROJECT, reports.c.id.in_(KEYS)
)
_PLACEMENTS = (
    sa.select(
        placements.c.variant,
        placements.c.bucket,
        placements.c.sample,
        sa.func.coalesce(placements.c.profile, variants.c.profile),
        placements.c.anchor,
        placements.c.last_seen,
        placements.c["count"],
        buckets.c["count"],
        buckets.c.last_seen,
    )
    .join(variants, (variants.c.project == placements.c.project) & (variants.c.row == placements.c.variant))
    .join(buckets, buckets.c.id == placements.c.bucket)
)
_PLACEMENTS_AT = _PLACEMENTS.where(placements.c.project == PROJECT, placements.c.variant.in_(KEYS))
_ANCHORS = (
    sa.select(placements.c.variant)
    .where(placements.c.bucket == sa.bindparam("of_bucket"), placements.c.anchor == sa.true())
    .order_by(placements.c.variant)
    .limit(MAX_ANCHORS)
)


@dataclass
class Label:
    name: str
    parent: str | None = None
    bucket: int | None = None


class Ledger:
    """Reads see this ledger's own changes. SQL from elsewhere needs `flush` first."""

    def __init__(self, connection: sa.Connection, project: Project) -> None:
        self.connection = connection
        self.project = project
        newest = connection.execute(_NEWEST, {"in_project": project.id}).first()
        self.variant_count: int = newest.row + 1 if newest else 0
        self.newest_stamp: int = newest.stamp if newest else 0
        self._rows: dict[bytes, int | None] = {}
        self._reports: dict[str, dict[str, Any] | None] = {}
        self._labels: dict[str, Label | None] = {}
        self._reset()

    def _reset(self) -> None:
        self.buckets: dict[int, BucketRow] = {}
        self._new_variants: list[dict[str, Any]] = []
        self._placements: dict[int, list[Placement]] = {}
        self._changed_buckets: dict[int, BucketRow] = {}
        self._changed_labels: dict[str, Label] = {}
        self._changed_placements: dict[tuple[int, int], dict[str, Any]] = {}
        self._new_anchors: dict[int, set[int]] = {}
        self._decided: set[int] = set()
        self._new_reports: list[dict[str, Any]] = []
        self._new_events: list[dict[str, Any]] = []
        self._new_suggestions: list[dict[str, Any]] = []
        self._tallies: Counter[tuple[int, int, str]] = Counter()
        self._releases: dict[str, float] = {}

    def _fetch(self, known: dict[Any, Any], query: Any, keys: Iterable[Any]) -> Iterable[Row]:
        """The rows for the keys that `known` lacks, which are marked as absent meanwhile."""
        missing = {key: None for key in keys if key not in known}
        known.update(missing)
        return lookup(self.connection, query, missing, self.project.id) if missing else ()

    def load_fingerprints(self, fingerprints: Collection[bytes]) -> None:
        self._rows.update(self._fetch(self._rows, _ROWS, fingerprints))
        self.load_placements([row for key in fingerprints if (row := self._rows[key]) is not None])

    def load_reports(self, ids: Iterable[str]) -> None:
        self._reports.update((row.id, row._asdict()) for row in self._fetch(self._reports, _REPORTS, ids))

    def load_labels(self, names: Collection[str]) -> None:
        if len(names) > 1 and self.connection.scalar(_ANY_LABEL, {"in_project": self.project.id}) is None:
            self._labels = dict.fromkeys(names) | self._labels
        for row in self._fetch(self._labels, _LABELS, names):
            self._labels[row.name] = Label(row.name, row.parent, row.bucket)

    def load_placements(self, rows: Iterable[int]) -> None:
        if missing := {row: [] for row in rows if row not in self._placements}:  # type: ignore[var-annotated]
            self._placements.update(missing)
            for found in lookup(self.connection, _PLACEMENTS_AT, missing, self.project.id):
                missing[found[0]].append(Placement(*found))
            for placed in missing.values():
                placed.sort(key=lambda placement: placement.bucket)

    def load_buckets(self, ids: Iterable[int]) -> None:
        for row in lookup(self.connection, _BUCKETS, set(ids) - self.buckets.keys()):
            self.buckets[row.id] = BucketRow(**row._asdict())

    def row_of(self, fingerprint: bytes) -> int | None:
        if fingerprint not in self._rows:
            self.load_fingerprints([fingerprint])
        return self._rows[fingerprint]

    def forget_fingerprints(self) -> None:
        self._rows.clear()

    def report(self, id: str) -> dict[str, Any] | None:
        if id not in self._reports:
            self.load_reports([id])
        return self._reports[id]

    def label(self, name: str) -> Label | None:
        if name not in self._labels:
            self.load_labels([name])
        return self._labels[name]

    def placements(self, row: int) -> list[Placement]:
        if row not in self._placements:
            self.load_placements([row])
        return self._placements[row]

    def anchors(self, bucket: int) -> list[Placement]:
        stored = self.connection.scalars(_ANCHORS, {"of_bucket": bucket})
        rows = sorted({*stored, *self._new_anchors.get(bucket, ())})[:MAX_ANCHORS]
        self.load_placements(rows)
        return [placed for row in rows for placed in self._placements[row] if placed.bucket == bucket]

    def bucket(self, id: int) -> BucketRow:
        if id not in self.buckets:
            self.load_buckets([id])
            if id not in self.buckets:
                raise NotFoundError(f"There is no bucket {id}.")
        return self.buckets[id]

    def successor(self, id: int) -> BucketRow:
        """The bucket that holds this one's reports now."""
        bucket, passed = self.bucket(int(id)), set()
        while bucket.merged_into is not None:
            if bucket.id in passed:
                raise StoreError(f"The store is damaged: bucket {bucket.id} was merged into itself.")
            passed.add(bucket.id)
            bucket = self.bucket(bucket.merged_into)
        return bucket

    def holds_only_guesses(self, bucket: int) -> bool:
        return bucket not in self._decided and self.connection.scalar(_DECIDED, {"of_bucket": bucket}) is None

    def stamp_at(self, row: int) -> int | None:
        written = self.variant_count - len(self._new_variants)
        if row >= self.variant_count - 1:
            return self.newest_stamp if row < self.variant_count else None
        if row >= written:
            return int(self._new_variants[row - written]["stamp"])
        query = sa.select(variants.c.stamp).where(
            variants.c.project == self.project.id, variants.c.row == row
        )
        return int(self.connection.execute(query).scalar_one())

    def variants_from(self, row: int) -> Iterator[tuple[bytes, bytes]]:
        """The packed frames and the profile of each variant from `row` on."""
        written = self.variant_count - len(self._new_variants)
        if row < written:
            query = sa.select(variants.c.row, variants.c.frames, variants.c.profile)
            mine = query.where(variants.c.project == self.project.id)
            yield from (
                (it.frames, it.profile) for it in stream(self.connection, mine, variants.c.row, row - 1)
            )
        for variant in self._new_variants[max(row - written, 0) :]:
            yield variant["frames"], variant["profile"]

    def release_first_seen(self, name: str) -> float | None:
        table = schema.releases
        stored = self.connection.scalar(
            sa.select(table.c.first_seen).where(table.c.project == self.project.id, table.c.name == name)
        )
        return min((seen for seen in (stored, self._releases.get(name)) if seen is not None), default=None)

    def save(self, changed: BucketRow | Label) -> None:
        if isinstance(changed, Label):
            self._labels[changed.name] = self._changed_labels[changed.name] = changed
        else:
            self.buckets[changed.id] = self._changed_buckets[changed.id] = changed

    def open_bucket(self, title: str, culprit: str, seen: float, wanted_id: int = 0) -> BucketRow:
        """A bucket under an id that was never used: `wanted_id`, if that is one."""
        # Kept with the transaction, because the ledgers of several projects share the numbering.
        shared = self.connection.info
        if _LAST_BUCKET not in shared:
            shared[_LAST_BUCKET] = catalog.last_bucket(self.connection)
        id = shared[_LAST_BUCKET] = max(shared[_LAST_BUCKET] + 1, wanted_id)
        bucket = BucketRow(id, self.project.id, title, culprit, seen, seen)
        self.save(bucket)
        return bucket

    def add_variant(self, fingerprint: bytes, frames: bytes, profile: bytes) -> int:
        row = self._rows[fingerprint] = self.variant_count
        self.variant_count += 1
        self.newest_stamp = random_number()
        self._placements[row] = []
        self._new_variants.append(
            {
                "project": self.project.id,
                "row": row,
                "stamp": self.newest_stamp,
                "fingerprint": fingerprint,
                "frames": frames,
                "profile": profile,
            }
        )
        return row

    def add_report(self, report: dict[str, Any], profile: bytes, is_new_variant: bool) -> None:
        """Store a row of `reports`, and count it."""
        self._reports[report["id"]] = report
        self._new_reports.append(report)
        created, release = report["created"], report["release"]
        bucket = self.bucket(report["bucket"])
        bucket.include(1, created, created, report["resolved"] is False, report["fixed_at"])
        self._changed_buckets[bucket.id] = bucket
        if report["decided_by"] != "samecrash":
            self._decided.add(bucket.id)
        self._tallies[bucket.id, int(created // DAY), release or ""] += 1
        if release:
            self._releases[release] = min(created, self._releases.get(release, created))
        self.place(report, profile, is_new_variant)

    def place(self, report: dict[str, Any], profile: bytes, is_new_variant: bool) -> None:
        """Count a report in the placement of its variant and bucket."""
        row, bucket, created = report["variant"], report["bucket"], report["created"]
        siblings = self.placements(row)
        for placed in siblings:
            if placed.bucket == bucket:
                break
        else:
            placed = Placement(row, bucket, report["id"], profile, False, created)
            siblings.append(placed)
            siblings.sort(key=lambda placement: placement.bucket)
        if is_anchor(report["opened"], report["decided_by"]):
            placed.anchor = True
            self._new_anchors.setdefault(bucket, set()).add(row)
        placed.count += 1
        placed.last_seen = max(placed.last_seen, created)
        if (change := self._changed_placements.get((row, bucket))) is None:
            change = self._changed_placements[row, bucket] = {
                "project": self.project.id,
                "variant": row,
                "bucket": bucket,
                "sample": placed.sample,
                "profile": None if is_new_variant else placed.profile,
                "count": 0,
            }
        change["count"] += 1
        change["anchor"], change["last_seen"] = placed.anchor, placed.last_seen

    def suggest(self, bucket: int, report: str, other: int, other_report: str, score: float) -> None:
        self._new_suggestions.append(
            {"bucket": bucket, "report": report, "other": other, "other_report": other_report, "score": score}
        )

    def record(
        self,
        kind: str,
        bucket: int,
        by: Decider,
        other: int | None = None,
        *,
        at: float | None = None,
        undone: bool = False,
        detail: dict[str, Any] | None = None,
    ) -> None:
        """Add a line to a bucket's history."""
        self._new_events.append(
            {
                "kind": kind,
                "bucket": bucket,
                "by": by,
                "other": other,
                "at": time.time() if at is None else at,
                "undone": undone,
                "detail": detail or {},
            }
        )

    def flush(self) -> None:
        """Write all changes, and forget what SQL may change from here on."""
        connection, project = self.connection, self.project.id
        if (last_bucket := connection.info.pop(_LAST_BUCKET, None)) is not None:
            connection.execute(_SET_LAST_BUCKET, {"last_bucket": last_bucket})
        upsert(connection, buckets, [vars(bucket) for bucket in self._changed_buckets.values()])
        upsert(connection, labels, [vars(it) | {"project": project} for it in self._changed_labels.values()])
        insert(connection, variants, self._new_variants)
        insert(connection, reports, self._new_reports)
        insert(connection, schema.events, self._new_events)
        upsert(connection, schema.suggestions, self._new_suggestions)
        changes = list(self._changed_placements.values())
        upsert(connection, placements, changes, count="added", anchor="new", last_seen="new")
        days = [
            {"bucket": bucket, "day": day, "release": release, "count": count}
            for (bucket, day, release), count in self._tallies.items()
        ]
        upsert(connection, schema.tallies, days, count="added")
        seen = [{"project": project, "name": name, "first_seen": at} for name, at in self._releases.items()]
        upsert(connection, schema.releases, seen, first_seen="least")
        self._reports = {id: None for id, report in self._reports.items() if report is None}
        self._reset()
