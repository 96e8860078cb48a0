"""Through the command, under a cap on memory and processor time."""

import gzip
import json
import subprocess
import sys

import pytest
from crashes import text, word

from samecrash.config import LIMITS, MEGABYTE

FRAME = "\tat com.shop.Tree.walk{}(Tree.java:9)\n"
HEADER = "java.lang.StackOverflowError\n"


def add(path):
    cap = ["prlimit", f"--data={1536 * MEGABYTE}", "--cpu=90"]
    command = [sys.executable, "-m", "samecrash", "add", path, "--db", path.with_name("crashes.db"), "--json"]
    return subprocess.run([*cap, *command], capture_output=True, text=True)


def thread_dump(threads):
    def thread(number):
        frames = "".join(FRAME.format(word(number * 7 + depth)) for depth in range(60))
        heading = f'"worker-{number}" #{number} prio=5 tid=0x1 nid=0x2 runnable [0x3]'
        return f"{heading}\n   java.lang.Thread.State: RUNNABLE\n{frames}\n"

    return "Full thread dump OpenJDK 64-Bit Server VM:\n\n" + "".join(map(thread, range(threads)))


ORDINARY = {
    "overflow.txt": lambda: HEADER + "".join(FRAME.format(word(depth % 7)) for depth in range(100_000)),
    "distinct.txt": lambda: HEADER + "".join(FRAME.format(word(depth)) for depth in range(100_000)),
    "dump.txt": lambda: thread_dump(4_000),
}

TOO_MUCH = {
    "frames.json": lambda: json.dumps({"frames": ["a.B.c"] * (LIMITS.frames + 1)}),
    "chain.txt": lambda: text(1) + f"Caused by: {text(2)}" * LIMITS.chain_depth,
    "nested.json": lambda: '{"text": "x", "more": ' + "[" * 100_000 + "]" * 100_000 + "}",
    "nested.xml": lambda: "<testsuites>" + "<testsuite>" * 100_000,
    "record.jsonl": lambda: json.dumps({"text": text(1) + "x" * LIMITS.report_size}),
    "cell.csv": lambda: f'id,text\n1,"{text(1)}{"x" * LIMITS.report_size}"\n',
}


@pytest.mark.parametrize("name", ORDINARY)
def test_a_large_report_is_ordinary(tmp_path, name):
    (path := tmp_path / name).write_text(ORDINARY[name]())
    done = add(path)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1), done.stderr


@pytest.mark.parametrize("name", TOO_MUCH)
def test_past_a_limit_the_refusal_names_the_file(tmp_path, name):
    (path := tmp_path / name).write_text(TOO_MUCH[name]())
    done = add(path)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (1, "", False)
    assert name in done.stderr


def test_a_record_that_unpacks_to_gigabytes_is_refused(tmp_path):
    (path := tmp_path / "huge.jsonl.gz").write_bytes(
        gzip.compress(b'{"text": "') + gzip.compress(b"x" * 64 * MEGABYTE) * 32
    )
    done = add(path)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert path.name in done.stderr
