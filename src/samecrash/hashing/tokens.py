"""What a hash function sees of a trace: tokens of several kinds, each with its place and frequency.

Tokens are hashes of the names themselves, so a frame that no training trace held is as good as any.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from samecrash.errors import InputError
from samecrash.measures import Corpus, Frames, kernel
from samecrash.measures.arrays import Array
from samecrash.measures.instructions import signed
from samecrash.measures.vocabulary import EXPECTED, NOTHING, Term

FRAME, CLASS, PACKAGE, METHOD = range(4)


class Kind(NamedTuple):
    part: int = FRAME
    paired: bool = False
    """Whether the next frame is part of the token."""
    numbered: bool = False
    """Whether each repeat is a token of its own. Otherwise only the first occurrence is one."""
    depth_step: int = 0
    """How coarsely the position is part of the token. Below 0 it counts from the outermost frame."""


# Saved models refer to these by number.
KINDS = {
    "frame": Kind(),
    "repeat": Kind(numbered=True),
    "bigram": Kind(paired=True),
    "class": Kind(CLASS, numbered=True),
    "package": Kind(PACKAGE),
    "package-repeat": Kind(PACKAGE, numbered=True),
    "package-bigram": Kind(PACKAGE, paired=True),
    "method": Kind(METHOD, numbered=True),
    "depth": Kind(depth_step=1),
    "depth-4": Kind(numbered=True, depth_step=4),
    "depth-12": Kind(numbered=True, depth_step=12),
    "height": Kind(depth_step=-1),
}
_KIND_ROWS = np.array(list(KINDS.values()), np.int64)

# A token falls in one cell of each trait. Its weight is the product of what those cells hold.
TRAITS = {"depth": 64, "height": 64, "place": 16, "frequency": 64, "count": 16, "context": 3}
_DEPTH, _HEIGHT, _PLACE, FREQUENCY, COUNT, _CONTEXT, CELLS = np.cumsum([0, *TRAITS.values()]).tolist()
HOLDERS = 2 ** (np.arange(TRAITS["frequency"]) / 3)
"""About how many training traces held the tokens of each frequency cell."""
SLOTS = 1 << 16
NO_FREQUENCIES = np.zeros(1, np.uint8)
MIX = 0x3F58476D1CE4E5B9

_FRAMES_AT_ONCE = 16_384
_DOT, _TWO_COLONS = int.from_bytes(b"."), int.from_bytes(b"::")
_DEEPEST = 400
_SECOND_SLOT = 0x2545F491


def kind_numbers(*names: str) -> Array:
    return np.array([list(KINDS).index(name) for name in names])


def spans(starts: Array, lengths: Array) -> Array:
    """The ranges `start : start + length`, one after another."""
    return np.asarray(np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum()))


class Traces(NamedTuple):
    """Trace `i` is `frames[edges[i]:edges[i + 1]]`, never empty. A frame is a row of `names`."""

    names: Array
    """The hashes of each name's four parts."""
    letters: Array
    """For each name, a bit set of its runs of three letters."""
    frames: Array
    edges: Array

    @classmethod
    def of(cls, traces: Iterable[Frames]) -> "Traces":
        numbers: dict[Term, int] = defaultdict(count().__next__)
        try:
            filled = [trace if len(trace) else (NOTHING,) for trace in traces]
            frames = np.fromiter(map(numbers.__getitem__, chain.from_iterable(filled)), np.int32)
        except TypeError as error:
            raise InputError(f"{EXPECTED}: {error}") from error
        if any(issubclass(kind, str | bytes) for kind in set(map(type, filled))):
            raise InputError(f"{EXPECTED}, but one trace is text.")
        return cls(*_hash_names(list(numbers)), frames, np.cumsum([0, *map(len, filled)]))

    @classmethod
    def stored(cls, corpus: Corpus, rows: Array) -> "Traces":
        """Some rows of a corpus of frames."""
        *_, terms, edges = cls(np.zeros(0), np.zeros(0), corpus.coded.terms, corpus.coded.edges).take(rows)
        used, frames = np.unique(terms, return_inverse=True)
        return cls(*_hash_names(list(map(corpus.vocabulary.term, used.tolist()))), frames, edges)

    @property
    def size(self) -> int:
        return len(self.edges) - 1

    @property
    def owners(self) -> Array:
        """The trace that each position belongs to."""
        return np.repeat(np.arange(self.size), np.diff(self.edges))

    def take(self, rows: Array) -> "Traces":
        starts = self.edges[rows]
        lengths = self.edges[rows + 1] - starts
        return Traces(
            self.names, self.letters, self.frames[spans(starts, lengths)], np.append(0, np.cumsum(lengths))
        )

    def clipped(self) -> "Traces":
        """Without the middle of very deep traces, which is recursion as a rule."""
        lengths = np.diff(self.edges)
        if lengths.max(initial=0) <= _DEEPEST:
            return self
        kept = np.minimum(lengths, _DEEPEST)
        bottom = kept // 4
        starts, counts = np.c_[self.edges[:-1], self.edges[1:] - bottom], np.c_[kept - bottom, bottom]
        return Traces(
            self.names,
            self.letters,
            self.frames[spans(starts.ravel(), counts.ravel())],
            np.append(0, kept.cumsum()),
        )

    def pieces(self, start: int, stop: int) -> Iterator[tuple[slice, "Traces"]]:
        """Rows `start` to `stop`, in pieces whose tokens fit the processor's cache."""
        while start < stop:
            end = min(int(self.edges.searchsorted(self.edges[start] + _FRAMES_AT_ONCE)), stop)
            edges = self.edges[start : end + 1]
            yield (
                slice(start, end),
                Traces(self.names, self.letters, self.frames[edges[0] : edges[-1]], edges - edges[0]),
            )
            start = end


