import json

import numpy as np
import pytest
from hashing_samples import crashes

from samecrash.evaluation.lsh import sample
from samecrash.evaluation.lsh.metrics import recall_rate, retrieval
from samecrash.evaluation.lsh.protocols import FAMILIES, Split
from samecrash.evaluation.output import Table, write_tables
from samecrash.hashing import MinHash
from samecrash.measures import Measure


@pytest.fixture
def reports(tmp_path):
    lines = (json.dumps({"frames": trace}) for trace in crashes(120, seed=1))
    (tmp_path / "reports.jsonl").write_text("\n".join(lines))
    return "reports.jsonl"


def test_the_papers_worked_example():
    # (16, 4) finds a pair half of the time at a score of 0.454, so the first four are due.
    result = retrieval(np.array([[0.9, 0.8, 0.7, 0.46, 0.45]]), np.array([[0, 1, 1, 0, 1]], bool), 16, 4)
    assert result.mrr == pytest.approx((1 / 2 + 2 / 3 + 3 / 5) / 3)
    assert result[:3] == pytest.approx((2 / 3, 1 / 2, 4 / 7))


def test_recall_rate_stops_at_the_strictest_tables_with_enough_candidates():
    scores = np.array([[0.9, 0.8, 0.7]])
    found = [np.array([row], bool) for row in ([0, 0, 0], [0, 1, 0], [1, 1, 1])]
    assert recall_rate(scores, found, 1) == (0, 1)
    assert recall_rate(scores, found, 2) == (1, 3)


@pytest.mark.parametrize("protocol", ["paper", "unseen"])
def test_training_never_gets_the_score_of_a_test_pair(known, protocol, monkeypatch):
    split, given = Split(known[:100], Measure("pdm"), protocol, 0), []

    class Watched(MinHash):
        def fit_pairs(self, traces, score, progress=None):
            given.extend([traces.size, score(*split.pairs), score(*split.pairs[::-1])])

    monkeypatch.setitem(FAMILIES, "minhash", Watched)
    split.run("minhash")
    assert given[0] == (100 if protocol == "paper" else 70)
    assert np.isnan(given[1:]).all()
    assert not set(split.validation) & set(split.test)


def test_a_sample_holds_no_repeat_and_no_empty_trace():
    assert sample([["a"], [], ["b"], ["a"]], 10) == [("a",), ("b",)]


def test_the_command_writes_tables_and_plots(run, reports, tmp_path):
    ran = run(
        "evaluate", "lsh", reports, "--measure", "pdm", "--family", "deeplsh", "--family", "minhash", "--json"
    )
    rows = list(map(json.loads, ran.out.splitlines()))
    taus = {
        row["Family"]: row["τ"] for row in rows if row["table"] == "summary" and row["Protocol"] == "unseen"
    }
    assert ran.status == 0 and 0.6 < taus["minhash"] < taus["deeplsh"]
    assert {row["(L, K)"] for row in rows if row["table"] == "rq3-all"} == {"(8, 8)", "(16, 4)", "(32, 2)"}
    written = {path.name for path in (tmp_path / "lsh-evaluation").iterdir()}
    assert {"tables.md", "rq4-time.csv", "kendall-tau.png", "s-curve-unseen-deeplsh.png"} <= written


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (("--family", "lstm"), "Unknown family"),
        (("--traces", "5"), "50 to 5,000"),
        (("--measure", "x"), "Unknown"),
    ],
)
def test_the_command_names_a_bad_option(run, reports, option, message):
    ran = run("evaluate", "lsh", reports, *option)
    assert ran.status == 1 and message in ran.err


def test_table_cells_stay_text(tmp_path):
    write_tables(tmp_path, {"one": Table("Title", ["Name", "Value"], [["=a|<b>", 0.5], ["c", np.nan]])})
    assert (tmp_path / "one.csv").read_text() == "Name,Value\n'=a|<b>,0.5\nc,\n"
    assert "| =a\\|\\<b> | 0.500 |\n| c | – |" in (tmp_path / "tables.md").read_text("utf-8")
