import json
import multiprocessing
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samecrash import Index, Measure
from samecrash.errors import InputError, MeasureError
from samecrash.measures import NAMES, Scorer
from samecrash.search import refresh

MEASURES = [Measure(name) for name in NAMES] + [
    Measure("pdm", c=0.5, o=0.02),
    Measure("pdm", c=0, o=2),
    Measure("durfex", n=3),
    Measure("moroo", alpha=1),
    Measure("moroo", alpha=0, c=1, o=0),
    Measure("tracesim", alpha=0, beta=0),
    Measure("tracesim", alpha=3, beta=30, gamma=5),
    Measure("fast", alpha=0.2, beta=200, gamma=0),
    Measure("fast", alpha=40, gamma=9),
]
traces = st.lists(st.sampled_from(["a.A.f", "a.A.g", "b.B.f", "c.A.f", "d", "e"]), max_size=7)


def related(count, seed=0):
    """Traces that descend from one another, with hub frames, recursion and repeats."""
    rng = random.Random(seed)

    def frame():
        number = int(rng.paretovariate(0.35))
        return f"p{number % 40}.C.f{number}"

    made = [[frame() for _ in range(length)] for length in (0, 1, 2, 3, 5, 8, 20, 40, 140)]
    while len(made) < count:
        trace, other = list(rng.choice(made)), rng.choice(made)
        at, reach = rng.randint(0, len(trace)), rng.randint(0, 3)
        pieces = [], [frame()], trace[at : at + reach] * 3, other[rng.randint(0, len(other)) :]
        trace[at : at + reach] = rng.choice(pieces)
        made.append(trace[:200])
    return made[:count]


def assert_same(found, expected):
    np.testing.assert_array_equal(found[0], expected[0])
    np.testing.assert_array_equal(found[1], expected[1])


def ranked(scores, threshold=0.0):
    ids = np.argsort(-scores, kind="stable")
    ids = ids[(scores[ids] > 0) & (scores[ids] >= threshold)]
    return ids, scores[ids]


@pytest.mark.parametrize("measure", MEASURES, ids=repr)
def test_exact_returns_the_scans_result(measure):
    everything = related(1225)
    known, queries = everything[:1200], [*everything[1200:], *everything[:9], ["unknown"]]
    exact, scan = (Index(known[:1050], measure, method) for method in ("exact", "scan"))
    exact.add(known[1050:])
    scan.add(known[1050:])
    ids, scores = scan.search(queries, 1201)
    for k in (1, 10, 1201):
        assert_same(exact.search(queries, k), (ids[:, :k], scores[:, :k]))
    for threshold in (0.4, 1):
        for found, all_ids, all_scores in zip(exact.above(queries, threshold), ids, scores, strict=True):
            assert_same(found, (all_ids[all_scores >= threshold], all_scores[all_scores >= threshold]))


@pytest.mark.parametrize("measure", MEASURES, ids=repr)
@given(known=st.lists(traces, min_size=1, max_size=8), query=traces)
def test_no_bound_hides_a_trace_that_just_reaches_the_threshold(measure, known, query):
    index = Index(known, measure, "exact")
    for asked in (query, known[0]):
        scores = index.scorer.matrix([asked])[0]
        for threshold in set(scores):
            assert_same(index.above([asked], threshold)[0], ranked(scores, threshold))


@pytest.mark.parametrize("method", ["scan", "exact"])
def test_ties_go_to_the_lower_id_and_rows_are_padded(method):
    index = Index([["b"], ["a", "x"], ["a"], ["a", "y"], ["a"], []], "jaccard", method)
    assert_same(
        index.search([["a"], ["z"], []], k=5),
        ([[2, 4, 1, 3, -1], [-1] * 5, [5, -1, -1, -1, -1]], [[1, 1, 0.5, 0.5, 0], [0] * 5, [1, 0, 0, 0, 0]]),
    )
    assert index.search([["a"]], k=3, threshold=0.6)[0].tolist() == [[2, 4, -1]]
    assert [ids.tolist() for ids, _ in index.above([["a"], ["z"]], 0.5)] == [[2, 4, 1, 3], []]


@pytest.mark.parametrize("method", ["scan", "exact"])
def test_nothing_known_and_nothing_asked(method, tmp_path):
    Index(method=method).save(tmp_path)
    for index in (Index(method=method), Index.load(tmp_path)):
        assert_same(index.search([["a"]], k=2), ([[-1, -1]], [[0, 0]]))
        assert index.search([], k=2)[0].shape == (0, 2)
        assert len(index.above([["a"]], 0)[0][0]) == 0
        index.add([])
        index.add([["a"]])
        assert index.search([["a"]], k=1)[0] == 0


@pytest.mark.parametrize("name", NAMES)
def test_deep_recursion(name):
    deep = ["top", *["f", "g", "h", "i", "j"] * 2000]
    known, queries = [["top", "f"], deep, deep[:60], ["x"]], [deep, deep[1:200]]
    found = Index(known, name, "exact").search(queries, k=3)
    assert_same(found, Index(known, name, "scan").search(queries, k=3))
    assert found[1][0, 0] == 1


def test_known_traces_all_count_in_the_statistics():
    *known, query = related(301)
    ids, scores = ranked(Scorer.over(known, "tfidf").matrix([query])[0])
    assert_same(Index(known, "tfidf").search([query], k=5), ([ids[:5]], [scores[:5]]))


