"""A store as JSON-ready lines, from which `restore` rebuilds it."""

import base64
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from samecrash.model import Project
from samecrash.readers import to_record
from samecrash.storage import catalog, queries, schema
from samecrash.storage.rows import moment
from samecrash.storage.sql import Row
from samecrash.store.core import MODEL, WEIGHTS

Line = dict[str, Any]

KIND = "samecrash"
FORMAT = 1
TIMES = ("first_seen", "last_seen", "resolved_at", "at")


def export_lines(connection: sa.Connection, only: Project | None) -> Iterator[Line]:
    yield {KIND: "export", "format": FORMAT}
    projects = [only] if only else catalog.all_projects(connection)
    names = {project.id: project.name for project in projects}
    for project in projects:
        yield {KIND: "project", "project": project.name, "number": project.id, "key": project.key}
    # All projects' buckets in one ascending run, so that a new store can give each its old number.
    merged = []
    for row in queries.all_buckets(connection, only):
        line = _line("bucket", row, names[row.project], "id", "merged_into", "unresolved", "fixed_at") | {
            "bucket": row.id
        }
        yield line
        if row.merged_into is not None:
            merged.append(
                {KIND: "merged", "project": line["project"], "bucket": row.id, "into": row.merged_into}
            )
    for project in projects:
        for row in queries.reports_in(connection, project.id):
            yield _report_line(connection, row, project)
        for kind, table in (
            ("label", schema.labels),
            ("suggestion", schema.suggestions),
            ("event", schema.events),
        ):
            for row in queries.rows_of(connection, table, project.id):
                yield _line(kind, row, project.name, "id")
    yield from merged
    for name in () if only else (WEIGHTS, MODEL):
        if value := catalog.document(connection, name):
            yield {KIND: "learned", "name": name, "base64": base64.b64encode(value).decode()}
    yield {KIND: "end", "last_bucket": catalog.last_bucket(connection)}


def _line(kind: str, row: Row, project: str, *without: str) -> Line:
    values = {name: value for name, value in row._asdict().items() if name not in without}
    times = {name: moment(values[name]).isoformat() for name in TIMES if values.get(name) is not None}
    return {KIND: kind} | values | times | {"project": project}


def _report_line(connection: sa.Connection, row: Row, project: Project) -> Line:
    stored = queries.stored(connection, row, project)
    line = {KIND: "report"} | to_record(stored.report) | {"bucket": row.bucket, "decided_by": row.decided_by}
    extras = {"label": row.label, "opened": row.opened, "trail": row.trail, "expired": stored.expired}
    return line | {name: value for name, value in extras.items() if value}
