import json
import tracemalloc

import pytest
from readers.samples import JAVA, OTHER_JAVA, outcome, utc

from samecrash import Frame, Report, SamecrashError, Thrown, Trace, read
from samecrash.readers import Exported, entries, from_record, to_record

RECORDS = [
    {"id": 1, "text": JAVA, "created": "2024-02-01T12:00:00", "ticket": "A-1", "resolved": True},
    {"id": "b", "frames": ["f", "g"], "bucket": 1, "project": "shop", "release": "1.0"},
]
EXPECTED = [
    Report(JAVA, id="1", created=utc(2024, 2, 1, 12), ticket="A-1", resolved=True),
    Report(frames=["f", "g"], id="b", bucket="1", project="shop", release="1.0"),
]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "text",
    [
        lines(*RECORDS),
        "\n" + lines(*RECORDS).replace("\n", "\r\n\r\n"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "".join(json.dumps([record]) for record in RECORDS),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps({"total": 2, "reports": RECORDS}),
        json.dumps({"total": 2, "reports": RECORDS}, indent=2),
    ],
)
@pytest.mark.parametrize("name", ["r.json", "r.jsonl", "download"])
def test_records_in_any_json_layout(write, name, text):
    assert list(read(write(name, text))) == EXPECTED


def test_a_record_loses_nothing():
    inner = Trace("java", (Thrown("E", None, (Frame("f", "m", "F.java", 3, False),), omitted=2),))
    trace = Trace(
        "java", (Thrown("G", "\ud800", (Frame(None),), suppressed=(inner,), members=(inner,)),), "main"
    )
    report = Report(
        "", traces=(trace,), id="a", created=utc(2024, 1, 2), resolved=utc(2024, 1, 3), fingerprint=["x"]
    )
    for sample in (report, *EXPECTED):
        assert from_record(json.loads(json.dumps(to_record(sample)))) == sample


@pytest.mark.parametrize(
    "bad",
    [
        "{oops",
        "[1]",
        "7",
        '{"id": "x", "created": 1}',
        '{"text": 5}',
        '{"frames": [1]}',
        '{"text": "x", "created": "soon"}',
        '{"traces": [{"language": 1}]}',
        '{"text": "x", "id": {}}',
        '{"text": ' + "[" * 300 + "]" * 300 + "}",
        '{"text": ' + "[" * 100_000,
        '{"id": ' + "9" * 5000 + "}",
    ],
    ids=lambda text: text[:30],
)
@pytest.mark.parametrize("at", [0, 1])
def test_a_bad_line_is_named_and_the_others_read(write, bad, at):
    rows = lines(*RECORDS).splitlines()
    rows.insert(at, bad)
    path = write("r.jsonl", "\n".join(rows))
    reports, [problem] = outcome(path)
    assert reports == EXPECTED
    assert problem.startswith(f", line {at + 1}: ")
    with pytest.raises(SamecrashError, match=r"r\.jsonl, line"):
        list(read(path))


def test_a_cut_array_gives_what_it_has_and_says_so(write):
    text = json.dumps(RECORDS, indent=1)
    assert outcome(write("r.json", text[:-1]))[0] == EXPECTED
    for size in (len(text) - 1, len(text) - 20):
        assert "not valid JSON" in outcome(write("r.json", text[:size]))[1][0]


def test_memory_does_not_grow_with_an_array(write):
    def peak(count):
        path = write("r.json", json.dumps([{"text": JAVA * 100}] * count))
        tracemalloc.start()
        assert len({report.id for report in read(path)}) == count
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(2000) < 1.2 * peak(400)


def test_nested_keys_can_be_named(write):
    [report] = read(write("r.jsonl", lines({"a": {"b": JAVA}, "n": 3})), columns={"text": "a.b", "id": "n"})
    assert report == Report(JAVA, id="3")


def test_a_paste_that_opens_with_json_is_text(write):
    for opening in ('{"order": 7}', '{\n  "order": 7\n}'):
        [report] = read(write("bug.txt", f"{opening}\ngives\n{JAVA}"))
        assert JAVA in report.text


def test_an_export_is_handed_on_and_only_peoples_buckets_are_labels(write):
    path = write("export.jsonl", lines(
        {"samecrash": "bucket", "id": 1},
        {"samecrash": "report", "id": "a", "text": JAVA, "bucket": 1, "decided_by": "person"},
        {"samecrash": "report", "id": "b", "text": JAVA, "bucket": 1, "decided_by": "samecrash"},
    ))  # fmt: skip
    assert [type(entry) for entry in entries(path)] == [Exported] * 3
    assert [(report.id, report.bucket) for report in read(path)] == [("a", "bucket 1"), ("b", None)]


