import csv
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measures.naive import Naive, align

from samecrash.errors import InputError, MeasureError
from samecrash.measures import NAMES, Measure, Scorer, aligned, compare

VARIANTS = [(name, {}) for name in NAMES] + [
    ("pdm", {"c": 0.5, "o": 0.02}),
    ("pdm", {"c": 0, "o": 2}),
    ("durfex", {"n": 1}),
    ("durfex", {"n": 3}),
    ("moroo", {"alpha": 0.9, "c": 0.3}),
    ("tracesim", {"alpha": 2, "beta": 3, "gamma": 2}),
    ("fast", {"alpha": 0.2, "beta": 4, "gamma": 0.1}),
]
traces = st.lists(st.sampled_from(["a.A.f", "a.A.g", "a.B.f", "b.A.f", "b.c.D.e", "main", ""]), max_size=9)


@pytest.mark.parametrize("name", NAMES)
def test_reference_values(shared, name):
    with (shared / "data/deeplsh-frequent.csv").open() as file:
        known = [row["stackTraceCusto"].split() for row in csv.DictReader(file)]
    with (shared / "data/measure-values.csv").open() as file:
        rows = list(csv.DictReader(file))
    scores = Scorer.over(known, name).pairs([int(r["query"]) for r in rows], [int(r["stored"]) for r in rows])
    np.testing.assert_allclose(scores, [float(row[name]) for row in rows], atol=1e-6)


def assert_like_naive(known, queries, name, parameters):
    naive = Naive(known)
    expected = [[naive.score(name, query, stored, **parameters) for stored in known] for query in queries]
    scores = Scorer.over(known, Measure(name, **parameters)).matrix(queries)
    np.testing.assert_allclose(scores, expected, rtol=1e-9, atol=1e-15)


@pytest.mark.parametrize(("name", "parameters"), VARIANTS)
@given(known=st.lists(traces, min_size=1, max_size=5), query=traces)
def test_short_traces_score_as_defined(name, parameters, known, query):
    assert_like_naive(known, [query, ["new.N.f", *query, "new.N.g", "new.N.f"], known[0]], name, parameters)


@pytest.mark.parametrize("name", NAMES)
def test_traces_longer_than_a_machine_word_score_as_defined(name):
    rng = random.Random(0)
    known = [[f"p{rng.randrange(12)}" for _ in range(length)] for length in (1, 63, 64, 65, 128, 150)]
    assert_like_naive(known, [*known[1:], known[-1][7:]], name, {})


def test_deep_recursion():
    deep = ["f"] * 10_000
    assert Scorer.over([deep], "edit").matrix([deep[:9000], ["g", *deep[1:]]]).ravel().tolist() == [
        0.9,
        0.9999,
    ]
    weights = (1 + np.arange(10_000)) ** -0.5
    expected = 2 * weights[:300].sum() / (weights[:300].sum() + weights.sum())
    assert Scorer.over([deep], "tracesim").matrix([deep[:300]])[0, 0] == pytest.approx(expected)


def test_pairs_and_lists_agree_with_the_matrix():
    known = [list("abc"), list("abd"), list("cd")]
    scorer = Scorer.over(known, "lerch")
    matrix = scorer.matrix()
    assert scorer.pairs([0, 0, 2], [1, 2, 0]).tolist() == matrix[[0, 0, 2], [1, 2, 0]].tolist()
    assert scorer.lists(known[1:], [2, 0, 1], [0, 2, 3]).tolist() == matrix[[1, 1, 2], [2, 0, 1]].tolist()
    with pytest.raises(IndexError):
        scorer.pairs([0], [3])


def test_compare_does_not_punish_shared_frames():
    scores = compare(list("abc"), list("abd"))
    assert tuple(scores) == NAMES
    assert scores["tfidf"] == scores["cosine"] == pytest.approx(2 / 3)
    assert scores["brodie"] == pytest.approx(5 / 6)


@given(traces, traces)
def test_aligned_is_a_longest_matching(query, stored):
    pairs = aligned(query, stored)
    assert len(pairs) == align(query, stored, lambda i, j: 1)
    assert all(query[i] == stored[j] for i, j in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("tracesym", {}, "Unknown measure 'tracesym'. Known: jaccard"),
        ("pdm", {"alpha": 1}, "no parameter 'alpha'. It takes: c, o"),
        ("pdm", {"c": -1}, "0 or more"),
        ("fast", {"beta": math.nan}, "0 or more"),
        ("durfex", {"n": 1.5}, "whole number"),
        ("moroo", {"alpha": 2}, "between 0 and 1"),
    ],
)
def test_bad_measures_are_refused(name, parameters, message):
    with pytest.raises(InputError, match=message):
        Measure(name, **parameters)


def test_a_function_gets_the_traces_as_given_and_its_parameters():
    def longer(query, stored, scale):
        return scale * (len(query) > len(stored))

    known = [[], ["a", "\udc80"]]
    scorer = Scorer.over(known, Measure(longer, scale=0.5))
    assert scorer.matrix([["z"]]).tolist() == [[0.5, 0.0]]
    assert [scorer.corpus[0], scorer.corpus[1]] == known


@pytest.mark.parametrize("result", [math.nan, math.inf, -0.1, 1.5, None, "0.5", [0.5]])
def test_a_function_that_returns_no_score_is_named(result):
    def my_measure(query, stored):
        return result

    with pytest.raises(MeasureError, match=r"my_measure returned .* comparing \['a'\] with \['a'\]"):
        Scorer.over([["a"]], my_measure).matrix()


def test_a_function_that_raises_is_named():
    def my_measure(query, stored):
        return 1 / 0

    with pytest.raises(MeasureError, match="my_measure raised ZeroDivisionError") as caught:
        Scorer.over([["a"]], my_measure).matrix()
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(("result", "score"), [(1 + 1e-15, 1.0), (np.True_, 1.0), (np.float32(0.5), 0.5)])
def test_a_function_may_return_any_kind_of_number(result, score):
    assert Scorer.over([["a"]], lambda query, stored: result).matrix()[0, 0] == score
