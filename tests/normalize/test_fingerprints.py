import csv
import gzip
import json
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samecrash.config import LIMITS, Settings
from samecrash.errors import LimitError, NoTraceError
from samecrash.model import Frame, Report, Thrown, Trace
from samecrash.normalize import Change, explain, memo, normalize, rules_version, traces_of
from samecrash.parsing.languages import LANGUAGES

CALLS = ["a.Cart.total", "a.Checkout.pay", "a.Server.serve"]
FRAMEWORK = [Frame(name, file="/v/site-packages/kit/app.py") for name in ("dispatch", "serve")]
# These pairs differ in real frames, so they are left to the ranker.
RANKED = {"java_wrapper_exception", "java_tomcat_vs_jetty"}


def thrown(names=CALLS, kind="a.Failure", message=None, **fields):
    frames = tuple(name if isinstance(name, Frame) else Frame(name) for name in names)
    return Thrown(kind, message, frames, **fields)


def crash(*exceptions, language="java", **fields):
    return normalize(Report(traces=[Trace(language, exceptions)], **fields), Settings())


def key(*exceptions, **fields):
    return crash(*exceptions, **fields).fingerprint


def test_pairs(shared):
    pairs = [json.loads(line) for line in (shared / "cases/pairs.jsonl").read_text("utf-8").splitlines()]
    equal = {
        pair["name"]
        for pair in pairs
        if len({normalize(Report(pair[side]), Settings()).fingerprint for side in "ab"}) == 1
    }
    assert equal == {pair["name"] for pair in pairs if pair["same"]} - RANKED


def test_no_two_demo_bugs_share_a_fingerprint():
    demo = files("samecrash") / "demo"
    with (Path(__file__).parents[2] / "tools/demo/bugs.csv").open() as file:
        bug_of = dict(csv.reader(file))
    bugs = defaultdict(set)
    for report in map(json.loads, gzip.decompress((demo / "reports.jsonl.gz").read_bytes()).splitlines()):
        bugs[normalize(Report(report["text"]), Settings()).fingerprint].add(bug_of[report["id"]])
    assert len(bugs) >= 100
    assert all(len(each) == 1 for each in bugs.values())
    assert normalize(Report((demo / "new-crash.txt").read_text("utf-8")), Settings()).fingerprint not in bugs


def test_what_a_fingerprint_covers():
    plain = key(thrown())
    assert plain == key(thrown(kind="Failure", message="any"), project="default", release="2", title="t")
    assert plain == key(thrown([Frame(name, line=9, in_app=False) for name in CALLS]))
    others = [
        key(thrown(), project="other"),
        key(thrown(kind="Other")),
        key(thrown(CALLS[::-1])),
        key(thrown(), thrown(["a.Db.read"])),
        key(thrown(), thrown(["a.Db.write"])),
        key(thrown(), thrown([], message="disk full")),
        key(thrown(), thrown([], message="bad password")),
        key(thrown(members=(Trace("java", (thrown(["a.Db.read"]),)),))),
    ]
    assert len({plain, *others}) == len(others) + 1


@pytest.mark.parametrize(
    ("language", "frames", "kind"),
    [
        ("java", [], None),
        ("java", CALLS[:2], "Failure"),
        ("java", ["java.net.Socket.connect", "java.net.Socket.open", "java.lang.Thread.run"], "Failure"),
        ("java", ["a.Routes.lambda$add$1", *CALLS], "Failure"),
        ("go", ["main.at", "main.serve", "main.main"], None),
        ("python", [Frame("get", file="/app/views.py"), *FRAMEWORK], "E"),
    ],
)  # fmt: skip
def test_little_evidence_adds_the_message(language, frames, kind):
    one, again, other = (
        key(thrown(frames, kind, message), language=language)
        for message in ("no user 1", "no user 2", "no cart")
    )
    assert one == again != other


