import csv
import gzip
import io
import json
import os
import tracemalloc
from datetime import datetime
from itertools import zip_longest

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers.samples import JAVA, OTHER_JAVA, PYTHON, outcome, utc

from samecrash import parse, read
from samecrash.parsing import trace_lines
from samecrash.readers import Blank, entries, excerpts, read_one

NOISE = "2024-03-01 09:00:00,000 INFO served /cart in 3 ms\n"


def log(*traces, noise=2):
    return "".join(
        f"{NOISE * noise}2024-03-01 10:{minute % 60:02}:00,250 ERROR failed\n{trace}\n"
        for minute, trace in enumerate(traces)
    )


def json_log(*traces):
    records = []
    for minute, trace in enumerate(traces):
        time = f"2024-03-01T10:{minute:02}:00Z"
        records += [{"level": "INFO", "message": "fine", "@timestamp": time}]
        records += [{"level": "ERROR", "message": "failed", "stack_trace": trace, "@timestamp": time}]
    return "".join(json.dumps(record) + "\n" for record in records)


def ids(path):
    return [report.id for report in read(path)]


def test_each_trace_is_a_report_with_its_time_line_and_log_message(write):
    found = list(entries(write("app.log", log(JAVA, PYTHON, JAVA))))
    assert [entry.place.number for entry in found] == [4, 11, 20]
    assert [entry.report.created for entry in found] == [utc(2024, 3, 1, 10, m, 0, 250_000) for m in range(3)]
    assert found[1].report.text == f"2024-03-01 10:01:00,250 ERROR failed\n{PYTHON}"
    assert len({entry.report.id for entry in found}) == 3


@pytest.mark.parametrize("text", [log(JAVA, JAVA), json_log(JAVA, JAVA), f"start\n{JAVA}\nok\n{JAVA}\nok\n"])
def test_ids_survive_growth_renaming_compression_and_line_ends(write, text):
    first = ids(write("app.log", text))
    assert len(set(first)) == 2
    assert ids(write("app.log.1.gz", gzip.compress(text.encode()))) == first
    assert ids(write("old.txt", text.replace("\n", "\r\n"))) == first
    grown = ids(write("app.log", text + text))
    assert grown[:2] == first
    assert len(set(grown)) == 4


@pytest.mark.parametrize("text", [log(JAVA, PYTHON, noise=0), json_log(JAVA, PYTHON)])
def test_a_log_cut_anywhere_gives_no_id_that_the_whole_lacks(write, text):
    whole = ids(write("app.log", text))
    data = text.encode()
    for size in range(len(data)):
        found = ids(write("app.log", data[:size]))
        assert found == whole[: len(found)], data[:size]


def test_equal_traces_in_different_logs_each_count(write):
    assert not set(ids(write("a.log", "host a\n" + log(JAVA)))) & set(
        ids(write("b.log", "host b\n" + log(JAVA)))
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (log(JAVA), log(JAVA.replace("<init>", "clear"))),
        (log(PYTHON), log(PYTHON.replace("in pay", "in refund"))),
        (PYTHON, PYTHON.replace("KeyError", "TypeError")),
        (JAVA, JAVA + "\n\tat com.shop.Boot.start(Boot.java:1)"),
    ],
)
def test_logs_that_start_alike_do_not_hide_each_others_crashes(write, one, other):
    assert ids(write("a.log", one)) != ids(write("b.log", other))


@given(
    st.lists(st.tuples(st.sampled_from([JAVA, PYTHON]), st.integers(0, 130)), max_size=8),
    st.integers(4000, 9000),
)
def test_the_block_size_changes_nothing(tmp_path_factory, parts, block):
    path = tmp_path_factory.getbasetemp() / "blocks.log"
    path.write_text("".join(log(trace, noise=noise) for trace, noise in parts), encoding="utf-8")
    expected = list(entries(path))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(excerpts, "_BLOCK", block)
        assert list(entries(path)) == expected
    assert [parse(report.text) for report in read(path)] == [parse(trace) for trace, _ in parts]


