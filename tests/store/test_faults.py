"""Nothing acknowledged is lost. Set KILLS=200 for the long run."""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from crashes import crash
from store.writer import REPORTS

import samecrash as sc
from samecrash.errors import StoreError

KILLS = int(os.environ.get("KILLS", "4"))
LINES = len(REPORTS) + 2 * len(REPORTS) // 50


def start_writer(location, *wrapper):
    command = [*wrapper, sys.executable, "-m", "store.writer", location]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=Path(__file__).parents[1], text=True, **pipes)


def assert_nothing_lost(location, acknowledged):
    with sc.Store(location) as store:
        assert store.check() == []
        stored = {line["id"] for line in store.export() if line["samecrash"] == "report"}
        for kind, name in (line.split() for line in acknowledged if line.endswith("\n")):
            if kind == "added":
                assert name in stored
            elif kind == "merged":
                assert store.bucket(int(name)).id != int(name)
            else:
                assert store.bucket(int(name)).count
        again = store.add_many(REPORTS)
        assert {filed.report_id for filed in again if filed.already_stored} == stored
        assert (store.count_reports(), store.check()) == (len(REPORTS), [])
        assert store.similar(crash(3, 99))[0].score > 0.5


@pytest.mark.parametrize("seed", range(KILLS // 2))
def test_kill(location, seed):
    chance = random.Random(seed)
    with start_writer(location) as writer:
        acknowledged = [writer.stdout.readline() for _ in range(chance.randrange(1, LINES - 110))]
        time.sleep(chance.uniform(0, 0.12))
        writer.kill()
        acknowledged += writer.stdout.readlines()
    assert acknowledged[0] == "added r0\n"
    assert_nothing_lost(location, acknowledged)


def test_a_disk_that_takes_no_more(tmp_path):
    location = str(tmp_path / "crashes.db")
    with start_writer(location, "prlimit", "--fsize=900000") as writer:
        out, err = writer.communicate()
    assert "refused: Cannot use the store" in err
    assert "Traceback" not in err
    assert out
    assert_nothing_lost(location, out.splitlines(keepends=True))


def test_a_postgresql_disk_that_takes_no_more(postgres):
    location = postgres.new_database()
    with sc.Store(location) as store:
        acknowledged = [f"added {filed.report_id}\n" for filed in store.add_many(REPORTS[:100])]
        try:
            postgres.refuse_writes()
            with pytest.raises(StoreError):
                store.add_many(REPORTS)
        finally:
            postgres.crash()
            postgres.start()
    assert_nothing_lost(location, acknowledged)


def test_a_database_that_goes_away_and_returns(postgres):
    with sc.Store(postgres.new_database()) as store:
        store.add(crash(1, id="before"))
        postgres.crash()
        try:
            with pytest.raises(StoreError):
                store.add(crash(2, id="during"))
        finally:
            postgres.start()
        assert [store.add(crash(bug, 1)).is_new for bug in (1, 2)] == [False, True]
        assert (store.count_reports(), store.check()) == (3, [])


def test_writers_that_meet_the_same_new_crashes_make_one_bucket_each(location):
    def write(name):
        with sc.Store(location) as store:
            return [store.add(crash(bug, name, id=f"{name}-{bug}")).bucket for bug in range(15)]

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(write, range(4))
    assert others == [first] * 3
    with sc.Store(location) as store:
        assert ([bucket.count for bucket in store.buckets()], store.check()) == ([4] * 15, [])


def test_threads_share_a_store(store):
    def work(number):
        filed = store.add(crash(number % 10, number))
        return store.similar(crash(number % 10, number))[0].bucket == filed.bucket

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(60)))
    assert (store.count_buckets(), store.count_reports()) == (10, 60)
