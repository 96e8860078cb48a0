"""Working memory that is kept between calls, because touching fresh pages costs more than a search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import le
from typing import Generic, TypeVar

T = TypeVar("T")


class Spares(Generic[T]):
    """Lends each thread its own `make(*sizes)`, at least as large as it asks for."""

    def __init__(self, make: Callable[..., T]) -> None:
        self._make = make
        self._idle: list[tuple[list[int], T]] = []

    @contextmanager
    def borrow(self, *sizes: int) -> Iterator[T]:
        try:
            spare = self._idle.pop()
        except IndexError:
            spare = None
        if spare is None or not all(map(le, sizes, spare[0])):
            roomy = [2 * size for size in sizes]
            spare = roomy, self._make(*roomy)
        yield spare[1]
        self._idle.append(spare)
