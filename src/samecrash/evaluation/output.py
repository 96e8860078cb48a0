"""The tables and plots that an evaluation writes."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from samecrash.errors import require_extra


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    """None or NaN stands for a figure that is not defined."""

    def records(self) -> list[dict[str, object]]:
        return [dict(zip(self.headers, map(_defined, row), strict=True)) for row in self.rows]

    def markdown(self) -> str:
        rules = [
            "---:" if any(isinstance(row[at], int | float) for row in self.rows) else "---"
            for at in range(len(self.headers))
        ]
        lines = [map(_markdown_cell, self.headers), rules, *(map(_markdown_cell, row) for row in self.rows)]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

    def write_csv(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(map(_csv_cell, row) for row in (self.headers, *self.rows))


def write_tables(folder: Path, tables: dict[str, Table]) -> None:
    """Write NAME.csv for each table, and all of them in tables.md."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    sections = (f"## {table.title}\n\n{table.markdown()}" for table in tables.values())
    (folder / "tables.md").write_text("\n".join(sections), encoding="utf-8")


@contextmanager
def plot(
    path: Path, title: str, panels: int = 1, *, columns: int = 4, size: tuple[float, float] = (3.4, 3.0)
) -> Iterator[list[Any]]:
    """Give one Matplotlib axes a panel, each `size` inches, and save the figure afterwards."""
    require_extra("plots", "matplotlib")
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(max(size[0] * columns, 6.0), size[1] * rows + 0.4), layout="constrained")
        figure.suptitle(title, wrap=True)
        yield [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=110)


def _defined(value: object) -> object:
    return None if isinstance(value, float) and math.isnan(value) else value


def _markdown_cell(value: object) -> str:
    if _defined(value) is None:
        return "–"
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 10 else f"{value:,.1f}"
    return re.sub(r"[\\|<\[`*]", r"\\\g<0>", " ".join(str(value).split()))


def _csv_cell(value: object) -> object:
    # A spreadsheet would run these as formulas.
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else _defined(value)
