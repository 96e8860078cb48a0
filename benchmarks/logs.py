"""Time `samecrash group` on a large log in which 1% of the lines belong to traces.

python benchmarks/logs.py [--megabytes 1000]
"""

import argparse
import gzip
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

ECLIPSE = Path(__file__).parents[2] / "shared/data/eclipse.jsonl.gz"
DISTINCT_TRACES = 200
LINES_PER_TRACE_LINE = 99
PLAIN = "Text"
SHORT = "Text, traces cut to 10 lines"
AS_JSON = "JSON Lines"
WITH_CALLERS = "Text, `File.java:42` on every line"
MESSAGES = (
    "INFO  [http-nio-8080-exec-{small}] c.a.shop.web.AccessLog - GET /api/orders/{big} 200 in {small} ms",
    "DEBUG [pool-2-thread-{small}] c.a.shop.cache.Prices - refreshed {big} entries (hit rate 0.{small})",
    "INFO  [kafka-consumer-{small}] o.a.k.c.c.i.Fetcher - resuming partition orders-{small} at offset {big}",
    "WARN  [scheduler-1] c.a.shop.mail.Outbox - retry #{small} for message {big}: connection timed out",
    'INFO  [http-nio-8080-exec-{small}] c.a.shop.Checkout - order {big} paid: {{"city": "Zürich"}}',
)


def real_traces() -> list[str]:
    """Reports of the Eclipse set that hold one trace."""
    with gzip.open(ECLIPSE, "rt", encoding="utf-8") as file:
        texts = dict.fromkeys(json.loads(line)["text"] for line in file)
    single = [text for text in texts if text.count("\n") == text.count("\n\tat ") > 4]
    return random.Random(0).sample(single, DISTINCT_TRACES)


def stretches(traces: list[str], style: str) -> Iterator[str]:
    """Endless ordinary lines, each run of them followed by one trace."""
    rng = random.Random(1)
    messages = [
        rng.choice(MESSAGES).format(small=rng.randrange(1, 99), big=rng.randrange(10**7))
        for _ in range(50_000)
    ]
    if style == WITH_CALLERS:
        messages = [re.sub(r"(\w+) - ", r"\1 (\1.java:42) - ", message, count=1) for message in messages]
    if style == AS_JSON:
        messages = [json.dumps(message) for message in messages]
    for second in count():
        stamp = f"{datetime(2024, 3, 1) + timedelta(seconds=second):%Y-%m-%d %H:%M:%S}.{second % 1000:03}"
        [trace] = rng.choices(traces, [1 / rank for rank in range(1, len(traces) + 1)])
        ordinary = rng.choices(messages, k=LINES_PER_TRACE_LINE * (trace.count("\n") + 1) - 1)
        if style == AS_JSON:
            start = f'{{"@timestamp": "{stamp}", "message": '
            lines = [f"{start}{message}}}" for message in ordinary]
            lines.append(f'{start}"request failed", "stack_trace": {json.dumps(trace)}}}')
        else:
            lines = [f"{stamp} {message}" for message in ordinary]
            lines.append(f"{stamp} ERROR [main] c.a.shop.Errors - request failed\n{trace}")
        yield "\n".join(lines) + "\n"


def write_log(path: Path, size: int, traces: list[str], style: str) -> int:
    """Return the number of traces written."""
    written, parts = 0, stretches(traces, style)
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(next(parts).encode())
            written += 1
    return written


def run_group(path: Path) -> tuple[float, float, int]:
    """Seconds from start to exit, peak memory in MB, and the traces counted."""
    command = shutil.which("samecrash", path=Path(sys.executable).parent) or "samecrash"
    started = time.perf_counter()
    with subprocess.Popen([command, "group", "--json", path], stdout=subprocess.PIPE) as process:
        assert process.stdout
        counted = sum(json.loads(line)["count"] for line in process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("samecrash group failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, counted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    size = parser.parse_args().megabytes * 10**6
    traces = real_traces()
    print("| Log | Size, MB | Traces written | Traces counted | Seconds | MB/s | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "app.log"
        # The first run of an install compiles the kernels.
        write_log(path, size // 100, traces, PLAIN)
        run_group(path)
        for style, part, source in (
            (PLAIN, 10, traces),
            (PLAIN, 1, traces),
            (SHORT, 1, ["\n".join(trace.split("\n")[:10]) for trace in traces]),
            (AS_JSON, 1, traces),
            (WITH_CALLERS, 1, traces),
        ):
            written = write_log(path, size // part, source, style)
            megabytes = path.stat().st_size / 1e6
            seconds, memory, counted = run_group(path)
            print(
                f"| {style} | {megabytes:,.0f} | {written:,} | {counted:,} | {seconds:.1f} "
                f"| {megabytes / seconds:.0f} | {memory:.0f} |"
            )


if __name__ == "__main__":
    main()
