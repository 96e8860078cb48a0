"""Looking after a store."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from samecrash.cli.console import counted, say, say_json, say_table, warn
from samecrash.cli.options import DEFAULT_DB, AsJson, Db, Project, open_store
from samecrash.errors import InputError


def projects(
    name: Annotated[
        str | None, typer.Option("--add", metavar="NAME", help="Make this project first.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """List the projects. The DSN of one is http://KEY@HOST:PORT/ID."""
    with open_store(db, create=name is not None) as store:
        if name is not None:
            store.add_project(name)
        rows = [
            (it.id, it.name, store.count_buckets(it.name), store.count_reports(it.name), it.key)
            for it in store.projects()
        ]
    headers = ("id", "name", "buckets", "reports", "key")
    if as_json:
        for row in rows:
            say_json(dict(zip(headers, row, strict=True)))
    else:
        say_table([header.capitalize() for header in headers], rows)


def export(
    path: Annotated[
        str,
        typer.Argument(
            metavar="[FILE]", help="A new file, gzipped if it ends in .gz; - for standard output."
        ),
    ] = "-",
    form: Annotated[
        Literal["jsonl", "csv"] | None,
        typer.Option("--format", help="Default: by the file's name, or else jsonl."),
    ] = None,
    db: Db = DEFAULT_DB,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Write everything as JSON Lines that `add` restores, or the reports as CSV for a spreadsheet."""
    from samecrash.cli.exporting import new_text_file, write_csv, write_json_lines

    as_csv = not as_json and (form == "csv" if form else ".csv" in Path(path.lower()).suffixes)
    write = write_csv if as_csv else write_json_lines
    with open_store(db) as store:
        if path == "-":
            write(store.export(project), sys.stdout)
        else:
            with new_text_file(Path(path), "utf-8-sig" if as_csv else "utf-8") as file:
                write(store.export(project), file)
            warn(f"Wrote {counted(store.count_reports(project), 'report')} to {path}.")


def delete(
    buckets: Annotated[
        list[int] | None, typer.Argument(metavar="[BUCKET]...", help="Buckets, with their reports.")
    ] = None,
    reports: Annotated[
        list[str] | None, typer.Option("--report", metavar="ID", help="A single report.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="The whole project that --project names.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    db: Db = DEFAULT_DB,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Erase buckets, reports or a project for good."""
    if sum(map(bool, (buckets, reports, everything))) != 1 or (everything and not project):
        raise InputError("Name what to delete: buckets, or --report ID, or --project NAME --all.")
    with open_store(db) as store:
        doomed = {}
        for number in buckets or ():
            bucket = store.bucket(number)
            if bucket.id != number or project not in (None, bucket.project):
                raise InputError(
                    f"The reports of {number} are in bucket {bucket.id} of project {bucket.project!r}."
                )
            doomed[number] = bucket.count
        count = store.count_reports(project) if everything else sum(doomed.values()) + len(set(reports or ()))
        if not yes:
            if not sys.stdin.isatty():
                raise InputError(f"This would erase {counted(count, 'report')} for good. Add --yes to do it.")
            typer.confirm(f"Erase {counted(count, 'report')} for good?", abort=True, err=True)
        if everything and project:
            count = store.delete_project(project)
        else:
            count = (
                store.delete_reports(reports, project) if reports else sum(map(store.delete_bucket, doomed))
            )
    if as_json:
        say_json({"deleted": count})
    else:
        say(f"Erased {counted(count, 'report')}.")


def check(db: Db = DEFAULT_DB, as_json: AsJson = False) -> None:
    """Verify that a store is whole and that its counts add up."""
    with open_store(db) as store:
        faults = store.check()
        recall = [] if faults else store.check_recall()
        reports, buckets = (None, None) if faults else (store.count_reports(), store.count_buckets())
    if as_json:
        say_json(
            {"ok": not faults, "faults": faults, "reports": reports, "buckets": buckets, "recall": recall}
        )
    else:
        say(
            "\n".join(faults)
            or f"The store is sound: {counted(reports or 0, 'report')} in {counted(buckets or 0, 'bucket')}."
        )
        for line in recall:
            say(line)
    if faults:
        raise typer.Exit(1)


def backup(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")],
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """Copy a SQLite store, also while it is in use."""
    with open_store(db) as store:
        store.backup(path)
    if as_json:
        say_json({"backup": str(path)})
    else:
        say(f"Copied the store to {path}.")
