"""The `samecrash` command. Each command imports what it needs when it runs, to keep `--help` quick."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from samecrash.cli import (
    adding,
    demo,
    evaluate_lsh,
    evaluate_ranking,
    learning,
    looking,
    serve,
    triage,
    upkeep,
)
from samecrash.cli.console import say, warn
from samecrash.errors import SamecrashError

PANELS = {
    "Crashes in": (adding.add, looking.similar, adding.group, looking.parse, looking.compare),
    "Triage": (
        triage.buckets,
        triage.show,
        triage.suggestions,
        triage.merge,
        triage.split,
        triage.reject,
        triage.undo,
        triage.link,
        triage.resolve,
        triage.mute,
        triage.reopen,
    ),
    "Look after a store": (upkeep.projects, upkeep.export, upkeep.delete, upkeep.check, upkeep.backup),
    "Learn": (learning.train, learning.fit),
    "Run": (serve.serve, demo.demo),
}

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)

evaluate = typer.Typer(
    no_args_is_help=True, help="Measure a hash family or the ranking on a file of reports."
)
for evaluation in (evaluate_lsh.lsh, evaluate_ranking.ranking, evaluate_ranking.durfex):
    evaluate.command()(evaluation)
app.add_typer(evaluate, name="evaluate", rich_help_panel="Learn")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"samecrash {version('samecrash')}")
        raise typer.Exit


@app.callback()
def _samecrash(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Have we seen this crash, and which ticket is it?"""


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(self.format(record))


def main() -> None:
    log = logging.getLogger("samecrash")
    log.handlers, log.propagate = [_ToStandardError()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Bulk work makes millions of small objects and hardly a cycle.
    gc.set_threshold(50_000, 20, 100)
    try:
        app(prog_name="samecrash")
    except (SamecrashError, OSError) as error:
        warn(f"samecrash: {error}")
        sys.exit(1)
