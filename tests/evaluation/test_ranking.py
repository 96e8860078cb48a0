import json
from dataclasses import replace

import numpy as np
import pytest
from histories import java, tracker

from samecrash.config import Settings
from samecrash.errors import InputError
from samecrash.evaluation.ranking.baseline import corpus_of, past_scores, rank_of, tune
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.evaluation.ranking.metrics import block_auc, mean_of, score_grouping
from samecrash.measures import Measure
from samecrash.model import Report
from samecrash.readers import to_record


def write(path, reports):
    path.write_text("".join(json.dumps(to_record(report)) + "\n" for report in reports))
    return path


def test_a_bucket_scores_as_its_best_report():
    scores, groups = np.array([0.9, 0.8, 0.1, 0.7, 0.0]), np.array([0, 0, 2, 2, 4])
    random = np.random.default_rng(0)
    assert [rank_of(group, scores, groups, random) for group in (0, 2, 4, 9)] == [1, 2, np.inf, np.inf]


def test_tied_buckets_stand_in_random_order():
    random = np.random.default_rng(0)
    assert {rank_of(0, np.ones(3), np.arange(3), random) for _ in range(50)} == {1, 2, 3}


def test_later_reports_do_not_change_a_score():
    traces, measure = [["a", "b"], ["a", "c"], ["a", "b", "d"]], Measure("tfidf")
    short, long = (
        next(past_scores(corpus_of(some, measure), measure, np.array([2])))
        for some in (traces, traces + [["b"]] * 9)
    )
    assert short.tolist() == long.tolist()


def test_tuning_finds_that_only_the_deep_frames_matter():
    traces = [
        [f"top{(n + n // 10) % 10}", *(f"bug{n % 10}-{depth}" for depth in range(2))] for n in range(20)
    ]
    tuned = tune(traces, Measure("fast", alpha=4), np.arange(20) % 10, np.arange(10, 20))
    assert tuned.parameters["alpha"] < 1


def test_auc_within_blocks_gives_the_date_no_credit():
    is_duplicate = np.concatenate([np.arange(200) % 10 == 0, np.arange(200) % 10 != 0])
    assert block_auc(np.repeat([0.0, 1.0], 200), is_duplicate).value == 0.5
    assert block_auc(np.array([0.9, 0.4, 0.5, 0.1]), np.array([True, True, False, False])).value == 0.75


def test_intervals_resample_whole_groups():
    values = np.repeat([0.0, 1.0], 200)
    apart, clustered = mean_of(values, np.arange(400)), mean_of(values, np.arange(400) // 100)
    assert clustered.low < apart.low < apart.value == 0.5 < apart.high < clustered.high


def test_grouping_scores():
    scored = score_grouping("aaabb", np.array([0, 0, 2, 2, 2]), 0)
    assert scored == pytest.approx(
        (3, 2 / 3, 2 / 3, (2 / 3 + 2 / 3 + 1 / 3 + 2) / 5, (2 + 1 / 3 + 4 / 3) / 5)
    )


def test_links_chain_through_a_ticket_without_a_trace():
    text = java("a.B.c")
    reports = [
        Report(text, id="1"),
        Report("prose", id="2", ticket="2", bucket="1"),
        Report(text, id="3", bucket="2"),
    ]
    assert LabelledHistory.of(reports, Settings()).groups.tolist() == [0, 0]


def test_reports_are_put_in_time_order_and_projects_kept_apart():
    reports = [replace(report, project="shop") for report in tracker(4)]
    mixed = [*reports[::-1], Report(java("a.B.c"), project="blog")]
    assert LabelledHistory.of(mixed, Settings(), "shop").reports == reports
    with pytest.raises(InputError, match="blog, shop"):
        LabelledHistory.of(mixed, Settings())


def test_the_ranking_command(run, tmp_path):
    ran = run("evaluate", "ranking", write(tmp_path / "bugs.jsonl", tracker()), "--measure", "pdm", "--json")
    misses = {line["Method"]: line["Misses"] for line in ran.lines if line["table"] == "ranking"}
    assert ran.status == 0 and misses["ranker, fitted"] < misses["pdm"]
    assert any(name.startswith("pdm, tuned (c=") for name in misses)
    assert {line["table"] for line in ran.lines} == {
        "ranking",
        "ranking-unseen",
        "novelty",
        "calibration",
        "buckets",
    }
    assert {"tables.md", "ranking.png", "buckets.png"} <= {
        it.name for it in (tmp_path / "ranking-evaluation").iterdir()
    }


@pytest.mark.parametrize("command", ["ranking", "durfex"])
def test_a_file_without_links_is_refused(run, tmp_path, command):
    ran = run(
        "evaluate", command, write(tmp_path / "bugs.jsonl", [replace(it, bucket=None) for it in tracker(3)])
    )
    assert ran.status == 1 and "no two are marked as duplicates" in ran.err


@pytest.mark.parametrize("command", ["ranking", "durfex"])
def test_the_smallest_history_is_scored(run, tmp_path, command):
    path = write(tmp_path / "two.jsonl", [Report(java("a.B.c"), id=id, bucket="1") for id in "12"])
    ran = run("evaluate", command, path)
    assert ran.status == 0 and "1.000" in ran.out
