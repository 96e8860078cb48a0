"""Time the service on loopback: ingest against Bugsink, and answers with 100,000 distinct traces stored.

python benchmarks/service.py [ingest] [answers] [--keep FOLDER]

Bugsink is installed from PyPI into an environment of its own. `--keep` reuses that and the large store.
"""

import argparse
import asyncio
import gzip
import http.client
import json
import os
import random
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from samecrash import Report, Store

SHARED = Path(__file__).parents[2] / "shared"
EVENTS, COMPARED, NEW_SHARE = 20_000, 2_000, 0.1
# Normalising makes a few of them equal, and over 100,000 stay distinct.
STORED, QUERIES = 106_000, 1_000
KINDS = ("java.lang.NullPointerException", "java.lang.IllegalStateException", "java.io.IOException")

BUGSINK_SETTINGS = """
from bugsink.settings.default import *
SECRET_KEY = "only for a benchmark on loopback"
ALLOWED_HOSTS = ["127.0.0.1"]
SNAPPEA = {"TASK_ALWAYS_EAGER": %r, "WAKEUP_CALLS_DIR": "wakeup"}
BUGSINK = {"PHONEHOME": False, "INGEST_STORE_BASE_DIR": "ingestion"}
for scope in ("", "PER_PROJECT_"):
    for period in ("5_MINUTES", "HOUR", "MONTH"):
        BUGSINK[f"MAX_EVENTS_{scope}PER_{period}"] = 10**9
"""
BUGSINK_PROJECT = """
from projects.models import Project
print(Project.objects.create(name="bench", retention_max_event_count=10**9).sentry_key.hex)
"""


def grown(count: int) -> list[list[str]]:
    """Distinct traces: 1,000 real ones, and edits and splices of them."""
    command = [sys.executable, SHARED / "tools/grow.py", SHARED / "data/deeplsh-frequent.csv", str(count)]
    return [json.loads(line)["frames"] for line in subprocess.check_output(command).splitlines()]


def kind_of(frames: list[str]) -> str:
    return KINDS[len(frames[0]) % len(KINDS)]


def as_text(frames: list[str]) -> str:
    lines = "".join(f"\tat {name}(Source.java:{len(name)})\n" for name in frames)
    return f"{kind_of(frames)}: failed in {frames[0].rpartition('.')[2]}\n{lines}"


def as_envelope(frames: list[str], chance: random.Random) -> bytes:
    """As the Java SDK sends it: compressed, with a request, a user and breadcrumbs."""
    id, now = f"{chance.getrandbits(128):032x}", datetime.now(UTC).isoformat()
    package, _, kind = kind_of(frames).rpartition(".")
    stack = [
        {"module": owner, "function": method, "filename": f"{owner.rpartition('.')[2]}.java"}
        | {"lineno": len(owner), "native": False}
        for owner, _, method in (name.rpartition(".") for name in reversed(frames))
    ]
    # Bugsink groups by type and message, so the message names the place.
    message = f"failed in {frames[0]} for order {chance.randrange(10**6)}"
    event = {
        "event_id": id,
        "timestamp": now,
        "platform": "java",
        "level": "error",
        "release": f"shop@1.{chance.randrange(3)}.0",
        "sdk": {"name": "sentry.java", "version": "8.0.0"},
        "user": {"id": str(chance.randrange(1_000))},
        "request": {"url": "http://shop.invalid/orders", "method": "GET", "headers": {"Accept": "*/*"}},
        "breadcrumbs": [{"timestamp": now, "category": "query", "message": f"step {n}"} for n in range(10)],
        "exception": {
            "values": [{"type": kind, "module": package, "value": message, "stacktrace": {"frames": stack}}]
        },
    }
    payload = json.dumps(event)
    lines = (json.dumps({"event_id": id}), json.dumps({"type": "event", "length": len(payload)}), payload)
    return gzip.compress("\n".join(lines).encode(), 1)


