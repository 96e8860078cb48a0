"""Listing buckets, and what a person does to them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from samecrash.cli.console import cell, counted, plain, say, say_json, say_table, warn
from samecrash.cli.options import DEFAULT_DB, AsJson, BucketId, Db, Project, open_store
from samecrash.cli.traces import headline, short_frame, trace_lines
from samecrash.errors import InputError, NotFoundError
from samecrash.model import Bucket, Event, Order, StatusFilter

if TYPE_CHECKING:
    from samecrash.store import Store

_LISTED = 50
_DETAILS = 10
_FRAMES_SHOWN = 20


def status_of(bucket: Bucket) -> str:
    if bucket.resolved_in:
        return f"resolved in {bucket.resolved_in}"
    return "regressed" if bucket.regressed else bucket.status


def _as_line(bucket: Bucket) -> dict[str, object]:
    return {**plain(bucket), "ticket": bucket.ticket}


def say_buckets(listed: Iterable[Bucket], as_json: bool = False) -> None:
    found = list(listed)
    if as_json:
        for bucket in found:
            say_json(_as_line(bucket))
        return
    several = len({bucket.project for bucket in found}) > 1
    say_table(
        ("Bucket", *["Project"] * several, "Reports", "Last seen", "Status", "Ticket", "Title", "In"),
        (
            (
                it.id,
                *[it.project] * several,
                it.count,
                it.last_seen,
                status_of(it),
                it.ticket,
                it.title,
                short_frame(it.culprit),
            )
            for it in found
        ),
    )


def buckets(
    db: Db = DEFAULT_DB,
    project: Project = None,
    status: Annotated[StatusFilter | None, typer.Option(help="Only buckets in this state.")] = None,
    search: Annotated[str, typer.Option(help="Words in the title, culprit or ticket.")] = "",
    sort: Annotated[Order, typer.Option(help="Most reports, last seen, or first seen.")] = "count",
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=0, help=f"0 for all. Default: {_LISTED}, or all with --json."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the buckets."""
    if limit is None and not as_json:
        limit = _LISTED
    with open_store(db) as store:
        found = store.buckets(project, status=status, search=search, order=sort, limit=limit or None)
        total = store.count_buckets(project, status=status, search=search)
    if not found:
        warn("No buckets.")
        return
    say_buckets(found, as_json)
    if total > len(found):
        warn(f"{len(found)} of {counted(total, 'bucket')}. `--limit 0` lists all.")


def suggestions(
    db: Db = DEFAULT_DB,
    project: Project = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="How many.")] = _LISTED,
    as_json: AsJson = False,
) -> None:
    """List the buckets that may be one bug, likeliest first. Answer with `merge` or `reject`."""
    with open_store(db) as store:
        waiting = store.suggestions(project, limit=limit)
    if not waiting:
        warn("No suggestions.")
    elif as_json:
        for suggestion in waiting:
            say_json(suggestion)
    else:
        rows = ((it.score, it.other.id, it.bucket.id, it.other.title, it.bucket.title) for it in waiting)
        say_table(("Score", "Bucket", "Other", "Title", "The other's title"), rows)


def _number(store: "Store", name: str) -> int:
    if name.isdecimal() and len(name) < 100:
        return int(name)
    linked = [it.id for it in store.buckets(search=name) if name.casefold() in map(str.casefold, it.tickets)]
    if len(linked) > 1:
        raise InputError(f"Several buckets have the ticket {name}: {', '.join(map(str, linked))}.")
    if not linked:
        raise NotFoundError(f"No bucket has the ticket {name!r}.")
    return linked[0]


