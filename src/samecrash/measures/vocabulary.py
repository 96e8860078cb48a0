"""Terms to numbers and back."""

from collections.abc import Sequence
from itertools import repeat
from pathlib import Path
from typing import TypeAlias
from zlib import crc32

import numpy as np

from samecrash.errors import InputError
from samecrash.measures.arrays import Array, load_array, save_array

Term: TypeAlias = str | tuple[str, ...]
"""A frame name, or a run of names."""

NOTHING: Term = ()
"""The one term of an empty trace, which thus needs no special case."""

EXPECTED = "Expected a list of traces, each a list of frame names"

_FILES = ("text", "edges", "checksums", "numbers")


class Vocabulary(dict[Term, int]):
    """Numbers terms in the order they come: `vocabulary[term]` adds a new one.

    Saved terms stay on disk, sorted by checksum, and enter the dictionary when first asked for.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._text: Array = np.zeros(0, np.uint8)
        self._edges: Array = np.zeros(1, np.int64)
        self._checksums: Array = np.zeros(0, np.uint32)
        self._numbers: Array = np.zeros(0, np.int32)
        if folder is not None:
            self._text, self._edges, self._checksums, self._numbers = (
                load_array(folder / f"vocabulary-{name}.npy") for name in _FILES
            )
        self._unsaved: list[Term] = []

    @property
    def size(self) -> int:
        return len(self._numbers) + len(self._unsaved)

    def __missing__(self, term: Term) -> int:
        number = self._find_saved(term)
        if number < 0:
            number = self[term] = self.size
            self._unsaved.append(term)
        return number

    def look_up(self, terms: Sequence[Term]) -> Array:
        """The numbers of `terms`, adding none. Unknown terms get numbers from `size` up."""
        try:
            numbers = np.fromiter(map(self.get, terms, repeat(-1)), np.int32, len(terms))
        except TypeError as error:
            raise InputError(f"{EXPECTED}: {error}") from error
        missed: dict[Term, int] = {}
        for place in (numbers < 0).nonzero()[0].tolist():
            term = terms[place]
            if term not in missed:
                saved = self._find_saved(term)
                missed[term] = saved if saved >= 0 else self.size + len(missed)
            numbers[place] = missed[term]
        return numbers

    def term(self, number: int) -> Term:
        if number >= len(self._numbers):
            return self._unsaved[number - len(self._numbers)]
        *run, name = (part.decode(errors="surrogatepass") for part in self._saved(number).split(b"\xff"))
        return tuple(run[1:]) if run else name

    def save(self, folder: Path) -> None:
        spelled = list(map(_spelled, self._unsaved))
        lengths = np.fromiter(map(len, spelled), np.int64, len(spelled))
        checksums = np.concatenate([self._checksums, np.fromiter(map(crc32, spelled), np.uint32)])
        numbers = np.concatenate([self._numbers, np.arange(len(self._numbers), self.size, dtype=np.int32)])
        order = np.argsort(checksums)
        text = np.concatenate([self._text, np.frombuffer(b"".join(spelled), np.uint8)])
        edges = np.concatenate([self._edges, self._edges[-1] + np.cumsum(lengths)])
        for name, array in zip(_FILES, (text, edges, checksums[order], numbers[order]), strict=True):
            save_array(folder / f"vocabulary-{name}.npy", array)

    def _saved(self, number: int) -> bytes:
        return self._text[self._edges[number] : self._edges[number + 1]].tobytes()

    def _find_saved(self, term: Term) -> int:
        spelled = _spelled(term)
        if not len(self._numbers):
            return -1
        checksum = np.uint32(crc32(spelled))
        place = int(self._checksums.searchsorted(checksum))
        while place < len(self._checksums) and self._checksums[place] == checksum:
            number = int(self._numbers[place])
            if self._saved(number) == spelled:
                self[term] = number
                return number
            place += 1
        return -1


def _spelled(term: Term) -> bytes:
    """Byte 0xFF, which UTF-8 never holds, stands before and after each name of a run."""
    if isinstance(term, str):
        return term.encode(errors="surrogatepass")
    if isinstance(term, tuple):
        return b"\xff".join([b"", *map(_spelled, term), b""])
    raise InputError(f"{EXPECTED}, but {term!r} is no name.")
