import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from crashes import text

from samecrash.measures import NAMES

ESCAPE = "\x1b]0;owned\x07\x1b[2J[bold red]\u202e"


def write_reports(name, *records):
    Path(name).write_text("".join(f"{json.dumps(record)}\n" for record in records))


@pytest.fixture
def filled(run):
    write_reports(
        "history.jsonl",
        {"id": "a", "text": text(1), "ticket": "SHOP-1", "created": "2024-01-01", "release": "1.0"},
        {"id": "b", "text": text(1, 1), "created": "2024-01-02"},
        {"id": "c", "text": text(2), "created": "2024-01-03"},
    )
    assert [line["bucket"] for line in run("add", "history.jsonl", "--json").lines] == [1, 1, 2]
    return run


def test_similar_names_the_ticket_and_shows_the_frames(filled):
    ran = filled("similar", stdin=f"Hello, I got this:\n\n{text(1, 2)}\nThanks")
    assert "bucket 1, ticket SHOP-1" in ran.out
    assert "< com.shop.entry.Doori.enter" in ran.out
    assert filled("similar", "-", "--json", stdin=text(1, 2)).lines[0]["ticket"] == "SHOP-1"


def test_adding_a_file_again_counts_nothing_twice(run):
    Path("crash.txt").write_text(text(1))
    assert [run("add", "crash.txt", "--json").lines[0]["already_stored"] for _ in range(2)] == [False, True]
    assert run("buckets", "--json").lines[0]["count"] == 1


def test_adding_the_working_folder_leaves_the_store_itself_unread(run):
    Path("samecrash.db.cache").mkdir()
    Path("samecrash.db.cache/names.txt").write_text(text(2))
    Path("crash.txt").write_text(text(1))
    ran = run("add", ".", "--json")
    assert (len(ran.lines), "no stack trace" in ran.err) == (1, False)
    assert "belongs to a database" in run("add", "samecrash.db").err


def test_an_id_that_another_crash_has_is_not_passed_over_in_silence(filled):
    write_reports("other.jsonl", {"id": "a", "text": text(1)}, {"id": "b", "text": text(7)})
    assert "1 report, the first at other.jsonl, line 2" in filled("add", "other.jsonl").err


def test_a_bad_record_is_named_and_the_good_ones_are_stored(run):
    write_reports("mixed.jsonl", {"text": text(1)}, {"text": "no trace"}, {"text": text(3), "id": "x" * 600})
    with Path("mixed.jsonl").open("a") as file:
        file.write("{broken\n" + json.dumps({"text": text(2)}))
    ran = run("add", "mixed.jsonl", "absent.txt")
    assert ran.status == 1
    for named in ("mixed.jsonl, line 3", "mixed.jsonl, line 4", "absent.txt", "1 record held no stack trace"):
        assert named in ran.err
    assert len(run("buckets", "--json").lines) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["similar"], "No stack trace found"),
        (["parse"], "No stack trace found"),
        (["parse", "absent.txt"], "absent.txt"),
        (["show", "9"], "no bucket 9"),
        (["show", "9" * 30], "no bucket 9"),
        (["merge", "1", "1"], "two different buckets"),
        (["undo"], "nothing to undo"),
        (["buckets", "--project", "web"], "no project 'web'"),
        (["buckets", "--db", "typo.db"], "no store at typo.db"),
        (["buckets", "--db", "history.jsonl"], "not a database"),
        (["add", "--db", "no/such/folder.db"], "Cannot use the store"),
        (["add", "--db", "mysql://x"], "not mysql"),
        (["add", "history.jsonl", "--column", "text"], "FIELD=NAME"),
        (["delete", "1"], "Add --yes"),
        (["export", "samecrash.db"], "exists already"),
        (["train"], "at least"),
        (["train", "-o", "samecrash.db"], "exists already"),
        (["delete", "1", "--project", "web", "--yes"], "of project 'default'"),
        (["train", "--measure", "nope"], "nope"),
    ],
)
def test_a_mistake_gets_a_plain_message(filled, arguments, message):
    ran = filled(*arguments, stdin="just words")
    assert (ran.status, ran.out) == (1, "")
    assert message in ran.err
    assert not Path("typo.db").exists()


