"""Quick writes into flat, contiguous arrays, which is where a step spends most of its time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hearts_env.cards import ACTIONS
from hearts_env.kernels.intrinsics.vectors import (
    AHEAD,
    BYTE,
    FLOAT,
    INT,
    WORD,
    address,
    ask_for,
    call,
    constant_table,
    has_avx512,
    load,
    splat,
    store,
)

_CARDS = np.arange(52)
_FACES = np.zeros((256, 32), np.float32)  # By a card's byte, so NO_CARD is the last row.
_FACES[_CARDS, _CARDS // 13] = _FACES[_CARDS, 4 + _CARDS % 13] = 1


def _spread(context: Any, builder: Any, target: Any, bits: int, bits_from: Callable[[int, int], Any]) -> None:
    """Write a number for each bit, several at a time: a loop over the set bits would mispredict its end.

    `bits_from(first, count)` gives a number whose lowest bits are those.
    """
    if target.type.pointee == BYTE:
        _spread_to_bytes(builder, target, bits, bits_from)
    elif has_avx512(context):
        _spread_by_masks(builder, target, bits, bits_from)
    else:
        _spread_by_products(builder, target, bits, bits_from)


def _spread_to_bytes(builder: Any, target: Any, bits: int, bits_from: Callable[[int, int], Any]) -> None:
    """The last write overlaps the one before it, so that all have a register's width."""
    lanes = min(32, 1 << bits.bit_length() - 1)
    for first in sorted({*range(0, bits - lanes, lanes), bits - lanes}):
        flags = builder.bitcast(
            builder.trunc(bits_from(first, 64), ir.IntType(lanes)), ir.VectorType(ir.IntType(1), lanes)
        )
        if first == 0:
            ask_for(builder, target, AHEAD)
        store(builder, builder.zext(flags, ir.VectorType(BYTE, lanes)), target, first)


def _spread_by_masks(builder: Any, target: Any, bits: int, bits_from: Callable[[int, int], Any]) -> None:
    for first in range(0, bits, 16):
        lanes = min(bits - first, 16)
        flags, floats = ir.VectorType(ir.IntType(1), lanes), ir.VectorType(FLOAT, lanes)
        chosen = builder.bitcast(builder.trunc(bits_from(first, 16), ir.IntType(lanes)), flags)
        ask_for(builder, target, 4 * first + AHEAD)
        store(builder, builder.select(chosen, floats([1.0] * lanes), floats([0.0] * lanes)), target, first)


def _spread_by_products(builder: Any, target: Any, bits: int, bits_from: Callable[[int, int], Any]) -> None:
    """Each lane keeps one of 24 bits, and multiplies it into the pattern of 1.0, which is 127 << 23."""
    for base in range(0, bits, 24):
        part = builder.trunc(bits_from(base, 32), INT)
        for first in range(base, min(base + 24, bits), 8):
            places = range(first - base, min(first + 8, bits) - base)
            lanes = ir.VectorType(INT, len(places))
            kept = builder.and_(splat(builder, part, len(places)), lanes([1 << place for place in places]))
            ones = builder.mul(kept, lanes([127 << 23 - place for place in places]))
            if first % 16 == 0:
                ask_for(builder, target, 4 * first + AHEAD)
            store(builder, builder.bitcast(ones, ir.VectorType(FLOAT, len(places))), target, first)


