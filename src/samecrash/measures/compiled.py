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


def _masked_sum(_: Any, values: Any, words: Any, first: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, single = 16, ir.FloatType()
        vector, mask = ir.VectorType(single, lanes), ir.VectorType(ir.IntType(1), lanes)
        vectors = builder.bitcast(
            context.make_array(values)(context, builder, arguments[0]).data, vector.as_pointer()
        )
        start = builder.gep(context.make_array(words)(context, builder, arguments[1]).data, [arguments[2]])
        masks = builder.bitcast(start, ir.IntType(lanes).as_pointer())
        totals = [vector(None)] * 4
        for part in range(count.literal_value // lanes):
            offset = [cgutils.int32_t(part)]
            chosen = builder.bitcast(builder.load(builder.gep(masks, offset)), mask)
            added = builder.fadd(totals[0], builder.load(builder.gep(vectors, offset), align=4))
            totals = [*totals[1:], builder.select(chosen, added, totals[0])]
        shape = ir.FunctionType(single, [single, vector])
        add_lanes = cgutils.get_or_insert_function(
            builder.module, shape, f"llvm.vector.reduce.fadd.v{lanes}f32"
        )
        total = builder.fadd(builder.fadd(*totals[:2]), builder.fadd(*totals[2:]))
        return builder.call(add_lanes, [single(0), total], fastmath=("reassoc",))

    return types.float32(values, words, types.intp, count), generate


prefetch = cast("Callable[[Any, Any], None]", intrinsic(_prefetch))
"""In a kernel: start loading `array.flat[index]` into the cache."""
count_bits = cast("Callable[[Any], int]", intrinsic(_count_bits))
"""In a kernel: the number of set bits of a 64-bit integer."""
masked_sum = cast("Callable[[Any, Any, Any, int], float]", intrinsic(prefer_literal=True)(_masked_sum))
"""In a kernel: the sum of those of `count` float32 `values` whose bit is set, from `words.flat[first]` on."""
