import os
from dataclasses import replace
from datetime import datetime
from importlib.resources import files

import pytest
from crashes import START, crash, layout, partition, text

import samecrash as sc
from samecrash.errors import InputError, LimitError, NoTraceError
from samecrash.store import sharing, streams
from samecrash.store.reading import rejoined


def test_a_repeat_joins_a_variant_joins_and_another_bug_does_not(store):
    first, again, variant, other = (store.add(it) for it in (crash(1), crash(1), crash(1, 1), crash(2)))
    assert [it.is_new for it in (first, again, variant, other)] == [True, False, False, True]
    assert first.bucket == again.bucket == variant.bucket != other.bucket
    assert again.score == 1 > variant.score
    assert [it.count for it in store.variants(first.bucket)] == [2, 1]


def test_an_id_counts_once_in_a_batch_and_across_batches(store):
    filed = [
        *store.add_many([crash(1, id="a"), crash(1, id="a"), crash(2, id="a")]),
        store.add(crash(1, id="a")),
    ]
    assert [it.already_stored for it in filed] == [False, True, True, True]
    assert store.count_reports() == 1


def test_projects_are_apart(store):
    filed = store.add_many([crash(1, id="a", project=name) for name in ("web", "app", "web")])
    assert [it.bucket for it in filed] == [1, 2, 1]
    assert [match.bucket for match in store.similar(crash(1, project="app"))] == [2]
    assert store.similar(crash(1)) == []
    with pytest.raises(InputError, match="different projects"):
        store.merge(1, 2)


def test_similar_gives_one_match_a_bucket_and_stores_nothing(store):
    store.add_many([crash(1, id="a"), crash(1, 1, id="b"), crash(2, id="c")])
    matches = store.similar(crash(1, 1))
    assert (matches[0].bucket, matches[0].report_id) == (1, "b")
    assert len({match.bucket for match in matches}) == len(matches)
    assert store.count_reports() == 3


def test_a_text_without_a_trace_is_refused_alone_and_passed_over_in_bulk(store):
    prose = sc.Report(text="It crashed at noon.")
    for method in (store.add, store.similar):
        with pytest.raises(NoTraceError):
            method(prose)
    assert [it and it.bucket for it in store.add_many([crash(1), prose, crash(2)])] == [1, None, 2]


def test_a_refused_report_loses_no_other(store):
    with pytest.raises(LimitError, match="Report 1"):
        store.add_many([crash(1), crash(2, id="x" * 501), crash(3)])
    assert store.count_reports() == 2


def test_a_report_comes_back_as_it_was_received(store):
    report = crash(
        1,
        id="a",
        title="T",
        component="C",
        severity="S",
        release="1.0",
        project="p",
        ticket="X-1",
        resolved=START,
        bucket="g",
    )
    store.add(report)
    assert store.report("a", "p").report == report


def test_nul_and_lone_surrogates_are_stored(store):
    odd = "a\0b\ud800"
    report = sc.Report(
        text(1, message=odd),
        id=odd,
        title=odd,
        component=odd,
        release=odd,
        project=odd,
        ticket=odd,
        bucket=odd,
    )
    assert [store.add(report).already_stored for _ in range(2)] == [False, True]
    assert store.report(odd, odd).report.text == report.text
    assert store.count_buckets(odd, search=odd) == 1


def test_bulk_one_by_one_and_no_database_give_the_same_buckets(new_location):
    reports = list(sc.read(files("samecrash") / "demo" / "reports.jsonl.gz"))
    with sc.Store(new_location()) as bulk, sc.Store(new_location()) as single:
        assert bulk.add_many(reports) == [single.add(report) for report in reports]
        assert sorted(it.count for it in bulk.buckets()) == sorted(it.count for it in sc.group(reports))


def test_a_second_process_shares_the_reading_and_changes_nothing(monkeypatch):
    reports = [crash(bug % 30, bug, id=bug) for bug in range(200)] + [sc.Report("no trace")]
    alone = sc.group(reports)
    monkeypatch.setattr(streams, "_BATCH_REPORTS", 20)
    monkeypatch.setattr(sharing, "_WORTH_A_PROCESS_SECONDS", 0)
    monkeypatch.setattr(sharing, "_WORTH_SENDING_SECONDS", 0)
    returned = []
    monkeypatch.setattr(sharing, "rejoined", lambda *sent: returned.append(sent) or rejoined(*sent))
    assert sc.group(reports) == alone
    assert returned or os.cpu_count() == 1


