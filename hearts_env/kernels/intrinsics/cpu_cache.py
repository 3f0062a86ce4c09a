"""Telling the CPU what to keep in its cache, for batches that do not fit."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hearts_env.kernels.intrinsics.vectors import INT, address, ask_for, load, store

LINE_BYTES = 64


def on_a_cache_line(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    """An empty array that starts where a cache line does."""
    room = np.empty(math.prod(shape) + LINE_BYTES, dtype)
    return room[-room.ctypes.data % LINE_BYTES // room.itemsize :][: math.prod(shape)].reshape(shape)


def _prefetcher(far: bool) -> Callable[[np.ndarray, int, int], None]:
    @intrinsic
    def fetch(typing: Any, array: Any, place: Any, size: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
            for line in range(0, size.literal_value, LINE_BYTES):
                ask_for(builder, start, line, far)
            return context.get_dummy_value()

        return (types.void(array, types.int64, size), build) if isinstance(size, types.IntegerLiteral) else None

    return fetch


# Each is called as `(array, place, size)`, and asks for so many bytes ahead of their use. Past the end is harmless.
prefetch, prefetch_from_memory = _prefetcher(far=False), _prefetcher(far=True)


@intrinsic
def stream_line(typing: Any, out: Any, start: Any, source: Any, first: Any) -> Any:
    """Copy a line to `out[start]`, where a cache line must begin, without first loading that line from memory."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        line = load(
            builder, address(context, builder, source, args[2], args[3]), 0, 8 * LINE_BYTES // out.dtype.bitwidth
        )
        written = store(builder, line, address(context, builder, out, args[0], args[1]), 0)
        written.align = LINE_BYTES
        written.set_metadata("nontemporal", builder.module.add_metadata([INT(1)]))
        return context.get_dummy_value()

    return types.void(out, types.int64, source, types.int64), build


@intrinsic
def finish_streaming(typing: Any) -> Any:
    """Put the streamed lines before any later write, as other threads see them."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if context.codegen().magic_tuple()[0].startswith("x86_64"):  # Where a plain fence need not cover them.
            builder.call(
                builder.module.declare_intrinsic("llvm.x86.sse.sfence", fnty=ir.FunctionType(ir.VoidType(), [])), []
            )
        return context.get_dummy_value()

    return types.void(), build
