from dataclasses import replace
from datetime import timedelta
from itertools import permutations

from crashes import START, crash, partition, row

import samecrash as sc


def test_a_label_outranks_the_fingerprint(store):
    store.add_many([crash(1, id="a", bucket="x"), crash(2, id="b", bucket="x"), crash(1, id="c", bucket="y")])
    assert partition(store) == [["a", "b"], ["c"]]
    assert store.report("b").decided_by == "import"


def test_a_tracker_gives_crashes_that_came_before_it_their_ticket(store):
    store.add_many([crash(1, id="live"), row("T-2", 1, "T-1"), row("T-4", 1, "T-3")])
    assert (partition(store), store.bucket(1).ticket) == ([["T-2", "live"], ["T-4"]], "T-1")


def test_of_two_tickets_that_name_each_other_the_original_is_shown(store):
    for number, original in enumerate([row("T-1", 1), sc.Report("", id="T-1", ticket="T-1")]):
        rows = [replace(original, bucket="T-2", resolved=False), row("T-2", 2, "T-1")]
        for project, order in enumerate(permutations(rows), 2 * number):
            store.add_many(replace(report, project=str(project)) for report in order * 2)
    assert [bucket.tickets for bucket in store.buckets()] == [("T-1", "T-2")] * 4


def test_group_numbers_are_not_taken_for_ids(store):
    store.add_many([crash(bug, id=bug, bucket=label) for bug, label in ((1, 1), (2, 1), (3, 2), (4, 3))])
    assert partition(store) == [["1", "2"], ["3"], ["4"]]


def test_a_chain_of_links_is_one_group_in_any_order(store):
    traceless = sc.Report(text="", id="B", ticket="B", bucket="A")
    rows = [row("A", 1), traceless, row("C", 3, "B"), row("D", 4, "C")]
    for number, order in enumerate(permutations(rows)):
        store.add_many(replace(report, project=str(number)) for report in order)
        [bucket] = store.buckets(str(number))
        assert (bucket.count, sorted(bucket.tickets)) == (3, ["A", "C", "D"])


def test_links_that_point_at_each_other_make_one_group(store):
    store.add_many([row("A", 1, "B"), row("B", 2, "A"), row("C", 3, "B")])
    assert partition(store) == [["A", "B", "C"]]


def test_a_later_export_adds_and_corrects_links(store):
    store.add_many([row("A", 1), row("B", 2), row("C", 3)])
    store.add(row("C", 3, "A"))
    assert partition(store) == [["A", "C"], ["B"]]
    assert store.bucket(3).id == 1
    store.add(row("C", 3, "B"))
    assert partition(store) == [["A"], ["B", "C"]]
    assert [bucket.tickets for bucket in store.buckets(order="count")] == [("B", "C"), ("A",)]


def test_a_link_takes_a_guess_out_of_its_bucket_and_leaves_the_bucket(store):
    store.add_many([row("A", 1), row("B", 1), row("C", 2)])
    store.add(row("B", 1, "C"))
    assert partition(store) == [["A"], ["B", "C"]]


def test_what_a_person_parted_stays_parted_when_the_export_comes_again(store):
    export = [row("A", 1), row("B", 2, "A")]
    store.add_many(export)
    store.split(1, ["B"])
    store.add_many(export)
    assert partition(store) == [["A"], ["B"]]


def test_a_later_export_updates_status(store):
    store.add_many([row("A", 1, resolved=False), row("B", 1, resolved=False)])
    statuses = []
    for key, resolved in (("A", True), ("B", True), ("A", False)):
        store.add(row(key, 1, resolved=resolved))
        statuses.append(store.bucket(1).status)
    assert statuses == ["open", "resolved", "open"]


def test_a_ticket_closed_as_a_duplicate_no_longer_holds_its_bucket_open(store):
    store.add_many([row("A", 1, resolved=False), row("B", 2, resolved=False)])
    store.add_many([row("A", 1, resolved=True), row("B", 2, "A")])
    assert (partition(store), store.bucket(1).status) == ([["A", "B"]], "resolved")


def test_status_does_not_depend_on_the_order_of_rows(store):
    tomorrow = [row("A", 1, resolved=True), row("B", 1, "A")]
    for project, order in enumerate(permutations(tomorrow)):
        reports = [row("A", 1, resolved=False), row("B", 1, resolved=False), *order]
        store.add_many(replace(report, project=str(project)) for report in reports)
    assert [bucket.status for bucket in store.buckets()] == ["resolved"] * 2


def test_an_open_ticket_keeps_a_merged_bucket_open_until_it_leaves(store):
    store.add_many([row("A", 1, resolved=True), row("B", 2, resolved=False), row("C", 2, resolved=False)])
    store.add(row("B", 2, "A"))
    assert store.bucket(1).status == "open"
    store.split(1, ["C"])
    assert store.bucket(1).status == "resolved"


def test_a_second_resolution_ends_a_regression_and_an_old_one_does_not_undo_a_person(store):
    store.add_many([row("A", 1, resolved=START + timedelta(10)), crash(1, day=20)])
    assert store.bucket(1).regressed
    store.add(row("A", 1, resolved=START + timedelta(30)))
    assert store.bucket(1).status == "resolved"
    store.reopen(1)
    store.add(row("B", 1, resolved=START + timedelta(40)))
    assert store.bucket(1).status == "open"


def test_links_follow_splits_and_undone_merges(store):
    store.add_many([row("A", 1), row("B", 2, "A"), row("X", 5)])
    new = store.split(1, ["B"]).id
    assert store.add(row("C", 3, "B")).bucket == new
    store.merge(1, 2)
    store.add(row("Y", 6, "X"))
    store.undo()
    store.add(row("Z", 7, "Y"))
    assert partition(store) == [["A"], ["B", "C"], ["X", "Y", "Z"]]
    assert (store.bucket(1).tickets, store.bucket(2).tickets) == (("A",), ("X", "Y", "Z"))


def test_a_new_link_overrules_no_person(store):
    store.add_many(row(key, bug) for bug, key in enumerate("ABCDE", 1))
    store.reject(1, 2)
    store.merge(3, 2)
    store.merge(4, 5)
    store.add_many([row("A", 1, "B"), row("E", 5, "A")])
    assert partition(store) == [["A"], ["B", "C"], ["D", "E"]]


def test_the_original_ticket_is_shown_even_if_it_holds_no_trace(store):
    assert store.bucket(store.add(row("T-2", 1, "T-1")).bucket).tickets == ("T-1", "T-2")
    assert store.bucket(store.add(row("T-3", 2, "group-7")).bucket).tickets == ("T-3",)


def test_an_empty_cell_of_a_data_frame_is_no_label(store):
    nan = float("nan")
    store.add_many([crash(1, id=12, bucket=nan), crash(2, id=nan, bucket=nan), crash(3, id=nan, bucket=12.0)])
    assert [bucket.count for bucket in store.buckets()] == [2, 1]
