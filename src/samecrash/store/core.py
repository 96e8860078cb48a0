"""A store's transactions, and the state that one process keeps between them."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import sqlalchemy as sa

from samecrash.config import Settings
from samecrash.errors import StoreError
from samecrash.storage import catalog
from samecrash.storage.database import Database
from samecrash.storage.ledger import Ledger
from samecrash.store.actions import Actions
from samecrash.store.cache import Cache
from samecrash.store.matchers import Matchers
from samecrash.store.reading import Reader, settings_in
from samecrash.store.rederive import rederive

RULES, WEIGHTS, MODEL = "rules", "weights", "model"


class Core:
    def __init__(self, location: str | os.PathLike[str], settings: Settings | None, create: bool) -> None:
        given = settings or Settings.load()
        self.database = Database(location, create=create)
        if settings is None:
            # A command run from a folder with no samecrash.toml must not change the rules for everyone.
            with self.database.read() as connection:
                given = Settings.load(**settings_in(catalog.document(connection, RULES)))
        self.reader = Reader(given)
        self.matchers = Matchers(Cache(self.database))
        self.grown: dict[int, int] = {}
        """How many variants this process has added to each project since it last saved the cache."""
        self._revision: int | None = None
        self._rules_applied = False
        # Matchers run ahead of the database until a commit, so one thread uses them at a time.
        self._lock = threading.RLock()
        # Threads queue here, because SQLite lets waiting writers poll for its lock.
        self._write_turn = threading.RLock()

    @contextmanager
    def searching(self) -> Iterator[sa.Connection]:
        """A snapshot in which the reader and the matchers are those of the database."""
        self._apply_rules()
        with self._lock, self.database.read() as connection:
            self._catch_up(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        self._apply_rules()
        with self._write_turn, ExitStack() as until_committed, self.database.write() as connection:
            until_committed.enter_context(self._lock)
            self._catch_up(connection)
            yield connection

    @contextmanager
    def acting_on(self, bucket: int) -> Iterator[Actions]:
        with self.writing() as connection:
            ledger = Ledger(connection, catalog.project_of_bucket(connection, bucket))
            yield Actions(ledger, self.reader)
            ledger.flush()

    @contextmanager
    def matching(self, apart: bool) -> Iterator[tuple[sa.Connection, Matchers]]:
        """Like `searching`, or `apart` on matchers of its own, so that slow work holds up no thread."""
        if not apart:
            with self.searching() as connection:
                yield connection, self.matchers
            return
        matchers = Matchers(Cache(self.database))
        with self.database.read() as connection:
            matchers.erasures = catalog.state(connection).erasures
            matchers.configure(None, catalog.document(connection, MODEL))
            yield connection, matchers

    def _apply_rules(self) -> None:
        """Make the store follow this process's rules, once. From then on the process follows the store."""
        if self._rules_applied:
            return
        with self.database.read() as connection:
            stored = catalog.document(connection, RULES)
        if stored != self.reader.rules:
            with self._write_turn, self.database.write() as connection:
                if catalog.document(connection, RULES) != self.reader.rules:
                    for project in catalog.all_projects(connection):
                        rederive(connection, project, self.reader)
                    catalog.put_document(connection, RULES, self.reader.rules)
        self._rules_applied = True

    def _catch_up(self, connection: sa.Connection) -> None:
        revision, self.matchers.erasures = catalog.state(connection)
        if revision == self._revision:
            return
        rules = catalog.document(connection, RULES)
        if rules and rules != self.reader.rules:
            if (reader := self.reader.under(rules)).rules != rules:
                raise StoreError(
                    "Another version of samecrash has opened this store. Run that version here too."
                )
            self.reader = reader
        self.matchers.configure(catalog.document(connection, WEIGHTS), catalog.document(connection, MODEL))
        self._revision = revision
