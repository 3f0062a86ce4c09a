"""Sets of cards as bitboards: bit `card` of an int64. With two decks, a second board holds the cards there twice."""

from hearts_env.cards import CLUBS, DIAMONDS, HEARTS, QUEEN_OF_SPADES, SPADES
from hearts_env.kernels.intrinsics.quads import Quad, quad
from hearts_env.kernels.jit import helper

ONE_SUIT = (1 << 13) - 1
ALL_CARDS = (1 << 52) - 1
ALL_CLUBS = ONE_SUIT << 13 * CLUBS
ALL_HEARTS = ONE_SUIT << 13 * HEARTS
ALL_SPADES = ONE_SUIT << 13 * SPADES
THE_QUEEN = 1 << QUEEN_OF_SPADES

_TWOS = sum(1 << 13 * suit for suit in range(4))
_ACES = _TWOS << 12
_GATHER = sum(1 << 39 - 12 * suit for suit in range(4))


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
def rank_of(card: int) -> int:
    return card - 13 * suit_of(card)


@helper
def whole_suit(suit: int) -> int:
    return ONE_SUIT << 13 * suit


@helper
def each_suit() -> Quad:
    return quad(CLUBS, DIAMONDS, HEARTS, SPADES)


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
