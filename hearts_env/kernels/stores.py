"""Quick writes into flat, contiguous arrays, which is where a step spends most of its time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

_BITS_OF_BYTE = np.arange(256)[:, None] >> np.arange(8) & 1


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def put(typing: Any, out: Any, index: Any, value: Any) -> Any:
    """`out[index] = value`, without the test for a negative index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, out, args[0], args[1]))
        return context.get_dummy_value()

    return (types.void(out, types.int64, out.dtype), build) if out.layout == "C" else None


def _bit_writer(bits: int) -> Callable[[np.ndarray, int, int], None]:
    """Copies eight numbers at a time from a table: a loop over the set bits would mispredict its end."""

    @intrinsic
    def write_bits(typing: Any, out: Any, start: Any, cards: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            target, word = _address(context, builder, out, args[0], args[1]), args[2].type
            table_type = types.Array(out.dtype, 2, "C")
            table = context.make_constant_array(builder, table_type, _BITS_OF_BYTE.astype(as_dtype(out.dtype)))
            for first in range(0, bits, 8):
                lanes = ir.VectorType(context.get_data_type(out.dtype), min(8, bits - first)).as_pointer()
                byte = builder.and_(builder.lshr(args[2], word(first)), word(255))
                source = _address(context, builder, table_type, table, builder.mul(byte, word(8)))
                values = builder.load(builder.bitcast(source, lanes), align=1)
                builder.store(values, builder.bitcast(builder.gep(target, [word(first)]), lanes), align=1)
            return context.get_dummy_value()

        return (types.void(out, types.int64, types.int64), build) if out.layout == "C" else None

    return write_bits


# Each is called as `(out, start, bits)`, and writes a zero or a one for each bit from `out[start]` on.
write_suits = _bit_writer(4)
write_ranks = _bit_writer(13)
write_face = _bit_writer(17)
write_marks = _bit_writer(34)
write_plane = _bit_writer(52)
write_actions = _bit_writer(54)


@intrinsic
def prefetch(typing: Any, array: Any, row: Any, size: Any) -> Any:
    """Ask for the first `size` bytes of a row ahead of their use. A row past the end is harmless."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", [byte], ir.FunctionType(ir.VoidType(), [byte, *[flag] * 3])
        )
        start = builder.bitcast(_address(context, builder, array, args[0], args[1]), byte)
        for line in range(0, size.literal_value, 64):
            builder.call(hint, [builder.gep(start, [args[1].type(line)]), flag(1), flag(3), flag(1)])
        return context.get_dummy_value()

    return (types.void(array, types.int64, size), build) if isinstance(size, types.IntegerLiteral) else None
