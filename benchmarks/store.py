"""Times the store through the library and the command, and prints a Markdown table.

    python benchmarks/store.py --size 1000 --size 100000 --size 1000000 --corpus deeplsh

Each measurement runs in a fresh process, on a store that holds `size` grown traces.
"""

import argparse
import json
import multiprocessing
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import samecrash as sc

NEW, LABELLED, REPEATS, HOT = 3_000, 20_000, 60_000, 500
COMMAND = [sys.executable, "-m", "samecrash"]


def write_inputs(folder, corpus, size):
    from search import grown

    known, later = grown(corpus, size)
    chance = random.Random(0)
    hot = chance.sample(known, HOT)
    tail, new = min(LABELLED, size // 4), min(NEW, size // 4)
    stored = known[: size - new]
    files = {
        "history": stored[: -2 * tail],
        "labelled-library": stored[-2 * tail : -tail],
        "labelled-command": stored[-tail:],
        "new-command": known[size - new :],
        "new-library": later[:700],
        "single": later[700:],
        "hot-library": chance.choices(hot, k=REPEATS),
        "hot-command": chance.choices(hot, k=REPEATS),
        "scattered": chance.choices(stored, k=REPEATS // 3),
    }
    for name, traces in files.items():
        with (folder / f"{name}.jsonl").open("w") as file:
            for number, frames in enumerate(traces):
                label = {"bucket": f"{name}{number}"} if name.startswith(("history", "labelled")) else {}
                print(json.dumps({"id": f"{name}{number}", "frames": frames} | label), file=file)
    (folder / "query.json").write_text(json.dumps({"frames": later[-1]}))
    return {name: len(traces) for name, traces in files.items()}


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def add_in_library(db, path, warm):
    """Reports a second, and the peak memory in MB."""
    reports = list(sc.read(path))
    with sc.Store(db) as store:
        if warm:
            store.warm_up()
        return len(reports) / timed(store.add_many, reports), peak_memory()


def one_at_a_time(db, path):
    reports = list(sc.read(path))
    with sc.Store(db) as store:
        store.warm_up()
        return [timed(store.similar, it) for it in reports], [timed(store.add, it) for it in reports]


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def fresh(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def command(*arguments, **environment):
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    child = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"samecrash {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure(folder, corpus, size):
    counts, db = fresh(write_inputs, folder, corpus, size), folder / "crashes.db"
    memory = []

    def by_command(name):
        seconds, peak = command("add", folder / f"{name}.jsonl", "--db", db)
        memory.append(peak)
        return f"{counts[name] / seconds:,.0f}/s"

    def by_library(name, warm=True):
        rate, peak = fresh(add_in_library, db, folder / f"{name}.jsonl", warm)
        memory.append(peak)
        return f"{rate:,.0f}/s"

    figures = {
        "Import from empty, `bucket` given, index included: command": by_command("history"),
        "New traces, `bucket` given: command": by_command("labelled-command"),
        "New traces, `bucket` given: library": by_library("labelled-library", warm=False),
        "New traces, ranked: command": by_command("new-command"),
        "New traces, ranked: library": by_library("new-library"),
        f"Repeats of {HOT} traces: command": by_command("hot-command"),
        f"Repeats of {HOT} traces: library": by_library("hot-library"),
        "Repeats of any stored trace: library": by_library("scattered"),
    }
    similar, add = fresh(one_at_a_time, db, folder / "single.jsonl")
    for name, times in (("similar", similar), ("add", add)):
        figures[f"`Store.{name}`: median, slowest"] = (
            f"{1e3 * statistics.median(times):.1f}, {1e3 * max(times):.0f} ms"
        )
    cold = statistics.median(command("similar", folder / "query.json", "--db", db)[0] for _ in range(3))
    cache = sum(path.stat().st_size for path in folder.glob("crashes.db.cache/**/*"))
    return figures | {
        "`samecrash similar`, new process": f"{cold:.2f} s",
        "Peak memory": f"{max(memory):,.0f} MB",
        "Database, cache": f"{db.stat().st_size / 1e6:,.0f}, {cache / 1e6:,.0f} MB",
    }


def start_up(folder):
    help_seconds = statistics.median(command("--help")[0] for _ in range(5))
    demo = [command("demo", NUMBA_CACHE_DIR=str(folder))[0] for _ in range(2)]
    return (
        f"`--help` takes {help_seconds:.2f} s. The one-time compile adds {demo[0] - demo[1]:.0f} s to `demo`."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, action="append")
    parser.add_argument("--corpus", default="deeplsh", choices=["deeplsh", "eclipse", "firefox"])
    parser.add_argument("--start-up", action="store_true", help="also time --help and the one-time compile")
    options = parser.parse_args()
    columns = {}
    for size in options.size or [1_000, 100_000]:
        with tempfile.TemporaryDirectory() as folder:
            columns[f"{size:,} traces"] = measure(Path(folder), options.corpus, size)
    print("| |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for name in next(iter(columns.values())):
        print(f"| {name} |", " | ".join(column[name] for column in columns.values()), "|")
    if options.start_up:
        with tempfile.TemporaryDirectory() as folder:
            print(f"\n{start_up(folder)}")


if __name__ == "__main__":
    main()
