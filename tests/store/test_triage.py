from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from crashes import START, crash, layout, partition, text

import samecrash as sc
from samecrash.errors import InputError, NotFoundError


def later(release=None):
    return sc.Report(text(1), created=datetime.now(UTC) + timedelta(hours=1), release=release)


def test_a_merge_keeps_counts_and_tickets_and_later_reports_follow_it(store):
    store.add_many([crash(1, ticket="A"), crash(2, ticket="B"), crash(2)])
    merged = store.merge(1, 2)
    assert (merged.count, merged.tickets, store.bucket(2)) == (3, ("A", "B"), merged)
    assert [store.add(it).bucket for it in (crash(2), crash(2, 1))] == [1, 1]


def test_undo_restores_a_merge_whole(store):
    store.add_many([crash(1, id="a", ticket="A"), crash(2, id="b", ticket="B", day=3)])
    store.resolve(1)
    before = store.buckets()
    store.merge(1, 2)
    assert store.undo().kind == "merged"
    assert store.buckets() == before


def test_undo_takes_along_the_reports_that_followed_the_merged_bucket(store):
    store.add_many([crash(1, id="a"), crash(2, id="b")])
    store.merge(1, 2)
    store.add_many([crash(1, id="a2"), crash(2, id="b2")])
    store.undo(2)
    assert layout(store) == {1: {"a", "a2"}, 2: {"b", "b2"}}


def test_an_inner_merge_waits_for_the_outer_one(store):
    store.add_many([crash(1), crash(2), crash(3)])
    store.merge(2, 3)
    store.merge(1, 2)
    with pytest.raises(InputError, match="Undo that first"):
        store.undo(3)


def test_later_reports_respect_a_split(store):
    store.add_many([crash(1, id="a"), crash(1, 1, id="b"), crash(1, 1, id="c", ticket="T")])
    new = store.split(1, ["b"], alike=True)
    assert (new.count, new.tickets, store.bucket(1).tickets) == (2, ("T",), ())
    assert [store.add(it).bucket for it in (crash(1), crash(1, 1))] == [1, new.id]
    assert store.report("b").decided_by == "person"
    store.undo()
    assert (store.bucket(new.id).id, store.bucket(1).count, store.report("b").decided_by) == (
        1,
        5,
        "samecrash",
    )


def test_a_split_must_name_some_reports_of_the_bucket(store):
    store.add_many([crash(1, id="a"), crash(2, id="b")])
    with pytest.raises(InputError, match="leaves the others"):
        store.split(1, ["a"])
    with pytest.raises(NotFoundError, match="no report 'b'"):
        store.split(1, ["b"])


def test_only_a_newer_report_is_a_regression_and_a_muted_bucket_has_none(store):
    store.add(crash(1))
    store.resolve(1)
    assert [store.add(it).is_regression for it in (crash(1, day=1), later(), later())] == [False, True, False]
    assert [bucket.status for bucket in store.buckets(status="regressed")] == ["open"]
    store.mute(1)
    assert not store.add(later()).is_regression
    assert [event.kind for event in store.history(1)] == ["muted", "regressed", "resolved", "opened"]


def test_an_older_release_is_no_regression(store):
    cases = [
        ("1.10.0", "1.9.3", False),
        ("1.10.0", "1.10", True),
        ("1.9.0", "1.10.0", True),
        ("shop@2.0.0", "shop@2.0.0-rc.1", False),
        ("2.0.0-rc.10", "2.0.0-rc.9", False),
        ("v2.0.0", "2.0.0+build.5", True),
        ("build-120", "build-99", False),
        ("f00dfeed", "0ddba11a", False),
        ("f00dfeed", "cafe4bad", True),
        ("2.0", None, True),
        ("2024-01-15", "2024-02-01", True),
        ("release-2024-02-01", "release-2024-01-15", False),
        ("20240115-3", "20240201-1", True),
        ("2.4.0", "2.4.0 (1234)", True),
        ("2.4.0", "2.4.0.post1", True),
        ("2.4.0", "2.4.0-hotfix1", True),
        ("1.8.0", "1.8.0_292", True),
        ("2.4.0", "2.4.0b1", False),
    ]
    store.add(crash(1, release="0ddba11a"))
    for fixed_in, release, regresses in cases:
        store.resolve(1, fixed_in)
        assert store.add(later(release)).is_regression == regresses, (fixed_in, release)


