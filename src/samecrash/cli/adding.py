"""`add` and `group`: many reports in."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from samecrash.cli.console import counted, progress, say, say_json, say_table, warn
from samecrash.cli.options import (
    DEFAULT_DB,
    AsJson,
    Columns,
    DayFirst,
    Db,
    Paths,
    Project,
    Scheduler,
    open_store,
)
from samecrash.cli.sources import Sources
from samecrash.cli.traces import short_frame
from samecrash.errors import InputError
from samecrash.model import Filed

if TYPE_CHECKING:
    from samecrash.readers import Place
    from samecrash.store import Store

_REPORTS_LISTED = 20


def add(
    paths: Paths = None,
    db: Db = DEFAULT_DB,
    project: Project = None,
    column: Columns = None,
    day_first: DayFirst = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Store the reports in files, folders or standard input, and give each its bucket."""
    sources = Sources(paths, project, column, day_first)
    tally: Counter[str] = Counter()
    listed, first_clash = [], None
    if paths and not any(path == "-" or Path(path).exists() for path in paths):
        raise InputError(f"There is no file {paths[0]}.")
    with open_store(db, create=True) as store:
        with progress("Filing") as show:
            for total, (place, filed) in enumerate(_file_all(store, sources, scheduler), 1):
                tally["again" if filed.already_stored else "new" if filed.is_new else "joined"] += 1
                if filed.is_regression:
                    tally["regressed"] += 1
                if filed.id_clashes:
                    tally["clashed"] += 1
                    first_clash = first_clash or place
                if as_json:
                    say_json(_as_line(place, filed))
                elif total <= _REPORTS_LISTED + 1:
                    listed.append((place, filed))
                if not total % 100:
                    show(total)
        if 0 < len(listed) <= _REPORTS_LISTED:
            say_table(
                ("Report", "Bucket", "Result", "Ticket", "Title"), (_as_row(store, *item) for item in listed)
            )
        if len(listed) > 1:
            say(_summary(tally))
        store.expire()
    if first_clash:
        warn(
            f"Not stored, because a different crash has the id: {counted(tally['clashed'], 'report')}, the "
            f"first at {first_clash}. If the file has a numbering of its own, leave out its ids."
        )
    sources.finish(bool(tally))


def _file_all(store: "Store", sources: Sources, scheduler: str | None) -> Iterator[tuple["Place", Filed]]:
    from samecrash.readers import Exported

    run: Any
    for exported, run in groupby(sources.entries(), lambda entry: isinstance(entry, Exported)):
        if exported:
            restored = sources.through(store.file_export, ((entry.place, entry.record) for entry in run))
            yield from ((place, filed) for place, filed in restored if filed)
        else:
            yield from sources.through(
                partial(store.file, scheduler=scheduler), ((entry.place, entry.report) for entry in run)
            )


def _as_line(place: "Place", filed: Filed) -> dict[str, object]:
    return {
        "report_id": filed.report_id,
        "bucket": filed.bucket,
        "is_new": filed.is_new,
        "score": filed.score,
        "suggestions": [
            {"bucket": it.bucket, "report_id": it.report_id, "score": it.score} for it in filed.suggestions
        ],
        "already_stored": filed.already_stored,
        "is_regression": filed.is_regression,
        "source": str(place),
    }


def _as_row(store: "Store", place: "Place", filed: Filed) -> tuple[object, ...]:
    if filed.already_stored:
        result = "stored before"
    elif filed.is_new:
        result = "new" + "".join(f", like {it.bucket} ({it.score:.2f})" for it in filed.suggestions[:1])
    else:
        result = f"{'regression' if filed.is_regression else 'known'} ({filed.score:.2f})"
    bucket = store.bucket(filed.bucket)
    return _short_place(place), bucket.id, result, bucket.ticket, bucket.title


def _short_place(place: "Place") -> str:
    return Path(place.file).name + (f":{place.number}" if place.number else "")


def _summary(tally: Counter[str]) -> str:
    stored = tally["new"] + tally["joined"]
    parts = [f"Stored {counted(stored, 'report')} and opened {counted(tally['new'], 'bucket')}."]
    if tally["regressed"]:
        parts.append(f"{counted(tally['regressed'], 'bucket')} regressed.")
    if tally["again"]:
        parts.append(f"{tally['again']:,} had been stored before.")
    return " ".join(parts)


def group(
    paths: Paths = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, help="Show only the most frequent.")
    ] = None,
    column: Columns = None,
    day_first: DayFirst = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Print the distinct crashes in logs or other files, most frequent first. Uses no database."""
    from samecrash.store import Grouping

    sources, grouping = Sources(paths, None, column, day_first), Grouping()
    first_at: dict[int, Place] = {}
    with progress("Grouping") as show:
        for total, (place, found) in enumerate(
            sources.through(partial(grouping.file, scheduler=scheduler), sources.reports()), 1
        ):
            first_at.setdefault(id(found), place)
            if not total % 100:
                show(total)
    groups = grouping.groups()
    if as_json:
        for it in groups[:limit]:
            say_json(
                {name: value for name, value in vars(it).items() if name != "example"}
                | {"source": str(first_at[id(it)]), "text": it.example.text}
            )
    elif groups:
        rows = (
            (
                it.count,
                it.first_seen,
                it.last_seen,
                it.title,
                short_frame(it.culprit),
                _short_place(first_at[id(it)]),
            )
            for it in groups[:limit]
        )
        say_table(("Count", "First seen", "Last seen", "Crash", "In", "Example"), rows)
        say(f"{counted(sum(it.count for it in groups), 'report')} in {counted(len(groups), 'group')}.")
    sources.finish(bool(groups))
