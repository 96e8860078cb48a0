"""How kernels are compiled, and spread over threads."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast
from zlib import crc32

import numba
from numba.core import event

P = ParamSpec("P")
R = TypeVar("R")

# Without reference counts a kernel cannot allocate, but it compiles faster and its threads
# do not fight over the counts of the arrays they share.
_njit: Any = partial(numba.njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)
_PIECES_PER_THREAD = 16


def kernel(function: Callable[P, R], *, allocates: bool = False) -> Callable[P, R]:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk where possible."""
    # Numba names a cache after its function, and misses changes to callees and constants in other files.
    callees = [value.py_func for value in function.__globals__.values() if numba.extending.is_jitted(value)]
    packages = {Path(each.__code__.co_filename).parent for each in (function, *callees, kernel)}
    function.__qualname__ += f"_{sum(map(_checksum, packages)):x}"
    try:
        return cast("Callable[P, R]", _njit(function, _nrt=allocates, cache=True))
    except RuntimeError:  # Numba can write neither beside the source nor in the user's cache folder.
        return cast("Callable[P, R]", _njit(function, _nrt=allocates))


def step(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call."""
    return cast("Callable[P, R]", _njit(function, no_cpython_wrapper=True))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A `step` of an inner loop, where a call would cost more than the work."""
    return cast("Callable[P, R]", _njit(function, no_cpython_wrapper=True, forceinline=True))


def spread(work: Callable[[int, int], object], count: int, least: int = 8) -> None:
    """Call `work(start, stop)` on pieces of `range(count)`, each of at least `least`, on every core.

    The threads end with the call. Numba's own threading layers are never started, because some of
    them abort under a server's threads and others after a fork.
    """
    threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    pieces = min(threads * _PIECES_PER_THREAD, count // least)
    if threads == 1 or pieces < 2:
        work(0, count)
        return
    edges = [count * piece // pieces for piece in range(pieces + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, edges, edges[1:]))


@cache
def _checksum(package: Path) -> int:
    return crc32(b"".join(file.read_bytes() for file in sorted(package.glob("*.py"))))


@cache
def _announce() -> None:
    logging.getLogger("samecrash").info(
        "Compiling the kernels. This happens once, and takes about 10 seconds."
    )


class _Announcer(event.Listener):
    """Numba raises this event only for what its cache lacks."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].__module__.startswith("samecrash."):
            _announce()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