def show(
    name: Annotated[str, typer.Argument(metavar="BUCKET", help="A bucket's number, or its ticket.")],
    db: Db = DEFAULT_DB,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="Rows in each list.")] = _DETAILS,
    as_json: AsJson = False,
) -> None:
    """Show a bucket: its trace, variants, latest reports, likely duplicates and history."""
    from samecrash.normalize import traces_of
    from samecrash.readers import to_record

    with open_store(db) as store:
        found = store.bucket(bucket := _number(store, name))
        variants, reports = store.variants(found.id, limit), store.reports(found.id, limit)
        history, releases = store.history(found.id, limit), store.releases(found.id)
        alike = [
            (it.other if it.bucket.id == found.id else it.bucket, it.score)
            for it in store.suggestions(bucket=found.id, limit=limit)
        ]
        sample = store.report(variants[0].report_id, found.project).report if variants else None
        tickets = [" ".join(dict.fromkeys([it, store.ticket_url(it) or it])) for it in found.tickets]
    if found.id != bucket:
        warn(f"Bucket {bucket} was merged into {found.id}.")
    if as_json:
        latest = [to_record(it.report) | {"bucket": it.bucket, "decided_by": it.decided_by} for it in reports]
        suggestions = [{"bucket": other.id, "score": score} for other, score in alike]
        details = {
            "variants": variants,
            "reports": latest,
            "releases": releases,
            "suggestions": suggestions,
            "history": history,
        }
        say_json(_as_line(found) | details)
        return
    say(f"Bucket {found.id}: {cell(found.title)}")
    facts = {
        "Project": found.project,
        "Status": status_of(found),
        "Tickets": ", ".join(tickets[:limit]) + (" …" if len(tickets) > limit else ""),
        "Reports": f"{found.count:,}, from {cell(found.first_seen)} to {cell(found.last_seen)} UTC",
        "Releases": ", ".join(f"{name} ({count:,})" for name, count in list(releases.items())[:limit]),
    }
    say("\n".join(f"{name:<9} {cell(value)}" for name, value in facts.items() if value))
    for trace in traces_of(sample)[:3] if sample else ():
        say("\n" + "\n".join(trace_lines(trace, _FRAMES_SHOWN)))
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("Variant, by first report", "Reports", "Last seen"): [
            (it.report_id, it.count, it.last_seen) for it in variants
        ],
        ("Latest report", "Created", "Release", "Decided by", "Error"): [
            (it.report.id, it.report.created, it.report.release, it.decided_by, headline(it.report))
            for it in reports
        ],
        ("Perhaps the same", "Score", "Title"): [(other.id, score, other.title) for other, score in alike],
        ("History", "By", "What"): [(it.at, it.by, _told(it)) for it in history],
    }
    for headers, rows in tables.items():
        if rows:
            say()
            say_table(headers, rows)


def _told(event: Event) -> str:
    words = {
        "merged": f"merged {event.other} into {event.bucket}",
        "split": f"split {event.other} from {event.bucket}",
        "rejected": f"called {event.bucket} and {event.other} different",
        "undone": f"undid: {event.detail.get('what')}",
    }.get(event.kind, event.kind)
    if release := event.detail.get("release"):
        words += f" in {release}"
    return f"{words} {event.detail.get('ticket', '')}".strip()


def merge(
    bucket: Annotated[int, typer.Argument(metavar="BUCKET", help="The bucket that stays.")],
    others: Annotated[list[int], typer.Argument(metavar="OTHER...", help="Those that go into it.")],
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """Merge buckets into the first. Their numbers lead to it from then on."""
    with open_store(db) as store:
        say_buckets([store.merge(bucket, *others)], as_json)


def split(
    bucket: BucketId,
    reports: Annotated[list[str], typer.Argument(metavar="REPORT...", help="Ids, as `show` lists them.")],
    alike: Annotated[
        bool, typer.Option("--alike", help="Take along all reports with their fingerprints.")
    ] = False,
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """Move reports out of a bucket into a new one."""
    with open_store(db) as store:
        say_buckets([store.split(bucket, reports, alike=alike)], as_json)


def reject(
    bucket: BucketId,
    other: Annotated[int, typer.Argument(metavar="OTHER", help="The bucket that was suggested.")],
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """Say that two buckets are different bugs, for `fit` to learn from."""
    with open_store(db) as store:
        store.reject(bucket, other)
        say_buckets([store.bucket(bucket), store.bucket(other)], as_json)


def undo(
    bucket: Annotated[
        int | None, typer.Argument(metavar="[BUCKET]", help="Default: the one changed last.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """Take back the last merge, split or other change."""
    with open_store(db) as store:
        event = store.undo(bucket)
    if as_json:
        say_json(event)
    else:
        say(f"Undone: {_told(event)}.")


def link(
    bucket: BucketId,
    ticket: Annotated[str, typer.Argument(metavar="TICKET", help="A key such as SHOP-12, or a web address.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take the link away.")] = False,
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """Point a bucket at a ticket."""
    with open_store(db) as store:
        say_buckets([(store.unlink if remove else store.link)(bucket, ticket)], as_json)


def resolve(
    bucket: BucketId,
    release: Annotated[
        str | None,
        typer.Option("--in", metavar="RELEASE", help="The release with the fix. Older ones may still crash."),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """Mark a bucket as fixed. A newer report makes it a regression."""
    with open_store(db) as store:
        say_buckets([store.resolve(bucket, release)], as_json)


def mute(bucket: BucketId, db: Db = DEFAULT_DB, as_json: AsJson = False) -> None:
    """Mark a bucket as not worth attention. It still counts its reports."""
    with open_store(db) as store:
        say_buckets([store.mute(bucket)], as_json)


def reopen(bucket: BucketId, db: Db = DEFAULT_DB, as_json: AsJson = False) -> None:
    """Open a resolved or muted bucket again."""
    with open_store(db) as store:
        say_buckets([store.reopen(bucket)], as_json)