def test_detail_is_the_message_only_where_frames_may_not_do():
    assert crash(thrown(message="no user 1")).detail == ""
    assert crash(thrown(["a.Routes.lambda$add$1", *CALLS], message="no user 1")).detail == "no user <n>"
    assert crash(thrown(kind=None, message='no user "ann"')).detail == "no user <text>"


def test_weak():
    assert [crash(thrown(CALLS[:count])).weak for count in range(4)] == [True, True, True, False]


def test_sibling_lambdas_that_crash_are_apart():
    assert key(thrown(["a.Routes.lambda$add$1", *CALLS])) != key(thrown(["a.Routes.lambda$add$2", *CALLS]))
    one, other = (thrown([Frame(None, file="/app/routes.js", line=line), *CALLS]) for line in (3, 40))
    assert key(one, language="javascript") != key(other, language="javascript")


@pytest.mark.parametrize("above", [[], ["strlen"], ["raise", "abort"]])
@pytest.mark.parametrize("below", [[], ["g_main_loop_run", "gtk_main", "main"]])
def test_nameless_frames_are_no_evidence(above, below):
    one, again, other = (
        normalize(Report(frames=[*above, f"@0x{address}", "@0x2f", *below]), Settings())
        for address in (1, 1, 2)
    )
    assert one.fingerprint == again.fingerprint != other.fingerprint
    assert not any("0x" in name for name in one.frames)


def test_events_with_no_symbols_stay_apart():
    stripped = thrown([Frame(None, "/opt/shop/libpay.so")] * 4, "SIGSEGV")
    assert key(stripped, language="native", id="1") != key(stripped, language="native", id="2")


def test_a_rust_panic_with_no_backtrace_is_known_by_its_place():
    one, again, other = (
        normalize(
            Report(f"thread 'main' ({pid}) panicked at src/{file}:4:9:\nno item\n"), Settings()
        ).fingerprint
        for pid, file in ((1, "cart.rs"), (2, "cart.rs"), (1, "user.rs"))
    )
    assert one == again != other


def test_senders_fingerprint():
    other = thrown(["a.Db.read"], "Other")
    assert (
        key(thrown(), fingerprint=["db"])
        == key(other, fingerprint=["db"])
        != key(other, fingerprint=["d", "b"])
    )
    assert key(other, fingerprint=["db"]) != key(other, fingerprint=["db"], project="other")
    extended = ["{{ default }}", "eu"]
    assert len({key(other), key(other, fingerprint=extended), key(thrown(), fingerprint=extended)}) == 3
    assert key(other, fingerprint=["{{default}}"]) == key(other, fingerprint=[]) == key(other)
    assert [crash(other, fingerprint=given).keyed for given in (extended, extended[:1], None)] == [
        True,
        False,
        False,
    ]


def test_senders_in_app_sets_the_culprit():
    assert crash(thrown([Frame(CALLS[0], in_app=False), *CALLS[1:]])).culprit == CALLS[1]


def test_java_as_text_frames_and_event():
    names = ["a.S3.lambda$put$1", "jdk.internal.reflect.GeneratedMethodAccessor7.invoke", *CALLS]
    text = normalize(Report("a.Failure: no\n" + "".join(f"\tat {n}(A.java:1)\n" for n in names)), Settings())
    event = crash(thrown([Frame(*name.rsplit(".", 1)[::-1]) for name in names], "Failure", "no"))
    assert text.frames == normalize(Report(frames=names), Settings()).frames == event.frames
    assert text.fingerprint == event.fingerprint
    assert (text.title, text.culprit) == ("Failure: no", "a.S3.lambda$put")


