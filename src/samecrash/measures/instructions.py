"""Processor instructions that Numba has no name for. LLVM finds each one's equivalent on any processor."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_LANES = 32


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, pointee: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments[0], arguments[1], cgutils.int8_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, keep_close, as_data])

    return types.void(array, types.intp), generate


def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(word), generate


def _masked_sum(_: Any, values: Any, words: Any, first: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        short = ir.IntType(16)
        vector, mask = ir.VectorType(short, _LANES), ir.VectorType(ir.IntType(1), _LANES)
        vectors = _address(context, builder, values, arguments[0], cgutils.int32_t(0), vector)
        masks = _address(context, builder, words, arguments[1], arguments[2], ir.IntType(_LANES))
        total = vector(None)
        for part in range(count.literal_value // _LANES):
            offset = [cgutils.int32_t(part)]
            chosen = builder.bitcast(builder.load(builder.gep(masks, offset)), mask)
            added = builder.add(total, builder.load(builder.gep(vectors, offset), align=2))
            total = builder.select(chosen, added, total)
        name, shape = f"llvm.vector.reduce.add.v{_LANES}i16", ir.FunctionType(short, [vector])
        return builder.call(builder.module.declare_intrinsic(name, fnty=shape), [total])

    return types.uint16(values, words, types.intp, count), generate


signed = cast("Callable[[Any], int]", np.int64)
"""Numba compiles a function anew for each integer type, and for each constant, that it is called with."""
unsigned = cast("Callable[[Any], int]", np.uint32)
"""An unsigned index needs no test for being negative."""
prefetch = cast("Callable[[Any, Any], None]", intrinsic(_prefetch))
"""Start loading `array.flat[index]` into the cache."""
count_bits = cast("Callable[[Any], int]", intrinsic(_count_bits))
"""The number of set bits of a 64-bit integer."""
lowest_bit = cast("Callable[[Any], int]", intrinsic(_lowest_bit))
"""The place of the lowest set bit of a 64-bit integer that is not 0."""
masked_sum = cast("Callable[[Any, Any, Any, int], int]", intrinsic(prefer_literal=True)(_masked_sum))
"""The uint16 sum of those of `count` `values` whose bit is set, in the bits from `words.flat[first]` on."""
