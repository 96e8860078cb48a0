"""When an index's statistics change, and building for the change in the background."""

from collections.abc import Callable
from threading import Thread
from typing import Generic, TypeVar

T = TypeVar("T")

_GROWTH = 8
_DELAY = 64
_SMALL = 4096


def next_count(counted: int) -> int:
    """Statistics over the first `counted` traces give way to those over this many."""
    return counted + max(1, counted // _GROWTH)


def in_force_from(counted: int) -> int:
    """The size from which statistics over `counted` traces apply. The delay is the time to build for them."""
    return counted + (counted // _DELAY if counted >= _SMALL else 0)


def counted_at(size: int, counted: int) -> int:
    """How many traces the statistics cover at `size`, if they covered `counted` earlier."""
    while in_force_from(next_count(counted)) <= size:
        counted = next_count(counted)
    return counted


class Ahead(Generic[T]):
    """`build(counted)`, begun on a thread before it is needed."""

    def __init__(self, build: Callable[[int], T], counted: int) -> None:
        self.counted = counted
        self._build = build
        self._built: list[T] = []
        self._thread = Thread(target=lambda: self._built.append(build(counted)), daemon=True)
        self._thread.start()

    def result(self) -> T:
        self._thread.join()
        # A forked process has lost the thread, and builds for itself.
        return self._built[0] if self._built else self._build(self.counted)
