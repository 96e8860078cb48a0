"""The DeepLSH paper's four research questions, on any corpus."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from samecrash.errors import InputError, require_extra
from samecrash.evaluation.lsh.protocols import FAMILIES, PROTOCOLS, Run, Split
from samecrash.measures import NAMES, Frames, Measure

PAPER_MEASURES = tuple(name for name in NAMES if name != "fast")
FEWEST_TRACES, MOST_TRACES = 50, 5000


def sample(traces: Iterable[Frames], count: int) -> list[Frames]:
    """At most `count` of the distinct traces, the same ones each time."""
    distinct = list(dict.fromkeys(tuple(trace) for trace in traces if trace))
    return [distinct[row] for row in np.sort(np.random.default_rng(0).permutation(len(distinct))[:count])]


def evaluate(
    traces: Sequence[Frames],
    measures: Sequence[Measure],
    families: Sequence[str] = tuple(FAMILIES),
    protocols: Sequence[str] = PROTOCOLS,
    seeds: Iterable[int] = (0,),
) -> Iterator[Run]:
    """One run for each seed, protocol, measure and family."""
    for what, given, known in (("family", families, FAMILIES), ("protocol", protocols, PROTOCOLS)):
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"Unknown {what} {unknown[0]!r}. Known: {', '.join(known)}.")
    if not FEWEST_TRACES <= len(traces) <= MOST_TRACES:
        raise InputError(
            f"An evaluation takes {FEWEST_TRACES} to {MOST_TRACES:,} distinct traces, not {len(traces):,}."
        )
    if {"cnn", "cnnh"} & set(families):
        require_extra("train", "jax", "optax")
    for seed, protocol, measure in product(seeds, protocols, measures):
        yield from map(Split(traces, measure, protocol, seed).run, families)