def test_a_trace_longer_than_a_block_is_one_report(write):
    overflow = "java.lang.StackOverflowError" + "\n\tat com.shop.Tree.walk(Tree.java:5)" * 60_000
    first, second = read(write("app.log", log(overflow, JAVA)))
    assert first.text.endswith(overflow)
    assert second.text.endswith(JAVA)


def test_memory_does_not_grow_with_the_log(write):
    def peak(copies):
        path = write("app.log", log(JAVA, noise=20_000) * copies)
        tracemalloc.start()
        assert sum(1 for _ in read(path)) == copies
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(40) < 1.2 * peak(5)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("2024-03-01T10:20:30.5+02:00 ERROR x", utc(2024, 3, 1, 8, 20, 30, 500_000)),
        ("web_1  | 2024/03/01 10:20:30 failed", utc(2024, 3, 1, 10, 20, 30)),
        ("ERROR [2024-03-01 10:20:30,125] x", utc(2024, 3, 1, 10, 20, 30, 125_000)),
        ("01-Mar-2024 10:20:30.125 SEVERE x", utc(2024, 3, 1, 10, 20, 30, 125_000)),
        ("Mar 01, 2024 1:20:30 PM com.shop.Main main", utc(2024, 3, 1, 13, 20, 30)),
        ("[01/Mar/2024:10:20:30 -0100] x", utc(2024, 3, 1, 11, 20, 30)),
        ("[01-Mar-2024 10:20:30 CET] x", utc(2024, 3, 1, 9, 20, 30)),
        ("[Fri Mar 01 10:20:30.125 2019] [error] x", utc(2019, 3, 1, 10, 20, 30, 125_000)),
        ("Fri Mar 01 10:20:30 UTC 2019 ERROR x", utc(2019, 3, 1, 10, 20, 30)),
        ("01.03.2024 10:20:30 x", utc(2024, 3, 1, 10, 20, 30)),
        ("3/25/2024 10:20:30 AM x", utc(2024, 3, 25, 10, 20, 30)),
        ("24/03/01 10:20:30 ERROR Executor: x", utc(2024, 3, 1, 10, 20, 30)),
        ("Mar  1 10:20:30 host app: x", utc(2024, 3, 1, 10, 20, 30)),
        ("Dec 31 10:20:30 host app: x", utc(2023, 12, 31, 10, 20, 30)),
        ("03-01 10:20:30.125  2001  2001 E App: x", utc(2024, 3, 1, 10, 20, 30, 125_000)),
        ("E0301 10:20:30.125000 1 main.go:3] x", utc(2024, 3, 1, 10, 20, 30, 125_000)),
        ("10:20:30.125 [main] ERROR x", utc(2024, 4, 1, 10, 20, 30, 125_000)),
        ("ParseException: bad date 2020-01-01 10:00:00", None),
    ],
)
def test_times_as_loggers_print_them(write, line, expected):
    path = write("app.log", f"{line}\n{JAVA}\n")
    os.utime(path, (0, utc(2024, 4, 1, 12).timestamp()))
    assert [report.created for report in read(path)] == [expected]


def test_an_ambiguous_date_is_settled_by_the_log_or_the_user(write):
    text = f"01/02/2024 10:00:00 ERROR x\n{JAVA}\n"
    reports, [problem] = outcome(write("app.log", text))
    assert not reports
    assert "line 2" in problem
    assert "--day-first" in problem
    assert next(read(write("app.log", text), day_first=False)).created == utc(2024, 1, 2, 10)
    assert next(read(write("app.log", "31/01/2024 23:00:00 INFO x\n" + text))).created == utc(2024, 2, 1, 10)


@pytest.mark.parametrize(
    "record",
    [
        {"time": 1709287200000, "level": 50, "msg": "x", "err": {"type": "E", "stack": JAVA}},
        {"@t": "2024-03-01T10:00:00Z", "@mt": "x", "@x": JAVA},
        {"asctime": "2024-03-01 10:00:00,000", "message": "x", "exc_info": JAVA.split("\n")},
        {"ts": 1709287200, "msg": f"failed\n{JAVA}", "user": "private"},
        {
            "@timestamp": "2024-03-01T10:00:00Z",
            "error.type": "java.lang.IllegalStateException",
            "error.message": "no café",
            "error.stack_trace": JAVA.partition("\n")[2],
        },
    ],
)
@pytest.mark.parametrize("as_array", [False, True])
def test_json_logs_whatever_their_keys(write, record, as_array):
    quiet = {"level": "INFO", "message": "fine"}
    text = json.dumps([quiet, record]) if as_array else f"{json.dumps(quiet)}\n{json.dumps(record)}\n"
    [report] = read(write("app.json", text))
    assert parse(report.text) == parse(JAVA)
    assert report.created == utc(2024, 3, 1, 10)
    assert "private" not in report.text


