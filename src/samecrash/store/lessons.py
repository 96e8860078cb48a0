"""What a store can teach the ranker: imported links and people's decisions, never our own guesses."""

from collections.abc import Iterator

import sqlalchemy as sa
from scipy.cluster.hierarchy import DisjointSet

from samecrash.model import Event, Project
from samecrash.storage import catalog, queries, schema
from samecrash.store.links import names_its_group
from samecrash.store.reading import Reader
from samecrash.triage.learning import MAX_REPORTS
from samecrash.triage.replay import Labelled


def lessons(connection: sa.Connection, reader: Reader) -> tuple[list[list[Labelled]], list[tuple[str, str]]]:
    """Each project's reports in time order, and the pairs of them that people called different."""
    said = queries.find_events(
        connection, kinds=("merged", "split", "rejected"), by=("person",), in_force=True
    )
    by_project: dict[int, list[Event]] = {}
    for event in said:
        by_project.setdefault(catalog.project_of_bucket(connection, event.bucket).id, []).append(event)
    histories, different = [], []
    for project in catalog.all_projects(connection):
        events = by_project.get(project.id, [])
        history = list(_labelled(connection, project, reader, events))
        histories.append(sorted(history, key=lambda labelled: labelled.sighting.created))
        # A pair that was parted and later merged after all is no longer different.
        buckets = {labelled.report_id: labelled.group for labelled in history}
        for event in events:
            if other := event.detail.get("different"):
                different += [
                    (_unique(project, id), _unique(project, other))
                    for id in event.detail["same"]
                    if _bucket(buckets.get(_unique(project, id)))
                    != _bucket(buckets.get(_unique(project, other)))
                ]
    return histories, different


def _unique(project: Project, id: str) -> str:
    return f"{project.id}/{id}"


def _bucket(group: object) -> object:
    return group[0] if isinstance(group, tuple) else object()


def _labelled(
    connection: sa.Connection, project: Project, reader: Reader, events: list[Event]
) -> Iterator[Labelled]:
    # Labels and report ids are told apart, since a label may happen to equal an unrelated id.
    linked: DisjointSet[tuple[str, str]] = DisjointSet()

    def link(first: tuple[str, str], second: tuple[str, str]) -> None:
        linked.add(first)
        linked.add(second)
        linked.merge(first, second)

    for label in queries.rows_of(connection, schema.labels, project.id):
        link(("label", label.name), ("label", label.parent or label.name))
    for event in events:
        same = event.detail["same"]
        for id in same:
            link(("report", id), ("report", same[0]))
        if other := event.detail.get("different"):
            linked.add(("report", other))
    reports = []
    for row in queries.reports_in(connection, project.id, MAX_REPORTS):
        if row.label:
            link(("report", row.id), ("label", row.label))
        if names_its_group(row.id, row.label, row.ticket) and (
            row.id == row.ticket or ("label", row.id) in linked
        ):
            link(("report", row.id), ("label", row.id))
        if (arrival := reader.read(queries.stored(connection, row, project).report)).crash:
            reports.append((row.id, row.bucket, arrival.sighting))
    # With the bucket in it, a group ends where a person has split it.
    groups = {id: (bucket, linked["report", id]) for id, bucket, _ in reports if ("report", id) in linked}
    for id, _, sighting in reports:
        yield Labelled(sighting, _unique(project, id), groups.get(id))
