"""Cards and actions: their numbers, and how people write them."""

import reprlib
from collections.abc import Iterable
from typing import Any

from hearts_env.errors import HeartsError, listed, whole_number

CLUBS, DIAMONDS, HEARTS, SPADES = range(4)
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
SUIT_SYMBOLS = "♣♦♥♠"
RANK_NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
QUEEN_OF_SPADES = 49
ADD_MOON, SUBTRACT_MOON, ACTIONS = 52, 53, 54

_CODES = tuple(rank + suit for suit in "CDHS" for rank in "23456789TJQKA")
_BY_CODE = {code: card for card, code in enumerate(_CODES)}
# Phones add a variation selector to a suit symbol.
_TO_LETTERS = str.maketrans("♣♦♥♠♧♢♡♤", "CDHSCDHS", "\ufe0e\ufe0f \t\u00a0")


def parse_card(card: Any) -> int:
    """Read a card's number, or a spelling such as `QS`, `qs`, `Q♠`, `10H` or `TH`."""
    if not isinstance(card, str):
        return whole_number("a card", card, 0, 51)
    code = card.upper().translate(_TO_LETTERS).replace("10", "T")
    if code not in _BY_CODE:
        raise HeartsError(f"{reprlib.repr(card)} is not a card; write the rank, then the suit, as in QS or 10H")
    return _BY_CODE[code]


def parse_cards(cards: Any, field: str = "cards") -> list[int]:
    """Read a list of cards, or one string of them parted by spaces or commas."""
    items = cards.replace(",", " ").split() if isinstance(cards, str) else listed(field, cards)
    try:
        return [parse_card(card) for card in items]
    except HeartsError as error:
        raise HeartsError(f"{field}: {error}") from None


def card_code(card: int) -> str:
    """Two ASCII letters, for files: `QS`, `TH`."""
    return _CODES[card]


def card_name(card: int) -> str:
    """For people: `Q♠`, `10♥`."""
    suit, rank = divmod(parse_card(card), 13)
    return RANK_NAMES[rank] + SUIT_SYMBOLS[suit]


def card_names(cards: Iterable[int]) -> str:
    return ", ".join(map(card_name, cards))


def player_name(seat: int) -> str:
    return f"player_{seat}"


def to_bitboards(cards: Iterable[int]) -> tuple[int, int]:
    """The cards that are there at all, and those that are there twice."""
    once = twice = 0
    for card in cards:
        twice |= once & 1 << card
        once |= 1 << card
    return once, twice


def from_bitboards(once: int, twice: int = 0) -> tuple[int, ...]:
    cards = []
    while once:
        lowest = once & -once
        cards.append(lowest.bit_length() - 1)
        if twice & lowest:
            cards.append(cards[-1])
        once ^= lowest
    return tuple(cards)