@pytest.mark.parametrize(
    ("language", "names"),
    [
        ("java", ["java.base/java.util.List.get", "a.B$$Lambda$1/0x08.run", "a.B.<init>"]),
        ("native", ["js::Run(JSContext*)", "xul.dll@0x1f", "main"]),
        ("rust", ["tiles::main", "core::ops::function::FnOnce::call_once"]),
        ("go", ["example.com/a/queue.(*Ring).At", "main.main"]),
        ("dotnet", ["Acme.Up.Plan", "System.Linq.Enumerable.First"]),
        ("php", ["Acme\\Menu->link", "{main}"]),
        ("unknown", ["shop/util.py:get", "frame 1"]),
    ],
)
def test_language_of_bare_frames(language, names):
    assert traces_of(Report(frames=names))[0].language == language


def test_shared_frames_are_restored():
    outer = thrown(["a.Job.fail", *CALLS[1:]])
    assert key(outer, thrown(CALLS[:1], omitted=2)) == key(outer, thrown())
    assert crash(outer, thrown(CALLS[:1], omitted=2)).frames == (*CALLS, "a.Job.fail")
    cause = thrown(["read", "aaa", "bbb", "ccc", "ddd"])
    short, whole = thrown(["fail", "aaa", "ddd"], omitted=2), thrown(["fail", "aaa", "bbb", "ccc", "ddd"])
    assert key(short, cause, language="javascript") == key(whole, cause, language="javascript")


@pytest.mark.parametrize(("language", "fault"), [("go", "panic"), ("native", "<signal handler called>")])
def test_a_crash_handler_is_not_the_crash(language, fault):
    assert crash(thrown(["report", fault, "mix", "play"], None), language=language).frames == ("mix", "play")


cycles = st.lists(st.sampled_from([f"a.Tree.step{letter}" for letter in "ABCDEFGH"]), min_size=1, max_size=12)


@given(cycles, st.integers(1, 40))
def test_depth_of_recursion(cycle, turns):
    assert key(thrown(["a.Leaf.get", *cycle * turns, *CALLS])) == key(thrown(["a.Leaf.get", *cycle, *CALLS]))


@given(cycles, st.integers(0, 11), st.integers(0, 3), st.sampled_from([[], CALLS]))
def test_phase_of_an_overflow(cycle, phase, leaves, callers):
    def overflow(names):
        return key(thrown([*names, *callers], "java.lang.StackOverflowError"))

    endless = cycle * 200
    above = ["a.Map.hash", "a.Map.get", "a.Map.get"][:leaves]
    assert overflow([*above, *endless[phase : phase + 150]]) == overflow(endless[:150])
    assert overflow(endless[:150]) != overflow([*cycle, "a.Tree.other"] * 20)


def test_a_leaf_below_deep_recursion_still_counts():
    assert key(thrown(["a.Leaf.get", *CALLS * 2000])) != key(thrown(["a.Leaf.put", *CALLS * 2000]))


def test_a_hundred_thousand_frames_with_a_long_period():
    cycle = [f"a.Rule{number}.apply" for number in range(997)]
    one, other = (normalize(Report(frames=(cycle * 102)[at : at + 100_000]), Settings()) for at in (0, 500))
    assert one.fingerprint == other.fingerprint
    assert sorted(one.frames) == sorted(cycle)


odd = st.text(st.sampled_from("a1./\\:$<>()[ \n\x00\x1b\ud800é"), max_size=12) | st.none()


@given(
    st.sampled_from([*(language.name for language in LANGUAGES), "../other"]),
    st.lists(st.builds(Frame, odd, odd, odd), max_size=6),
    odd,
    odd,
)
def test_any_text_gives_printable_results(language, frames, kind, message):
    result = crash(thrown([*frames, "main"], kind, message), language=language, fingerprint=[message or ""])
    stack = result.chains[0][0]
    assert "".join(
        [result.title, result.culprit, stack.type or "", stack.message, *result.frames]
    ).isprintable()
    assert len(stack.frames) == len(stack.lines) == len(stack.in_app)


@pytest.mark.parametrize(
    "report", [Report("It broke."), Report(frames=[]), Report(frames=[" "]), Report(traces=[])]
)
def test_no_trace(report):
    with pytest.raises(NoTraceError):
        normalize(report, Settings())


