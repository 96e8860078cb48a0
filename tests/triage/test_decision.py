import csv
import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest
from histories import java, sighting

from samecrash.config import Settings
from samecrash.normalize import normalize
from samecrash.readers import read
from samecrash.triage.decision import JOIN, SUGGEST, recognise
from samecrash.triage.matcher import Matcher
from samecrash.triage.memory import Grouper, MemoryHistory
from samecrash.triage.outline import Verdict, judge
from samecrash.triage.profile import describe
from samecrash.triage.weights import Weights

PATH = ["cart.Price.total", "cart.Cart.sum", "web.Checkout.show", "web.Router.route", "web.Server.serve"]
STATE = "java.lang.IllegalStateException: closed"
LOGGER = ["sink.Queue.push", "sink.Sink.write", "sink.Wire.dispatch", "sink.Log.e"]
UNNAMED_HELPER = ["ops.Wire.send", "ops.Beacon.emit", "ops.Notes.add", "ops.Notes.remember", "ops.Oops.say"]
GENERIC = "java.lang.Exception: non-fatal"
WRAPPER = (
    "java.util.concurrent.ExecutionException: failed\n\tat com.acme.Main.await(Main.java:3)\nCaused by: "
)


def gdb(*frames):
    lines = [
        f"#{n}  0x0000100{n} in {name} () "
        + ("from /usr/lib/libgtk-3.so.0" if "gtk" in name else "at app.c:7")
        for n, name in enumerate(frames)
    ]
    return "Program received signal SIGSEGV, Segmentation fault.\n" + "\n".join(lines)


def go(message):
    return f"panic: {message}\n\ngoroutine 1 [running]:\n" + "".join(
        f"main.{name}()\n\t/app/main.go:5 +0x1\n" for name in ("at", "peek", "drain", "main")
    )


