"""`train` and `fit`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from samecrash.cli.console import plain, progress, say, say_json, warn
from samecrash.cli.options import DEFAULT_DB, AsJson, Db, open_store
from samecrash.cli.sources import Sources
from samecrash.errors import InputError
from samecrash.files import new_file


def train(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Train on this file instead of the store.")
    ] = None,
    measure: Annotated[str, typer.Option(help="A built-in measure, or module:function.")] = "fast",
    encoder: Annotated[Literal["weighted", "cnn"], typer.Option(help="Ours, or the paper's.")] = "weighted",
    k: Annotated[
        int | None, typer.Option("-k", "--k", min=1, help="Recall is of this many best neighbours.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="Recall is of all that score this.")
    ] = None,
    recall: Annotated[float | None, typer.Option(min=0, max=1, help="The recall wanted.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the model to this new file.")
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Drop the store's model and search exactly again.")
    ] = False,
    db: Db = DEFAULT_DB,
    as_json: AsJson = False,
) -> None:
    """Learn a DeepLSH hash family. Trained on a store, it is what the store searches with from then on."""
    from samecrash.hashing import measure_named
    from samecrash.search import lsh

    if forget:
        with open_store(db) as store:
            store.forget_model()
        warn("The store searches exactly.")
        return
    if file and not output:
        raise InputError("A model trained on a file needs a place: add --output MODEL.")
    chosen = measure_named(measure)
    goal: dict[str, Any] = {
        "encoder": encoder,
        "k": k,
        "threshold": threshold,
        "recall": recall,
        "seed": seed,
    }
    with new_file(output) if output else nullcontext() as partial, progress("Training") as show:
        if file:
            sources = Sources([file], None, None, None)
            known = dict.fromkeys(map(tuple, sources.frame_lists()))
            sources.finish(bool(known))
            family = lsh.train(known, chosen, progress=show, **goal)
        else:
            with open_store(db) as store:
                family = store.train(chosen, progress=show, **goal)
        if partial:
            family.save(partial)
    if as_json:
        say_json({"measure": family.measure_name, "encoder": encoder} | plain(family.guarantee))
    else:
        say(f"Trained for {family.measure_name}. {family.guarantee}")
        say(f"The model is in {output}." if file else "The store now searches with this model.")
    if family.guarantee and family.guarantee.falls_short:
        warn(f"That is less than the recall of {recall} that you asked for.")


def fit(db: Db = DEFAULT_DB, as_json: AsJson = False) -> None:
    """Learn the ranking from imported links and people's merges and splits."""
    with open_store(db) as store, progress("Fitting"):
        result = store.fit()
    if as_json:
        say_json({name: value for name, value in plain(result).items() if name != "weights"})
    else:
        say(result.message)
