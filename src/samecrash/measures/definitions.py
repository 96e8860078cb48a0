"""The built-in measures. Each names a formula, its terms, and the weights to use in it."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from samecrash.errors import InputError
from samecrash.measures.arrays import Array
from samecrash.measures.corpus import Frames
from samecrash.measures.formulas import BRODIE, COSINE, EDIT, FAST, JACCARD, LERCH, MOROO, PDM, TRACESIM
from samecrash.measures.vocabulary import Term


def frames(trace: Frames) -> Iterable[Term]:
    return trace


def frame_pairs(trace: Frames) -> Iterable[Term]:
    """A lone frame stands for itself, so that it matches an equal trace and no other."""
    return pairwise(trace) if len(trace) > 1 else trace


def package_runs(trace: Frames, longest: int) -> Iterable[Term]:
    packages = list(map(_package, trace))
    runs: list[Iterable[Term]] = [packages]
    shifted = [packages]
    for skip in range(1, min(longest, len(packages))):
        shifted.append(packages[skip:])
        runs.append(zip(*shifted, strict=False))
    return chain(*runs)


@lru_cache(maxsize=1 << 16)
def _package(name: str) -> str:
    return sys.intern(name.rsplit(".", 2)[0])


def idf(df: Array, traces: int) -> Array:
    return np.asarray(1 + np.log(traces / np.maximum(df, 1)))


@dataclass(frozen=True)
class Definition:
    formula: int
    terms: Callable[[Frames], Iterable[Term]] = frames
    rarity: Callable[[Array, int], Array] = lambda df, traces: np.ones(len(df))
    """A term's weight, from how many of the traces hold it. It must not rise with that number."""
    depth: Callable[[Array], Array] = np.ones_like
    """A frame's weight, from its position. It must not rise."""
    shift: Callable[[Array], Array] = np.ones_like
    """What a match keeps of its gain, from the distance between its positions. 1 at first, never rising."""
    blend: float = 0.0
    symmetric: bool = True


def _durfex(n: float = 2) -> Definition:
    if n < 1 or n != int(n):
        raise InputError("durfex's n must be a whole number, 1 or more.")
    return Definition(
        COSINE,
        terms=lambda trace: package_runs(trace, int(n)),
        rarity=lambda df, traces: traces / np.maximum(df, 1),
    )


def _pdm(c: float = 0.1, o: float = 0.1) -> Definition:
    return Definition(PDM, depth=lambda i: np.exp(-c * i), shift=lambda gap: np.exp(-o * gap))


def _brodie() -> Definition:
    return Definition(
        BRODIE, rarity=lambda df, traces: 1 - df / traces, shift=lambda gap: np.exp(-gap / 2), symmetric=False
    )


def _moroo(alpha: float = 0.5, c: float = 0.1, o: float = 0.1) -> Definition:
    if alpha > 1:
        raise InputError("moroo's alpha must lie between 0 and 1.")
    pdm = _pdm(c, o)
    return Definition(MOROO, rarity=idf, depth=pdm.depth, shift=pdm.shift, blend=alpha, symmetric=False)


def _tracesim(alpha: float = 0.5, beta: float = 0.5, gamma: float = 0.0) -> Definition:
    return Definition(
        TRACESIM,
        rarity=lambda df, traces: np.exp(-np.logaddexp(0, -beta * (idf(df, traces) - gamma))),
        depth=lambda i: (1 + i) ** -alpha,
    )


def _fast(alpha: float = 1.0, beta: float = 1.0, gamma: float = 1.0) -> Definition:
    return Definition(
        FAST,
        rarity=lambda df, traces: np.exp(-beta * df / traces),
        depth=lambda i: (1 + i) ** -alpha,
        shift=lambda gap: (1 + np.exp(-gamma * gap)) / 2,
    )


DEFINITIONS: dict[str, Callable[..., Definition]] = {
    "jaccard": lambda: Definition(JACCARD),
    "jaccard-bigram": lambda: Definition(JACCARD, terms=frame_pairs),
    "cosine": lambda: Definition(COSINE),
    "cosine-bigram": lambda: Definition(COSINE, terms=frame_pairs),
    "tfidf": lambda: Definition(COSINE, rarity=idf),
    "edit": lambda: Definition(EDIT),
    "pdm": _pdm,
    "brodie": _brodie,
    "durfex": _durfex,
    "lerch": lambda: Definition(LERCH, rarity=idf, symmetric=False),
    "moroo": _moroo,
    "tracesim": _tracesim,
    "fast": _fast,
}
