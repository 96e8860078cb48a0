"""Opening a database, and its transactions."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from samecrash.errors import InputError, StoreError, require_extra
from samecrash.files import new_file
from samecrash.storage.schema import state

SCHEMA_VERSION = "0001"
VERSION_TABLE = "samecrash_version"
LOCK_WAIT_SECONDS = 600
# Without these, a host that has vanished holds its caller for minutes or hours.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
_MIGRATION_LOCK = 0x73616D65
_SQLITE_PRAGMAS = (
    "foreign_keys = ON",
    "synchronous = FULL",  # NORMAL may lose the last commits when the power fails
    "secure_delete = ON",
    "cache_size = -65536",
    "wal_autocheckpoint = 16000",  # a bulk import rewrites the same pages, and each is then copied once
    "journal_size_limit = 134217728",
)


class Database:
    """A SQLite file or a PostgreSQL database, at the current schema."""

    def __init__(self, location: str | os.PathLike[str], *, create: bool = True) -> None:
        url = _url(os.fspath(location))
        self.path = Path(url.database or "").absolute() if url.drivername == "sqlite" else None
        self.name = (
            url.database if self.path else url.set(drivername="postgresql", query={}).render_as_string()
        )
        if self.path and not create and not self.path.exists():
            raise StoreError(f"There is no store at {self.name}. `samecrash add` makes one.")
        if self.path:
            self.engine = sa.create_engine(
                url.set(database=str(self.path)), connect_args={"timeout": LOCK_WAIT_SECONDS}, max_overflow=-1
            )
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        else:
            require_extra("postgres", "psycopg")
            self.engine = _postgres_engine(url)
        try:
            self._upgrade(create)
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self.engine.dispose()

    def read(self) -> AbstractContextManager[sa.Connection]:
        """One consistent snapshot, which blocks no writer."""
        return self._transaction("BEGIN", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def write(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that holds the store's one write lock, and commits at the end."""
        return self._transaction("BEGIN IMMEDIATE", f"SELECT 1 FROM {state.name} FOR UPDATE")

    def backup(self, target: Path) -> None:
        if self.path is None:
            raise InputError(
                "backup copies a SQLite store. For PostgreSQL use pg_dump, or `samecrash export`."
            )
        with new_file(target) as partial, self._connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))

    def flush_journal(self) -> None:
        """Empty SQLite's log, which would otherwise keep deleted text."""
        if self.path:
            with self._connect() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 5000")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    logging.getLogger("samecrash").warning(
                        "Erased text stays in the store's files until other readers have closed it."
                    )
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise StoreError(f"Cannot use the store at {self.name}: {error.orig}") from error

    @contextmanager
    def _transaction(self, on_sqlite: str, on_postgres: str) -> Iterator[sa.Connection]:
        with self._connect() as connection:
            connection.info.clear()
            connection.exec_driver_sql(on_sqlite if self.path else on_postgres)
            yield connection
            connection.commit()

    def _version(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if VERSION_TABLE in tables:
            return str(connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar())
        if tables and self.path:
            raise StoreError(f"{self.name} is a database, but no samecrash store.")
        return None

    def _upgrade(self, create: bool) -> None:
        with self.read() as connection:
            version = self._version(connection)
        if version is None and not create:
            raise StoreError(f"There is no store at {self.name}. `samecrash add` makes one.")
        if version is not None and version > SCHEMA_VERSION:
            raise StoreError(
                f"{self.name} was written by a newer samecrash (format {version}). Upgrade to open it."
            )
        if version != SCHEMA_VERSION:
            from alembic import command
            from alembic.config import Config

            lock = f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
            with self._transaction("BEGIN IMMEDIATE", lock) as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", "samecrash.storage:migrations")
                command.upgrade(config, SCHEMA_VERSION)
        if self.path:
            self._use_write_ahead_log()

    def _use_write_ahead_log(self) -> None:
        # Changing the mode does not wait for a lock. Whoever opens the store next tries again.
        with self._connect() as connection:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # The first read makes the log's files, by which readers know to leave the store alone.
                connection.execute(sa.select(state)).all()
            except DBAPIError as error:
                if getattr(error.orig, "sqlite_errorname", "") not in ("SQLITE_BUSY", "SQLITE_READONLY"):
                    raise


def _url(location: str) -> sa.URL:
    if "://" not in location:
        if location in ("", ":memory:") or re.search(r"\b(host|dbname|password)=", location):
            raise InputError("A store needs a file name or a postgresql:// URL.")
        return sa.URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        url = sa.make_url(location)
    except (ArgumentError, ValueError):
        raise InputError(
            "The store's URL cannot be read. It looks like postgresql://user@host/name."
        ) from None
    if url.get_backend_name() == "sqlite":
        return _url(url.database or "")
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError(f"A store is a SQLite file or a postgresql:// URL, not {url.drivername}://.")
    return url.set(drivername="postgresql+psycopg")


def _postgres_engine(url: sa.URL) -> sa.Engine:
    query = _POSTGRES_TIMEOUTS | dict(url.query) | {"client_encoding": "utf8"}
    try:
        # A writer must see what was committed while it waited for the lock, whatever the server's default.
        engine = sa.create_engine(
            url.set(query=query), isolation_level="READ COMMITTED", pool_pre_ping=True, max_overflow=40
        )
    except ArgumentError as error:
        raise InputError(f"The store's URL cannot be used: {error}") from None
    sa.event.listen(engine, "connect", _configure_postgres)
    return engine


def _configure_postgres(connection: Any, _: object) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise StoreError(f"A store needs a database in UTF8, and this one is in {encoding}.")
    # A writer whose host has vanished must not keep the lock for hours.
    connection.execute("SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5")
    connection.execute(f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'")
    connection.commit()


def _configure_sqlite(connection: Any, _: object) -> None:
    # We issue BEGIN ourselves: the driver would leave reads and schema changes outside the transaction.
    connection.isolation_level = None
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
