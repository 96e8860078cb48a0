"""`samecrash evaluate ranking` and `samecrash evaluate durfex`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from samecrash.cli.console import progress, say, say_json, say_table, warn
from samecrash.cli.options import AsJson, Columns, DayFirst, Project
from samecrash.cli.sources import Sources
from samecrash.config import Settings
from samecrash.errors import require_extra

if TYPE_CHECKING:
    from samecrash.evaluation.output import Table
    from samecrash.evaluation.ranking.labelled import LabelledHistory

File = Annotated[str, typer.Argument(help="Reports with duplicate links, in any format that `add` reads.")]
Out = Annotated[Path, typer.Option(help="The folder for tables and plots.")]
Plots = Annotated[bool, typer.Option(help="Draw the plots.")]


def ranking(
    file: File,
    measure: Annotated[
        list[str] | None,
        typer.Option(
            help="A measure or module:function to compare with; repeat for more.", show_default="fast"
        ),
    ] = None,
    train: Annotated[
        float, typer.Option(min=0, max=1, help="The share of reports to fit and tune on.")
    ] = 0.7,
    tune: Annotated[bool, typer.Option(help="Also score each measure with tuned parameters.")] = True,
    out: Out = Path("ranking-evaluation"),
    plots: Plots = True,
    project: Project = None,
    columns: Columns = None,
    day_first: DayFirst = None,
    as_json: AsJson = False,
) -> None:
    """Replay a labelled history in time order, and score the ranking and the buckets it would build."""
    from samecrash.evaluation.ranking.report import evaluate
    from samecrash.hashing import measure_named

    measures = list(map(measure_named, measure or ["fast"]))
    sources = Sources([file], None, columns, day_first)
    history = _history(sources, project, out, plots)
    with progress(f"Replaying {len(history):,} reports") as advance:
        evaluation = evaluate(history, measures, train_share=train, tuned=tune, step=advance)
    if plots:
        evaluation.plot(out)
    _show(evaluation.tables(), out, as_json)
    sources.finish(True)


def durfex(
    file: File,
    n: Annotated[
        list[int] | None,
        typer.Option(
            "--n", min=1, help="The longest package n-gram; repeat for more.", show_default="1 to 5"
        ),
    ] = None,
    window: Annotated[int, typer.Option(min=1, help="The time window, in days.")] = 100,
    out: Out = Path("durfex-evaluation"),
    plots: Plots = True,
    project: Project = None,
    columns: Columns = None,
    day_first: DayFirst = None,
    as_json: AsJson = False,
) -> None:
    """Run the DURFEX paper's experiment on a labelled history, and write its tables and figures."""
    from samecrash.evaluation.durfex.report import tables, write_figures
    from samecrash.evaluation.durfex.study import study
    from samecrash.evaluation.ranking.baseline import GRAM_LENGTHS

    sources = Sources([file], None, columns, day_first)
    history = _history(sources, project, out, plots)
    with progress(f"Replaying {len(history):,} reports") as advance:
        result = study(history, Settings.load(), n or GRAM_LENGTHS, window, advance)
    if not result.is_dated:
        warn("Not every report has a date, so the time window is left out.")
    if plots:
        write_figures(out, result)
    _show(tables(result), out, as_json)
    sources.finish(True)


def _history(sources: Sources, project: str | None, out: Path, plots: bool) -> "LabelledHistory":
    """Also fails on what would otherwise only show after the work is done."""
    from samecrash.evaluation.ranking.labelled import LabelledHistory

    if plots:
        require_extra("plots", "matplotlib")
    reports = [report for _, report in sources.reports()]
    if not reports:
        sources.finish(False)
    history = LabelledHistory.of(reports, Settings.load(), project)
    out.mkdir(parents=True, exist_ok=True)
    return history


def _show(tables: "dict[str, Table]", out: Path, as_json: bool) -> None:
    from samecrash.evaluation.output import write_tables

    write_tables(out, tables)
    for name, table in tables.items():
        records = table.records()
        if as_json:
            for record in records:
                say_json({"table": name} | record)
        else:
            say(table.title)
            say_table(table.headers, [list(record.values()) for record in records])
            say()
    warn(f"The results are in {out}; tables.md there holds every table.")
