"""Cards and actions: their numbers, and how people write them."""

import re
import reprlib
import unicodedata
from collections.abc import Iterable
from typing import Any

from hearts_env.errors import HeartsError, listed, whole_number

CLUBS, DIAMONDS, HEARTS, SPADES = range(4)
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
SUIT_SYMBOLS = "♣♦♥♠"
RANK_NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
QUEEN_OF_SPADES = 49
ADD_MOON, SUBTRACT_MOON, ACTIONS = 52, 53, 54
_MOON_CODES = {ADD_MOON: "add", SUBTRACT_MOON: "subtract"}

_CODES = tuple(rank + suit for suit in "CDHS" for rank in "23456789TJQKA")
_BY_CODE = {spelling: card for card, code in enumerate(_CODES) for spelling in (code, code[::-1])}
# Phones add a variation selector to a suit symbol.
_TO_LETTERS = str.maketrans("♣♦♥♠♧♢♡♤–—−", "CDHSCDHS---", "\ufe0e\ufe0f")
_WORD = re.compile(r"""[^\s,;:|/()\[\]'"\u200b\ufeff]+""")
_RANKS, _SUIT = "[2-9TJQKA]", "[CDHS]"
_SUIT_FIRST = re.compile(f"({_SUIT})(?:-+|({_RANKS}*))")
_SUIT_LAST = re.compile(f"({_RANKS}+)({_SUIT})")
_DOTTED = re.compile(r"\.".join([f"(?:-|({_RANKS}*))"] * 4))  # As in bridge's PBN, from spades down to clubs.


def parse_card(card: Any) -> int:
    """Read a card's number, or a spelling such as `QS`, `qs`, `Q♠`, `♠Q`, `10H` or `TH`."""
    if not isinstance(card, str):
        return whole_number("a card", card, 0, 51)
    code = card if card in _BY_CODE else _in_letters("".join(card.split()))
    if code not in _BY_CODE:
        raise _not_a_card(card)
    return _BY_CODE[code]


def parse_cards(cards: Any, field: str = "cards") -> list[int]:
    """Read a list of cards, or a text: card by card as in `KS 7S QH`, or suit by suit as in `♠K7 ♥Q` or `K7.Q..`."""
    items = None if isinstance(cards, str) else listed(field, cards)
    try:
        return _read_text(cards) if items is None else [parse_card(card) for card in items]
    except HeartsError as error:
        raise HeartsError(f"{field}: {error}") from None


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def _read_text(text: str) -> list[int]:
    """A suit that is written first holds for the bare ranks after it."""
    codes, suit, lone_suit, by_suits = list[str](), "", "", False
    for word in words_of(text):
        letters = word if word in _BY_CODE else _in_letters(word)
        if not _SUIT_LAST.sub("", letters):
            runs, suit = [run[::-1] for run in _SUIT_LAST.findall(letters)], ""
        elif dotted := _DOTTED.fullmatch(letters):
            runs, suit = list(zip("SHDC", dotted.groups(""), strict=True)), ""
        elif not _SUIT_FIRST.sub("", letters := suit * (letters[0] not in "CDHS") + letters):
            runs = _SUIT_FIRST.findall(letters)
            suit, lone_suit = runs[-1][0], lone_suit or word
            by_suits |= any(ranks for _, ranks in runs)
        else:
            raise _not_a_card(word)
        codes += [rank + letter for letter, ranks in runs for rank in ranks]
    if lone_suit and not by_suits:  # Beside other suits it is a void. Alone, it may be meant as all its cards.
        raise _not_a_card(lone_suit)
    return [_BY_CODE[code] for code in codes]


def _in_letters(word: str) -> str:
    letters = unicodedata.normalize("NFKC", word).upper().translate(_TO_LETTERS).replace("10", "T")
    return re.sub("(C)LUBS?|(D)IAMONDS?|(H)EARTS?|(S)PADES?", r"\1\2\3\4", letters).replace("VOID", "-")


def _not_a_card(word: str) -> HeartsError:
    return HeartsError(f"{reprlib.repr(word)} is not a card; write its rank and suit, as in QS, 10H or ♠Q")


def card_code(card: int) -> str:
    """Two ASCII letters, for files: `QS`, `TH`."""
    return _CODES[card]


def card_name(card: int) -> str:
    """For people: `Q♠`, `10♥`."""
    suit, rank = divmod(parse_card(card), 13)
    return RANK_NAMES[rank] + SUIT_SYMBOLS[suit]


def card_names(cards: Iterable[int]) -> str:
    return ", ".join(map(card_name, cards))


def action_code(action: int) -> str:
    """As saved games spell it."""
    return _MOON_CODES.get(action) or card_code(action)


def action_names(actions: Iterable[int]) -> str:
    return " ".join(_MOON_CODES.get(action) or card_name(action) for action in actions)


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
