"""How kernels are compiled, and spread over threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

P = ParamSpec("P")
R = TypeVar("R")

# Without reference counts a kernel cannot allocate, but it compiles faster and its threads
# do not fight over the counts of the arrays they share.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_PIECES_PER_THREAD = 8


def kernel(function: Callable[P, R], *, allocates: bool = False) -> Callable[P, R]:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk where possible."""
    options = _OPTIONS | {"_nrt": allocates}
    try:
        return cast("Callable[P, R]", numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Numba can write neither beside the source nor in the user's cache folder.
        return cast("Callable[P, R]", numba.njit(**options)(function))


def step(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call."""
    return cast("Callable[P, R]", numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A `step` of an inner loop, where a call would cost more than the work."""
    return cast("Callable[P, R]", numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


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


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], shape)
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, keep_close, as_data])

    return types.void(array, types.intp), generate


def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


prefetch = cast("Callable[[Any, Any], None]", intrinsic(_prefetch))
"""In a kernel: start loading `array.flat[index]` into the cache."""
count_bits = cast("Callable[[Any], int]", intrinsic(_count_bits))
"""In a kernel: the number of set bits of a 64-bit integer."""
