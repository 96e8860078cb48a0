"""Traces as integers in flat arrays, and the statistics of their terms."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from samecrash.errors import InputError
from samecrash.measures.arrays import Array, load_array, save_array, with_room
from samecrash.measures.compiled import kernel
from samecrash.measures.vocabulary import NOTHING, Term, Vocabulary

Frames: TypeAlias = Sequence[str]
"""Frame names, innermost first."""

_BATCH = 4096


class Coded(NamedTuple):
    """Trace `i` is `terms[edges[i]:edges[i + 1]]`, and never empty."""

    terms: Array
    edges: Array
    longest: int


class Statistics(NamedTuple):
    """How many of a corpus's first `traces` hold each term. The last entry, 0, stands for all later terms."""

    traces: int
    frequencies: Array


class Corpus:
    """A growing list of traces, each turned into terms by `terms_of` and then into integers."""

    def __init__(self, terms_of: Callable[[Frames], Sequence[Term]]) -> None:
        self._terms_of = terms_of
        self._size = 0
        self.vocabulary = Vocabulary()
        self.coded = Coded(np.zeros(1, np.int32), np.zeros(1, np.int64), 1)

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
        terms, edges, longest = self.coded
        size, remaining = self._size, iter(traces)
        while batch := list(islice(remaining, _BATCH)):
            numbers, lengths = self._code(batch, self._number)
            start = int(edges[size])
            terms = with_room(terms, start + len(numbers))
            terms[start : start + len(numbers)] = numbers
            edges = with_room(edges, size + len(batch) + 1)
            edges[size : size + len(batch) + 1] = list(accumulate(lengths, initial=start))
            size, longest = size + len(batch), max(longest, *lengths)
        self.coded, self._size = Coded(terms, edges, longest), size

    def code(self, queries: Sequence[Frames]) -> Coded:
        """`queries` in this corpus's numbers, which hold until the next `add`."""
        numbers, lengths = self._code(queries, self.vocabulary.look_up)
        edges = np.array(list(accumulate(lengths, initial=0)), np.int64)
        return Coded(numbers, edges, max(lengths, default=1))

    def statistics(self, traces: int) -> Statistics:
        """Count over the first `traces`. Safe while another thread adds."""
        terms, edges, _ = self.coded
        frequencies = np.zeros(int(terms[: edges[traces]].max(initial=-1)) + 2, np.int32)
        _count_holders(terms, edges[: traces + 1], np.zeros_like(frequencies), frequencies)
        return Statistics(traces, frequencies)

    def save(self, folder: Path) -> None:
        terms, edges, _ = self.coded
        self.vocabulary.save(folder)
        save_array(folder / "terms.npy", terms, edges[self._size])
        save_array(folder / "edges.npy", edges, self._size + 1)

    def restore(self, folder: Path, size: int) -> None:
        """Become the corpus of `size` traces that was saved in `folder`."""
        edges = load_array(folder / "edges.npy")
        longest = int(np.diff(edges[: size + 1]).max(initial=1))
        self.coded = Coded(load_array(folder / "terms.npy"), edges, longest)
        self.vocabulary, self._size = Vocabulary(folder), size

    def _number(self, terms: Sequence[Term]) -> Array:
        return np.fromiter(map(self.vocabulary.__getitem__, terms), np.int32, len(terms))

    def _code(
        self, traces: Sequence[Frames], number: Callable[[Sequence[Term]], Array]
    ) -> tuple[Array, list[int]]:
        if any(isinstance(trace, str | bytes) for trace in traces):
            raise InputError("Expected a list of traces, each a list of frame names, but one trace is text.")
        try:
            terms = [self._terms_of(trace) if len(trace) else (NOTHING,) for trace in traces]
            return number(list(chain.from_iterable(terms))), list(map(len, terms))
        except (TypeError, AttributeError) as error:
            raise InputError(f"Expected a list of traces, each a list of frame names: {error}") from error


@kernel
def _count_holders(terms: Array, edges: Array, last_holder: Array, frequencies: Array) -> None:
    for row in range(1, len(edges)):
        for place in range(edges[row - 1], edges[row]):
            term = terms[place]
            frequencies[term] += last_holder[term] != row
            last_holder[term] = row