class Tokens(NamedTuple):
    hashes: Array
    """(kind, position); 0 where a position yields no token."""
    cells: Array
    """(kind, position, trait)"""


def tokenise(traces: Traces, kinds: Array, frequencies: Array = NO_FREQUENCIES) -> Tokens:
    shape = len(kinds), len(traces.frames)
    tokens = Tokens(np.zeros(shape, np.uint32), np.zeros((*shape, len(TRAITS)), np.uint8))
    parts = traces.names.take(traces.frames, axis=0)
    _tokenise(parts, traces.edges, _KIND_ROWS[kinds], frequencies, np.zeros(SLOTS, np.int32), *tokens)
    return tokens


def count_frequencies(traces: Traces) -> Array:
    """How many of the traces hold each token, as a count-min sketch of frequency cells."""
    kinds = kind_numbers("frame", "bigram", "class", "package", "package-bigram", "method")
    hashes = [tokenise(piece, kinds).hashes.ravel() for _, piece in traces.pieces(0, traces.size)]
    tokens, counts = np.unique(np.concatenate([[np.uint32(0)], *hashes]), return_counts=True)
    common = (counts > 1) & (tokens > 0)
    tokens = tokens[common].astype(np.int64)
    cells = (HOLDERS.searchsorted(1.1 * counts[common]) - 1).astype(np.uint8)
    sketch = np.zeros(1 << (12 * len(tokens)).bit_length(), np.uint8)
    for slots in (tokens >> 1, tokens * _SECOND_SLOT >> 24):
        np.maximum.at(sketch, slots & (len(sketch) - 1), cells)
    return sketch


