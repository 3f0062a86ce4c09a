"""A linear layer that skips its zero inputs. Everything is cut into tiles of 64 numbers, which fit the registers."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hearts_env.kernels.intrinsics.cpu_cache import LINE_BYTES
from hearts_env.kernels.intrinsics.indexing import index
from hearts_env.kernels.intrinsics.vectors import (
    AHEAD,
    FLOAT,
    INT,
    WORD,
    address,
    ask_for,
    has_avx512,
    load,
    splat,
    store,
)
from hearts_env.kernels.jit import helper

TILE = 64
_FLOATS = ir.VectorType(FLOAT, TILE)
_ZEROS = _FLOATS([0.0] * TILE)


def _call(builder: Any, name: str, result: Any, *args: Any, fastmath: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, fastmath=fastmath)


def _tiles(context: Any, builder: Any, signature: Any, args: Any, count: int) -> list[Any]:
    """The addresses of the first arguments, which are pairs of an array and a place in it."""
    return [address(context, builder, signature.args[at], args[at], args[at + 1]) for at in range(0, 2 * count, 2)]


def _rectified(builder: Any, tile: Any) -> Any:
    numbers = load(builder, tile, 0, TILE)
    return builder.select(builder.fcmp_ordered(">", numbers, _ZEROS), numbers, _ZEROS)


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
    """A bit for each number of a tile that is not zero or, to `rectify`, above it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (tile,) = _tiles(context, builder, signature, args, 1)
        for line in range(0, 4 * TILE, LINE_BYTES):
            ask_for(builder, tile, AHEAD + line)
        numbers = load(builder, tile, 0, TILE)
        # A float's bits, read as a whole number, have its sign. Without that sign they are above zero unless it is.
        whole = builder.bitcast(numbers, ir.VectorType(INT, TILE))
        kept = builder.and_(whole, splat(builder, builder.select(args[2], INT(-1), INT(2**31 - 1)), TILE))
        return builder.bitcast(builder.icmp_signed(">", kept, kept.type([0] * TILE)), WORD)

    return types.int64(inputs, types.int64, types.boolean), build


@intrinsic
def holds_two_tiles(typing: Any) -> Any:
    """Whether the registers do."""
    return types.boolean(), lambda context, builder, signature, args: ir.IntType(1)(has_avx512(context))


def _row_adder(tiles: int) -> Callable[..., None]:
    @intrinsic
    def add_rows(
        typing: Any, out: Any, at: Any, inputs: Any, first: Any, layer: Any, row: Any, bias: Any, apart: Any, live: Any
    ) -> Any:
        """Add each live input times its row of weights to tiles of `out`. They start at the `bias`, unless it is −1.

        Each tile's weights lie `apart` from the last one's.
        """

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            target, factors, rows = _tiles(context, builder, signature, args, 3)
            biases = builder.gep(rows, [builder.sub(args[6], args[5])])  # At −1 they are not read, so not checked.
            onto = builder.icmp_signed("<", args[6], WORD(0))
            totals, weights = [], []
            for tile in range(tiles):
                further = [builder.mul(args[7], WORD(tile))]
                start = builder.select(onto, builder.gep(target, [WORD(tile * TILE)]), builder.gep(biases, further))
                totals.append(cgutils.alloca_once_value(builder, load(builder, start, 0, TILE)))
                weights.append(builder.gep(rows, further))
            with _each_bit(builder, args[8]) as place:
                factor = splat(builder, builder.load(builder.gep(factors, [place])), TILE)
                for total, tile_rows in zip(totals, weights, strict=True):
                    weight = load(builder, builder.gep(tile_rows, [builder.mul(place, WORD(TILE))]), 0, TILE)
                    terms = factor, weight, builder.load(total)
                    builder.store(_call(builder, f"llvm.fmuladd.v{TILE}f32", _FLOATS, *terms), total)
            for tile, total in enumerate(totals):
                store(builder, builder.load(total), target, tile * TILE)
            return context.get_dummy_value()

        word = types.int64
        return types.void(out, word, inputs, word, layer, word, word, word, word), build

    return add_rows


add_to_tile, add_to_two_tiles = _row_adder(1), _row_adder(2)


@intrinsic
def add_rectified(typing: Any, out: Any, at: Any, more: Any, more_at: Any) -> Any:
    """A tile of `out` becomes `relu(out) + relu(more)`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tiles = _tiles(context, builder, signature, args, 2)
        store(builder, builder.fadd(*(_rectified(builder, tile) for tile in tiles)), tiles[0], 0)
        return context.get_dummy_value()

    return types.void(out, types.int64, more, types.int64), build


@intrinsic
def mix(
    typing: Any, out: Any, at: Any, table: Any, table_at: Any, suit: Any, suit_at: Any, card: Any, card_at: Any
) -> Any:
    """A tile of `out` from three pairs of tiles, each a shift and a scale."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target, *pairs = _tiles(context, builder, signature, args, 4)
        shifts, scales = ([load(builder, pair, first, TILE) for pair in pairs] for first in (0, TILE))
        shift = builder.fadd(builder.fadd(shifts[0], shifts[1]), shifts[2])
        store(builder, builder.fadd(shift, builder.fmul(builder.fadd(scales[0], scales[1]), scales[2])), target, 0)
        return context.get_dummy_value()

    return types.void(out, types.int64, table, types.int64, suit, types.int64, card, types.int64), build


@intrinsic
def rectified_dot(typing: Any, inputs: Any, first: Any, weights: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        numbers, factors = _tiles(context, builder, signature, args, 2)
        terms = builder.fmul(_rectified(builder, numbers), load(builder, factors, 0, TILE))
        return _call(builder, f"llvm.vector.reduce.fadd.v{TILE}f32", FLOAT, FLOAT(0), terms, fastmath=("reassoc",))

    return types.float32(inputs, types.int64, weights, types.int64), build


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
) -> None:
    """`out = layer(inputs)` at these rows of flat arrays. It may `rectify` the inputs, or add `onto` what is there.

    Each row's inputs start at its entry of `sources` times `spacing`, and it reads up to a tile beyond their end.
    `layer` is `[tiles, 1 + inputs, TILE]`, with the bias first.
    """
    tiles, size = len(layer), layer.shape[1] - 1
    apart, stride = (size + 1) * TILE, 1 + (holds_two_tiles() and tiles % 2 == 0)
    for tile in range(0, tiles, stride):
        top = tile * apart
        for first in range(0, size, TILE):  # Outside the rows, so that these weights stay in the nearest cache.
            real = -1 if size - first >= TILE else (1 << size - first) - 1
            weights, bias = top + (1 + first) * TILE, -1 if onto or first else top
            live = live_inputs(inputs, sources[0] * spacing + first, rectify)
            for i in range(len(rows)):
                # Found a row ahead, so that the mispredicted end of each row's loop does not wait for it.
                row, following = rows[i], sources[index(min(i + 1, len(rows) - 1))]
                now, live = live & real, live_inputs(inputs, following * spacing + first, rectify)
                at, start = (row * tiles + tile) * TILE, sources[i] * spacing + first
                if holds_two_tiles() and stride == 2:
                    add_to_two_tiles(out, at, inputs, start, layer, weights, bias, apart, now)
                else:
                    add_to_tile(out, at, inputs, start, layer, weights, bias, apart, now)