def stream() -> list[bytes]:
    """A tenth of the events bring a trace never sent before. The others repeat an earlier event's."""
    chance, fresh, sent = random.Random(0), iter(grown(EVENTS)), []
    for _ in range(EVENTS):
        sent.append(next(fresh) if not sent or chance.random() < NEW_SHARE else chance.choice(sent))
    return [as_envelope(frames, chance) for frames in sent]


async def post_all(port: int, key: str, bodies: list[bytes], connections: int) -> None:
    waiting = iter(bodies)
    head = (
        f"POST /api/1/envelope/ HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Encoding: gzip\r\n"
        f"X-Sentry-Auth: Sentry sentry_version=7, sentry_key={key}\r\nContent-Length: %d\r\n\r\n"
    ).encode()

    async def sender() -> None:
        writer = None
        for body in waiting:
            if writer is None:
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(head % len(body) + body)
            answer = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert answer.startswith(b"http/1.1 200"), answer
            if b"connection: close" in answer:
                await reader.read()
                writer.close()
                writer = None
            else:
                await reader.readexactly(int(answer.partition(b"content-length:")[2].split()[0]))
        if writer:
            writer.close()

    await asyncio.gather(*(sender() for _ in range(connections)))


@contextmanager
def running(*command: object, **options) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def samecrash(db: Path) -> Iterator[tuple[int, str]]:
    command = (Path(sys.executable).with_name("samecrash"), "serve", "--db", db, "--port", 0)
    with running(*command, stdout=subprocess.PIPE) as process:
        dsn = urlsplit(next(line for line in process.stdout if line.startswith("DSN")).split()[1])
        yield dsn.port, dsn.username