GTK = [f"gtk_loop_{letter}" for letter in "abcde"]
TOGETHER = {
    "wrapped": (java(*PATH), WRAPPER + java(*PATH)),
    "wrapped with one frame of its own": (
        java("java.util.List.get", PATH[0]),
        WRAPPER + java("java.util.List.get", PATH[0]),
    ),
    "awaited in two places": tuple(
        java("java.util.concurrent.FutureTask.get", waiter, error="java.util.concurrent.ExecutionException")
        + f"Caused by: {java(*PATH[:2])}"
        for waiter in ("cli.Import.await", "web.Upload.await")
    ),
    "another processor": tuple(gdb(f"__strlen_{kind}", "parse", "load", "main") for kind in ("avx2", "sse2")),
    "cut short": (java(*PATH), java(*PATH[:3])),
    "a frame inlined": (java(*PATH), java(PATH[0], *PATH[2:])),
    "a filter added": (java(*PATH), java(*PATH[:4], "web.Auth.apply", PATH[4])),
    "a fault from another entry point": (java(*PATH), java(*PATH[:3], "jobs.Nightly.run")),
    "three classes, then another entry point": (
        java(*PATH, error=STATE),
        java(*PATH[:3], "jobs.Nightly.run", error=STATE),
    ),
    "another runtime's inner frames": (
        java("java.util.ArrayList.rangeCheck", "java.util.ArrayList.get", *PATH),
        java("java.util.Objects.checkIndex", "java.util.ArrayList.get", *PATH),
    ),
    "pasted without its first line": (java(*PATH), java(*PATH).partition("\n")[2]),
}
APART = {
    "another failing function": (java(*PATH), java("cart.Price.tax", *PATH[1:])),
    "one call deeper": (java(*PATH), java("cart.Rate.of", *PATH)),
    "another exception": (java(*PATH), java(*PATH, error=STATE)),
    "another library call": (java("java.util.List.get", *PATH), java("java.lang.String.trim", *PATH)),
    "a utility's other caller": (
        java("util.Text.trim", *PATH),
        java("util.Text.trim", "mail.To.parse", *PATH[2:]),
    ),
    "a logger on top": (
        java(*LOGGER, *PATH, error=STATE),
        java(*LOGGER, "mail.To.parse", *PATH[2:], error=STATE),
    ),
    "a logger called one frame further out": (
        java(*LOGGER, *PATH, error=STATE),
        java(*LOGGER, *PATH[1:], error=STATE),
    ),
    "a helper whose names give nothing away": (
        java(*UNNAMED_HELPER, *PATH, error=GENERIC),
        java(*UNNAMED_HELPER, "mail.To.parse", *PATH[2:], error=GENERIC),
    ),
    "one class of plumbing on top": (
        java("db.Db.send", "db.Db.run", "db.Db.query", *PATH, error=STATE),
        java("db.Db.send", "db.Db.run", "db.Db.query", "mail.To.parse", *PATH[2:], error=STATE),
    ),
    "a deep helper that fails in each caller's own words": (
        java("db.Pool.send", "db.Link.run", "db.Sql.query", *PATH, error=f"{STATE} cursor"),
        java(
            "db.Pool.send", "db.Link.run", "db.Sql.query", "mail.To.parse", *PATH[2:], error=f"{STATE} socket"
        ),
    ),
    "two crashes under one main loop": (gdb("gtk_draw", *GTK, "main"), gdb("gtk_scroll", *GTK, "main")),
    "two crashes close under one main loop": (
        gdb("gtk_draw", *GTK[:2], "run", "main"),
        gdb("gtk_scroll", *GTK[:2], "run", "main"),
    ),
    "system frames that a wrapper adds to": (
        java("java.util.List.get", "java.util.List.each"),
        java("java.util.List.get", "java.util.List.each", "java.util.List.all"),
    ),
    "two panics in one function": (
        go("runtime error: integer divide by zero"),
        go("assignment to entry in nil map"),
    ),
    "one frame": (java(*PATH), java(PATH[0]).replace(java().partition("\n")[2], "")),
    "only system frames": (
        java("java.util.List.get", error=STATE),
        java("java.util.List.get", error=STATE + " pipe"),
    ),
}
WEIGHTS = {
    "default": Weights.default(),
    "trusting": replace(Weights.default(), bias=50.0),
    "doubting": replace(Weights.default(), bias=-50.0),
}


def together(a, b, weights=None):
    grouper = Grouper(weights)
    return grouper.add(sighting(a), "a") == grouper.add(sighting(b), "b")


def filed(*entries, weights=None):
    """A matcher and history of (text or sighting, bucket, anchor)."""
    matcher, history = Matcher(weights), MemoryHistory()
    for number, (crash, bucket, anchor) in enumerate(entries):
        seen = sighting(crash) if isinstance(crash, str) else crash
        if history.record(seen, f"r{number}", bucket, anchor):
            matcher.add([seen.frames], [seen.profile])
    return matcher, history


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("case", [*TOGETHER, *APART])
def test_shape_decides_in_an_empty_store_under_any_weights(case, weights):
    a, b = (TOGETHER | APART)[case]
    assert together(a, b, WEIGHTS[weights]) == together(b, a, WEIGHTS[weights]) == (case in TOGETHER)


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
def test_shared_pairs_land_as_labelled(shared, weights):
    pairs = list(map(json.loads, (shared / "cases/pairs.jsonl").read_text("utf-8").splitlines()))
    wrong = [
        pair["name"]
        for pair in pairs
        if not together(pair["a"], pair["b"], weights)
        == together(pair["b"], pair["a"], weights)
        == pair["same"]
    ]
    assert pairs and not wrong


def test_demo_bugs_are_never_mixed_and_seldom_split():
    bug_of = dict(csv.reader((Path(__file__).parents[2] / "tools/demo/bugs.csv").read_text().splitlines()))
    grouper, placed = Grouper(), set()
    for report in read(str(files("samecrash") / "demo/reports.jsonl.gz")):
        seen = describe(normalize(report, Settings()), report, report.created.timestamp())
        placed.add((grouper.add(seen, report.id), bug_of[report.id]))
    buckets, bugs = map(set, zip(*placed, strict=True))
    assert len(placed) == len(buckets) <= 1.5 * len(bugs)


