"""A linear layer that skips its zero inputs. Its outputs are cut into tiles, each of which fits the registers."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from hearts_env.kernels.intrinsics.cpu_cache import LINE_BYTES
from hearts_env.kernels.intrinsics.indexing import index
from hearts_env.kernels.intrinsics.vectors import FLOAT, INT, WORD, address, call, has_avx512, load, splat, store
from hearts_env.kernels.jit import helper

LINE = LINE_BYTES // 4  # Numbers in a cache line. A tile has whole lines.
WIDEST_TILE = 128 if has_avx512(cpu_target.target_context) else 112  # Of AVX2's 16 registers, 112 take 14.
SPAN = 64  # Inputs that are taken together, with a bit for each.


def _places(context: Any, builder: Any, signature: Any, args: Any, count: int) -> list[Any]:
    """The addresses of the first arguments, which are pairs of an array and a place in it."""
    return [address(context, builder, signature.args[at], args[at], args[at + 1]) for at in range(0, 2 * count, 2)]


def _rectified(builder: Any, numbers: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", numbers, numbers.type(None)), numbers, numbers.type(None))


@contextlib.contextmanager
def _each_bit(builder: Any, bits: Any) -> Iterator[Any]:
    """A loop over the places of the set bits."""
    rest = cgutils.alloca_once_value(builder, bits)
    check, body, end = (builder.append_basic_block(name) for name in ("check", "body", "end"))
    builder.branch(check)
    builder.position_at_end(check)
    left = builder.load(rest)
    builder.cbranch(builder.icmp_unsigned("!=", left, WORD(0)), body, end)
    builder.position_at_end(body)
    yield builder.cttz(left, cgutils.true_bit)
    builder.store(builder.and_(left, builder.sub(left, WORD(1))), rest)
    builder.branch(check)
    builder.position_at_end(end)


@intrinsic
def live_inputs(typing: Any, inputs: Any, start: Any, rectify: Any) -> Any:
    """A bit for each number of a span that is not zero or, to `rectify`, above it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (span,) = _places(context, builder, signature, args, 1)
        # A float's bits, read as a whole number, have its sign. Without that sign they are above zero unless it is.
        whole = builder.bitcast(load(builder, span, 0, SPAN), ir.VectorType(INT, SPAN))
        kept = builder.and_(whole, splat(builder, builder.select(args[2], INT(-1), INT(2**31 - 1)), SPAN))
        return builder.bitcast(builder.icmp_signed(">", kept, kept.type(None)), WORD)

    return types.int64(inputs, types.int64, types.boolean), build


@intrinsic
def add_rows(
    typing: Any, out: Any, at: Any, inputs: Any, first: Any, layer: Any, row: Any, bias: Any, width: Any, live: Any
) -> Any:
    """Add each live input times its row of weights to a tile of `out`. It starts at the `bias`, unless that is −1."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target, factors, rows = _places(context, builder, signature, args, 3)
        biases = builder.gep(rows, [builder.sub(args[6], args[5])])  # At −1 they are not read, so not checked.
        start = builder.select(builder.icmp_signed("<", args[6], WORD(0)), target, biases)
        for size in range(LINE, WIDEST_TILE + 1, LINE):  # A loop for each width, so that its sums stay in registers.
            with builder.if_then(builder.icmp_signed("==", args[7], WORD(size))):
                lines = range(0, size, LINE)
                totals = {at: cgutils.alloca_once_value(builder, load(builder, start, at, LINE)) for at in lines}
                with _each_bit(builder, args[8]) as place:
                    factor = splat(builder, builder.load(builder.gep(factors, [place])), LINE)
                    weights = builder.gep(rows, [builder.mul(place, WORD(size))])
                    for at, total in totals.items():
                        terms = factor, load(builder, weights, at, LINE), builder.load(total)
                        builder.store(call(builder, f"llvm.fmuladd.v{LINE}f32", factor.type, *terms), total)
                for at, total in totals.items():
                    store(builder, builder.load(total), target, at)
        return context.get_dummy_value()

    word = types.int64
    return types.void(out, word, inputs, word, layer, word, word, word, word), build


@intrinsic
def add_rectified(typing: Any, out: Any, at: Any, more: Any, more_at: Any) -> Any:
    """A line of `out` becomes `relu(out) + relu(more)`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lines = _places(context, builder, signature, args, 2)
        store(builder, builder.fadd(*(_rectified(builder, load(builder, at, 0, LINE)) for at in lines)), lines[0], 0)
        return context.get_dummy_value()

    return types.void(out, types.int64, more, types.int64), build


@intrinsic
def mix(
    typing: Any, out: Any, at: Any, table: Any, table_at: Any, suit: Any, suit_at: Any, card: Any, card_at: Any
) -> Any:
    """A line of `out` from three pairs of lines, each a shift and a scale."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target, *pairs = _places(context, builder, signature, args, 4)
        shifts, scales = ([load(builder, pair, first, LINE) for pair in pairs] for first in (0, LINE))
        shift = builder.fadd(builder.fadd(shifts[0], shifts[1]), shifts[2])
        store(builder, builder.fadd(shift, builder.fmul(builder.fadd(scales[0], scales[1]), scales[2])), target, 0)
        return context.get_dummy_value()

    return types.void(out, types.int64, table, types.int64, suit, types.int64, card, types.int64), build


@intrinsic
def rectified_dot(typing: Any, inputs: Any, first: Any, weights: Any, row: Any) -> Any:
    """Of one span. Where a weight is zero the input may be anything, even infinite."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        numbers, factors = (load(builder, at, 0, SPAN) for at in _places(context, builder, signature, args, 2))
        numbers = builder.select(builder.fcmp_ordered("==", factors, factors.type(None)), factors, numbers)
        terms = builder.fmul(_rectified(builder, numbers), factors)
        return call(builder, f"llvm.vector.reduce.fadd.v{SPAN}f32", FLOAT, FLOAT(0), terms, fastmath=("reassoc",))

    return types.float32(inputs, types.int64, weights, types.int64), build


@helper
def outputs_of(layer: np.ndarray) -> int:
    """With their padding."""
    return len(layer) * layer.shape[2]


@helper
def apply(
    layer: np.ndarray,
    inputs: np.ndarray,
    sources: np.ndarray,
    spacing: int,
    rows: np.ndarray,
    out: np.ndarray,
    rectify: bool,
    onto: bool,
    live: np.ndarray,
) -> None:
    """`out = layer(inputs)` at these rows of flat arrays. It may `rectify` the inputs, or add `onto` what is there.

    Each row's inputs start at its entry of `sources` times `spacing`, and it reads up to a span beyond their end.
    `layer` is `[tiles, 1 + inputs, width]`, with the bias first. `live` is scratch space.
    """
    tiles, size, width = len(layer), layer.shape[1] - 1, layer.shape[2]
    for first in range(0, size, SPAN):
        real = -1 if size - first >= SPAN else (1 << size - first) - 1
        for i in range(len(rows)):
            live[index(i)] = live_inputs(inputs, sources[index(i)] * spacing + first, rectify) & real
        for tile in range(tiles):  # Outside the rows, so that these weights stay in the nearest cache.
            top = tile * (1 + size) * width
            weights, bias = top + (1 + first) * width, -1 if onto or first else top
            for i in range(len(rows)):
                at, start = (rows[index(i)] * tiles + tile) * width, sources[index(i)] * spacing + first
                add_rows(out, at, inputs, start, layer, weights, bias, width, live[index(i)])
