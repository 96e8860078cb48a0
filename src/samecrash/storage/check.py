"""Verifying that a store is whole and that its counts add up."""

from collections.abc import Iterator

import sqlalchemy as sa

from samecrash.errors import SamecrashError
from samecrash.storage.rows import report_of
from samecrash.storage.schema import buckets, placements, reports, state, tallies, variants
from samecrash.storage.sql import stream

_EXAMPLES = 5


def faults(connection: sa.Connection) -> Iterator[str]:
    if connection.dialect.name == "sqlite":
        damage = connection.exec_driver_sql(f"PRAGMA integrity_check({_EXAMPLES})").scalars().all()
        if damage != ["ok"]:
            yield from (f"The file is damaged: {line}" for line in damage)
            return
    for fault, query in _rules().items():
        if found := connection.scalars(query.limit(_EXAMPLES)).all():
            yield f"{fault}: {', '.join(map(str, found))}"
    for row in stream(connection, sa.select(reports).where(reports.c.body.is_not(None)), reports.c.seq):
        try:
            report_of(row, "")
        except SamecrashError:
            yield f"The body of report {row.id} cannot be read"


def _rules() -> dict[str, sa.Select]:  # type: ignore[type-arg]
    """For each fault, a query for the buckets or reports that have it."""

    def miscounted(table: sa.Table, amount: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
        total = sa.select(sa.func.coalesce(amount, 0)).where(table.c.bucket == buckets.c.id).scalar_subquery()
        return total != buckets.c["count"]

    def lacks(table: sa.Table, **same: sa.ColumnElement[object]) -> sa.ColumnElement[bool]:
        return ~sa.exists().where(*(table.c[name] == value for name, value in same.items()))

    successor, report, placement = buckets.alias(), reports.c, placements.c
    bucket_ids, report_ids = sa.select(buckets.c.id), sa.select(report.id)
    return {
        "Buckets whose count is not that of their reports": bucket_ids.where(
            miscounted(reports, sa.func.count())
        ),
        "Buckets whose variants do not add up": bucket_ids.where(
            miscounted(placements, sa.func.sum(placement["count"]))
        ),
        "Buckets whose days do not add up": bucket_ids.where(
            miscounted(tallies, sa.func.sum(tallies.c["count"]))
        ),
        "Merged buckets that hold reports or lead nowhere": bucket_ids.where(
            buckets.c.merged_into.is_not(None),
            (buckets.c["count"] > 0) | ~sa.exists().where(successor.c.id == buckets.c.merged_into),
        ),
        "Buckets whose id could be given again": bucket_ids.where(
            buckets.c.id > sa.select(state.c.last_bucket).scalar_subquery()
        ),
        "Reports outside their project's buckets": report_ids.where(
            lacks(buckets, id=report.bucket, project=report.project)
        ),
        "Reports that search cannot find": report_ids.where(
            lacks(variants, project=report.project, row=report.variant)
            | lacks(placements, project=report.project, variant=report.variant, bucket=report.bucket)
        ),
        "Buckets with a variant whose sample is gone": sa.select(placement.bucket).where(
            lacks(reports, project=placement.project, id=placement.sample, bucket=placement.bucket)
        ),
    }
