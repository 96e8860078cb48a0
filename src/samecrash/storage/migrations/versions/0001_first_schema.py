"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "cursors",
        sa.Column("name", sa.Text, autoincrement=False, nullable=False),
        sa.Column("position", Number, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "documents",
        sa.Column("name", sa.Text, autoincrement=False, nullable=False),
        sa.Column("value", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "events",
        sa.Column("id", Number, nullable=False),
        sa.Column("bucket", Number, nullable=False),
        sa.Column("other", Number),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("by", sa.Text, nullable=False),
        sa.Column("undone", sa.Boolean, nullable=False),
        sa.Column("detail", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("events_by_bucket", "events", ["bucket"], unique=False)
    op.create_index(
        "events_by_other",
        "events",
        ["other"],
        unique=False,
        sqlite_where=sa.text("other IS NOT NULL"),
        postgresql_where=sa.text("other IS NOT NULL"),
    )
    op.create_table(
        "labels",
        sa.Column("project", Number, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text, autoincrement=False, nullable=False),
        sa.Column("parent", sa.Text),
        sa.Column("bucket", Number),
        sa.PrimaryKeyConstraint("project", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "placements",
        sa.Column("project", Number, autoincrement=False, nullable=False),
        sa.Column("variant", Number, autoincrement=False, nullable=False),
        sa.Column("bucket", Number, autoincrement=False, nullable=False),
        sa.Column("sample", sa.Text, nullable=False),
        sa.Column("anchor", sa.Boolean, nullable=False),
        sa.Column("count", Number, nullable=False),
        sa.Column("last_seen", sa.Double, nullable=False),
        sa.Column("profile", sa.LargeBinary),
        sa.PrimaryKeyConstraint("project", "variant", "bucket"),
        sqlite_with_rowid=False,
    )
    op.create_index("placements_by_bucket", "placements", ["bucket", "anchor", "variant"], unique=False)
    op.create_table(
        "projects",
        sa.Column("id", Number, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "releases",
        sa.Column("project", Number, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text, autoincrement=False, nullable=False),
        sa.Column("first_seen", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("project", "name"),
    )
    op.create_table(
        "state",
        sa.Column("last_bucket", Number, nullable=False),
        sa.Column("erasures", Number, nullable=False),
        sa.Column("revision", Number, nullable=False),
    )
    op.create_table(
        "suggestions",
        sa.Column("bucket", Number, autoincrement=False, nullable=False),
        sa.Column("other", Number, autoincrement=False, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("report", sa.Text, nullable=False),
        sa.Column("other_report", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("bucket", "other"),
        sqlite_with_rowid=False,
    )
    op.create_index("suggestions_by_other", "suggestions", ["other"], unique=False)
    op.create_index("suggestions_by_score", "suggestions", ["score"], unique=False)
    op.create_table(
        "tallies",
        sa.Column("bucket", Number, autoincrement=False, nullable=False),
        sa.Column("day", Number, autoincrement=False, nullable=False),
        sa.Column("release", sa.Text, autoincrement=False, nullable=False),
        sa.Column("count", Number, nullable=False),
        sa.PrimaryKeyConstraint("bucket", "day", "release"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "variants",
        sa.Column("project", Number, autoincrement=False, nullable=False),
        sa.Column("row", Number, autoincrement=False, nullable=False),
        sa.Column("stamp", Number, nullable=False),
        sa.Column("fingerprint", sa.LargeBinary),
        sa.Column("profile", sa.LargeBinary, nullable=False),
        sa.Column("frames", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("project", "row"),
    )
    op.create_index("variants_by_fingerprint", "variants", ["project", "fingerprint"], unique=True)
    op.create_table(
        "buckets",
        sa.Column("id", Number, autoincrement=False, nullable=False),
        sa.Column("project", Number, nullable=False),
        sa.Column("uid", Number, nullable=False),
        sa.Column("merged_into", Number),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("culprit", sa.Text, nullable=False),
        sa.Column("count", Number, nullable=False),
        sa.Column("unresolved", Number, nullable=False),
        sa.Column("fixed_at", sa.Double),
        sa.Column("first_seen", sa.Double, nullable=False),
        sa.Column("last_seen", sa.Double, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("regressed", sa.Boolean, nullable=False),
        sa.Column("resolved_at", sa.Double),
        sa.Column("resolved_in", sa.Text),
        sa.Column("tickets", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["project"],
            ["projects.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "buckets_by_count", "buckets", ["project", "count", "id", "status", "regressed"], unique=False
    )
    op.create_index(
        "buckets_by_first_seen",
        "buckets",
        ["project", "first_seen", "id", "status", "regressed", "count"],
        unique=False,
    )
    op.create_index(
        "buckets_by_last_seen",
        "buckets",
        ["project", "last_seen", "id", "status", "regressed", "count"],
        unique=False,
    )
    op.create_index(
        "buckets_by_successor",
        "buckets",
        ["merged_into"],
        unique=False,
        sqlite_where=sa.text("merged_into IS NOT NULL"),
        postgresql_where=sa.text("merged_into IS NOT NULL"),
    )
    op.create_index("buckets_by_uid", "buckets", ["uid"], unique=False)
    op.create_table(
        "reports",
        sa.Column("seq", Number, nullable=False),
        sa.Column("project", Number, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("bucket", Number, nullable=False),
        sa.Column("variant", Number, nullable=False),
        sa.Column("decided_by", sa.Text, nullable=False),
        sa.Column("opened", sa.Boolean, nullable=False),
        sa.Column("trail", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("title", sa.Text),
        sa.Column("component", sa.Text),
        sa.Column("severity", sa.Text),
        sa.Column("release", sa.Text),
        sa.Column("ticket", sa.Text),
        sa.Column("label", sa.Text),
        sa.Column("resolved", sa.Boolean),
        sa.Column("resolved_at", sa.Double),
        sa.Column("fixed_at", sa.Double),
        sa.Column("size", Number, nullable=False),
        sa.Column("body", sa.LargeBinary),
        sa.ForeignKeyConstraint(
            ["bucket"],
            ["buckets.id"],
        ),
        sa.PrimaryKeyConstraint("seq"),
        sqlite_autoincrement=True,
    )
    op.create_index("reports_by_bucket", "reports", ["bucket", "created"], unique=False)
    op.create_index("reports_by_id", "reports", ["project", "id"], unique=True)
    op.execute("INSERT INTO state (last_bucket, erasures, revision) VALUES (0, 0, 0)")
