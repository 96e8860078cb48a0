"""Parsing speed, its growth with size, and how much of the public reports it reads.

python benchmarks/parsing.py [speed] [growth] [coverage]
"""

import gzip
import json
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from samecrash import parse

DATA = Path(__file__).parents[2] / "shared" / "data"
MEGABYTE = 1_000_000


def texts(name):
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def frames_of(traces):
    for trace in traces:
        for thrown in trace.exceptions:
            yield from thrown.frames
            yield from frames_of(thrown.suppressed + thrown.members)


def seconds(reports, runs=3):
    """The least CPU time of some runs."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        for report in reports:
            parse(report)
        times.append(time.process_time() - start)
    return min(times)


def distinct_traces(count):
    """Traces of 30 frames and a cause of 20, a fifth of them in modules, with no frame occurring twice."""
    pick = random.Random(0)

    def frames(length):
        return "".join(
            f"\tat {'java.base/' * (pick.random() < 0.2)}com.acme.billing.part{pick.randrange(99)}"
            f".Service{pick.getrandbits(32)}.handle(Service.java:{pick.randrange(1, 2000)})\n"
            for _ in range(length)
        )

    return [
        f"java.lang.IllegalStateException: order {n} failed\n{frames(30)}"
        f"Caused by: java.io.IOException: disk {n}\n{frames(20)}\t... 12 more\n"
        for n in range(count)
    ]


def speed():
    distinct, eclipse = distinct_traces(4000), texts("eclipse")
    prefixed = [re.sub(r"(?m)^(?=.)", "Jun 03 02:00:04 host java[2210]: ", text) for text in distinct[:400]]
    print("| Input | Frames | Frames a second |\n|---|--:|--:|")
    for name, reports in {
        "Java, all frames distinct, as one text": ["".join(distinct)],
        "Java, all frames distinct, a call for each trace": distinct,
        "Half of the Eclipse reports, as one text": ["\n".join(eclipse[::2])],
        "Eclipse reports, a call for each": eclipse,
        "Java with a log prefix on every line": prefixed,
        "Apache issues (prose, markup and logs)": texts("apache"),
        "Ubuntu reports (gdb with local variables)": texts("ubuntu"),
    }.items():
        count = sum(1 for report in reports for _ in frames_of(parse(report)))
        print(f"| {name} | {count:,} | {round(count / seconds(reports), -3):,.0f} |")


def repeated(unit, size, head=""):
    return head + unit * (size // len(unit))


THREAD = (
    '"worker-7" #12 prio=5 os_prio=0 tid=0x00007f4614128080 nid=0x32ef waiting for monitor entry\n'
    "   java.lang.Thread.State: BLOCKED (on object monitor)\n"
    "\tat com.acme.depot.Locks.reserve(Depot.java:15)\n"
    "\t- waiting to lock <0x000000069eca3da0> (a java.lang.Object)\n"
    + "\tat com.acme.depot.Locks.pick(Depot.java:15)\n" * 10
    + "\n"
)
EVERY_HINT = "  at Traceback .php :in ` panicked #0  .go: js: .cs:\n"


def hostile(unit):
    return lambda scale: repeated(unit, scale * MEGABYTE // 10, EVERY_HINT)


GROWING = {
    "Java overflow, 100,000 frames": lambda scale: (
        "java.lang.StackOverflowError\n" + "\tat com.acme.Tree.walk(Tree.java:12)\n" * 10_000 * scale
    ),
    "Python overflow, 100,000 frames": lambda scale: (
        "Traceback (most recent call last):\n"
        + '  File "tree.py", line 12, in walk\n    walk(node)\n' * 10_000 * scale
        + "RecursionError: too deep\n"
    ),
    "gdb overflow, 100,000 frames": lambda scale: "".join(
        f"#{n}  0x00005555555551b5 in walk (node=0x7ffe4e0) at tree.c:12\n" for n in range(10_000 * scale)
    ),
    "Ruby overflow, 100,000 frames": lambda scale: (
        "tree.rb:3:in `walk': too deep (SystemStackError)\n" + "\tfrom tree.rb:3:in `walk'\n" * 10_000 * scale
    ),
    "Thread dump, 10 MB": lambda scale: repeated(THREAD, scale * MEGABYTE),
    "100,000 frames on one line": lambda scale: (
        "a.Error: x" + " at a.Tree.walk(Tree.java:12)" * 10_000 * scale
    ),
    "One word": hostile("a"),
    "One dotted name": hostile("a.B"),
    "Spaces": hostile(" "),
    "Empty lines": hostile("\n"),
    "Backslashes and quotes": hostile('\\n"\\'),
    "Frames that never close": hostile("at a.b("),
    "Brackets that never close": hostile("1: a::<b<"),
    "Frame numbers alone": hostile("#1 0x1 in "),
    "Paths without a line": hostile(" /a/b"),
    "Full lines of 80 characters": lambda scale: "".join(
        f"at {random.Random(n).getrandbits(308):077x}\n" for n in range(1250 * scale)
    ),
    "A new prefix on every line": lambda scale: "".join(
        f"{''.join(random.Random(n).choices('abcdefgh:[]', k=12))} at a.B.c(B.java:1)\n"
        for n in range(3000 * scale)
    ),
}


def growth():
    print("| Input | Size | A tenth of it | All of it | Ratio |\n|---|--:|--:|--:|--:|")
    for name, make in GROWING.items():
        text = make(10)
        size = len(text) / MEGABYTE
        small, large = seconds([make(1)]), seconds([text], runs=1)
        print(f"| {name} | {size:.1f} MB | {small:.3f} s | {large:.2f} s | {large / small:.1f} |")


def java_frames(text, frames):
    """Each `method(File.java:N)` in the text, and those that some frame accounts for."""
    printed = Counter(re.findall(r"\(([\w$]+\.java|Native Method|Unknown Source)(?::-?\d+)?\)", text))
    return printed.total(), (printed & Counter(frame.file for frame in frames)).total()


def gdb_frames(text, frames):
    printed = len(re.findall(r"(?m)^#\d+ ", text))
    return printed, min(printed, len(frames))


def coverage():
    print("| Set | Reports | Give a trace | Frame lines | Become frames |\n|---|--:|--:|--:|--:|")
    for name, count in {"apache": java_frames, "eclipse": java_frames, "ubuntu": gdb_frames}.items():
        reports = [(text, list(frames_of(parse(text)))) for text in texts(name)]
        printed, read = map(sum, zip(*(count(*report) for report in reports), strict=True))
        share = sum(bool(frames) for _, frames in reports) / len(reports)
        print(f"| {name} | {len(reports):,} | {share:.2%} | {printed:,} | {read / printed:.2%} |")


if __name__ == "__main__":
    for table in (coverage, speed, growth):
        if table.__name__ in sys.argv or not sys.argv[1:]:
            table()
            print(flush=True)
