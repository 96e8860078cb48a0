import json
from contextlib import suppress

import pytest
from crashes import crash, layout, partition, row

import samecrash as sc
from samecrash.errors import InputError, StoreError


@pytest.fixture
def lines(tmp_path):
    """The export of a SQLite store that has been through triage."""
    with sc.Store(tmp_path / "source.db") as store:
        store.add_many(
            [
                crash(1, id="a", release="1.0"),
                crash(9, id="z", project="other"),
                crash(1, 1, id="b"),
                crash(2, id="c"),
                crash(5, id="gone"),
                row("T-1", 3, resolved=False),
                row("T-2", 4, "T-1"),
            ]
        )
        store.delete_bucket(4)
        store.split(1, ["b"])
        store.link(3, "SHOP-1")
        store.resolve(5, "2.0")
        store.reject(1, 5)
        store.merge(1, 3)
        return json.loads(json.dumps(list(store.export())))


def test_an_export_moves_a_store_whole(store, lines):
    store.restore(lines)
    assert list(store.export()) == lines
    assert {line["id"]: line["decided_by"] for line in lines if line.get("id") in ("a", "b", "T-2")} == {
        "a": "samecrash",
        "b": "person",
        "T-2": "import",
    }
    assert store.undo().kind == "merged"
    assert (layout(store)[3], store.bucket(3).ticket) == ({"c"}, "SHOP-1")
    assert store.add(row("T-3", 7, "T-2")).bucket == 5


def test_a_restore_that_was_cut_off_finishes_and_repeats_nothing(store, lines):
    for stop in range(0, len(lines) + 4, 3):
        with suppress(InputError):
            store.restore(lines[:stop])
    assert list(store.export()) == lines


def test_restoring_beside_other_reports_keeps_the_buckets_apart(store, lines):
    store.add(crash(8, id="mine"))
    store.restore(lines)
    assert partition(store) == [["T-1", "T-2"], ["a", "c"], ["b"], ["mine"], ["z"]]


def test_a_damaged_line_is_refused_alone(store, lines):
    for damaged in range(1, len(lines) - 1):
        for key in lines[damaged].keys() - {"samecrash"}:
            outcomes = list(store.file_export([*lines[1:damaged], lines[damaged] | {key: {"odd": [-1]}}]))
            assert not any(isinstance(outcome, InputError) for outcome in outcomes[:-1])
    assert isinstance(next(store.file_export([{"samecrash": "bucket", "project": "default"}])), InputError)
    with pytest.raises(StoreError, match="newer"):
        store.restore([{"samecrash": "export", "format": 2}])


def test_a_store_that_has_the_reports_otherwise_says_so_and_keeps_its_own(store, lines):
    store.add_many([crash(1, id="a"), crash(1, 1, id="b")])
    with pytest.raises(InputError, match="another bucket here"):
        store.restore(lines)
    assert layout(store)[1] == {"a", "b"}
    assert [event.kind for event in store.history(1)] == ["opened"]


def test_an_export_that_is_cut_short_is_named(store, lines):
    with pytest.raises(InputError, match="cut short"):
        store.restore(lines[:-1])