@pytest.mark.parametrize("name", ["fast", "durfex"])
def test_batching_and_saving_change_nothing(name, tmp_path):
    known, rng = related(1700), random.Random(0)
    one_by_one, in_batches = Index(measure=name), Index(measure=name)
    while (start := len(in_batches)) < len(known):
        batch = known[start : start + rng.randint(1, 150)]
        for trace in batch:
            one_by_one.add([trace])
        in_batches.add(batch)
        in_batches.save(tmp_path)
        in_batches, at_once = Index.load(tmp_path), Index(measure=name, method="scan")
        at_once.add(known[: len(in_batches)])
        for index in (one_by_one, in_batches):
            assert_same(index.search(known[-5:]), at_once.search(known[-5:]))
        assert one_by_one.scorer.statistics.traces > 0.83 * len(one_by_one)


def test_adds_and_searches_go_on_while_new_statistics_are_built(monkeypatch):
    known, go_on, recounted = related(2500), threading.Event(), refresh.Edition.recounted
    monkeypatch.setattr(refresh.Edition, "recounted", lambda *both: go_on.wait(30) and recounted(*both))
    index = Index(known[:2000], "fast")
    for trace in known[2000:2389]:
        index.add([trace])
        assert index.search([trace], k=1)[1] == 1
    assert index.scorer.statistics.traces == 2000
    go_on.set()
    index.add(known[2389:2390])
    assert index.scorer.statistics.traces == 2250


def test_a_loaded_index_leaves_its_files_alone(tmp_path):
    Index([["a", "é\udc80"], ["a\0", ""]], "jaccard-bigram").save(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    index = Index.load(tmp_path)
    index.add([["a", "\0"]])
    assert index.search([["a", "é\udc80"], ["a\0", ""], ["a", "\0"]], 2)[0].tolist() == [
        [0, -1],
        [1, -1],
        [2, -1],
    ]
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_truncated_missing_or_newer_save_is_refused(tmp_path):
    Index(related(50), "fast").save(tmp_path)
    for path in list(tmp_path.iterdir()):
        whole = path.read_bytes()
        for damaged in (b"", whole[:20], whole[:-1]):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="Cannot load the index"):
                Index.load(tmp_path)
        path.write_bytes(whole)
    facts = tmp_path / "index.json"
    facts.write_text(json.dumps(json.loads(facts.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="another version"):
        Index.load(tmp_path)
    with pytest.raises(InputError, match="Cannot load the index"):
        Index.load(tmp_path / "absent")


def same_top(query, stored):
    return query[0] == stored[0]


def test_a_function_is_scanned_and_must_be_passed_again(tmp_path):
    index = Index([["a", "é"], ["b"], ["a"]], same_top)
    assert (index.method, Index(measure="pdm").method) == ("scan", "exact")
    index.save(tmp_path)
    with pytest.raises(InputError, match="function same_top"):
        Index.load(tmp_path)
    loaded = Index.load(tmp_path, same_top)
    assert loaded.search([["a"]], k=3)[0].tolist() == [[0, 2, -1]]
    assert loaded.scorer.corpus[0] == ["a", "é"]
    with pytest.raises(MeasureError, match="same_top raised IndexError"):
        loaded.search([[]])


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: Index(method="fastest"), "Unknown method"),
        (lambda: Index(measure=same_top, method="exact"), "no bounds for same_top"),
        (lambda: Index(method="exact", recall=0.9), "takes no family and no options"),
        (lambda: Index().search([["a"]], k=0), "k must be"),
        (lambda: Index().search([["a"]], threshold=80), "threshold must be"),
        (lambda: Index().search(["a", "b"]), "one trace is text"),
        (lambda: Index().search([[["a"]]]), "list of frame names"),
    ],
)
def test_bad_arguments_are_refused(act, message):
    with pytest.raises(InputError, match=message):
        act()


@pytest.mark.parametrize("name", ["fast", "cosine-bigram", "durfex"])
@pytest.mark.parametrize("bad", ["text", None, ["a", None], [1, 2], [["a"]]])
def test_a_refused_batch_adds_nothing(name, bad):
    index = Index([["a"]], name)
    with pytest.raises(InputError, match="list of frame names"):
        index.add([["b", "c"], bad])
    index.add([["c"]])
    assert index.search([["c"], ["b"]], k=1)[0].tolist() == [[1], [-1]]


def test_threads_share_an_index():
    index = Index(related(1000), "jaccard")

    def add_and_find(number):
        trace = ["p1.C.f1", f"own{number}"]
        index.add([trace])
        return index.search([trace] * 20, k=1)[0].max()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add_and_find, range(400))) == list(range(1000, 1400))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_goes_on_without_the_parents_threads(monkeypatch):
    known, done, recounted = related(2500), threading.Event(), refresh.Edition.recounted
    index, scan = Index(known[:2000], "fast"), Index(known[:2000], "fast", "scan")
    scan.add(known[2000:])
    expected = scan.search(known[:40])

    def stuck_in_the_background(*both):
        if threading.current_thread() is not threading.main_thread():
            done.wait(30)
        return recounted(*both)

    def keep_searching():
        while not done.is_set():
            index.search(known[:40])

    def child():
        index.add(known[2300:])
        assert_same(index.search(known[:40]), expected)

    monkeypatch.setattr(refresh.Edition, "recounted", stuck_in_the_background)
    index.add(known[2000:2300])
    threading.Thread(target=keep_searching).start()
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(20)
    done.set()
    assert process.exitcode == 0
