import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from crashes import crash

import samecrash as sc
from samecrash.errors import InputError, StoreError
from samecrash.storage import schema
from samecrash.storage.database import VERSION_TABLE, Database


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_the_migrations_build_the_schema(location):
    with closing(Database(location)) as database, database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []


def newer_store(path):
    sc.Store(path).close()
    execute(path, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("my notes " * 200), "not a database"),
        (lambda path: execute(path, "CREATE TABLE recipes (name)"), "no samecrash store"),
        (newer_store, "newer samecrash"),
    ],
)
def test_a_file_that_is_not_ours_is_left_untouched(tmp_path, make, message):
    path = tmp_path / "file.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        sc.Store(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_password_stays_out_of_messages(postgres):
    url = postgres.new_database().replace("test@", "test:hunter2@") + "absent?password=hunter2"
    with pytest.raises(StoreError, match="does not exist") as raised:
        sc.Store(url)
    assert "hunter2" not in str(raised.value)


def test_a_backup_is_a_store_and_replaces_nothing(tmp_path):
    with sc.Store(tmp_path / "what? 100%.db") as store:
        store.add(crash(1))
        store.backup(tmp_path / "copy.db")
        with pytest.raises(InputError, match="exists"):
            store.backup(tmp_path / "copy.db")
        with sc.Store(tmp_path / "copy.db") as copy:
            assert list(copy.export()) == list(store.export())


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("UPDATE buckets SET count = 5", "count is not that"),
        ("DELETE FROM placements", "cannot find"),
        ("DELETE FROM tallies", "days do not add up"),
        ("UPDATE reports SET body = 'x'", "cannot be read"),
    ],
)
def test_check_finds_damage(location, damage, fault):
    with sc.Store(location) as store, closing(Database(location)) as database:
        store.add(crash(1))
        with database.write() as connection:
            connection.execute(sa.text(damage))
        assert fault in " ".join(store.check())


def test_a_damaged_body_does_not_block_an_export(tmp_path):
    with sc.Store(tmp_path / "crashes.db") as store:
        store.add_many([crash(1, id="a"), crash(2, id="b")])
        execute(tmp_path / "crashes.db", "UPDATE reports SET body = x'00' WHERE id = 'a'")
        assert [bool(line["text"]) for line in store.export() if "text" in line] == [False, True]


@pytest.mark.parametrize("location", ["host=127.0.0.1 password=x", "postgresql://127.0.0.1/x?port=bad", ""])
def test_a_location_that_is_neither_file_nor_url(location):
    with pytest.raises(InputError):
        sc.Store(location)