def test_triage(filled):
    def bucket(*arguments):
        return filled(*arguments, "--json").lines[0]

    assert bucket("show", "shop-1")["id"] == 1
    assert bucket("merge", 1, 2)["count"] == 3
    assert "merged into 1" in filled("show", 2).err
    assert "merged 2 into 1" in filled("undo").out
    assert bucket("split", 1, "b")["id"] == 3
    assert bucket("link", 3, "SHOP-3")["ticket"] == "SHOP-3"
    assert bucket("resolve", 3, "--in", "2.0")["resolved_in"] == "2.0"
    assert [bucket(command, 3)["status"] for command in ("mute", "reopen")] == ["muted", "open"]
    assert [event["kind"] for event in bucket("show", 3)["history"]] == [
        "reopened",
        "muted",
        "resolved",
        "linked",
        "split",
    ]
    assert bucket("delete", 2, "--yes") == {"deleted": 1}
    assert bucket("check") == {"ok": True, "faults": [], "reports": 2, "buckets": 2, "recall": []}


def test_export_and_add_move_a_store(filled, location):
    filled("merge", 1, 2)
    filled("export", "all.jsonl.gz")
    assert filled("add", "all.jsonl.gz", "--db", location).status == 0
    assert filled("export", "--db", location).out == filled("export").out


def test_reports_stay_text_in_a_terminal_and_a_spreadsheet(run):
    write_reports(
        "odd.jsonl",
        {
            "id": f"=1+1{ESCAPE}",
            "text": text(1, message=f"{ESCAPE}\0\ud800"),
            "title": f" @SUM(A1){ESCAPE}",
            "ticket": f"-{ESCAPE}",
        },
    )
    for arguments in (
        ["add", "odd.jsonl"],
        ["buckets"],
        ["show", 1],
        ["group", "odd.jsonl"],
        ["parse", "odd.jsonl", "--explain"],
        ["similar", "odd.jsonl"],
    ):
        ran = run(*arguments)
        assert ran.status == 0
        assert not set(ran.out + ran.err) & set("\x1b\x07\0\u202e\ud800")
    [row] = csv.DictReader(io.StringIO(run("export", "--format", "csv").out))
    assert [row[name][:3] for name in ("id", "title", "ticket")] == ["'=1", "'@S", "'-\\"]


def test_group_counts_a_log_and_uses_no_database(run):
    entries = [
        f"2024-03-0{day} 10:00:00 ERROR failed\n{text(bug, day)}" for day, bug in enumerate((2, 1, 1, 1), 1)
    ]
    Path("app.log").write_text("2024-03-01 09:00:00 INFO started\n".join(entries))
    first, second = run("group", "app.log", "--json").lines
    assert (first["count"], first["first_seen"][:10], first["last_seen"][:10], second["count"]) == (
        3,
        "2024-03-02",
        "2024-03-04",
        1,
    )
    assert list(Path().iterdir()) == [Path("app.log")]


def test_parse_and_compare(run):
    Path("a.txt").write_text(text(1))
    Path("b.txt").write_text(text(1, 1))
    [trace] = run("parse", "a.txt", "--json").lines
    assert (trace["language"], trace["exceptions"][0]["frames"][-1]["function"]) == (
        "java",
        "java.lang.Thread.run",
    )
    [compared] = run("compare", "a.txt", "b.txt", "--json").lines
    assert list(compared["scores"]) == list(NAMES)
    assert compared["scores"]["edit"] == pytest.approx(1 - 1 / len(compared["a"]))


def test_the_demo_finds_the_ticket_both_ways(run):
    ran = run("demo")
    assert "ticket SHOP-" in ran.out
    assert "Hashed search" in ran.out
    assert list(Path().iterdir()) == []


def test_help_loads_nothing_heavy():
    script = "import sys, samecrash.cli; print(*{'numpy', 'sqlalchemy', 'fastapi'} & sys.modules.keys())"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        == "\n"
    )


@pytest.mark.parametrize("name", ["eclipse", "apache"])
def test_a_tracker_history_answers_with_its_duplicates(run, shared, name):
    from samecrash import read

    path = shared / "data" / f"{name}.jsonl.gz"
    assert run("add", path).status == 0
    duplicate = next(report for report in read(path) if report.bucket != report.id)
    bucket = run("similar", "--json", stdin=duplicate.text).lines[0]["bucket"]
    assert {duplicate.id, duplicate.bucket} <= {
        it["id"] for it in run("show", bucket, "--json", "-n", 500).lines[0]["reports"]
    }


def test_a_jira_export_needs_no_options(run, shared):
    ran = run("add", shared / "data" / "hadoop-jira-export.csv", "--json")
    assert ran.status == 0
    assert f"{500 - len(ran.lines)} records held no stack trace" in ran.err
    assert all(bucket["ticket"] for bucket in run("buckets", "--json").lines)


def test_a_csv_export_brings_back_no_guess_as_a_link(filled):
    filled("export", "all.csv")
    filled("add", "all.csv", "--db", "second.db")
    assert {line.get("decided_by") for line in filled("export", "--db", "second.db").lines} == {
        None,
        "samecrash",
    }
    assert Path("all.csv").stat().st_mode & 0o077 == 0
