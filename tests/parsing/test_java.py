import pytest
from parsing.samples import captured, case, chain, chains

from samecrash import Frame, parse


def test_suppressed_exceptions_keep_their_own_causes():
    [trace] = captured("java_suppressed")
    outer, cause = trace.exceptions
    assert (trace.thread, outer.message, cause.omitted) == ("main", "sale failed\nfor basket 7", 1)
    assert cause.frames[0] == Frame(
        "java.lang.NumberFormatException.forInputString", "java.base", "NumberFormatException.java", 67
    )
    assert [chain(inner) for inner in cause.suppressed] == [
        [("java.lang.IllegalStateException", ["Shop$Till.close"]), ("java.io.IOException", [])]
    ]


def test_threads_are_named():
    assert [trace.thread for trace in case("java/thread_dump_jstack")] == ["main", "Finalizer", "picker-1"]
    assert case("java/logcat_threadtime")[0].thread == "main"


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        ("a.B.c(B.java:-2)", Frame("a.B.c", None, "B.java", None)),
        ("a.B.c(Native Method)", Frame("a.B.c", None, "Native Method", None)),
        ("a.B.c(java.base@17.0.15/B.java:7)", Frame("a.B.c", "java.base", "B.java", 7)),
        ("loader/shop@1.4/a.B.c(B.java:7) ~[shop.jar:?]", Frame("a.B.c", "shop", "B.java", 7)),
        (
            "java/lang/Object.wait(J)V(Native Method)",
            Frame("java.lang.Object.wait", None, "Native Method", None),
        ),
    ],
)
def test_parts_of_a_frame(line, frame):
    assert parse(f"a.Error\n\tat {line}\n\tat {line}")[0].exceptions[0].frames == (frame, frame)


def test_frames_without_at():
    assert chains("a.BadException: x\n\ta.B.c(B.java:1)\n\ta.B.d(B.java:2)", "java") == [
        [("a.BadException", ["a.B.c", "a.B.d"])]
    ]


def test_names_of_kotlin_groovy_clojure_and_hidden_classes():
    text = """\
java.lang.AssertionError: expected:<1> but was:<2>
\tat org.junit.Assert.fail(Assert.java:89)
\tat com.acme.CartTest.adds an item at the end(CartTest.kt:21)
\tat com.acme.Cart$load$1.invokeSuspend(Cart.kt:14)
\tat _COROUTINE._BOUNDARY._(CoroutineDebugging.kt:46)
\tat com.acme.Foo.bar-0E7RQCE(Foo.kt)
\tat com.acme.Main$$Lambda$14/0x0000000800c02a00.run(Unknown Source)
\tat app//com.acme.Main$$Lambda/0x000800.run(Unknown Source)
\tat java.base@11/java.lang.invoke.LambdaForm$DMH/1234.invoke(LambdaForm$DMH)
\tat com.acme.Größe.maß(Größe.java:3)
\tat Script1.run(Script1.groovy:1)
\tat clojure.core$eval.invoke(core.clj:3) [clojure.jar:na]
\tat user$eval1.invoke(NO_SOURCE_FILE:0)
"""
    assert chains(text, "java") == [
        [
            (
                "java.lang.AssertionError",
                [
                    "org.junit.Assert.fail",
                    "com.acme.CartTest.adds an item at the end",
                    "com.acme.Cart$load$1.invokeSuspend",
                    "_COROUTINE._BOUNDARY._",
                    "com.acme.Foo.bar-0E7RQCE",
                    "com.acme.Main$$Lambda$14/0x0000000800c02a00.run",
                    "com.acme.Main$$Lambda/0x000800.run",
                    "java.lang.invoke.LambdaForm$DMH/1234.invoke",
                    "com.acme.Größe.maß",
                    "Script1.run",
                    "clojure.core$eval.invoke",
                    "user$eval1.invoke",
                ],
            )
        ]
    ]


def test_obfuscated_android():
    text = """\
Fatal Exception: a.b.c: boom
       at a.b.d.a(SourceFile:12)
       at o.aB.onClick(:3)
       at com.acme.X$$ExternalSyntheticLambda0.run(D8$$SyntheticClass:0)
       at com.acme.X.y(r8-map-id-0a1b:44)
       at com.google.android.gms.Z.a(com.google.android.gms:play-services-base@@18.0.1:5)
       at android.os.Handler.dispatchMessage(Handler.java)
       at android.os.Looper.loop (Looper.java:214)
       at java.lang.reflect.Method.invoke (Native Method)
       at com.acme.Y.z (Y.kt)
       at com.acme.Y.w (unavailable:2)
       at com.acme.Y.v(Unknown Source:8)
Caused by java.lang.IllegalStateException: x
       at a.b.e.b(PG:1)
"""
    assert chains(text, "java") == [
        [
            (
                "a.b.c",
                [
                    "a.b.d.a",
                    "o.aB.onClick",
                    "com.acme.X$$ExternalSyntheticLambda0.run",
                    "com.acme.X.y",
                    "com.google.android.gms.Z.a",
                    "android.os.Handler.dispatchMessage",
                    "android.os.Looper.loop",
                    "java.lang.reflect.Method.invoke",
                    "com.acme.Y.z",
                    "com.acme.Y.w",
                    "com.acme.Y.v",
                ],
            ),
            ("java.lang.IllegalStateException", ["a.b.e.b"]),
        ]
    ]


