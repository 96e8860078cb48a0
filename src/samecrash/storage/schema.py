"""The tables. Times are Unix seconds.

`variants`, `placements`, `tallies` and the counters of `buckets` are derived from `reports`.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa


def storable(text: str) -> str:
    """`text` with NULs and lone surrogates, which databases refuse, spelled as escapes."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


class Text(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and storable(value)


class Lines(sa.TypeDecorator[list[str]]):
    """A list of one-line texts, kept so that LIKE can search it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Sequence[str] | None, dialect: sa.Dialect) -> str:
        return "\n".join(value or ())

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> list[str]:
        return value.split("\n") if value else []


# SQLite makes a column its row id only if the type is spelled INTEGER.
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

LARGEST = 2**62

metadata = sa.MetaData()


def _required(name: str, *details: Any) -> sa.Column[Any]:
    return sa.Column(name, *details, nullable=False)


def _key(name: str, *details: Any) -> sa.Column[Any]:
    return sa.Column(name, *details, primary_key=True, autoincrement=False)


# One row. Every writer locks it first, so sequence numbers commit in order.
state = sa.Table(
    "state",
    metadata,
    _required("last_bucket", Number),
    _required("erasures", Number),
    _required("revision", Number),  # counts changes to `documents`
)

documents = sa.Table("documents", metadata, _key("name", Text), _required("value", sa.LargeBinary))

cursors = sa.Table("cursors", metadata, _key("name", Text), _required("position", Number))

projects = sa.Table(
    "projects",
    metadata,
    _key("id", Number),
    sa.Column("name", Text, nullable=False, unique=True),
    _required("key", Text),
)

buckets = sa.Table(
    "buckets",
    metadata,
    _key("id", Number),
    _required("project", Number, sa.ForeignKey("projects.id")),
    _required("uid", Number),  # recognises the bucket in an export
    sa.Column("merged_into", Number),
    _required("title", Text),
    _required("culprit", Text),
    _required("count", Number),
    _required("unresolved", Number),  # reports whose tracker says that they are open
    sa.Column("fixed_at", sa.Double),  # the latest of its reports'
    _required("first_seen", sa.Double),
    _required("last_seen", sa.Double),
    _required("status", Text),
    _required("regressed", sa.Boolean),
    sa.Column("resolved_at", sa.Double),
    sa.Column("resolved_in", Text),
    _required("tickets", Lines),
    sa.Index("buckets_by_uid", "uid"),
    # With what lists filter on, so that they read no row that they do not show.
    sa.Index("buckets_by_count", "project", "count", "id", "status", "regressed"),
    sa.Index("buckets_by_first_seen", "project", "first_seen", "id", "status", "regressed", "count"),
    sa.Index("buckets_by_last_seen", "project", "last_seen", "id", "status", "regressed", "count"),
    sa.Index(
        "buckets_by_successor",
        "merged_into",
        sqlite_where=sa.text("merged_into IS NOT NULL"),
        postgresql_where=sa.text("merged_into IS NOT NULL"),
    ),
)

reports = sa.Table(
    "reports",
    metadata,
    sa.Column("seq", Number, primary_key=True),
    _required("project", Number),
    _required("id", Text),
    _required("bucket", Number, sa.ForeignKey("buckets.id")),
    _required("variant", Number),
    _required("decided_by", Text),
    _required("opened", sa.Boolean),
    _required("trail", Text),  # "/bucket:how:decider" for each place it was moved from
    _required("created", sa.Double),
    sa.Column("title", Text),
    sa.Column("component", Text),
    sa.Column("severity", Text),
    sa.Column("release", Text),
    sa.Column("ticket", Text),
    sa.Column("label", Text),
    sa.Column("resolved", sa.Boolean),
    sa.Column("resolved_at", sa.Double),
    sa.Column("fixed_at", sa.Double),  # `resolved_at`, or for want of one, when we heard of it
    _required("size", Number),  # of its text
    sa.Column("body", sa.LargeBinary),  # null once retention has dropped it
    sa.Index("reports_by_id", "project", "id", unique=True),
    sa.Index("reports_by_bucket", "bucket", "created"),
    sqlite_autoincrement=True,
)

# A distinct crash. `row` is its position in the project's matcher.
variants = sa.Table(
    "variants",
    metadata,
    _key("project", Number),
    _key("row", Number),
    _required("stamp", Number),  # random, so that a cache can prove that it saw this very row
    sa.Column("fingerprint", sa.LargeBinary),
    _required("profile", sa.LargeBinary),
    _required("frames", sa.LargeBinary),
    sa.Index("variants_by_fingerprint", "project", "fingerprint", unique=True),
)

# A variant in a bucket. `sample` is the id of its first report there, whose body is always kept.
placements = sa.Table(
    "placements",
    metadata,
    _key("project", Number),
    _key("variant", Number),
    _key("bucket", Number),
    _required("sample", Text),
    _required("anchor", sa.Boolean),
    _required("count", Number),
    _required("last_seen", sa.Double),
    sa.Column("profile", sa.LargeBinary),  # null where it is the variant's
    sa.Index("placements_by_bucket", "bucket", "anchor", "variant"),
    sqlite_with_rowid=False,
)

tallies = sa.Table(
    "tallies",
    metadata,
    _key("bucket", Number),
    _key("day", Number),
    _key("release", Text),
    _required("count", Number),
    sqlite_with_rowid=False,
)

releases = sa.Table(
    "releases", metadata, _key("project", Number), _key("name", Text), _required("first_seen", sa.Double)
)

# Imported duplicate groups, as a forest. A root knows the group's bucket.
labels = sa.Table(
    "labels",
    metadata,
    _key("project", Number),
    _key("name", Text),
    sa.Column("parent", Text),
    sa.Column("bucket", Number),
    sqlite_with_rowid=False,
)

suggestions = sa.Table(
    "suggestions",
    metadata,
    _key("bucket", Number),
    _key("other", Number),
    _required("score", sa.Double),
    _required("report", Text),
    _required("other_report", Text),
    sa.Index("suggestions_by_score", "score"),
    sa.Index("suggestions_by_other", "other"),
    sqlite_with_rowid=False,
)

events = sa.Table(
    "events",
    metadata,
    sa.Column("id", Number, primary_key=True),
    _required("bucket", Number),
    sa.Column("other", Number),
    _required("at", sa.Double),
    _required("kind", Text),
    _required("by", Text),
    _required("undone", sa.Boolean),
    _required("detail", sa.JSON),
    sa.Index("events_by_bucket", "bucket"),
    sa.Index(
        "events_by_other",
        "other",
        sqlite_where=sa.text("other IS NOT NULL"),
        postgresql_where=sa.text("other IS NOT NULL"),
    ),
    sqlite_autoincrement=True,
)


def in_project(table: sa.Table, project: int) -> sa.ColumnElement[bool]:
    if "project" in table.c:
        return table.c.project == project
    return table.c.bucket.in_(sa.select(buckets.c.id).where(buckets.c.project == project))
