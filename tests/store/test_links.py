from dataclasses import replace
from itertools import permutations

from crashes import crash, partition, row

import samecrash as sc


def test_a_label_outranks_the_fingerprint(store):
    store.add_many([crash(1, id="a", bucket="x"), crash(2, id="b", bucket="x"), crash(1, id="c", bucket="y")])
    assert partition(store) == [["a", "b"], ["c"]]
    assert store.report("b").decided_by == "import"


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
