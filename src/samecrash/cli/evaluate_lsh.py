"""`samecrash evaluate lsh`."""

from pathlib import Path
from typing import Annotated

import typer

from samecrash.cli.console import progress, say_json, say_table, warn
from samecrash.cli.options import AsJson, Columns
from samecrash.cli.sources import Sources
from samecrash.errors import require_extra

Names = list[str] | None


def lsh(
    file: Annotated[str, typer.Argument(help="Reports, in any format that `add` reads.")],
    measure: Annotated[
        Names,
        typer.Option(help="A measure or module:function; repeat for more.", show_default="the paper's 12"),
    ] = None,
    family: Annotated[
        Names,
        typer.Option(help="deeplsh, cnn, cnnh, minhash or simhash; repeat for more.", show_default="all"),
    ] = None,
    protocol: Annotated[Names, typer.Option(help="paper or unseen.", show_default="both")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds each figure is a mean of.")] = 1,
    first_seed: Annotated[int, typer.Option(min=0, help="The first of the seeds.")] = 0,
    traces: Annotated[int, typer.Option(min=1, help="Sample a larger file down to this many traces.")] = 1000,
    out: Annotated[Path, typer.Option(help="The folder for tables and plots.")] = Path("lsh-evaluation"),
    plots: Annotated[bool, typer.Option(help="Draw the plots.")] = True,
    columns: Columns = None,
    as_json: AsJson = False,
) -> None:
    """Train and test hash families, by the DeepLSH paper's protocol and on unseen traces."""
    from samecrash.evaluation.lsh import PAPER_MEASURES, evaluate, sample
    from samecrash.evaluation.lsh.plots import write_plots
    from samecrash.evaluation.lsh.protocols import FAMILIES, PROTOCOLS
    from samecrash.evaluation.lsh.tables import tables
    from samecrash.evaluation.output import write_tables
    from samecrash.hashing import measure_named

    if plots:
        require_extra("plots", "matplotlib")
    measures = list(map(measure_named, measure or PAPER_MEASURES))
    families, protocols = family or list(FAMILIES), protocol or PROTOCOLS

    sources = Sources([file], None, columns, None)
    read = sample(sources.frame_lists(), traces)
    if not read:
        sources.finish(False)
    runs, total = [], len(measures) * len(families) * len(protocols) * seeds
    with progress(f"Training and testing on {len(read):,} distinct traces") as advance:
        advance(0, total)
        for run in evaluate(read, measures, families, protocols, range(first_seed, first_seed + seeds)):
            # A folder that cannot be made shows after one run, and not after all.
            out.mkdir(parents=True, exist_ok=True)
            runs.append(run)
            advance(len(runs), total)
    write_tables(out, results := tables(runs))
    if plots:
        write_plots(out, runs)
    if as_json:
        for name, table in results.items():
            for record in table.records():
                say_json({"table": name} | record)
    else:
        say_table(results["summary"].headers, [list(row.values()) for row in results["summary"].records()])
    warn(f"The tables are in {out / 'tables.md'}, with CSV files{' and plots' if plots else ''} beside it.")
    sources.finish(True)
