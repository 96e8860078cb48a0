"""A cache for the hot path, bounded by the text it holds."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_CHARACTERS = 12_000_000
_ENTRY_COST = 200


class Memo(dict[Key, Value]):
    """A hit is one dictionary look-up, so `map(memo.__getitem__, keys)` runs no Python code.

    `functools.lru_cache` counts entries, and would let a few huge names fill the memory.
    """

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute
        self._held = 0

    def __missing__(self, key: Key) -> Value:
        value = self._compute(key)
        size = _ENTRY_COST + len(str(key))
        self._held += size
        if self._held > _CHARACTERS:
            self.clear()
            self._held = size
        self[key] = value
        return value
