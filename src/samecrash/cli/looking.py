"""`similar`, `parse` and `compare`: questions about one or two reports."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from samecrash.cli.console import plain, say, say_json, say_table, warn
from samecrash.cli.options import DEFAULT_DB, AsJson, Db, Project, open_store
from samecrash.cli.sources import one_report
from samecrash.cli.traces import aligned_lines, trace_lines
from samecrash.cli.triage import status_of
from samecrash.config import Settings
from samecrash.errors import NoTraceError
from samecrash.model import DEFAULT_PROJECT, Match, Report

if TYPE_CHECKING:
    from samecrash.store import Store

OnePath = Annotated[str, typer.Argument(metavar="PATH", help="A file with one report; - for standard input.")]

_REASONS_SHOWN = 4


def similar(
    path: OnePath = "-",
    db: Db = DEFAULT_DB,
    project: Project = None,
    k: Annotated[int, typer.Option("--limit", "-k", "-n", min=1, max=1000, help="How many buckets.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Show the nearest known buckets, and why. Stores nothing."""
    with open_store(db) as store:
        report = one_report(path, project)
        if len(projects := store.projects()) == 1 and not report.project:
            report = replace(report, project=projects[0].name)
        elif projects:
            store.project(report.project or DEFAULT_PROJECT)
        matches = store.similar(report, k)
        if not matches:
            warn("No stored crash is like this one.")
        elif as_json:
            for match in matches:
                bucket = store.bucket(match.bucket)
                about = {name: getattr(bucket, name) for name in ("title", "ticket", "count", "status")}
                say_json(plain(match) | about)
        else:
            show_matches(store, report, matches)


def show_matches(store: "Store", report: Report, matches: list[Match]) -> None:
    from samecrash.normalize import normalize
    from samecrash.triage.decision import JOIN, SUGGEST, WORTH_SHOWING

    buckets = [store.bucket(match.bucket) for match in matches]
    best = matches[0]
    name = f"bucket {best.bucket}" + (f", ticket {buckets[0].ticket}" if buckets[0].ticket else "")
    say(
        f"Seen before: {name}."
        if best.score >= JOIN
        else f"Perhaps {name}."
        if best.score >= SUGGEST
        else "This looks new."
    )
    say()
    say_table(
        ("Score", "Bucket", "Reports", "Status", "Ticket", "Nearest report", "Title"),
        (
            (match.score, it.id, it.count, status_of(it), it.ticket, match.report_id, it.title)
            for match, it in zip(matches, buckets, strict=True)
            if match is best or match.score >= WORTH_SHOWING
        ),
    )
    if best.score < WORTH_SHOWING:
        return
    say()
    for heading, sign in (("For", 1), ("Against", -1)):
        if named := [reason.name for reason in best.evidence if reason.weight * sign > 0.05][:_REASONS_SHOWN]:
            say(f"{heading} bucket {best.bucket}: {', '.join(named)}.")
    try:
        stored = normalize(store.report(best.report_id, report.project).report, store.settings)
    except NoTraceError:
        return
    if lines := list(aligned_lines(normalize(report, store.settings).frames, stored.frames)):
        say(f"Frames (= both, < only yours, > only {best.report_id}):")
        say("\n".join(lines))


def parse(
    path: OnePath = "-",
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what each normalisation rule changed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the stack traces that a file holds."""
    from samecrash import normalize

    report, settings = one_report(path), Settings.load()
    for number, trace in enumerate(report.traces or (), 1):
        changes = normalize.explain(trace, settings) if explain else []
        kept = normalize.frame_names(trace, settings) if explain else []
        if as_json:
            say_json(plain(trace) | ({"changes": changes, "normalised": kept} if explain else {}))
            continue
        say(f"Trace {number}: {trace.language}" + (f", thread {trace.thread}" if trace.thread else ""))
        say("\n".join(trace_lines(trace)) + "\n")
        if changes:
            say_table(
                ("Rule", "Before", "After"), ((it.rule, it.before, it.after or "(dropped)") for it in changes)
            )
            say()
    if explain and not as_json:
        crash = normalize.normalize(report, settings)
        own = crash.own_frames
        say(f"Fingerprint {crash.fingerprint.hex()}, from these frames (* is the application's):")
        say("\n".join(f"  {'*' if name in own else ' '} {name}" for name in crash.frames))


def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="A file with one report.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    as_json: AsJson = False,
) -> None:
    """Show every measure's score for two reports, and their aligned frames."""
    from samecrash import measures
    from samecrash.normalize import normalize

    settings = Settings.load()
    a, b = (normalize(one_report(path, DEFAULT_PROJECT), settings) for path in (first, second))
    scores = measures.compare(a.frames, b.frames)
    same = a.fingerprint == b.fingerprint
    if as_json:
        say_json(
            {
                "scores": scores,
                "same_fingerprint": same,
                "a": a.frames,
                "b": b.frames,
                "aligned": measures.aligned(a.frames, b.frames),
            }
        )
        return
    say_table(("Measure", "Score"), scores.items())
    say(f"\nThe fingerprints are {'equal' if same else 'different'}. Frames (= both, < only A, > only B):")
    say("\n".join(aligned_lines(a.frames, b.frames, whole=True)))
