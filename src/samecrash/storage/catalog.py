"""What belongs to a store as a whole: projects, named documents and cursors."""

import secrets
from numbers import Integral
from typing import NamedTuple

import sqlalchemy as sa

from samecrash.errors import InputError, NotFoundError
from samecrash.model import Project
from samecrash.storage import schema
from samecrash.storage.schema import buckets, cursors, documents, projects
from samecrash.storage.sql import upsert

_STATE = sa.select(schema.state.c.revision, schema.state.c.erasures)
_NAMED = sa.select(projects).where(projects.c.name == sa.bindparam("wanted"))


class State(NamedTuple):
    revision: int
    erasures: int


def state(connection: sa.Connection) -> State:
    return State(*connection.execute(_STATE).one())


def reserve_buckets(connection: sa.Connection, last: int) -> None:
    """Give no bucket a number up to `last` from now on."""
    connection.execute(
        schema.state.update().where(schema.state.c.last_bucket < last).values(last_bucket=last)
    )


def last_bucket(connection: sa.Connection) -> int:
    return int(connection.execute(sa.select(schema.state.c.last_bucket)).scalar_one())


def document(connection: sa.Connection, name: str) -> bytes | None:
    value: bytes | None = connection.scalar(sa.select(documents.c.value).where(documents.c.name == name))
    return value


def put_document(connection: sa.Connection, name: str, value: bytes | None) -> None:
    connection.execute(documents.delete().where(documents.c.name == name))
    if value is not None:
        connection.execute(documents.insert().values(name=name, value=value))
    connection.execute(schema.state.update().values(revision=schema.state.c.revision + 1))


def cursor(connection: sa.Connection, name: str) -> int | None:
    position: int | None = connection.scalar(sa.select(cursors.c.position).where(cursors.c.name == name))
    return position


def advance_cursor(connection: sa.Connection, name: str, position: int) -> None:
    upsert(connection, cursors, [{"name": name, "position": position}], position="greatest")


def set_cursor(connection: sa.Connection, name: str, position: int) -> None:
    upsert(connection, cursors, [{"name": name, "position": position}])


def all_projects(connection: sa.Connection) -> list[Project]:
    return [Project(*row) for row in connection.execute(sa.select(projects).order_by(projects.c.id))]


def find_project(connection: sa.Connection, name: str) -> Project | None:
    row = connection.execute(_NAMED, {"wanted": name}).first()
    return Project(*row) if row else None


def named_project(connection: sa.Connection, name: str) -> Project:
    if project := find_project(connection, name):
        return project
    known = ", ".join(project.name for project in all_projects(connection)) or "none"
    raise NotFoundError(f"There is no project {name!r}. Projects in this store: {known}.")


def ensure_project(connection: sa.Connection, name: str, wanted_id: int = 0, key: str = "") -> Project:
    """The project of that name. A new one takes `wanted_id` if that is free."""
    if project := find_project(connection, name):
        return project
    taken = set(connection.scalars(sa.select(projects.c.id)))
    id = wanted_id if wanted_id > 0 and wanted_id not in taken else max(taken, default=0) + 1
    project = Project(id, name, key or secrets.token_hex(16))
    connection.execute(projects.insert().values(id=id, name=name, key=project.key))
    return project


def project_of_bucket(connection: sa.Connection, bucket: int) -> Project:
    if not isinstance(bucket, Integral):
        raise InputError(f"A bucket is named by its number, not by {bucket!r}.")
    query = sa.select(projects).join(buckets).where(buckets.c.id == int(bucket))
    if not 0 < bucket < schema.LARGEST or (row := connection.execute(query).first()) is None:
        raise NotFoundError(f"There is no bucket {bucket}.")
    return Project(*row)