def samecrash_rate(bodies: list[bytes], connections: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        with samecrash(Path(folder, "crashes.db")) as (port, key):
            started = time.perf_counter()
            asyncio.run(post_all(port, key, bodies, connections))
            seconds = time.perf_counter() - started
        with Store(Path(folder, "crashes.db")) as store:
            assert store.count_reports() == len(bodies)
    return len(bodies) / seconds


def bugsink_rate(programs: Path, bodies: list[bytes], is_eager: bool) -> float:
    """Until the last event is grouped, either within its request or by Bugsink's background process."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as processes:
        Path(folder, "bugsink_conf.py").write_text(BUGSINK_SETTINGS % is_eager)
        environment = os.environ | {"DJANGO_SETTINGS_MODULE": "bugsink_conf", "PYTHONPATH": folder}
        place = {"cwd": folder, "env": environment, "stderr": subprocess.DEVNULL}
        for arguments in (["migrate"], ["migrate", "snappea", "--database=snappea"]):
            subprocess.check_output([programs / "bugsink-manage", *arguments], **place)
        key = subprocess.check_output([programs / "bugsink-manage", "shell", "-c", BUGSINK_PROJECT], **place)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        commands = [(programs / "gunicorn", f"--bind=127.0.0.1:{port}", "--workers=2", "bugsink.wsgi")]
        for command in commands if is_eager else [*commands, (programs / "bugsink-runsnappea",)]:
            processes.enter_context(running(*command, stdout=subprocess.DEVNULL, **place))
        for _ in range(300):
            with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                connection.request("GET", "/health/ready")
                connection.getresponse()
                break
            time.sleep(0.1)
        started = time.perf_counter()
        asyncio.run(post_all(port, key.split()[-1].decode(), bodies, 64))
        with closing(sqlite3.connect(Path(folder, "db.sqlite3"), timeout=60)) as database:
            while database.execute("SELECT count(*) FROM events_event").fetchone()[0] < len(bodies):
                assert time.perf_counter() - started < 600, "Bugsink did not group every event"
                time.sleep(0.1)
        return len(bodies) / (time.perf_counter() - started)


def ingest(kept: Path) -> None:
    programs = kept / "bugsink/bin"
    if not (programs / "bugsink-manage").exists():
        subprocess.check_call([sys.executable, "-m", "venv", programs.parent])
        subprocess.check_call([programs / "pip", "install", "--quiet", "bugsink"])
    version = subprocess.check_output([programs / "bugsink-show-version"], text=True).strip()
    bodies = stream()
    samecrash_rate(bodies[:200], 8)  # Leaves the kernels compiled.
    rows = [
        (f"Bugsink {version}, {mode}", COMPARED, 64, bugsink_rate(programs, bodies[:COMPARED], is_eager))
        for mode, is_eager in (("with its background process", False), ("grouping in the request", True))
    ]
    best = max(row[-1] for row in rows)
    for events, connections in ((COMPARED, 64), (EVENTS, 64), (EVENTS, 16), (COMPARED, 1)):
        rows.append(("samecrash", events, connections, samecrash_rate(bodies[:events], connections)))
    print("| Service | Events | Connections | Grouped a second | Against Bugsink |\n|---|--:|--:|--:|--:|")
    for name, events, connections, rate in rows:
        print(f"| {name} | {events:,} | {connections} | {rate:,.0f} | {rate / best:.1f}× |")


def fill(db: Path, traces: list[list[str]]) -> None:
    start = datetime.now(UTC) - timedelta(days=60)
    with Store(db) as store:
        done = store.count_reports()
        store.add_many(
            Report(
                as_text(frames),
                id=str(n),
                created=start + timedelta(seconds=50 * n),
                release=f"1.{n // 9_000}",
            )
            for n, frames in enumerate(traces[done:], done)
        )


def answers(kept: Path) -> None:
    traces = grown(STORED + QUERIES)
    fill(kept / "large.db", traces[:STORED])
    with closing(sqlite3.connect(kept / "large.db")) as database:
        [distinct] = database.execute("SELECT count(*) FROM variants").fetchone()
    texts = [as_text(frames) for frames in traces[STORED:]]
    with samecrash(kept / "large.db") as (port, _):
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def ask(path: str, body: str | None = None) -> bytes:
            connection.request("POST" if body else "GET", path, body, {"Origin": f"http://127.0.0.1:{port}"})
            answer = connection.getresponse()
            assert answer.status == 200, (path, answer.read())
            return answer.read()

        def timed(name: str, requests: list[tuple]) -> None:
            times = []
            for request in requests:
                started = time.perf_counter()
                ask(*request)
                times.append(1_000 * (time.perf_counter() - started))
            print(f"| {name} | {len(times):,} | {statistics.median(times):.1f} | ", end="")
            print(f"{sorted(times)[int(0.99 * len(times))]:.1f} |", flush=True)

        largest = json.loads(ask("/api/buckets?limit=100"))
        print(f"{distinct:,} traces in {largest['total']:,} buckets.\n")
        print("| Request | Times | Median, ms | 99th percentile, ms |\n|---|--:|--:|--:|")
        timed("`POST /api/similar`", [("/api/similar", text) for text in texts])
        orders = ("count", "recent", "new")
        timed("Buckets", [(f"/?order={orders[n % 3]}&page={n + 1}",) for n in range(100)])
        timed("Buckets, a status that none has", [("/?status=muted",)] * 20)
        timed("Buckets, a search", [(f"/?search={frames[0].rpartition('.')[2]}",) for frames in traces[-50:]])
        timed("Buckets, a search that finds nothing", [("/?search=zeppelin",)] * 20)
        timed("A bucket (the 100 largest)", [(f"/buckets/{it['id']}",) for it in largest["buckets"]])
        timed("Have we seen this?", [("/similar", urlencode({"text": text})) for text in texts[:100]])
        timed("Review", [(f"/review?skip={n}",) for n in range(100)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["ingest", "answers"])
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(exist_ok=True)
        for part in arguments.parts:
            {"ingest": ingest, "answers": answers}[part](folder)
            print()
