"""Traces as integers in flat arrays, and the statistics of their terms."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from operator import sub
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from samecrash.errors import InputError
from samecrash.measures.arrays import Array, load_array, save_array, with_room
from samecrash.measures.compiled import kernel
from samecrash.measures.vocabulary import EXPECTED, NOTHING, Term, Vocabulary

Frames: TypeAlias = Sequence[str]
"""Frame names, innermost first."""

T = TypeVar("T")

_BATCH = 4096


class Coded(NamedTuple):
    """Trace `i` is `terms[edges[i]:edges[i + 1]]`, and never empty."""

    terms: Array
    edges: Array
    longest: int
    span: int
    """Every term's number is below this."""


class Statistics(NamedTuple):
    """How many of a corpus's first `traces` hold each term."""

    traces: int
    frequencies: Array
    """The last entry, 0, stands for all later terms."""


class Corpus:
    """A growing list of traces, each turned into terms by `terms_of` and then into integers."""

    def __init__(self, terms_of: Callable[[Frames], Iterable[Term]]) -> None:
        self._terms_of = terms_of
        self._size = 0
        self.vocabulary = Vocabulary()
        self.coded = Coded(np.zeros(1, np.int32), np.zeros(1, np.int64), 1, 0)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: int) -> list[str]:
        """The terms of a trace: its frames, unless the measure counts runs of them."""
        if not 0 <= row < self._size:
            raise IndexError(row)
        numbers = self.coded.terms[self.coded.edges[row] : self.coded.edges[row + 1]].tolist()
        terms = list(map(self.vocabulary.term, numbers))
        return [] if terms == [NOTHING] else cast("list[str]", terms)

    def add(self, traces: Iterable[Frames]) -> None:
        """Append all of `traces`, or none if one is refused."""
        terms, edges, longest, _ = self.coded
        size, remaining = self._size, iter(traces)
        while batch := list(islice(remaining, _BATCH)):
            numbers, ends = self._flatten(batch, partial(map, self.vocabulary.__getitem__))
            start = int(edges[size])
            terms = with_room(terms, start + len(numbers))
            terms[start : start + len(numbers)] = numbers
            edges = with_room(edges, size + len(ends))
            edges[size : size + len(ends)] = [start + end for end in ends]
            size, longest = size + len(batch), max(longest, _longest(ends))
        self.coded, self._size = Coded(terms, edges, longest, self.vocabulary.size), size

    def code(self, queries: Sequence[Frames]) -> Coded:
        """`queries` in this corpus's numbers, which hold until the next `add`."""
        terms, ends = self._flatten(queries, iter)
        numbers = self.vocabulary.look_up(terms)
        return Coded(numbers, np.array(ends, np.int64), _longest(ends), self.vocabulary.size + len(terms))

    def statistics(self, traces: int) -> Statistics:
        """Count over the first `traces`. Safe while another thread adds."""
        terms, edges = self.coded[:2]
        frequencies = np.zeros(int(terms[: edges[traces]].max(initial=-1)) + 2, np.int32)
        _count_holders(terms, edges[: traces + 1], np.zeros_like(frequencies), frequencies)
        return Statistics(traces, frequencies)

    def save(self, folder: Path) -> None:
        terms, edges = self.coded[:2]
        self.vocabulary.save(folder)
        save_array(folder / "terms.npy", terms, edges[self._size])
        save_array(folder / "edges.npy", edges, self._size + 1)

    def restore(self, folder: Path, size: int) -> None:
        """Become the corpus of `size` traces that was saved in `folder`."""
        edges = load_array(folder / "edges.npy")
        longest = int(np.diff(edges[: size + 1]).max(initial=1))
        self.vocabulary, self._size = Vocabulary(folder), size
        self.coded = Coded(load_array(folder / "terms.npy"), edges, longest, self.vocabulary.size)

    def _flatten(
        self, traces: Sequence[Frames], convert: Callable[[Iterable[Term]], Iterable[T]]
    ) -> tuple[list[T], list[int]]:
        flat: list[T] = []
        ends = [0]
        try:
            for trace in traces:
                if isinstance(trace, str | bytes):
                    raise InputError(f"{EXPECTED}, but one trace is text.")
                flat += convert(self._terms_of(trace) if len(trace) else (NOTHING,))
                ends.append(len(flat))
        except (TypeError, AttributeError) as error:
            raise InputError(f"{EXPECTED}: {error}") from error
        return flat, ends


def _longest(ends: list[int]) -> int:
    return max(map(sub, ends[1:], ends), default=1)


@kernel
def _count_holders(terms: Array, edges: Array, last_holder: Array, frequencies: Array) -> None:
    for row in range(1, len(edges)):
        for place in range(edges[row - 1], edges[row]):
            term = terms[place]
            frequencies[term] += last_holder[term] != row
            last_holder[term] = row
