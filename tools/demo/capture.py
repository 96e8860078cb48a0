"""Capture the bundled demo reports by running the buggy shop in this folder.

Needs javac and java 17, node, rustc, gcc and gdb. The traces are the runtimes' own, with the build
folder renamed; the dates, releases and tickets are made up. Run: python tools/demo/capture.py
"""

import csv
import gzip
import json
import os
import random
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
BUNDLE = HERE.parents[1] / "src" / "samecrash" / "demo"
START = datetime(2026, 10, 5, tzinfo=UTC)
DAYS = 42
FIRST_MINOR = 4
DAYS_A_RELEASE = 14
ROUTES = {"web": 5, "queue": 3, "batch": 2}

# Each action has one bug, and fails this many times.
BUGS = {
    "orders": {
        "coupon": 46, "ship": 24, "reserve": 17, "mergeCart": 12, "refund": 10, "deliveryDate": 9,
        "instalments": 8, "label": 7, "recommend": 6, "giftWrap": 5, "status": 4, "breadcrumbs": 3,
    },
    "billing": {
        "capture": 31, "invoice": 18, "export": 11, "number": 8, "reminder": 7, "payout": 6, "receipt": 5,
        "reconcile": 3, "statement": 1,
    },
    "storefront": {
        "productPage": 27, "searchPage": 13, "basketPage": 8, "reviewsPage": 6, "loginPage": 4,
        "accountPage": 2,
    },
    "search": {"snippet": 9, "paginate": 5, "filter": 3},
    "thumbnails": {"decode": 6, "scale": 2},
}  # fmt: skip
TICKETED = {"coupon", "ship", "reserve", "refund", "capture", "invoice", "export", "productPage", "snippet"}


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "RUST_BACKTRACE": "1", "NO_COLOR": "1", "DEBUGINFOD_URLS": ""}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)


@cache
def build(root: Path, component: str, minor: int) -> tuple[Path, list[str]]:
    """A release's folder and command. Each release moves the code down a few lines, as edits would."""
    folder = root / f"2.{minor}.0" / component
    shutil.copytree(HERE / component, folder, ignore=shutil.ignore_patterns("__pycache__"))
    for source in folder.rglob("*.*"):
        source.write_text("\n" * 7 * minor + source.read_text("utf-8"), "utf-8")
    compiler, command = {
        "orders": (
            ["javac", "-g", "-d", ".", "Main.java", "Orders.java", "Transport.java"],
            ["java", "-Xshare:auto", "-XX:TieredStopAtLevel=1", "-cp", ".", "shop.orders.Main"],
        ),
        "billing": ([], [sys.executable, "manage.py"]),
        "storefront": ([], ["node", "server.js"]),
        "search": (["rustc", "-g", "--edition=2021", "--crate-name=search", "main.rs"], ["./search"]),
        "thumbnails": (
            ["gcc", "-g", "-o", "thumbnails", "thumbnails.c"],
            ["gdb", "-q", "-nx", "-batch", "-ex", "run", "-ex", "bt", "--args", "./thumbnails"],
        ),
    }[component]
    if compiler and (compiled := run(compiler, folder)).returncode:
        sys.exit(compiled.stderr)
    return folder, command


def capture(root: Path, component: str, action: str, route: str, order_id: int, minor: int) -> str:
    folder, command = build(root, component, minor)
    done = run([*command, action, route, str(order_id), str(minor)], folder)
    text = done.stdout[done.stdout.index("Program received") :] if command[0] == "gdb" else done.stderr
    text = text.replace(str(root), "/srv/shop/releases")
    text = text.replace(sysconfig.get_path("stdlib"), f"/usr/lib/python3.{sys.version_info.minor}")
    return re.sub(r"\S*/lib/rustlib/src/rust/", "/rustc/", text).strip() + "\n"


def schedule(chance: random.Random) -> list[tuple[datetime, str, str]]:
    """When each bug strikes. A third of the bugs arrive with a later release."""
    strikes = []
    for component, actions in BUGS.items():
        for action, count in actions.items():
            since = 0 if count > 20 else chance.choice([0, 0, 0, 0, 1, 2]) * DAYS_A_RELEASE
            for _ in range(count):
                seconds = chance.randrange(since * 86_400, DAYS * 86_400)
                strikes.append((START + timedelta(seconds=seconds), component, action))
    return sorted(strikes)


def main(root: Path) -> None:
    chance = random.Random(2026)
    reports, labels, unticketed = [], [("id", "bug")], set(TICKETED)
    for number, (created, component, action) in enumerate(schedule(chance), 1):
        minor = FIRST_MINOR + (created - START).days // DAYS_A_RELEASE
        [route] = chance.choices(list(ROUTES), list(ROUTES.values()))
        report = {
            "id": f"shop-{number}",
            "text": capture(root, component, action, route, chance.randrange(100_000, 999_999), minor),
            "created": created.isoformat(),
            "release": f"2.{minor}.0",
            "component": component,
        }
        if action in unticketed:
            unticketed.remove(action)
            report["ticket"] = f"SHOP-{400 + number}"
        reports.append(json.dumps(report) + "\n")
        labels.append((report["id"], f"{component}/{action}"))
    (BUNDLE / "reports.jsonl.gz").write_bytes(gzip.compress("".join(reports).encode(), mtime=0))
    with (HERE / "bugs.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(labels)
    # The next release adds a filter to the web server, so no stored trace has these frames.
    unseen = capture(root, "orders", "coupon", "web", 731_204, FIRST_MINOR + DAYS // DAYS_A_RELEASE)
    (BUNDLE / "new-crash.txt").write_text(unseen, "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
