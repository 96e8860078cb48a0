"""Each project's matcher, kept in step with the database."""

import logging
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from samecrash.errors import InputError
from samecrash.storage.ledger import Ledger
from samecrash.storage.rows import unpack_frames
from samecrash.store.cache import Cache
from samecrash.store.hash_model import usable

if TYPE_CHECKING:
    from samecrash.hashing import DeepLSH
    from samecrash.triage.matcher import Matcher
    from samecrash.triage.weights import Weights

# Fewer rows than this are read from the database faster than a cache is written.
WORTH_SAVING = 1_000
_ROWS_AT_ONCE = 5_000
_SLOW_CATCH_UP = 50_000
_SLOW_SECONDS = 2

log = logging.getLogger("samecrash")


@dataclass
class _Held:
    matcher: "Matcher"
    stamp: int
    saved_rows: int
    key: str


class Matchers:
    """Loads nothing, Numba included, until a ranking is needed."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._held: dict[int, _Held] = {}
        self._weights: bytes | None = None
        self.model: bytes | None = None
        self._family: list[DeepLSH | None] = []
        self.erasures = 0

    def configure(self, weights: bytes | None, model: bytes | None) -> None:
        if model != self.model:
            self._held.clear()
            self._family.clear()
        self._weights, self.model = weights, model
        for held in self._held.values():
            held.matcher.weights = self.weights()

    def weights(self) -> "Weights":
        from samecrash.triage.weights import Weights

        if self._weights:
            try:
                return Weights.from_json(self._weights.decode())
            except InputError as error:
                log.warning("Ranking with the default weights: %s Run `samecrash fit`.", error)
        return Weights.default()

    def family(self) -> "DeepLSH | None":
        if not self._family:
            self._family.append(usable(self.model))
        return self._family[0]

    def current(self, ledger: Ledger) -> "Matcher":
        """The matcher with exactly the ledger's variants."""
        held = self._held.pop(ledger.project.id, None)
        if held is None or not _has_seen(ledger, len(held.matcher), held.stamp):
            held = self._load(ledger)
        if (behind := ledger.variant_count - len(held.matcher)) > 0:
            if behind > _SLOW_CATCH_UP:
                log.info("Indexing %s stored traces. Later runs start from a cache.", f"{behind:,}")
            started, rows = time.monotonic(), ledger.variants_from(len(held.matcher))
            while batch := list(islice(rows, _ROWS_AT_ONCE)):
                held.matcher.add(
                    [unpack_frames(frames) for frames, _ in batch], [profile for _, profile in batch]
                )
            held.stamp = ledger.newest_stamp
            if time.monotonic() - started > _SLOW_SECONDS:
                # A few rows can bring a refresh of the statistics. Spare the next process that.
                held.saved_rows = 0
        # Put back last, so that an interruption leaves no half-updated matcher behind.
        self._held[ledger.project.id] = held
        return held.matcher

    def keep_up(self, ledger: Ledger) -> None:
        """Give a matcher in use the ledger's new variants now, which saves reading them back."""
        if (held := self._held.get(ledger.project.id)) and len(held.matcher) < ledger.variant_count:
            self.current(ledger)

    def unsaved(self) -> set[int]:
        return {
            project
            for project, held in self._held.copy().items()
            if len(held.matcher) - held.saved_rows >= WORTH_SAVING
        }

    def save(self, ledger: Ledger) -> None:
        matcher = self.current(ledger)
        held = self._held[ledger.project.id]
        # One from before a deletion still ranks rightly, but holds frame names that must not reach the disk.
        if held.key == self._key() and len(matcher) - held.saved_rows >= WORTH_SAVING:
            self._cache.save(ledger.project.id, held.key, len(matcher), held.stamp, matcher.save)

    def mark_saved(self, project: int) -> None:
        if held := self._held.get(project):
            held.saved_rows = len(held.matcher)

    def erase_cache(self, project: int) -> None:
        self._cache.drop(project)

    def _key(self) -> str:
        return f"{self.erasures}/{zlib.crc32(self.model) if self.model and self.family() else 'exact'}"

    def _load(self, ledger: Ledger) -> _Held:
        from samecrash.triage.matcher import Matcher

        key, weights, family = self._key(), self.weights(), self.family()
        for folder, stamp in self._cache.find(
            ledger.project.id, key, lambda rows, stamp: _has_seen(ledger, rows, stamp)
        ):
            with suppress(OSError, ValueError):
                matcher = Matcher.load(folder, weights, family)
                return _Held(matcher, stamp, len(matcher), key)
        return _Held(Matcher(weights, family), 0, 0, key)


def _has_seen(ledger: Ledger, rows: int, stamp: int) -> bool:
    """Whether `rows` variants ending in `stamp` begin this ledger, and not some other past."""
    return rows == 0 or ledger.stamp_at(rows - 1) == stamp
