import logging
import shutil
import sys
from dataclasses import replace

import pytest
from crashes import crash, row

import samecrash as sc
from samecrash.errors import InputError
from samecrash.store.cache import user_folder
from samecrash.store.lessons import lessons
from samecrash.triage.matcher import Matcher

OWN_MEASURE = """
from pathlib import Path
Path(__file__).with_name("imported").touch()

def overlap(query, stored):
    return len(set(query) & set(stored)) / max(len({*query, *stored}), 1)
"""


def taught(store):
    with store._core.searching() as connection:
        [history], different = lessons(connection, store._core.reader)
    groups = {}
    for labelled in history:
        groups.setdefault(labelled.group, []).append(labelled.report_id.partition("/")[2])
    guessed = groups.pop(None, [])
    return (
        sorted(groups.values()),
        guessed,
        [tuple(id.partition("/")[2] for id in pair) for pair in different],
    )


def test_only_links_and_people_teach(store):
    store.add_many(
        [
            crash(1, id="a"),
            crash(1, 1, id="guess"),
            crash(2, id="b"),
            crash(2, 1, id="c"),
            row("T-1", 3),
            row("T-2", 4, "T-1"),
        ]
    )
    assert taught(store) == ([["T-1", "T-2"]], ["a", "guess", "b", "c"], [])
    store.split(2, ["c"])
    store.merge(1, 2)
    assert taught(store) == ([["T-1", "T-2"], ["a", "b"], ["c"]], ["guess"], [("c", "b")])
    store.undo()
    store.undo()
    assert taught(store) == ([["T-1", "T-2"]], ["a", "guess", "b", "c"], [])


def test_fit_with_too_little_to_learn_from_keeps_the_weights(store):
    store.add_many([crash(1), crash(1, 1)])
    assert not store.fit().kept


@pytest.fixture
def filled(tmp_path):
    with sc.Store(tmp_path / "crashes.db") as store:
        store.add_many(
            crash(bug, variant, id=f"{bug}-{variant}", bucket=bug)
            for bug in range(1, 21)
            for variant in range(4)
        )
    return tmp_path / "crashes.db"


def test_a_trained_store_searches_by_hash_and_reports_a_drop_as_it_grows(filled, monkeypatch, caplog):
    with sc.Store(filled) as store:
        assert store.check_recall() == []
        promised = store.train("pdm", k=3, recall=0.9).guarantee
    monkeypatch.setattr(logging.getLogger("samecrash"), "propagate", True)
    with sc.Store(filled) as store:
        assert store.similar(crash(5, 9))[0].bucket == 5
        assert "Recall of the best 3" in store.check_recall()[0]
        monkeypatch.setattr(Matcher, "check_recall", lambda _: replace(promised, recall=0.4))
        store.add_many(crash(bug) for bug in range(100, 140))
    assert "Run `samecrash train --measure pdm -k 3 --recall 0.9`" in caplog.text


def test_a_users_measure_is_imported_only_where_they_trained_it(filled, run, tmp_path, monkeypatch):
    (tmp_path / "own_measure.py").write_text(OWN_MEASURE)
    (query := tmp_path / "query.txt").write_text(crash(5, 9).text)
    assert run("train", "--db", filled, "--measure", "own_measure:overlap").status == 0
    monkeypatch.chdir("/")

    def imports_it():
        sys.modules.pop("own_measure", None)
        (tmp_path / "imported").unlink(missing_ok=True)
        ran = run("similar", query, "--db", filled, "--json")
        assert ran.lines[0]["bucket"] == 5
        return (tmp_path / "imported").exists(), "Searching exactly" in ran.err

    assert imports_it() == (True, False)
    shutil.rmtree(user_folder() / "measures")
    assert imports_it() == (False, True)


def test_a_store_refuses_a_measure_that_it_could_not_import(filled):
    with sc.Store(filled) as store, pytest.raises(InputError, match="named function"):
        store.train(lambda query, stored: float(query[0] == stored[0]))