def test_limits():
    with pytest.raises(LimitError, match="frames"):
        normalize(Report(frames=["f"] * (LIMITS.frames + 1)), Settings())
    with pytest.raises(LimitError, match="cause chain"):
        crash(*[thrown()] * (LIMITS.chain_depth + 1))


def test_caches_are_bounded(monkeypatch):
    monkeypatch.setattr(memo, "_BUDGET", 10_000)
    doubled = memo.Memo(lambda number: 2 * number)
    assert [doubled[number] for number in range(1000)] == list(range(0, 2000, 2))
    assert len(doubled) < 30


def test_explain_names_each_rule():
    names = ["a.B.lambda$run$3", "a.Log.write", "java.lang.reflect.Method.invoke", "a.B.run", "a.B.run"]
    trace = Trace("java", (thrown(names, message="order 7"),))
    assert explain(trace, Settings(ignore_frames=("a.Log.",))) == [
        Change("lambda-number", "a.B.lambda$run$3", "a.B.lambda$run"),
        Change("ignore_frames", "a.Log.write", ""),
        Change("plumbing", "java.lang.reflect.Method.invoke", ""),
        Change("recursion", "3 frames", "2 frames"),
        Change("type-name", "a.Failure", "Failure"),
        Change("message-ids", "order 7", "order <n>"),
    ]


def test_rules_version_follows_the_settings_that_matter():
    assert rules_version(Settings()) == rules_version(Settings(retention_days=3))
    assert rules_version(Settings()) != rules_version(Settings(ignore_frames=("a.",)))


IN_JAVA = "a.BadError: no\n\tat a.B.c(B.java:1)\n\tat {}(Unknown Source)\n\tat a.B.d(B.java:2)"
IN_JAVASCRIPT = "TypeError: no\n    at load ({0}:1:2)\n    at render ({0}:3:4)"
IN_PYTHON = 'Traceback (most recent call last):\n  File "{}/cart.py", line 1, in total\nKeyError: 1'
IN_GO = "panic: {}\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:3 +0x1"


@pytest.mark.parametrize(
    ("template", "one", "same", "other"),
    [
        (IN_JAVA, "Script1.run", "Script27.run", "Script1.pay"),
        (IN_JAVA, f"build_{'8x' * 12}$_run.call", f"build_{'2y' * 12}$_run.call", "build_tools$_run.call"),
        (IN_JAVA, "a.B_Accessor_x1y2z3.set", "a.B_Accessor_k9k2aa.set", "a.C_Accessor_x1y2z3.set"),
        (IN_JAVA, "a.B$$function$$2.apply", "a.B$$function$$7.apply", "a.C$$function$$2.apply"),
        (IN_JAVA, "a.ForCodegenStage1$B.next", "a.ForCodegenStage4$B.next", "a.Stage1$B.next"),
        (IN_JAVA, "a.ASMSerializer_1_B.write", "a.ASMSerializer_12_B.write", "a.ASMSerializer_1_C.write"),
        (IN_JAVASCRIPT, "https://a.test/orders/123", "https://a.test/orders/45", "https://a.test/users/123"),
        (IN_JAVASCRIPT, "blob:https://a.test/0a1b-2c", "blob:https://a.test/9f8e-7d", "https://a.test/a.js"),
        (IN_PYTHON, "/ci/shop@2", "/ci/shop", "/ci/till"),
        (IN_GO, "dial [fe80::1a]:5432", "dial [2001:db8::ff]:5432", "read [fe80::1a]:5432"),
        (IN_GO, "timeout after 1m30.5s", "timeout after 250ms", "refused after 250ms"),
    ],
)
def test_what_each_run_or_build_makes_up_is_no_difference(template, one, same, other):
    first, second, third = (
        normalize(Report(template.format(part)), Settings()).fingerprint for part in (one, same, other)
    )
    assert first == second != third