def test_an_imported_resolution_dates_the_fix(store):
    store.add(crash(1, resolved=START + timedelta(10)))
    assert [store.add(crash(1, day=day)).is_regression for day in (5, 15)] == [False, True]


def test_tickets_become_links_only_to_the_web(location):
    with sc.Store(location, sc.Settings(ticket_url="https://tracker.example/browse/{ticket}")) as store:
        store.add(crash(1, ticket="OLD-1"))
        assert store.link(1, "NEW-2").tickets == ("NEW-2", "OLD-1")
        assert store.unlink(1, "OLD-1").tickets == ("NEW-2",)
        assert (
            store.ticket_url("javascript:a()/../x")
            == "https://tracker.example/browse/javascript%3Aa%28%29%2F..%2Fx"
        )


def test_deleting_forgets_the_crash_and_never_reuses_its_number(store):
    store.add_many([crash(1, id="a", title="first"), crash(1, id="b", title="second"), crash(2, id="c")])
    store.delete_reports(["a"])
    assert store.bucket(1).title == "second"
    assert store.delete_bucket(2) == 1
    with pytest.raises(NotFoundError):
        store.bucket(2)
    assert 2 not in [match.bucket for match in store.similar(crash(2))]
    assert store.add(crash(2, id="c")).bucket == 3
    assert (store.delete_project("default"), store.projects()) == (2, [])
    assert (store.add(crash(2, id="d")).bucket, partition(store)) == (4, [["d"]])


def test_deleted_text_leaves_the_files(tmp_path):
    with sc.Store(tmp_path / "crashes.db") as store:
        store.add_many([crash(1, title="hunter2"), crash(2), crash(3, id="c", title="hunter2")])
        store.delete_bucket(1)
        store.merge(2, 3)
        store.delete_reports(["c"])
        assert not [
            path for path in Path(tmp_path).rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()
        ]


def test_a_merge_of_several_is_undone_at_once(store):
    store.add_many([crash(1), crash(2), crash(3)])
    store.merge(1, 2, 3)
    store.undo()
    assert store.count_buckets() == 3


def test_undo_takes_back_a_regression_that_the_other_side_caused(store):
    store.add_many([crash(2), crash(1)])
    store.resolve(1)
    store.merge(1, 2)
    assert store.add(later()).is_regression
    store.undo()
    assert [store.bucket(number).status for number in (1, 2)] == ["resolved", "open"]


def test_undoing_a_split_keeps_the_first_ticket_and_leaves_nothing_to_jam_on(store):
    store.add_many([crash(1, id="a", ticket="A"), crash(1, id="b", ticket="B"), crash(2)])
    store.mute(2)
    store.link(store.split(1, ["a"]).id, "NEW")
    store.undo(1)
    assert (store.bucket(1).tickets, store.undo().kind) == (("A", "B", "NEW"), "muted")


def test_a_merge_that_cannot_be_undone_is_said_once_and_then_passed(store):
    store.add_many([crash(1), crash(2, id="b"), crash(3)])
    store.mute(3)
    store.merge(1, 2)
    store.delete_reports(["b"])
    with pytest.raises(InputError, match="cannot be undone"):
        store.undo()
    assert store.undo().kind == "muted"


def test_a_merged_number_does_not_delete_its_successor(store):
    store.add_many([crash(1), crash(2)])
    store.merge(1, 2)
    with pytest.raises(InputError, match="merged into 1"):
        store.delete_bucket(2)


def test_repeats_stay_where_most_of_them_are(store):
    store.add_many(crash(1, id=day, day=day) for day in range(10))
    store.split(1, [9])
    assert store.add(crash(1, day=10)).bucket == 1
