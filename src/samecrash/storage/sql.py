"""Statements in forms that both databases take."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

Row = sa.Row[*tuple[Any, ...]]
Values = Mapping[str, Any]

# SQLite takes 32,766 parameters and PostgreSQL 65,535.
_KEYS_AT_ONCE = 10_000
ROWS_AT_ONCE = 2_000

_RULES: dict[str, Callable[[Any, Any], Any]] = {
    "new": lambda old, new: new,
    "added": lambda old, new: old + new,
    "least": lambda old, new: sa.case((new < old, new), else_=old),
    "greatest": lambda old, new: sa.case((new > old, new), else_=old),
}

KEYS: sa.BindParameter[Any] = sa.bindparam("keys", expanding=True)
PROJECT = sa.bindparam("in_project", type_=sa.BigInteger)


def lookup(connection: sa.Connection, query: Any, keys: Collection[Any], project: int = 0) -> Iterator[Row]:
    """The rows of a query that holds `KEYS` and perhaps `PROJECT`, for any number of keys."""
    wanted = list(keys)
    for start in range(0, len(wanted), _KEYS_AT_ONCE):
        chunk = wanted[start : start + _KEYS_AT_ONCE]
        yield from connection.execute(query, {"keys": chunk, "in_project": project}).all()


def stream(connection: sa.Connection, query: Any, key: sa.Column[int], after: int = -1) -> Iterator[Row]:
    """All rows in the order of `key`, a page at a time, so that the caller may write in between."""
    while page := connection.execute(query.where(key > after).order_by(key).limit(ROWS_AT_ONCE)).all():
        yield from page
        after = page[-1]._mapping[key]


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Values]) -> None:
    if rows:
        connection.execute(table.insert(), rows)


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[Values], **on_conflict: str) -> None:
    """Insert rows. Where one exists, each named column is replaced ("new"), "added" to, or keeps the "least"
    or "greatest" value. With no column named, all are replaced."""
    if rows:
        connection.execute(_upsert(connection.dialect.name, table, tuple(on_conflict.items())), rows)


@cache
def _upsert(dialect: str, table: sa.Table, rules: tuple[tuple[str, str], ...]) -> sa.Insert:
    statement = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    changes = {}
    for name, rule in rules or [(column.name, "new") for column in table.c if not column.primary_key]:
        changes[name] = _RULES[rule](table.c[name], statement.excluded[name])
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