def test_a_half_written_trace_is_filed_again_when_it_is_whole(store):
    whole = crash(1, id="cut")
    store.add(crash(1, id="known"))
    early = store.add(replace(whole, text="\n".join(whole.text.split("\n")[:2])))
    assert store.add(whole).bucket == store.bucket(early.bucket).id == 1
    assert partition(store) == [["cut", "known"]]
    assert store.report("cut").report.text == whole.text


def test_lists_filter_sort_and_page(store):
    store.add_many(
        [
            crash(1, day=5),
            crash(2, day=1, title="100% CPU"),
            crash(2, day=9),
            crash(3, day=7, ticket="SHOP-7"),
        ]
    )
    store.mute(1)

    def ids(**options):
        return [bucket.id for bucket in store.buckets(**options)]

    assert [ids(order=order) for order in ("count", "recent", "new")] == [[2, 3, 1], [2, 3, 1], [3, 1, 2]]
    assert [ids(status="muted"), ids(search="shop-7"), ids(search="%"), ids(limit=1, offset=1)] == [
        [1],
        [3],
        [2],
        [3],
    ]
    assert store.daily_counts([2]) == {2: {datetime(2024, 1, day).date(): 1 for day in (2, 10)}}


def test_changed_rules_derive_fingerprints_again_and_move_nothing(location):
    with sc.Store(location) as running:
        running.add_many(
            [
                crash(1, id="a", bucket="one"),
                crash(1, 1, id="b", bucket="one"),
                crash(1, 2, id="c", bucket="two"),
            ]
        )
        before = layout(running)
        assert len(running.variants(1)) == 2
        with sc.Store(location, sc.Settings(ignore_frames=("com.shop.entry",))) as store:
            assert store.similar(crash(1, 9))[0].score > 0.9
            assert (layout(store), len(store.variants(1)), store.check()) == (before, 1, [])
        assert running.add(crash(1, 7)).score == 1
        assert running.settings.ignore_frames == ("com.shop.entry",)


def test_retention_keeps_counts_and_a_sample_of_each_variant(new_location):
    location = new_location()
    with sc.Store(location, sc.Settings(retention_days=30)) as store:
        old = [
            sc.Report(text(1, variant, f"order {id}"), id=id, created=START)
            for id, variant in (("a", 0), ("b", 0), ("c", 1))
        ]
        store.add_many([*old, sc.Report(text(1), id="fresh")])
        assert store.expire() == 1
        assert [store.report(id).expired for id in ("a", "b", "c", "fresh")] == [False, True, False, False]
        assert store.bucket(1).count == 4
        with sc.Store(new_location()) as copy:
            copy.restore(store.export())
            assert list(copy.export()) == list(store.export())
        store.split(1, ["b"])
        store.delete_reports(["a", "fresh"])
    with sc.Store(location, sc.Settings(in_app=("com.shop",))) as store:
        assert {match.report_id for match in store.similar(crash(1))} == {"b", "c"}
        assert store.check() == []


def test_a_completed_trace_keeps_its_bucket_when_it_joins_no_other(store):
    whole = crash(1, id="cut")
    store.add_many(
        [replace(whole, text="\n".join(whole.text.split("\n")[:2])), sc.Report("see it", bucket="cut")]
    )
    store.mute(1)
    assert (store.add(whole).bucket, store.bucket(1).status) == (1, "muted")


def test_a_process_with_no_settings_follows_the_stores_rules(location):
    with sc.Store(location, sc.Settings(ignore_frames=("com.shop.entry",))) as store:
        store.add(crash(1))
    with sc.Store(location) as store:
        assert store.add(crash(1, 5)).score == 1


def test_deleting_the_last_body_leaves_the_others_their_trace_and_not_its_message(location):
    with sc.Store(location, sc.Settings(retention_days=1)) as store:
        store.add_many(
            sc.Report(text(1, message=f"{id} failed"), id=id, created=START) for id in ("alice", "bob")
        )
        store.expire()
        store.delete_reports(["alice"])
        heir = store.report("bob").report
        assert "alice" not in repr(heir) + store.bucket(1).title
        assert store.add(replace(heir, id=None)).score == 1


@pytest.mark.parametrize(
    "mistake",
    [
        lambda store: store.similar("text"),
        lambda store: store.bucket("1"),
        lambda store: store.merge(1, [2]),
        lambda store: store.buckets(order="size"),
        lambda store: store.buckets(status="closed"),
        lambda store: sc.Report(traces=sc.parse(text(1))[0]),
    ],
)
def test_a_wrong_argument_is_named(tmp_path, mistake):
    with sc.Store(tmp_path / "crashes.db") as store:
        store.add(crash(1, bucket="a"))
        with pytest.raises(InputError):
            mistake(store)
