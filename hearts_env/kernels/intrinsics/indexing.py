"""Reaching into flat arrays without Numba's tests, and arrays that need no allocation."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hearts_env.kernels.intrinsics.vectors import AHEAD, WORD, address, ask_for


@intrinsic
def index(typing: Any, number: Any) -> Any:
    """A number that is never negative, as an index. It is unsigned, which spares a test at each use."""
    return types.uint64(types.int64), lambda context, builder, signature, args: args[0]


@intrinsic
def loop_index(typing: Any, number: Any) -> Any:
    """`index` for a loop's counter, which it hides from LLVM.

    LLVM would vectorise a loop of four rounds, and give a loop over tables a counter in memory for each field.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.asm(ir.FunctionType(WORD, [WORD]), "", "=r,0", args, side_effect=False)

    return types.uint64(types.int64), build


@intrinsic
def put(typing: Any, out: Any, index: Any, value: Any) -> Any:
    """`out[index] = value`, without the test for a negative index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.pack_value(builder, out.dtype, args[2], address(context, builder, out, args[0], args[1]))
        return context.get_dummy_value()

    return (types.void(out, types.int64, out.dtype), build) if out.layout == "C" else None


@intrinsic
def append(typing: Any, out: Any, start: Any, values: Any) -> Any:
    """Write a tuple of numbers of any types from `out[start]` on, and return the place after them."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = address(context, builder, out, args[0], args[1])
        ask_for(builder, target, AHEAD)
        for place, kind in enumerate(values):
            value = context.cast(builder, builder.extract_value(args[2], place), kind, out.dtype)
            builder.store(value, builder.gep(target, [args[1].type(place)]))
        return builder.add(args[1], args[1].type(len(values)))

    return (types.int64(out, types.int64, values), build) if out.layout == "C" else None


@intrinsic
def arguments_do_not_overlap(typing: Any) -> Any:
    """Promise it for the records and arrays of the calling helper. Or each write makes it read all its fields again."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for argument in builder.function.args:
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")
        return context.get_dummy_value()

    return types.void(), build


@intrinsic
def on_the_stack(typing: Any, shape: Any, dtype: Any) -> Any:
    """An empty array of 8-byte numbers, of a constant shape. It lasts until the function that asked for it returns."""
    if not all(isinstance(side, types.IntegerLiteral) for side in shape):
        return None
    sides, kind = [side.literal_value for side in shape], types.Array(dtype.instance_type, len(shape), "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, data = (
            context.make_array(kind)(context, builder),
            cgutils.alloca_once(builder, context.get_data_type(kind.dtype), math.prod(sides)),
        )
        data.align = 64
        strides = [WORD(8 * math.prod(sides[axis + 1 :])) for axis in range(len(sides))]
        context.populate_array(
            array, data=data, shape=list(map(WORD, sides)), strides=strides, itemsize=8, meminfo=None
        )
        return array._getvalue()

    return kind(shape, dtype), build