def test_github_issues(write):
    def issue(number, body, state, **more):
        url = f"https://github.com/acme/shop/issues/{number}"
        return {
            "id": f"I_{number}",
            "number": number,
            "url": url,
            "body": body,
            "state": state,
            "closedAt": None,
        } | more

    issues = [
        issue(
            1, JAVA.replace("\n", "\r\n"), "CLOSED", closedAt="2024-02-01T00:00:00Z", stateReason="COMPLETED"
        ),
        issue(2, "It broke", "CLOSED", comments=[{"body": OTHER_JAVA}, {"body": "Duplicate of #1"}]),
        issue(3, None, "OPEN", comments=[{"body": "Duplicate of #1"}]),
        issue(4, JAVA, "CLOSED", stateReason="DUPLICATE", closedAt="2024-02-01T00:00:00Z"),
    ]
    assert [
        (r.id, r.ticket, r.text, r.bucket, r.resolved) for r in read(write("issues.json", json.dumps(issues)))
    ] == [
        ("acme/shop#1", "acme/shop#1", JAVA, None, utc(2024, 2, 1)),
        ("acme/shop#2", "acme/shop#2", OTHER_JAVA, "acme/shop#1", None),
        ("acme/shop#3", "acme/shop#3", "Duplicate of #1", None, False),
        ("acme/shop#4", "acme/shop#4", JAVA, None, None),
    ]


def test_the_fast_and_tracesim_data_sets(write):
    cause = {
        "exception": "java.io.IOException",
        "message": None,
        "frames": [{"function": "a.C.d", "depth": 0}],
    }
    frames = [{"function": "a.B.c", "file": "B.java", "fileline": "12", "depth": 0}]
    java = {"exception": "a.BException", "message": "m", "frames": frames, "nested": [cause]}
    native = {
        "exception": None,
        "frames": [{"function": None, "dylib": "libc.so"}, {"function": "main"}],
        "nested": [],
    }
    first, second = read(write("stacktraces.json", json.dumps([
        {"bug_id": 5, "dup_id": None, "creation_ts": 1706788800.0, "stacktrace": [java]},
        {"bug_id": 6, "dup_id": 5, "creation_ts": 1706788900, "stacktrace": native},
    ])))  # fmt: skip
    assert (first.id, first.bucket, first.created, second.bucket) == ("5", "5", utc(2024, 2, 1, 12), "5")
    outer = Thrown("a.BException", "m", (Frame("a.B.c", None, "B.java", 12),))
    assert first.traces == (Trace("java", (outer, Thrown("java.io.IOException", None, (Frame("a.C.d"),)))),)
    assert second.traces == (Trace("native", (Thrown(frames=(Frame(None, "libc.so"), Frame("main"))),)),)


@pytest.mark.parametrize(
    "description",
    [JAVA, {"type": "doc", "content": [{"type": "codeBlock", "content": [{"type": "text", "text": JAVA}]}]}],
)
def test_issues_from_the_api_of_jira(write, description):
    fields = {
        "summary": "Cart fails",
        "description": description,
        "created": "2024-03-01T11:15:00.000+0100",
        "resolution": {"name": "Duplicate"},
        "issuelinks": [{"type": {"name": "Duplicate"}, "outwardIssue": {"key": "SHOP-1"}}],
    }
    [report] = read(write("a.json", json.dumps({"issues": [{"id": "9", "key": "SHOP-2", "fields": fields}]})))
    assert (report.id, report.ticket, report.bucket, report.resolved) == ("SHOP-2", "SHOP-2", "SHOP-1", None)
    assert (report.text.strip(), report.created) == (JAVA.strip(), utc(2024, 3, 1, 10, 15))


def test_github_duplicates_in_a_sentence_and_the_year_one_for_never(write):
    said = ["Thanks! This is a duplicate of #1.", "This is not a duplicate of #1."]
    issues = [{"number": 2, "body": JAVA, "state": "CLOSED", "comments": [{"body": body}]} for body in said]
    issues += [{"number": 3, "body": JAVA, "closedAt": "0001-01-01T00:00:00Z"}]
    reports = read(write("issues.json", json.dumps(issues)))
    assert [(r.bucket, r.resolved) for r in reports] == [("1", None), (None, True), (None, False)]
