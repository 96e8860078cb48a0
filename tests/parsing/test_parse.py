import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsing.samples import CASES, RUNTIMES, outline, read

from samecrash import parse
from samecrash.config import LIMITS
from samecrash.errors import LimitError
from samecrash.parsing import HINTS, locate

WITH_TRACES = [path for path in CASES + RUNTIMES if path.parent.name != "none"]


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(path):
    expected = json.loads(read(path.with_suffix(".json")))["traces"]
    assert outline(parse(read(path))) == [
        (trace["language"], [(thrown["type"], thrown["functions"]) for thrown in trace["exceptions"]])
        for trace in expected
    ]


@pytest.mark.parametrize("path", WITH_TRACES, ids=lambda path: path.stem)
def test_lines_of_a_trace_hold_a_hint_and_give_it_again(path):
    text = read(path)
    located = locate(text)
    assert located
    for trace, start, stop in located:
        part = "\n".join(text.split("\n")[start:stop])
        assert any(hint in part.encode() for hint in HINTS)
        assert outline([trace])[0] in outline(parse(part))


@given(st.lists(st.sampled_from(RUNTIMES), min_size=2, max_size=4, unique=True))
def test_one_text_may_mix_languages(paths):
    texts = [read(path) for path in paths]
    together = "\nThe next day we saw this one:\n\n".join(texts)
    assert outline(parse(together)) == [trace for text in texts for trace in outline(parse(text))]


@pytest.mark.parametrize("path", RUNTIMES, ids=lambda path: path.stem)
def test_a_crash_printed_twice_counts_twice(path):
    assert outline(parse(read(path) * 2)) == outline(parse(read(path))) * 2


def test_lookalikes_give_no_trace():
    text = """\
src/a.c:3:5: error: expected ';'
main.go:12: something failed
./main.go:3:2: undefined: x
See #12 in the tracker (Foo) and #13 Foo::bar (done)
Fixed in Cart.Load() and at Foo.Bar(x).
1: install
2: run
a.py:3: error: Incompatible types
a.py:10:1: E302 expected 2 blank lines
a.rb:3:in `f': warning: old
user@host.com:22
git@github.com:acme/x.js:12
img@sha256:1234
TypeError: at least one
 --> src/main.rs:2:5
at 10:15:30 and at 2024-01-01T10:15:30
"""
    assert parse(text) == []
    assert [line for line in text.splitlines() if parse(line)] == []


def nested_suppressed(depth):
    return "a.Error\n" + "".join(
        f"{' ' * n}Suppressed: a.Error\n at a.B.c(B.java:1)\n" for n in range(1, depth)
    )


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: "x" * (LIMITS.report_size + 1), "characters"),
        (lambda: "a.Error" + "\n\tat a.B.c(B.java:1)" * (LIMITS.frames + 1), "frames"),
        (lambda: "Caused by: a.Error\n\tat a.B.c(B.java:1)\n" * (LIMITS.chain_depth + 1), "cause chain"),
        (lambda: nested_suppressed(LIMITS.nesting + 3), "nested"),
    ],
)
def test_limits(make, complaint):
    with pytest.raises(LimitError, match=complaint):
        parse(make())
