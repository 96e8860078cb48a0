"""Statements in forms that both databases take."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from samecrash.storage.schema import Lines, Text, storable

Row = sa.Row[*tuple[Any, ...]]
Values = Mapping[str, Any]
Rules = tuple[tuple[str, str], ...]

# SQLite takes 32,766 parameters and PostgreSQL 65,535.
_KEYS_AT_ONCE = 10_000
ROWS_AT_ONCE = 2_000

_RULES: dict[str, Callable[[Any, Any], Any]] = {
    "new": lambda old, new: new,
    "added": lambda old, new: old + new,
    "either": lambda old, new: old | new,
    "least": lambda old, new: sa.case((new < old, new), else_=old),
    "greatest": lambda old, new: sa.case((new > old, new), else_=old),
}


def _storable_column(texts: Sequence[str | None]) -> Sequence[str | None]:
    joined = "".join(filter(None, texts))
    return texts if storable(joined) == joined else [text and storable(text) for text in texts]


_CONVERTERS: dict[type, Callable[[Any], Any]] = {
    Text: _storable_column,
    Lines: lambda column: _storable_column(list(map("\n".join, column))),
    sa.JSON: lambda column: list(map(json.dumps, column)),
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


def holds(column: Any, word: str) -> Any:
    """Whether the column holds `word`, in either case."""
    return _AnyCaseLike(column, "%" + re.sub("[/%_]", r"/\g<0>", word) + "%")


class _AnyCaseLike(FunctionElement[bool]):
    """SQLAlchemy's own `ilike` makes SQLite lower each text, though its LIKE ignores case."""

    inherit_cache = True


@compiles(_AnyCaseLike)
def _any_case_like(element: _AnyCaseLike, compiler: Any, **options: Any) -> str:
    column, pattern = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} {'LIKE' if compiler.dialect.name == 'sqlite' else 'ILIKE'} {pattern} ESCAPE '/'"


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Values]) -> None:
    _write(connection, table, rows, None)


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[Values], **on_conflict: str) -> None:
    """Insert rows. Where one exists, each named column is replaced ("new"), "added" to, or keeps the "least"
    or "greatest" value. With no column named, all are replaced."""
    every = {column.name: "new" for column in table.c if not column.primary_key} if rows else {}
    _write(connection, table, rows, tuple((on_conflict or every).items()))


def _write(connection: sa.Connection, table: sa.Table, rows: Sequence[Values], rules: Rules | None) -> None:
    # Straight to the driver: SQLAlchemy's handling of each row costs more than the database's.
    if rows:
        text, names, converters = _compiled(connection.dialect, table, tuple(rows[0]), rules)
        columns = list(zip(*map(itemgetter(*names), rows), strict=True))
        for at, convert in converters:
            columns[at] = convert(columns[at])
        values = zip(*columns, strict=True)
        named = not connection.dialect.positional
        connection.exec_driver_sql(
            text, [dict(zip(names, row, strict=True)) for row in values] if named else list(values)
        )


@lru_cache(256)
def _compiled(
    dialect: sa.Dialect, table: sa.Table, given: tuple[str, ...], rules: Rules | None
) -> tuple[str, Sequence[str], list[tuple[int, Callable[[Any], Any]]]]:
    """The statement, its parameters' names, and what turns the column at a position into the driver's."""
    statement: Any = (sqlite.insert if dialect.name == "sqlite" else postgresql.insert)(table).inline()
    if rules:
        changes = {name: _RULES[rule](table.c[name], statement.excluded[name]) for name, rule in rules}
        statement = statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
    compiled = statement.compile(dialect=dialect, column_keys=given)
    names = compiled.positiontup or given
    converters = [(at, _CONVERTERS.get(type(table.c[name].type))) for at, name in enumerate(names)]
    return str(compiled), names, [(at, convert) for at, convert in converters if convert]
