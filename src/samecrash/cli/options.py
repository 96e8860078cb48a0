"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from samecrash.errors import InputError

if TYPE_CHECKING:
    from samecrash.store import Store

DEFAULT_DB = "samecrash.db"

Db = Annotated[str, typer.Option("--db", envvar="SAMECRASH_DB", help="A SQLite file or a postgresql:// URL.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Project = Annotated[str | None, typer.Option(help="The project. Reports match only within one.")]
BucketId = Annotated[int, typer.Argument(metavar="BUCKET", help="A bucket's number.")]
Paths = Annotated[
    list[str] | None,
    typer.Argument(metavar="PATH...", help="Files or folders; - or nothing for standard input."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="FIELD=NAME", help="The column that holds a field, such as text=Details."
    ),
]
DayFirst = Annotated[
    bool | None,
    typer.Option(
        "--day-first/--month-first", help="How to read 01/02/2024 where the file does not settle it."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread parsing and neighbour search over a Dask cluster."),
]


def column_names(given: list[str] | None) -> dict[str, str]:
    pairs = [option.partition("=") for option in given or []]
    if not all(name for _, _, name in pairs):
        raise InputError("--column takes FIELD=NAME, such as text=Details.")
    return {field: name for field, _, name in pairs}


def open_store(db: str, *, create: bool = False) -> "Store":
    from samecrash.store import Store

    return Store(db, create=create)
