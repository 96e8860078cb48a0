import csv
from dataclasses import replace

import numpy as np
import pytest
from hashing_samples import crashes, shared_classes

from samecrash import DeepLSH, Index
from samecrash.errors import InputError
from samecrash.evaluation.lsh.metrics import neighbour_recall
from samecrash.hashing import MinHash
from samecrash.hashing.codes import collisions
from samecrash.measures import NAMES, Scorer
from samecrash.search import lsh, lsh_tables
from samecrash.search.lsh_recall import recall_of
from samecrash.search.lsh_tables import Layout, Tables


def recall(index, queries, k):
    return neighbour_recall(index.scorer.matrix(queries), index.search(queries, k)[1], k)


def filled(layout, codes, pieces=1):
    tables = Tables(layout, codes.shape[1])
    for piece in np.array_split(codes, pieces):
        tables.add(piece)
    return tables


@pytest.mark.parametrize(("count", "length"), [(64, 1), (16, 4), (3, 5), (1, 64)])
def test_fixed_tables_hold_exactly_the_pairs_that_share_a_key(known, count, length, monkeypatch):
    monkeypatch.setattr(lsh_tables, "_OLD", 256)
    codes = MinHash().encode(known)
    keys = codes[:, : count * length].reshape(-1, count, length)
    found = filled(Layout.fixed(count, length), codes, pieces=7).nearest(codes, 400, 100_000, least=1)
    for own, rows in zip(keys, found, strict=True):
        assert sorted(rows[rows >= 0]) == np.flatnonzero((keys == own).all(2).any(1)).tolist()


def test_a_short_list_holds_the_rows_with_most_equal_codes(known, queries):
    codes, asked = MinHash().encode(known), MinHash().encode(queries)
    found, counts = filled(Layout.adaptive(64), codes).nearest(asked, 9, 1000, 0), collisions(asked, codes)
    assert np.array_equal(np.take_along_axis(counts, found, 1), np.sort(counts)[:, :-10:-1])


def test_a_giant_bucket_costs_no_more_than_the_reads_and_hides_no_better_row():
    codes = np.zeros((70_000, 64), np.uint16)
    codes[1234, ::8] = 7
    tables = filled(Layout.adaptive(64), codes)
    found = tables.nearest(codes[[0, 1234]], 70_000, reads=640, least=1)
    assert (found >= 0).sum(1).max() < 2 * 640
    assert found[1, 0] == 1234