def test_docker_logs_have_one_line_of_a_trace_in_each_record(write):
    lines = ["up", *PYTHON.split("\n"), "again", *PYTHON.split("\n")]
    records = [
        {"log": f"{line}\n", "stream": "stderr", "time": f"2024-03-01T10:00:{at:02}Z"}
        for at, line in enumerate(lines)
    ]
    path = write("abc-json.log", "".join(json.dumps(record) + "\n" for record in records))
    assert [(report.text, report.created.second) for report in read(path)] == [(PYTHON, 1), (PYTHON, 8)]
    assert parse(read_one(path).text) == parse(PYTHON) * 2


def test_a_plain_trace_between_json_records_is_found(write):
    reports = read(write("pod.log", json_log(JAVA) + PYTHON + "\n" + json_log(JAVA)))
    assert [parse(report.text) for report in reports] == [parse(JAVA), parse(PYTHON), parse(JAVA)]


@pytest.mark.parametrize(
    ("name", "text", "count"),
    [
        ("bug.txt", f"It broke:\n{JAVA}\nPlease help.", 1),
        ("bug.txt", f"First\n```\n{JAVA}\n```\nthen\n```\n{OTHER_JAVA}\n```", 1),
        ("bug.md", f"First\n\n{JAVA}\n\nthen\n\n{OTHER_JAVA}", 1),
        ("stderr.txt", f"{JAVA}\n{JAVA}\n", 2),
        ("chat.log", f"```\n{JAVA}\n```\n{OTHER_JAVA}\n", 2),
    ],
)
def test_a_paste_is_one_report_and_a_log_is_many(write, name, text, count):
    reports = list(read(write(name, text)))
    assert len(reports) == count
    assert count > 1 or reports[0].text == text


def test_a_paste_that_grows_into_a_log_is_not_counted_again(write):
    assert ids(write("out.txt", f"{JAVA}\n")) == ids(write("out.txt", f"{JAVA}\n{JAVA}\n"))[:1]


def test_a_log_without_traces_is_blank(write):
    assert [type(entry) for entry in entries(write("app.log", NOISE))] == [Blank]


def test_every_case_is_found_deep_inside_a_log(shared, write):
    for case in sorted((shared / "cases").glob("*/*.txt")):
        text = case.read_text(encoding="utf-8")
        reports = read(write("app.log", f"{NOISE * 80}{text}\n{NOISE * 80}"), day_first=True)
        found = [trace for report in reports for trace in parse(report.text)]
        assert [[e.frames for e in t.exceptions] for t in found] == [
            [e.frames for e in t.exceptions] for t in parse(text)
        ], case


@pytest.mark.parametrize("prefix", ["", "Mar 01 10:00:00 host app[7]: "])
def test_long_messages_and_local_variables_stay_in_their_trace(write, prefix):
    java = JAVA.replace("no café", "bad query" + "\nJOIN orders" * 15)
    variables = "\n        total = 1" * (40 if prefix else 300)
    gdb = f"#0  0x401136 in total () at cart.c:3{variables}\n#1  0x40114a in main () at cart.c:9"
    for trace in (java, gdb):
        text = "".join(f"{prefix}{line}\n" for line in trace.split("\n"))
        [report] = read(write("app.log", NOISE * 99 + text + NOISE * 99))
        assert parse(report.text) == parse(trace)


def test_a_logger_that_names_its_caller_hides_no_trace_and_is_soon_passed_over(write, monkeypatch):
    parsed = []
    monkeypatch.setattr(excerpts, "trace_lines", lambda text: parsed.append(len(text)) or trace_lines(text))
    monkeypatch.setattr(excerpts, "_BLOCK", 10_000)
    noise = "".join(f"2024-03-01 09:00:00 INFO (Cart.java:12) order {n:x}\n" for n in range(3000))
    text = f"{noise}{JAVA}\n" * 10
    assert [parse(report.text) for report in read(write("app.log", text))] == [parse(JAVA)] * 10
    assert sum(parsed) < len(text) / 10


