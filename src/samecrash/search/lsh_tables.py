"""Hash tables as sorted arrays, so that one table answers for every key length.

An entry is a key followed by a row number, and the key is a few bits of each of several functions. The
entries next to a query's place are those that share the most functions with it. Reading a fixed number of
them lowers K where traces are sparse, raises it in crowds, and bounds the work whatever a bucket holds.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from samecrash.errors import LimitError
from samecrash.hashing.codes import agreeing
from samecrash.hashing.tokens import MIX
from samecrash.measures import kernel, spread
from samecrash.measures.arrays import Array, load_array, save_array
from samecrash.measures.compiled import step
from samecrash.measures.instructions import prefetch

_ROW_BITS = 26
_KEY_BITS = 63 - _ROW_BITS
_LEVEL_BITS = (11, 6, 4, 4, 4, 4, 4)
_LEVEL_STEPS = (0, 1, 5, 15, 23, 35, 51)
"""From a table's first function to its others. Two tables seldom share more than one."""
_TABLES = 32
# Rows up to a multiple of this are in the old tables, and the rest in the recent ones. So the layout
# depends on the size alone, and a large merge is rare.
_OLD = 1 << 16
_IN_ORDER_PER_READ = 4
_AHEAD = 24
_CACHE_LINE = 64


class Layout(NamedTuple):
    functions: Array
    """(table, level, function): each level of a key is a hash of some functions."""
    bits: Array
    """The bits of each level. Entries that differ in the first are never read."""
    batch: int
    """Rows enter the tables this many at a time. Until then their codes are compared one by one."""

    @classmethod
    def adaptive(cls, functions: int) -> "Layout":
        firsts = np.arange(tables := min(_TABLES, functions)) * (functions // tables)
        members = (firsts[:, None] + np.array(_LEVEL_STEPS)) % functions
        return cls(members[..., None], np.array(_LEVEL_BITS), batch=512)

    @classmethod
    def fixed(cls, tables: int, key_length: int) -> "Layout":
        """The textbook (L, K) tables."""
        return cls(
            np.arange(tables * key_length).reshape(tables, 1, key_length), np.array([_KEY_BITS]), batch=1
        )

    def keys(self, codes: Array) -> Array:
        keys = np.empty((len(self.functions), len(codes)), np.int64)
        spread(
            lambda start, stop: _keys(codes, start, stop, self.functions, self.bits, keys),
            len(codes),
            least=4096,
        )
        return keys


class Tables:
    def __init__(self, layout: Layout, functions: int) -> None:
        self.layout, self.size = layout, 0
        self.codes: Array = np.zeros((0, functions), np.uint16)
        self._old: Array = np.zeros((len(layout.functions), 0), np.int64)
        self._recent = self._old

    def add(self, codes: Array) -> None:
        size = self.size + len(codes)
        if size >> _ROW_BITS:
            raise LimitError(f"A hashed index holds fewer than {1 << _ROW_BITS:,} traces.")
        if size > len(self.codes):
            self.codes = _enlarged(self.codes[: self.size], size + size // 2)
        self.codes[self.size : size], self.size = codes, size
        if (old := size - size % _OLD) > self._old.shape[1]:
            self._old, self._recent = (
                self._merged(self._old, self._old.shape[1], old),
                self._recent[:, :0].copy(),
            )
        if (recent := size - size % self.layout.batch) > old + self._recent.shape[1]:
            self._recent = self._merged(self._recent, old + self._recent.shape[1], recent)

    def nearest(self, queries: Array, count: int, reads: int, least: int) -> Array:
        """For each query, up to `count` rows that agree with it on `least` codes or more, the most first.

        About `reads` entries of the tables are read for a query. The rows are padded with -1.
        """
        parts, tables = (self._old, self._recent), len(self._old)
        # Comparing a row in order costs a fraction of reading it through a table.
        if self.layout.batch > 1 and self.size <= _IN_ORDER_PER_READ * reads:
            parts = (self._old[:, :0].copy(),) * 2
        sizes, reach = np.array([part.shape[1] for part in parts]), -(-reads // tables)
        # The recent tables get more than their share, since neighbours often arrive together.
        reaches = np.minimum(sizes, np.maximum(reach * sizes // max(sizes.sum(), 1), reach // 4 + 1))
        room = reaches.sum() * tables + self.size - sizes.sum() + _AHEAD + 1
        keys, limit = self.layout.keys(queries).T.copy(), 1 << int(63 - self.layout.bits[0])
        codes, rows = self.codes[: self.size], np.full((len(queries), count), -1, np.int32)

        def work(start: int, stop: int) -> None:
            some, lengths = slice(start, stop), (tables, room, room, queries.shape[1] + 1)
            scratch = _Scratch(
                np.zeros(self.size // 8 + 1, np.uint8), *(np.zeros(n, np.int64) for n in lengths)
            )
            _probe(queries[some], keys[some], parts, reaches, limit, codes, least, scratch, rows[some])

        spread(work, len(queries), least=16)
        return rows

    def save(self, folder: Path) -> None:
        save_array(folder / "lsh-codes.npy", self.codes, self.size)
        save_array(folder / "lsh-old.npy", self._old)
        save_array(folder / "lsh-recent.npy", self._recent)

    def restore(self, folder: Path, size: int) -> None:
        codes, old, recent = (load_array(folder / f"lsh-{name}.npy") for name in ("codes", "old", "recent"))
        tables = len(self._old)
        due = (
            self.codes.shape[1:],
            (tables, size - size % _OLD),
            (tables, size % _OLD - size % self.layout.batch),
        )
        if len(codes) < size or (codes.shape[1:], old.shape, recent.shape) != due:
            raise ValueError("its hash tables do not fit its size")
        self.codes, self._old, self._recent, self.size = codes, old, recent, size

    def _merged(self, entries: Array, start: int, stop: int) -> Array:
        new = self.layout.keys(self.codes[start:stop])
        new |= np.arange(start, stop)
        spread(lambda first, last: new[first:last].sort(), len(new), least=1)
        if not entries.size:
            return new
        merged = np.concatenate([entries, new], axis=1)
        # The stable sort finds the two runs, and merges them in one pass.
        spread(lambda first, last: merged[first:last].sort(kind="stable"), len(new), least=1)
        return merged


def _enlarged(codes: Array, rows: int) -> Array:
    """A copy with more rows. It starts on a cache line, so that 64 codes lie on two lines, not three."""
    cells = rows * codes.shape[1]
    room = np.zeros(cells + _CACHE_LINE, np.uint16)
    larger = room[-room.ctypes.data % (2 * _CACHE_LINE) // 2 :][:cells].reshape(rows, -1)
    larger[: len(codes)] = codes
    return larger


class _Scratch(NamedTuple):
    seen: Array
    places: Array
    rows: Array
    agreed: Array
    tally: Array


@kernel
def _keys(codes: Array, start: int, stop: int, functions: Array, bits: Array, keys: Array) -> None:
    for block in range(start, stop, 128):
        for table in range(len(functions)):
            for row in range(block, min(block + 128, stop)):
                key = 0
                for level in range(len(bits)):
                    mixed = 0
                    for member in range(functions.shape[2]):
                        mixed = (
                            (mixed ^ (mixed >> 29)) + codes[row, functions[table, level, member]] + 1
                        ) * MIX
                    key = (key << bits[level]) | ((mixed >> (64 - bits[level])) & ((1 << bits[level]) - 1))
                keys[table, row] = key << _ROW_BITS


@kernel
def _probe(
    queries: Array,
    keys: Array,
    parts: tuple[Array, Array],
    reaches: Array,
    limit: int,
    codes: Array,
    least: int,
    scratch: _Scratch,
    best_rows: Array,
) -> None:
    seen, places, rows, agreed, tally = scratch
    functions, wanted = codes.shape[1], best_rows.shape[1]
    for query in range(len(queries)):
        found = 0
        for row in range(len(codes) - 1, parts[0].shape[1] + parts[1].shape[1] - 1, -1):
            rows[found] = row
            found += 1
        for part in (1, 0):
            found += _read(parts[part], keys[query], len(codes), reaches[part], limit, places, rows[found:])

        kept = _compare(queries[query], codes, found, wanted, least, scratch)
        # A counting sort, best first.
        total = 0
        for count in range(functions, -1, -1):
            tally[count], total = total, total + tally[count]
        for at in range(kept):
            seen[rows[at] >> 3] = 0
            place = tally[agreed[at]]
            if place < wanted:
                tally[agreed[at]] += 1
                best_rows[query, place] = rows[at]


@step
def _compare(query: Array, codes: Array, found: int, wanted: int, floor: int, scratch: _Scratch) -> int:
    """Keep the distinct rows that may be among the `wanted` best, and return their number.

    `floor` rises as the list fills, so most rows cost one comparison and no store.
    """
    seen, _, rows, agreed, tally = scratch
    tally[:] = 0
    kept = above_floor = 0
    for at in range(found):
        for line in range(0, len(query), _CACHE_LINE // 2):
            prefetch(codes, rows[at + _AHEAD] * len(query) + line)
        row = rows[at]
        count = agreeing(query, codes[row])
        if count < floor or seen[row >> 3] & (1 << (row & 7)):
            continue
        seen[row >> 3] |= 1 << (row & 7)
        rows[kept], agreed[kept] = row, count
        tally[count] += 1
        kept, above_floor = kept + 1, above_floor + 1
        if above_floor == wanted:
            for level in range(floor, len(tally)):
                floor, above_floor = level + 1, above_floor - tally[level]
                if tally[level]:
                    break
    return kept


@step
def _read(entries: Array, keys: Array, size: int, reach: int, limit: int, places: Array, rows: Array) -> int:
    """Put the rows of each table's `reach` entries nearest its key in `rows`, and return their number."""
    tables, length, found = len(keys), entries.shape[1], 0
    places[:] = 0
    # All tables are bisected in step, so that their cache misses overlap. Each aims at other rows of the
    # query's bucket, so that together they sample a giant one evenly.
    while length > 0:
        half = length >> 1
        for table in range(tables):
            aim = keys[table] | (size * (table + 1) // tables)
            places[table] += (length - half) * (entries[table, places[table] + half] < aim)
        length = half
    for table in range(tables):
        key = keys[table]
        start, last = max(places[table] - reach, 0), min(places[table], entries.shape[1] - reach)
        while start < last:
            middle = (start + last) >> 1
            before, after = entries[table, middle] ^ key, entries[table, middle + reach] ^ key
            if before >> _ROW_BITS == after >> _ROW_BITS == 0:
                before, after = places[table] - middle, middle + reach - places[table]
            if before > after:
                start = middle + 1
            else:
                last = middle
        for at in range(start, start + reach):
            if entries[table, at] ^ key < limit:
                rows[found] = entries[table, at] & ((1 << _ROW_BITS) - 1)
                found += 1
    return found
