import json
import traceback

import pytest
import sentry_sdk
from hypothesis import given
from hypothesis import strategies as st
from readers.samples import JAVA, utc

from samecrash import Report, SamecrashError, Settings, Thrown, parse, read
from samecrash.normalize import normalize
from samecrash.readers import event_report, to_record


def captured(send):
    events = []
    client = sentry_sdk.Client(
        "http://key@127.0.0.1:9/1",
        default_integrations=False,
        auto_enabling_integrations=False,
        release="1.0",
        attach_stacktrace=False,
        before_send=lambda event, hint: events.append(event),
    )
    with sentry_sdk.new_scope() as scope:
        scope.set_client(client)
        scope.set_user({"email": "private"})
        send()
    return json.loads(json.dumps(events[0]))


def decode(text):
    return json.loads(text)


def chained():
    try:
        decode("{private")
    except ValueError as error:
        raise RuntimeError("no settings") from error


def grouped():
    errors = []
    for text in ("{", None):
        try:
            decode(text)
        except (ValueError, TypeError) as error:
            errors.append(error)
    raise ExceptionGroup("two", errors)


def shape(trace):
    return [
        (thrown.type, [frame[:4] for frame in thrown.frames], [shape(member) for member in thrown.members])
        for thrown in trace.exceptions
    ]


@pytest.mark.parametrize("crash", [chained, grouped])
def test_an_event_of_the_python_sdk_reads_as_the_printed_traceback(crash):
    with pytest.raises((RuntimeError, ExceptionGroup)) as raised:
        crash()
    report = event_report(captured(lambda: sentry_sdk.capture_exception(raised.value)))
    pasted = "".join(traceback.format_exception(raised.value))
    assert shape(report.traces[0]) == shape(parse(pasted)[0])
    assert normalize(report, Settings()).fingerprint == normalize(Report(pasted), Settings()).fingerprint
    assert (report.release, report.severity) == ("1.0", "error")
    assert "private" not in json.dumps(to_record(report))


def test_a_message_is_a_trace_without_frames_unless_it_holds_one():
    report = event_report(captured(lambda: sentry_sdk.capture_message("disk full")))
    assert report.traces[0].exceptions == (Thrown(message="disk full"),)
    filled = event_report({"logentry": {"message": "no user %s", "params": [7]}})
    assert filled.traces[0].exceptions[0].message == "no user 7"
    assert event_report({"message": {"formatted": JAVA}}).text == JAVA


FRAMES = [
    {"module": "com.shop.Main", "function": "main", "filename": "Main.java", "lineno": 7},
    {"module": "com.shop.Checkout", "function": "run", "filename": "Checkout.java", "lineno": 40},
    {"module": "com.shop.Cart", "function": "<init>", "filename": "Cart.java", "lineno": 12, "in_app": True},
]
THROWN = {"type": "IllegalStateException", "module": "java.lang", "value": "no café"}


@pytest.mark.parametrize(
    "parts",
    [
        {"exception": {"values": [THROWN | {"stacktrace": {"frames": FRAMES}}]}},
        {"exception": [THROWN | {"stacktrace": {"frames": FRAMES}}]},
        {
            "exception": {"values": [THROWN | {"thread_id": 2}]},
            "threads": {"values": [{"id": 1, "current": True}, {"id": 2, "stacktrace": {"frames": FRAMES}}]},
        },
    ],
)
def test_a_java_event_file_reads_as_the_printed_trace(write, parts):
    event = {
        "event_id": "ab" * 16,
        "platform": "java",
        "timestamp": 1706788800,
        "fingerprint": ["cart", 1],
    } | parts
    [report] = read(write("event.json", json.dumps(event, indent=2)))
    assert shape(report.traces[0]) == shape(parse(JAVA)[0])
    assert [frame.in_app for frame in report.traces[0].exceptions[0].frames] == [True, None, None]
    assert (report.id, report.created, report.fingerprint) == ("ab" * 16, utc(2024, 2, 1, 12), ("cart", "1"))


def test_causes_suppressed_and_synthetic_exceptions():
    values = [
        {"type": "Cause", "mechanism": {"type": "chained", "exception_id": 2, "parent_id": 0}},
        {"type": "Closing", "mechanism": {"type": "suppressed", "exception_id": 1, "parent_id": 0}},
        {"type": "Error", "value": "x", "mechanism": {"exception_id": 0, "synthetic": True}},
    ]
    outer, cause = event_report({"exception": {"values": values}}).traces[0].exceptions
    assert (outer.type, cause.type, outer.suppressed[0].exceptions[0].type) == (None, "Cause", "Closing")


def test_node_frames_are_named_as_v8_prints_them():
    names = ["?", "Object.?", "new Cart", "async pay"]
    frames = [{"function": name, "filename": "/srv/app.js", "module": "app"} for name in names]
    event = {
        "platform": "node",
        "exception": {"values": [{"type": "Error", "stacktrace": {"frames": frames}}]},
    }
    found = event_report(event).traces[0].exceptions[0].frames
    assert [frame.function for frame in found] == ["pay", "Cart", "Object.<anonymous>", None]


@pytest.mark.parametrize(
    "event", [{}, {"type": "transaction", "message": "x"}, {"exception": {"values": [{}]}}]
)
def test_an_event_with_nothing_to_group_gives_nothing(event):
    assert event_report(event) is None


@pytest.mark.parametrize(("count", "source"), [(1001, "cause"), (300, "errors[0]")])
def test_too_many_or_too_deep_exceptions_are_refused(count, source):
    with pytest.raises(SamecrashError, match="limit"):
        event_report({"exception": [{"type": "E", "mechanism": {"source": source}}] * count})


KEYS = (
    "exception values stacktrace frames mechanism parent_id exception_id "
    "threads id type value function lineno message timestamp"
)
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
)


@given(st.dictionaries(st.sampled_from(KEYS.split()), ANY_JSON))
def test_parts_of_a_wrong_type_are_ignored(event):
    assert isinstance(event_report(event), Report | None)
