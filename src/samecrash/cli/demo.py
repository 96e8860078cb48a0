"""A tour on the bundled reports."""

import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from samecrash.cli.console import progress, say, say_table
from samecrash.cli.looking import show_matches
from samecrash.cli.serve import DEFAULT_HOST, DEFAULT_PORT, Port, require_server, serve_store
from samecrash.cli.traces import trace_lines
from samecrash.cli.triage import say_buckets
from samecrash.config import Settings
from samecrash.model import Report

if TYPE_CHECKING:
    from samecrash.store import Store

_BUNDLE = Path(str(files("samecrash") / "demo"))
_MEASURE = "tracesim"


def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Open the triage page on them instead.")] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """Take a tour on bundled crash reports. Leaves nothing behind."""
    from samecrash.store import Store

    if serve:
        require_server()
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "demo.db", Settings()) as store:
        reports = _recent_reports()
        say(f"1. Filing {len(reports)} crash reports of a small shop, written in five languages.\n")
        store.add_many(reports)
        if serve:
            serve_store(store, DEFAULT_HOST, port)
        else:
            _tour(store, reports)


def _recent_reports() -> list[Report]:
    """The bundled reports, moved in time so that the last one happened now."""
    from samecrash.readers import read

    dated = [(report, report.created) for report in read(_BUNDLE / "reports.jsonl.gz") if report.created]
    shift = datetime.now(UTC) - max(created for _, created in dated)
    return [replace(report, created=created + shift) for report, created in dated]


def _tour(store: "Store", reports: list[Report]) -> None:
    from samecrash.hashing import DeepLSH
    from samecrash.normalize import normalize, traces_of
    from samecrash.readers import read_one
    from samecrash.search import Index

    say_buckets(store.buckets(limit=8))
    say(f"… {store.count_buckets()} buckets in all.")

    new = read_one(_BUNDLE / "new-crash.txt")
    say("\n2. A new crash comes in. Have we seen it?\n")
    say("\n".join(trace_lines(traces_of(new)[0], 3)) + "\n")
    show_matches(store, new, store.similar(new, 3))

    ids = {normalize(report, store.settings).frames: report.id for report in reversed(reports)}
    known, query = list(ids), normalize(new, store.settings).frames
    say(f"\n3. Training DeepLSH for the {_MEASURE} measure on the {len(known)} distinct traces.")
    started = time.perf_counter()
    with progress("Training") as show:
        family = DeepLSH(_MEASURE).fit(known, progress=show)
    say(
        f"That took {time.perf_counter() - started:.1f} s. The new crash's nearest traces, found both ways:\n"
    )
    columns = []
    for index in (Index(known, _MEASURE, "exact"), Index(known, family=family)):
        [rows], [scores] = index.search([query], k=3)
        columns += [[ids[known[row]] if row >= 0 else None for row in rows], scores.tolist()]
    say_table(("Exact search", "Score", "Hashed search", "Score"), zip(*columns, strict=True))
    say("\nNext: `samecrash group app.log`, `samecrash add export.csv`, or `samecrash demo --serve`.")
