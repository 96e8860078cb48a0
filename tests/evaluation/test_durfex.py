import json
from dataclasses import replace

import numpy as np
import pytest
from histories import java, tracker

from samecrash.config import Settings
from samecrash.evaluation.durfex import method
from samecrash.evaluation.durfex.method import Durfex, descend, triplets
from samecrash.evaluation.durfex.study import study
from samecrash.evaluation.durfex.terms import calls, description_words
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.model import Report
from samecrash.readers import to_record


@pytest.fixture(scope="module")
def history():
    return LabelledHistory.of(tracker(copies=8), Settings())


def test_native_and_unknown_source_frames_are_dropped():
    text = (
        "java.lang.Error\n\tat org.a.Os.read(Native Method)\n\tat org.a.b.In.next(In.java:4)\n"
        "\tat org.a.Os.poll(Os.java:-2)\n\tat org.c.Gen.run(Unknown Source)\n"
        "\tat org.a.b.In.next(In.java:4)\n"
    )
    assert calls(Report(text), Settings()) == [("org.a.b.In.next", "org.a.b")] * 2


def test_words_leave_the_trace_out():
    report = Report(f"It fails on Save.\n\n{java('a.B.c')}\nAny ideas?", title="Editor crash")
    assert description_words(report) == ["editor", "crash", "it", "fails", "on", "save", "any", "ideas"]


def test_equation_4_by_hand():
    reports = [Report(frames=["x"], bucket="1", component=it, severity="major") for it in ("UI", None, "ui")]
    terms = [["a.b.c.d", "a.b.x.y"], ["a.b.c.d"], ["a.b.c.d", "a.b.x.y", "a.b.x.y"]]
    (features,) = Durfex(LabelledHistory.of(reports, Settings()), terms, 2).features(np.array([2]))
    # Counts times N / df, for: the first package, the second, the pair of them, the second twice.
    query, first, second = np.array([[1, 4, 2, 2], [1, 2, 2, 0], [1, 0, 0, 0]])
    cosines = [query @ it / np.linalg.norm(query) / np.linalg.norm(it) for it in (first, second)]
    assert features == pytest.approx(np.array([[cosines[0], 1, 1], [cosines[1], 0, 1]]))


def test_triplets_pair_duplicates_with_outsiders():
    groups = np.array([0, 0, 2, 0, 4])
    rows = triplets(groups, np.random.default_rng(0))
    assert len(rows) == 6 * method.IRRELEVANT_EACH
    assert (groups[rows[:, :2]] == 0).all() and (rows[:, 0] != rows[:, 1]).all() and groups[rows[:, 2]].all()


def test_a_huge_group_gives_a_bounded_number_of_triplets():
    groups = np.append(np.zeros(5_000, int), 5_000)
    assert 0 < len(triplets(groups, np.random.default_rng(0))) < 2 * method.MAX_TRIPLETS


def test_one_step_of_ranknet(monkeypatch):
    monkeypatch.setattr(method, "EPOCHS", 1)
    weights = descend(np.zeros(3), np.array([[-1.0, 0.0, 1.0]]), np.random.default_rng(0))
    assert weights == pytest.approx([method.RATE / 2, 0, -method.RATE / 2])


def test_training_weighs_the_component_and_the_window_forgets(history):
    result = study(history, Settings(), [2], window_days=100)
    run = result.runs["Packages (2-gram)"]
    assert run.weights[1] > abs(run.weights[2])
    assert np.mean(1 / run.ranks) > np.mean(1 / run.cosine_ranks)
    assert 0 < result.in_window.mean() < 1 and np.isinf(run.window_ranks[~result.in_window]).all()
    assert result.queries.min() >= len(history) // 10


@pytest.mark.parametrize("dated", [True, False])
def test_the_command_writes_the_papers_tables_and_figures(run, tmp_path, dated):
    reports = [
        replace(it, text=f"It broke when I pressed it.\n\n{it.text}", created=it.created if dated else None)
        for it in tracker(10)
    ]
    (tmp_path / "bugs.jsonl").write_text("".join(json.dumps(to_record(it)) + "\n" for it in reports))
    ran = run("evaluate", "durfex", "bugs.jsonl", "--n", 1, "--n", 7, "--out", "out", "--json")
    approaches = [line["Approach"] for line in ran.lines if line["table"] == "table-2"]
    assert approaches == ["Packages (1-gram)", "Packages (7-gram)", "Functions only", "Words"]
    tables, figures = ("23456", "345678") if dated else ("236", "3468")
    expected = {"tables.md", *(f"table-{n}.csv" for n in tables), *(f"figure-{n}.png" for n in figures)}
    assert {path.name for path in (tmp_path / "out").iterdir()} == expected
