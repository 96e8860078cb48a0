"""Caches for the hot path, bounded together by the text they hold."""

from collections.abc import Callable, Hashable
from typing import Any, ClassVar, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_BUDGET = 48_000_000
_ENTRY_BYTES = 400


class Memo(dict[Key, Value]):
    """A hit is one dictionary look-up, so `map(memo.__getitem__, keys)` runs no Python code.

    `functools.lru_cache` counts entries, and would let a few huge names fill the memory.
    """

    _held: ClassVar[int] = 0
    _filled: ClassVar[dict[int, "Memo[Any, Any]"]] = {}

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        value = self._compute(key)
        if Memo._held > _BUDGET:
            filled, Memo._filled, Memo._held = Memo._filled, {}, 0
            for memo in list(filled.values()):
                memo.clear()
        Memo._held += _ENTRY_BYTES + len(str(key))
        Memo._filled[id(self)] = self
        self[key] = value
        return value