def test_types_without_a_package():
    text = """\
Exception in thread "main" Boom
\tat Main.main(Main.java:3)
Caused by: Jammed: x
\tat Main.f(Main.java:1)
\t... 1 more
"""
    assert chains(text, "java") == [[("Boom", ["Main.main"]), ("Jammed", ["Main.f"])]]


def test_root_cause_first():
    text = """\
java.io.IOException: disk
\tat a.B.c(B.java:1)
\t... 3 common frames omitted
Wrapped by: java.lang.RuntimeException: outer
\tat a.B.d(B.java:2)
"""
    assert chains(text, "java") == [
        [("java.lang.RuntimeException", ["a.B.d"]), ("java.io.IOException", ["a.B.c"])]
    ]


def test_exceptions_without_frames_and_a_circular_cause():
    text = """\
com.acme.Outer: one
Caused by: com.acme.Mid: two
\t... 4 more
Caused by: com.acme.Inner
\tat a.B.c(B.java:1)
Caused by: [CIRCULAR REFERENCE: com.acme.Outer: one]
"""
    assert chains(text, "java") == [
        [("com.acme.Outer", []), ("com.acme.Mid", []), ("com.acme.Inner", ["a.B.c"])]
    ]


def test_message_of_several_paragraphs():
    text = """\
[ERROR] adds(com.acme.CartTest)  Time elapsed: 0.01 s  <<< FAILURE!
org.opentest4j.AssertionFailedError:

Expecting:
  <1>
to be equal to:
  <2>
\tat com.acme.CartTest.adds(CartTest.java:9)

com.acme.CartTest > removes FAILED
    java.lang.IllegalStateException at CartTest.java:30
"""
    assert chains(text, "java") == [[("org.opentest4j.AssertionFailedError", ["com.acme.CartTest.adds"])]]


def test_prose_separates_stacks_without_headers():
    text = """\
first:
\tat a.B.c(B.java:1)
\tat a.B.d(B.java:2)

and then a second one

\tat a.C.c(C.java:1)
\tat a.C.d(C.java:2)
"""
    assert chains(text, "java") == [[(None, ["a.B.c", "a.B.d"])], [(None, ["a.C.c", "a.C.d"])]]


def test_android_thread_dump():
    text = """\
"main" prio=5 tid=1 Blocked
  | group="main" sCount=1 dsCount=0 flags=1 obj=0x7 self=0x7
  | sysTid=123 nice=0
  at com.acme.A.b(A.java:1)
  - waiting to lock <0x0> (a java.lang.Object) held by thread 12
  at android.app.ActivityThread.main(ActivityThread.java:7)
"""
    assert chains(text, "java") == [[(None, ["com.acme.A.b", "android.app.ActivityThread.main"])]]


def test_types_listed_in_a_message_are_no_header():
    text = "a.BatchException: 2 failed:\na.IOException: one\na.IOException: two\n\tat a.B.c(B.java:1)"
    assert chains(text, "java") == [[("a.BatchException", ["a.B.c"])]]


def test_logger_is_not_taken_for_the_type():
    frames = "\n\tat a.B.c(B.java:1)\n"
    text = f"10:00:00 ERROR c.a.App - failed a.SlotTaken: room{frames}\n\n"
    assert chains(text, "java") == [[("a.SlotTaken", ["a.B.c"])]]
    assert chains(f"10:00:01 WARN org.acme.Dump: stack follows{frames}", "java") == [[(None, ["a.B.c"])]]


def test_the_thread_is_that_of_the_header_with_frames():
    text = 'Exception in thread "a" a.FullError\nException in thread "b" a.BadError\n\tat a.B.c(B.java:1)'
    assert parse(text)[0].thread == "b"


def test_a_module_of_google_play_services():
    text = "a.BadError\n\tat w3.b.run(:com.google.android.gms@231312044@23.13.12 (190400-519946965):5)"
    [frame] = parse(text)[0].exceptions[0].frames
    assert (frame.function, frame.line) == ("w3.b.run", 5)


def test_a_stray_line_below_a_main_that_was_called_by_reflection():
    text = "a.BadError\n\tat a.B.main(B.java:1)\nsaved\n\tat java.lang.reflect.Method.invoke(Native Method)"
    assert chains(text, "java") == [[("a.BadError", ["a.B.main", "java.lang.reflect.Method.invoke"])]]