def test_an_unsure_match_opens_a_bucket_and_is_suggested():
    matcher, history = filed((java(*PATH), 1, True))
    decision = matcher.decide(sighting(java(*PATH[:2], "mail.Receipt.print", *PATH[3:])), history)
    assert decision.bucket is None and SUGGEST <= decision.score < JOIN
    assert [match.bucket for match in decision.suggestions] == [1]
    assert decision.suggestions[0].evidence[0].name == Verdict.OTHER_CALLER.value


def test_an_unrelated_crash_gets_no_suggestion():
    matcher, history = filed((java(*PATH), 1, True))
    decision = matcher.decide(sighting(java("mail.To.parse", "mail.Inbox.read", *PATH[3:])), history)
    assert decision.bucket is None and decision.score < SUGGEST and not decision.suggestions


@pytest.mark.parametrize(("placed_by_a_person", "bucket"), [(False, None), (True, 1)])
def test_buckets_do_not_drift_by_chaining(placed_by_a_person, bucket):
    first, link, far = java(*PATH), java(PATH[0], *PATH[2:]), java(PATH[0], "cart.Gift.sum", *PATH[2:])
    assert together(first, link) and together(link, far) and not together(first, far)
    matcher, history = filed((first, 1, True), (link, 1, placed_by_a_person))
    assert matcher.decide(sighting(far), history).bucket == bucket


def test_a_busy_look_alike_does_not_hide_the_same_bug():
    now = 1e9
    busy = [(sighting(java(*PATH[:2], f"mail.To{n}.parse"), now), 2, True) for n in range(20)]
    matcher, history = filed((java(*PATH), 1, True), *busy)
    wrapped = sighting(WRAPPER + java(*PATH, line=99), now)
    assert matcher.decide(wrapped, history).bucket == matcher.rank(wrapped, history)[0].bucket == 1


def test_a_trace_that_people_split_goes_where_its_message_went():
    disk, pipe = (
        java(*PATH, error=f"java.io.IOException: cannot write to the {it}") for it in ("disk", "pipe")
    )
    matcher, history = filed((sighting(pipe), 1, True), *[(sighting(disk, 1e9), 2, True)] * 50)
    assert recognise(sighting(pipe).fingerprint, False, history) is None
    assert matcher.decide(sighting(pipe, 1e9), history)[:2] == (1, 1.0)
    assert matcher.decide(sighting(disk, 1e9), history)[:2] == (2, 1.0)


def test_splitting_off_one_repeat_does_not_take_the_later_ones():
    for key in (None, ["mine"]):
        old, new = (sighting(java(*PATH), created, fingerprint=key) for created in (0, 1e9))
        matcher, history = filed(*[(old, 1, True)] * 49, (new, 2, True))
        assert (recognise(new.fingerprint, bool(key), history) or matcher.decide(new, history).bucket) == 1


def test_a_senders_fingerprint_alone_decides():
    grouper, text = Grouper(WEIGHTS["trusting"]), java(*PATH)
    keys = [["a"], ["b"], None, ["a"]]
    assert [grouper.add(sighting(text, fingerprint=key), str(n)) for n, key in enumerate(keys)] == [
        1,
        2,
        3,
        1,
    ]


def test_repeats_skip_the_search(monkeypatch):
    grouper, seen = Grouper(), sighting(java(*PATH))
    grouper.add(seen, "first")
    monkeypatch.delattr(Matcher, "neighbours")
    assert grouper.add(seen, "again") == 1


def test_verdicts_do_not_depend_on_the_order():
    profiles = [sighting(text).profile for pair in (TOGETHER | APART).values() for text in pair]
    assert all(judge(a, b) is judge(b, a) for a in profiles for b in profiles)