def functions(report):
    return [[frame.function for frame in trace.exceptions[0].frames] for trace in parse(report.text)]


def test_sources_that_crash_at_once_give_a_report_each(write):
    pairs = zip_longest(JAVA.splitlines(), PYTHON.splitlines(), fillvalue="")
    text = "".join(f"web-1  | {one}\nweb-2  | {other}\n" for one, other in pairs)
    reports = list(read(write("compose.log", text)))
    assert [parse(report.text) for report in reports] == [parse(JAVA), parse(PYTHON)]
    assert reports[0].id != reports[1].id


HEADLESS = [
    "main.pay\n\t/src/pay.go:12\nmain.main\n\t/src/main.go:3",
    "    at pay (/app/pay.js:1:2)\n    at main (/app/main.js:3:4)",
    "   at Shop.Cart.Pay()\n   at Shop.Program.Main()",
    "/app/pay.rb:1:in `pay'\n/app/main.rb:3:in `main'",
]


@pytest.mark.parametrize("layout", [log, json_log])
@pytest.mark.parametrize("stack", HEADLESS)
def test_stacks_with_no_header_each_count(write, layout, stack):
    reports = read(write("app.log", layout(stack, stack, stack)))
    assert [[len(names) for names in functions(report)] for report in reports] == [[2]] * 3


@pytest.mark.parametrize(
    "above",
    [
        "2024-03-01 13:15:00 +03 ERROR failed",
        "2024-03-01T05:15:00-05 ERROR failed",
        "2024-03-01 12:15:00 GMT+2 ERROR failed",
        "2024-Mar-01 10:15:00 failed",
        "2024/03/01-10:15:00 failed",
        "Mar 01, 2024 3:15:00\u202fpm +0500 failed",
        "1709288100.000 ERROR failed",
        "2024-03-01 10:15:00 ERROR failed\nfor orders since 2019-01-01 00:00:00\nand took 0:00:05",
        "shop web 2024-03-01 10:15:00 failed",
        '{"instant": {"epochSecond": 1709288100, "nanoOfSecond": 0}, "level": "ERROR", "message": "failed"}',
    ],
)
def test_zones_odd_layouts_and_times_that_a_message_mentions(write, above):
    [report] = read(write("app.log", f"{above}\n{JAVA}\n"))
    assert report.created == utc(2024, 3, 1, 10, 15)


def as_array(rows):
    return "a.json", json.dumps({"events": [{"timestamp": time, "message": line} for time, line in rows]})


def as_hits(rows):
    hits = [{"_id": "x", "_source": {"@timestamp": time, "message": line}} for time, line in rows]
    return "a.json", json.dumps({"hits": {"hits": hits}}, indent=1)


def as_table(rows):
    table = io.StringIO()
    csv.writer(table, quoting=csv.QUOTE_ALL).writerows([("_time", "_raw"), *rows])
    return "a.csv", table.getvalue()


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("export", [as_array, as_hits, as_table])
def test_exports_with_a_row_for_each_line(write, export, step):
    quiet = ["served"] * 700
    lines = [*quiet, *JAVA.splitlines(), "served", *PYTHON.splitlines(), *quiet, *JAVA.splitlines(), "served"]
    rows = [(1709288100 + second, line) for second, line in enumerate(lines)][::step]
    reports = list(read(write(*export(rows))))[::step]
    assert [parse(report.text) for report in reports] == [parse(JAVA), parse(PYTHON), parse(JAVA)]
    assert reports[0].created.timestamp() == 1709288100 + 700


def test_a_time_with_no_date_is_not_put_after_the_file_was_written(write):
    path = write("app.log", f"23:59:00.000 ERROR failed\n{JAVA}\n")
    written = datetime(2024, 3, 2, 12).timestamp()
    os.utime(path, (written, written))
    [report] = read(path)
    assert report.created == utc(2024, 3, 1, 23, 59)
