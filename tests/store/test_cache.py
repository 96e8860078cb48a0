import shutil

import pytest
from crashes import crash

import samecrash as sc


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cached")
    with sc.Store(folder / "crashes.db") as store:
        store.add_many(crash(bug, id=bug, bucket=bug) for bug in range(1, 100))
        store.backup(folder / "early.db")
        store.add_many(crash(bug, id=bug, bucket=bug) for bug in range(100, 1_200))
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def answers(folder):
    with sc.Store(folder / "crashes.db") as store:
        return [store.similar(crash(bug, 1), k=3) for bug in (7, 1_150, 5_000)]


def cached(folder):
    return sorted(path for path in (folder / "crashes.db.cache").rglob("*") if path.is_file())


def test_a_sound_cache_is_used_and_answers_as_no_cache_does(folder):
    written = {path: path.stat().st_mtime_ns for path in cached(folder)}
    expected = answers(folder)
    assert written == {path: path.stat().st_mtime_ns for path in cached(folder)} != {}
    shutil.rmtree(folder / "crashes.db.cache")
    assert answers(folder) == expected


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:200] + b"\xff" * (len(data) - 200)]
)
def test_a_damaged_cache_is_rebuilt(folder, damage):
    expected = answers(folder)
    largest = max(cached(folder), key=lambda path: path.stat().st_size)
    largest.write_bytes(damaged := damage(largest.read_bytes()))
    assert answers(folder) == expected
    assert largest.read_bytes() != damaged


def test_a_cache_catches_up(folder):
    with sc.Store(folder / "crashes.db") as store:
        store.add(crash(5_000, id="late", bucket="late"))
    assert answers(folder)[2][0].report_id == "late"


def test_the_cache_of_another_past_is_not_trusted(folder):
    with sc.Store(folder / "early.db") as store:
        store.add_many(crash(bug, id=bug, bucket=bug) for bug in range(4_000, 5_200))
    (folder / "early.db").replace(folder / "crashes.db")
    assert answers(folder)[2][0].report_id == "5000"


def test_a_deleted_crash_leaves_the_cache(folder):
    def holds_its_frames():
        return any(b"com.shop.narea." in path.read_bytes() for path in cached(folder))

    assert holds_its_frames()
    with sc.Store(folder / "crashes.db") as store:
        store.warm_up()
        store.delete_bucket(7)
        store.add_many(crash(bug, id=bug, bucket=bug) for bug in range(2_000, 3_100))
    assert not holds_its_frames()
    answers(folder)
    assert cached(folder)
    assert not holds_its_frames()
