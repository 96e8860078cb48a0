"""Printing. Text from reports passes through here, so that it stays text in a terminal."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

# Control codes, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def plain(value: Any) -> Any:
    """`value` in the types that JSON has."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.isoformat() if isinstance(value, datetime) else value


def say_json(value: object) -> None:
    print(json.dumps(plain(value)))


def cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes")[:16]
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else " ".join(printable(str(value)).split())


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. On a terminal the widest one is cut to fit; a pipe gets everything."""
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console

    values = list(rows)
    lines = [list(headers), *([cell(value) for value in row] for row in values)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(isinstance(row[at], int | float) for row in values) for at in range(len(headers))]
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    while console.is_terminal and sum(widths) + 2 * (len(widths) - 1) > console.width and max(widths) > 16:
        widths[widths.index(max(widths))] -= 1

    def fitted(text: str, width: int, right: bool) -> str:
        if cell_len(text) > width:
            return set_cell_size(text, width - 1) + "…"
        return text.rjust(width) if right else set_cell_size(text, width)

    heading, *body = ("  ".join(map(fitted, line, widths, numeric)).rstrip() for line in lines)
    console.print(heading, style="bold")
    for line in body:
        print(line)


@contextmanager
def progress(description: str) -> Iterator[Callable[..., None]]:
    """A bar on standard error, if that is a terminal. Call it with `done` and, if known, `total`."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
