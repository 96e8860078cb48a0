import os
import signal

import pytest
from crashes import crash
from distributed import LocalCluster

import samecrash as sc
from samecrash.store import Grouping, streams
from samecrash.triage.matcher import Matcher

REPORTS = [
    crash(number % 60, number % 11, id=number, project=f"p{number % 2}", day=number) for number in range(900)
]
REPORTS.insert(300, sc.Report("no trace", id="prose"))


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        yield local


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(streams, "_BATCH_REPORTS", 40)


def filed(outcomes):
    return [outcome for outcome in outcomes if isinstance(outcome, sc.Filed)]


def test_a_backfill_that_loses_a_worker_gives_what_one_machine_does(cluster, tmp_path, monkeypatch):
    def killing_a_worker_midway(reports):
        for number, report in enumerate(reports):
            if number == 500:
                os.kill(cluster.workers[0].pid, signal.SIGKILL)
            yield report

    with sc.Store(tmp_path / "alone.db") as alone, sc.Store(tmp_path / "spread.db") as spread:
        expected = filed(alone.file(REPORTS))
        assert spread.add_many(REPORTS[:100]) == expected[:100]
        monkeypatch.setattr(Matcher, "neighbours", lambda *_: pytest.fail("the search ran here"))
        assert (
            filed(spread.file(killing_a_worker_midway(REPORTS[100:]), cluster.scheduler_address))
            == expected[100:]
        )


def test_grouping_gives_what_one_machine_does(cluster):
    grouping = Grouping()
    list(grouping.file(REPORTS, cluster.scheduler_address))
    assert grouping.groups() == sc.group(REPORTS)
