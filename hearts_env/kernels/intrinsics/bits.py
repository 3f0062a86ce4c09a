"""Counting and finding the set bits of an int64, or of each in a quad."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hearts_env.kernels.intrinsics.quads import WHOLES, count_in_each, highest_in_each

_FALSE = ir.Constant(ir.IntType(1), 0)
_SLOW_TO_DEPOSIT = ("bdver4", "znver1", "znver2")  # These run the `pdep` instruction in microcode.


@intrinsic
def count(typing: Any, cards: Any) -> Any:
    if cards == WHOLES:
        return WHOLES(WHOLES), lambda context, builder, signature, args: count_in_each(builder, *args)
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest(typing: Any, cards: Any) -> Any:
    """The card with the lowest number; 64 if there is none."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], _FALSE)


@intrinsic
def highest(typing: Any, cards: Any) -> Any:
    """The card with the highest number; −1 if there is none."""
    if cards == WHOLES:
        return WHOLES(WHOLES), lambda context, builder, signature, args: highest_in_each(builder, *args)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], _FALSE))

    return types.int64(types.int64), build


@intrinsic
def nth_card(typing: Any, cards: Any, place: Any) -> Any:
    """The card with `place` cards below it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, cpu, features = context.codegen().magic_tuple()
        if "+bmi2" not in features or cpu in _SLOW_TO_DEPOSIT:
            return context.compile_internal(builder, _nth_card_by_halving, signature, args)
        word = args[0].type
        deposit = builder.module.declare_intrinsic("llvm.x86.bmi.pdep.64", fnty=ir.FunctionType(word, [word, word]))
        return builder.cttz(builder.call(deposit, [builder.shl(word(1), args[1]), args[0]]), _FALSE)

    return types.int64(types.int64, types.int64), build


def _nth_card_by_halving(cards: int, place: int) -> int:
    card = 0
    for half in range(5, -1, -1):
        further = card + (1 << half)
        card += (count(cards & (1 << further) - 1) <= place) << half
    return card