def test_a_large_index_finds_neighbours_and_survives_batching_and_saving(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(lsh_tables, "_OLD", 8192)
    many, queries = crashes(30_000, seed=3), crashes(50, seed=4)
    whole, pieces = Index(many[:100], family=trained), Index(many[:100], family=trained)
    whole.add(many[100:])
    for start in range(100, len(many), 7000):
        pieces.save(tmp_path)
        pieces = Index.load(tmp_path, family=trained)
        pieces.add(many[start : start + 7000])
    assert np.array_equal(whole.search(queries), pieces.search(queries))
    assert recall(whole, queries, 10) > 0.9
    with pytest.raises(InputError, match="another hash family"):
        Index.load(tmp_path, family=MinHash())


def test_a_users_function_is_called_25_times_for_the_best_five(known, queries):
    calls = []

    def counted(query, stored):
        calls.append(1)
        return shared_classes(query, stored)

    index = Index(known, counted, "deeplsh")
    calls.clear()
    ids, scores = index.search(queries, k=5)
    assert len(calls) <= 25 * len(queries)
    assert scores[0].tolist() == [shared_classes(queries[0], known[row]) for row in ids[0]]
    assert neighbour_recall(Scorer.over(known, shared_classes).matrix(queries), scores, 5) > 0.95
    assert index.guarantee.recall > 0.95


@pytest.mark.parametrize("method", ["minhash", "simhash"])
@pytest.mark.parametrize("measure", ["cosine-bigram", "durfex"])
def test_the_baselines_search_save_and_load(known, method, measure, tmp_path):
    Index(known, measure, method, tables=(16, 4), budget=30).save(tmp_path)
    index = Index.load(tmp_path)
    assert index.search(known[:30], k=1)[1] == pytest.approx(1)
    assert index.check_recall().calls <= 30


def test_an_index_scans_until_it_can_train(known, queries, tmp_path):
    Index([], "edit", "deeplsh").save(tmp_path)
    index = Index.load(tmp_path)
    assert (index.search(queries)[0] == -1).all()
    index.add(known[:49])
    assert (recall(index, queries, 3), index.guarantee, index.check_recall()) == (1, None, None)
    index.add(known[49:150])
    assert index.guarantee.traces == 150
    assert index.search([], k=3)[0].shape == (0, 3)
    assert index.search([known[0], []], k=1000)[0][:, 0].tolist() == [0, -1]


def test_a_stated_threshold_and_recall_hold_on_new_traces(known, queries):
    family = lsh.train(known, "tracesim", threshold=0.5, recall=0.97)
    assert not family.guarantee.falls_short and "0.5 or more" in str(family.guarantee)
    assert family.guarantee.calls < len(known) / 2
    found, true = (
        index.above(queries, 0.5) for index in (Index(known, family=family), Index(known, "tracesim"))
    )
    assert all(set(some) <= set(every) for (some, _), (every, _) in zip(found, true, strict=True))
    assert sum(len(ids) for ids, _ in found) >= 0.97 * sum(len(ids) for ids, _ in true) > 0


def test_a_higher_recall_is_bought_with_more_calls(known):
    low, high = (Index(known, "brodie", family=MinHash(), k=5, recall=r).guarantee for r in (0.3, 0.97))
    assert low.calls < high.calls and low.recall < high.recall
    assert high.recall > 0.94


def test_a_drop_in_recall_is_noticed(known):
    family = DeepLSH("jaccard", "weighted").fit(known)
    index = Index(known, family=family, budget=12)
    before = index.check_recall()
    assert not index.check_recall().dropped_from(before)
    # The codes cannot tell these apart: they differ in two frames of several hundred.
    common = [f"deep.Stack.call{depth}" for depth in range(300)]
    index.add([[f"new.A.f{number % 40}", f"new.B.g{number}", *common] for number in range(400)])
    assert index.check_recall().dropped_from(before)
    assert replace(before, wanted=0.99, recall=0.9, error=0.01).falls_short


@pytest.mark.parametrize(
    ("true", "found", "share"),
    [
        ([0.9, 0.5], [0.9, 0.5], 1),
        ([0.9, 0.5], [0.5, 0.5], 0.5),
        ([0.9, 0.5], [0.9, 0.4], 0.5),
        ([0.5], [], 0),
    ],
)
def test_a_tie_is_a_hit_but_does_not_replace_a_better_neighbour(true, found, share):
    assert recall_of(np.array(true), np.array(found)) == share


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recall": 95}, "at most 1"),
        ({"budget": 0}, "1 or more"),
        ({"effort": "high"}, "effort must"),
        ({"tables": (16, 5)}, "from 1 to 4"),
        ({"tables": 16}, "a pair"),
        ({"recall": 0.9, "budget": 5}, "only one"),
        ({"probes": 3}, "no option 'probes'"),
        ({"family": "pdm"}, "family must"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        Index([], "pdm", "deeplsh", **options)


@pytest.mark.parametrize("measure", NAMES)
def test_every_measure_trains_and_searches_on_the_papers_traces(shared, measure, monkeypatch):
    # Shorter training than the default, which benchmarks/hashing.py measures.
    monkeypatch.setattr("samecrash.hashing.training.selection._SWEEPS", 1)
    monkeypatch.setattr("samecrash.hashing.training.ranking._STEPS", 400)
    with (shared / "data/deeplsh-frequent.csv").open(encoding="utf-8") as file:
        traces = [row["stackTraceCusto"].split() for row in csv.DictReader(file)]
    assert recall(Index(traces[::4], measure, "deeplsh"), traces[1::8], 5) > 0.95
