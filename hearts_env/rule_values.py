"""Reading the fields of `Rules` that map one thing to another, and holding them frozen."""

import re
import reprlib
from collections.abc import Iterator, Mapping
from typing import TypeVar

from hearts_env.cards import HEARTS, QUEEN_OF_SPADES, card_code, card_name, parse_cards
from hearts_env.errors import HeartsError, whole_number

Key = TypeVar("Key")

MAX_CARD_POINTS = 100
MAX_SCORE = 10_000
USUAL_POINTS = tuple(13 if card == QUEEN_OF_SPADES else int(card // 13 == HEARTS) for card in range(52))


class FrozenPoints(Mapping[Key, int]):
    """Unlike a dict, it is frozen and hashable."""

    def __init__(self, points: Mapping[Key, int]) -> None:
        self._points = dict(points)

    def __getitem__(self, key: Key) -> int:
        return self._points[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __hash__(self) -> int:
        return hash(tuple(self._points.items()))

    def __repr__(self) -> str:
        return repr(self._points)


class CardPoints(FrozenPoints[str]):
    """The cards whose points are not the usual ones."""

    def __init__(self, points: Mapping[int, int]) -> None:
        super().__init__({card_code(card): cost for card, cost in sorted(points.items()) if cost != USUAL_POINTS[card]})


def read_points(points: object) -> dict[int, int]:
    if not isinstance(points, Mapping):
        raise HeartsError(f"card_points must map cards to points, as in {{'JD': -10}}, not {points!r}")
    read: dict[int, int] = {}
    for card, value in zip(parse_cards(list(points), "card_points"), points.values(), strict=True):
        if card in read:
            raise HeartsError(f"card_points names {card_name(card)} twice")
        read[card] = whole_number(f"card_points of {card_name(card)}", value, -MAX_CARD_POINTS, MAX_CARD_POINTS)
    return read


def read_exact_totals(totals: object) -> FrozenPoints[int]:
    if not isinstance(totals, Mapping | None):
        raise HeartsError(f"exact_totals must map totals to totals, as in {{100: 50}}, not {reprlib.repr(totals)}")
    read: dict[int, int] = {}
    for key, value in (totals or {}).items():
        as_text = isinstance(key, str) and re.fullmatch(r"\s*[-+]?[0-9]{1,12}\s*", key)  # As JSON and TOML have keys.
        total = whole_number("each key of exact_totals", int(key) if as_text else key, -MAX_SCORE, MAX_SCORE)
        if total in read:
            raise HeartsError(f"exact_totals names {total} twice")
        read[total] = whole_number(f"exact_totals of {total}", value, -MAX_SCORE, MAX_SCORE)
    return FrozenPoints({total: value for total, value in sorted(read.items()) if value != total})
