"""Pieces of LLVM code for intrinsics that work on several numbers at once."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

BYTE, INT, WORD, FLOAT = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()
AHEAD = 2048  # Bytes. Rows are worked on one after another, so each asks for the cache lines this far on.


def has_avx512(context: Any) -> bool:
    return "+avx512bw" in context.codegen().magic_tuple()[2]


def call(builder: Any, name: str, result: Any, *args: Any, fastmath: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, fastmath=fastmath)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Of `array.flat[index]`. `NUMBA_BOUNDSCHECK` checks this too, as it does plain indexing."""
    fields = context.make_array(array_type)(context, builder, array)
    if numba.config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, index, fields.nitems)
    return builder.gep(fields.data, [index])


def load(builder: Any, start: Any, first: int, lanes: int) -> Any:
    return builder.load(_lanes_at(builder, start, first, lanes), align=1)


def store(builder: Any, values: Any, start: Any, first: int) -> Any:
    return builder.store(values, _lanes_at(builder, start, first, values.type.count), align=1)


def ask_for(builder: Any, start: Any, offset: int, far: bool = False) -> None:
    """Start loading the cache line so many bytes on. An address that is not ours is harmless.

    One that is `far` comes to the second-level cache. The first level can wait for too few lines from main memory.
    """
    line = builder.gep(builder.bitcast(start, BYTE.as_pointer()), [WORD(offset)])
    hint = builder.module.declare_intrinsic(
        "llvm.prefetch", [line.type], ir.FunctionType(ir.VoidType(), [line.type, *[INT] * 3])
    )
    builder.call(hint, [line, INT(0 if far else 1), INT(2 if far else 3), INT(1)])


def _lanes_at(builder: Any, start: Any, first: int, lanes: int) -> Any:
    return builder.bitcast(builder.gep(start, [WORD(first)]), ir.VectorType(start.type.pointee, lanes).as_pointer())


def splat(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, lanes)([0] * lanes))


def constant_table(builder: Any, name: str, numbers: np.ndarray) -> Any:
    """The address of these float32 or bytes. Unlike Numba's constants, they start on a cache line and exist once."""
    if name not in builder.module.globals:
        content = ir.ArrayType(BYTE, numbers.nbytes)(bytearray(numbers.tobytes()))
        table = ir.GlobalVariable(builder.module, content.type, name)
        table.initializer, table.global_constant, table.linkage, table.align = content, True, "linkonce_odr", 64
    return builder.bitcast(builder.module.globals[name], (BYTE if numbers.itemsize == 1 else FLOAT).as_pointer())