def _hash_names(names: Sequence[Term]) -> tuple[Array, Array]:
    try:
        encoded = [
            b"" if name == NOTHING else str.encode(name, "utf-8", "surrogatepass")  # type: ignore[arg-type]
            for name in names
        ]
    except TypeError as error:
        raise InputError("A frame name must be text.") from error
    edges = np.cumsum([0, *map(len, encoded)])
    hashes, letters = np.empty((len(names), 4), np.uint32), np.zeros((len(names), 16), np.int64)
    _hash_parts(np.frombuffer(b"".join(encoded), np.uint8), edges, hashes, letters)
    return hashes, letters.view(np.uint64)


@kernel
def _hash_parts(text: Array, edges: Array, hashes: Array, letters: Array) -> None:
    """Parts end at `.` or `::`. A name with too few parts stands for its own class and package."""
    for name in range(len(edges) - 1):
        whole = method = owner = package = recent = 0
        for at in range(edges[name], edges[name + 1]):
            letter = signed(text[at])
            method = (method ^ letter) * 0x100000001B3
            recent = (recent << 8 | letter) & 0xFFFFFF
            bit = (recent * MIX >> 54) & 1023
            letters[name, bit >> 6] |= 1 << (bit & 63)
            if letter == _DOT or recent & 0xFFFF == _TWO_COLONS:
                package = owner if owner else whole
                owner, method = whole, 0
            whole = (whole ^ letter) * 0x100000001B3
        for part, value in enumerate(
            (whole, owner if owner else whole, package if package else whole, method)
        ):
            hashes[name, part] = ((value ^ (value >> 29)) + part + 1) * MIX >> 32


@kernel
def _tokenise(
    parts: Array, edges: Array, kinds: Array, frequencies: Array, counts: Array, hashes: Array, cells: Array
) -> None:
    mask = len(frequencies) - 1
    for kind in range(len(kinds)):
        part, paired, numbered, step = kinds[kind, 0], kinds[kind, 1], kinds[kind, 2], kinds[kind, 3]
        for trace in range(len(edges) - 1):
            start, length = edges[trace], edges[trace + 1] - edges[trace]
            stop = start + max(length - paired, 1)
            # `counts` holds each token's occurrences, by hash: those still to visit in its low 24 bits,
            # and those visited above them. The second pass leaves it all 0 again.
            for at in range(start, stop):
                token = np.int64(parts[at, part])
                if paired:
                    token = ((token << 31) + (parts[at + 1, part] if length > 1 else 0)) * MIX >> 32
                hashes[kind, at] = token | 1
                counts[(token >> 1) & (SLOTS - 1)] += 1
            for at in range(stop - 1, start - 1, -1):
                token, depth = np.int64(hashes[kind, at]), at - start
                slot = (token >> 1) & (SLOTS - 1)
                earlier, later = (counts[slot] & 0xFFFFFF) - 1, counts[slot] >> 24
                counts[slot] = (min(later + 1, 15) << 24) + earlier if earlier else 0
                if earlier and not numbered and not step:
                    hashes[kind, at] = 0
                    continue
                context = 0
                if depth:
                    context += parts[at, CLASS] == parts[at - 1, CLASS]
                    context += parts[at, PACKAGE] == parts[at - 1, PACKAGE]
                frequency = min(
                    frequencies[(token >> 1) & mask], frequencies[(token * _SECOND_SLOT >> 24) & mask]
                )
                cells[kind, at, 0] = _DEPTH + min(depth, 63)
                cells[kind, at, 1] = _HEIGHT + min(length - 1 - depth, 63)
                cells[kind, at, 2] = _PLACE + 16 * depth // length
                cells[kind, at, 3] = FREQUENCY + min(np.int64(frequency), 63)
                cells[kind, at, 4] = COUNT + min(earlier + later, 15)
                cells[kind, at, 5] = _CONTEXT + context
                extra = earlier << 20 if numbered else 0
                if step:
                    # Each token has its own cuts, so positions part more often the further apart they are.
                    extra += length - depth if step < 0 else (depth + (token >> 8) % step) // step + 1
                if extra:
                    hashes[kind, at] = ((token << 31) + extra) * MIX >> 32 | 1
