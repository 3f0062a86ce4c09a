"""Sets of cards as bitboards: bit `card` of an int64. With two decks, a second board holds the cards there twice."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hearts_env.cards import CLUBS, HEARTS, QUEEN_OF_SPADES, SPADES
from hearts_env.kernels.jit import helper

ONE_SUIT = (1 << 13) - 1
ALL_CARDS = (1 << 52) - 1
ALL_CLUBS = ONE_SUIT << 13 * CLUBS
ALL_HEARTS = ONE_SUIT << 13 * HEARTS
ALL_SPADES = ONE_SUIT << 13 * SPADES
THE_QUEEN = 1 << QUEEN_OF_SPADES

_FALSE = ir.Constant(ir.IntType(1), 0)
_SLOW_TO_DEPOSIT = ("bdver4", "znver1", "znver2")  # These run the `pdep` instruction in microcode.
_TWOS = sum(1 << 13 * suit for suit in range(4))
_ACES = _TWOS << 12
_GATHER = sum(1 << 39 - 12 * suit for suit in range(4))


@intrinsic
def count(typing: Any, cards: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest(typing: Any, cards: Any) -> Any:
    """The card with the lowest number; 64 if there is none."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], _FALSE)


@intrinsic
def highest(typing: Any, cards: Any) -> Any:
    """The card with the highest number; −1 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], _FALSE))

    return types.int64(types.int64), build


@helper
def only(card: int) -> int:
    return 1 << card


@helper
def holds(cards: int, card: int) -> bool:
    return cards >> card & 1 != 0


@helper
def suit_of(card: int) -> int:
    return card * 79 >> 10  # Equals card // 13 for every card, without the division.


@helper
def whole_suit(suit: int) -> int:
    return ONE_SUIT << 13 * suit


@helper
def whole_suits_in(cards: int) -> int:
    """A bit for each suit that is all here. Adding its two carries to its ace, and a product gathers the aces."""
    aces = (cards & ~_ACES) + _TWOS & cards & _ACES
    return aces * _GATHER >> 51 & 15


@helper
def below(card: int) -> int:
    """The lower cards of the same suit."""
    return whole_suit(suit_of(card)) & only(card) - 1


@helper
def above(card: int) -> int:
    """The higher cards of the same suit."""
    return whole_suit(suit_of(card)) & -(only(card) << 1)


@helper
def without_lowest(cards: int) -> int:
    return cards & cards - 1


@helper
def joined(once: int, twice: int, more_once: int, more_twice: int) -> tuple[int, int]:
    """Two piles as one."""
    return once | more_once, twice | more_twice | once & more_once


@helper
def taken_out(once: int, twice: int, fewer_once: int, fewer_twice: int) -> tuple[int, int]:
    """A pile, less the cards of another."""
    return (once & ~fewer_once | twice & ~fewer_twice), twice & ~fewer_once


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
        card += (count(cards & only(further) - 1) <= place) << half
    return card


@helper
def draw(stream: np.ndarray, limit: int) -> int:
    """A random number below `limit`, from the SplitMix64 generator whose state is `stream[0]`."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = stream[0]
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return int(np.int64(mixed >> np.uint64(32))) * limit >> 32


@helper
def draw_card(stream: np.ndarray, cards: int) -> int:
    """One of the cards, or actions, each as likely as the next."""
    return nth_card(cards, draw(stream, count(cards)))