def _bit_writer(bits: int) -> Callable[[np.ndarray, int, int], None]:
    @intrinsic
    def write_bits(typing: Any, out: Any, start: Any, cards: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            target = address(context, builder, out, args[0], args[1])
            _spread(context, builder, target, bits, lambda first, _: builder.lshr(args[2], WORD(first)))
            return context.get_dummy_value()

        return (types.void(out, types.int64, types.int64), build) if _takes_numbers(out) else None

    return write_bits


# Each is called as `(out, start, bits)`, and writes a zero or a one for each bit from `out[start]` on.
write_suits = _bit_writer(4)
write_ranks = _bit_writer(13)
write_sixteen = _bit_writer(16)
write_marks = _bit_writer(34)
write_plane = _bit_writer(52)
write_actions = _bit_writer(ACTIONS)


@intrinsic
def write_plane_of(typing: Any, out: Any, start: Any, piles: Any, seat: Any) -> Any:
    """`write_plane` for `piles[seat]`. Lanes are filled quicker from memory than from a register."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pile = builder.bitcast(address(context, builder, piles, args[2], args[3]), BYTE.as_pointer())

        def bits_from(first: int, count: int) -> Any:
            word, byte = ir.IntType(count), min(first, 64 - count) // 8  # So that the read stays within the pile.
            part = builder.load(builder.bitcast(builder.gep(pile, [WORD(byte)]), word.as_pointer()), align=1)
            return builder.lshr(part, word(first - 8 * byte))

        _spread(context, builder, address(context, builder, out, args[0], args[1]), 52, bits_from)
        return context.get_dummy_value()

    fits = _takes_numbers(out) and _is_flat(piles, types.int64)
    return (types.void(out, types.int64, piles, types.int64), build) if fits else None


@intrinsic
def write_face(typing: Any, out: Any, start: Any, card: Any) -> Any:
    """A card as a one-hot suit and a one-hot rank, or 17 zeros for NO_CARD. Bytes run 15 over."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = builder.mul(builder.zext(args[2], WORD), WORD(_FACES.shape[1]))
        face = builder.gep(constant_table(builder, f"hearts_faces_{out.dtype}", _FACES.astype(str(out.dtype))), [row])
        target = address(context, builder, out, args[0], args[1])
        if out.dtype == types.float32:
            ask_for(builder, target, AHEAD)
        for first, lanes in ((0, 16), (16, 1)) if out.dtype == types.float32 else ((0, 32),):
            store(builder, load(builder, face, first, lanes), target, first)
        return context.get_dummy_value()

    return (types.void(out, types.int64, types.int8), build) if _takes_numbers(out) else None


@intrinsic
def write_four(typing: Any, out: Any, start: Any, values: Any, seat: Any, scale: Any) -> Any:
    """Four seats' `values`, from this seat's round, each times `scale`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, floats = address(context, builder, values, args[2], WORD(0)), ir.VectorType(FLOAT, 4)
        if values.dtype.bitwidth <= 16:
            numbers = builder.sitofp(_from_seat(builder, load(builder, source, 0, 4), args[3]), floats)
        else:
            numbers = floats(ir.Undefined)
            for step in range(4):
                value = builder.load(builder.gep(source, [builder.and_(builder.add(args[3], WORD(step)), WORD(3))]))
                numbers = builder.insert_element(numbers, builder.sitofp(value, FLOAT), INT(step))
        scaled = builder.fadd(builder.fmul(numbers, splat(builder, args[4], 4)), floats([0.0] * 4))  # Never −0.0.
        store(builder, scaled, address(context, builder, out, args[0], args[1]), 0)
        return context.get_dummy_value()

    fits = _is_flat(out, types.float32)
    return (types.void(out, types.int64, values, types.int64, types.float32), build) if fits else None


@intrinsic
def write_four_bytes(typing: Any, out: Any, start: Any, values: Any, seat: Any, scale: Any, byte: Any) -> Any:
    """As `write_four`, but one byte of each whole number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        numbers, wholes = (
            load(builder, address(context, builder, values, args[2], WORD(0)), 0, 4),
            ir.VectorType(INT, 4),
        )
        numbers = (builder.sext if values.dtype.bitwidth < 32 else builder.trunc)(numbers, wholes)
        scaled = builder.bitcast(builder.mul(numbers, splat(builder, args[4], 4)), ir.VectorType(BYTE, 16))
        chosen = builder.shuffle_vector(scaled, scaled, wholes(list(range(byte.literal_value, 16, 4))))
        store(builder, _from_seat(builder, chosen, args[3]), address(context, builder, out, args[0], args[1]), 0)
        return context.get_dummy_value()

    fits = _is_flat(out, types.uint8) and isinstance(byte, types.IntegerLiteral)
    return (types.void(out, types.int64, values, types.int64, types.int32, byte), build) if fits else None


def _from_seat(builder: Any, four: Any, seat: Any) -> Any:
    """Four numbers that fit in one word, which a single instruction rotates."""
    width = four.type.element.width
    word = builder.bitcast(four, ir.IntType(4 * width))
    by = builder.trunc(builder.mul(seat, WORD(width)), word.type)
    return builder.bitcast(call(builder, f"llvm.fshr.i{4 * width}", word.type, word, word, by), four.type)


def _is_flat(array: Any, dtype: Any) -> bool:
    return array.layout == "C" and array.dtype == dtype


def _takes_numbers(array: Any) -> bool:
    return any(_is_flat(array, dtype) for dtype in (types.float32, types.uint8, types.int8))
