"""The table as a few kinds of shape. The image and the SVG both draw this one scene."""

import functools
import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hearts_env.cards import CLUBS, DIAMONDS, HEARTS, RANK_NAMES
from hearts_env.render.position import Cards, Position, Seat

WIDTH, HEIGHT = 1200, 768  # Multiples of 16, as video encoders want.
CARD_WIDTH, CARD_HEIGHT = 52, 72
BACKGROUND = "#14201a"
_RAIL, _FELT, _PLATE, _GOLD, _CHALK, _FADED = "#5b3a21", "#1d6b45", "#12452d", "#f5c84c", "#f2f5ef", "#a9cdb8"
_CENTRE_X, _CENTRE_Y = WIDTH // 2, 400
_FAN_WIDTH, _FAN_STEP, _CARDS_IN_A_ROW = 340, 22, 17
# Seats on each side, and at the top. One more sits at the bottom.
_SIDES = {3: (1, 0), 4: (1, 1), 5: (1, 2), 6: (2, 1), 7: (2, 2), 8: (2, 3), 9: (3, 2), 10: (3, 3)}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    radius: float
    fill: str


class Label(NamedTuple):
    """ASCII alone, which is all that Pillow's own font is sure to have. `y` is the baseline."""

    x: float
    y: float
    text: str
    size: int
    fill: str
    anchor: Literal["start", "middle", "end"] = "middle"


class Pip(NamedTuple):
    """A suit's symbol, centred on `x` and `y`."""

    x: float
    y: float
    suit: int
    size: float
    fill: str


class Card(NamedTuple):
    x: int
    y: int
    card: int | None  # None lies face down.
    dim: bool = False


Shape = Box | Label | Pip
Scene = Iterator[Shape | Card]


def lay_out(position: Position) -> Scene:
    """Back to front. The viewer, or else seat 0, sits at the bottom, and play goes clockwise."""
    yield Box(4, 40, WIDTH - 8, HEIGHT - 44, 44, _RAIL)
    yield Box(14, 50, WIDTH - 28, HEIGHT - 64, 36, _FELT)
    yield Label(20, 27, position.title, 17, _CHALK, "start")
    yield Label(WIDTH - 20, 27, position.status, 17, _GOLD, "end")
    if position.landings:
        yield Label(_CENTRE_X, HEIGHT - 17, position.landings, 14, _GOLD)
    players, trick = len(position.seats), dict(position.trick or position.last_trick)
    if position.last_trick and not position.trick:
        yield Label(_CENTRE_X, _CENTRE_Y + 5, "last trick", 15, _FADED)
    for step, (x, y) in enumerate(_places(players)):
        number = ((position.viewer or 0) + step) % players
        seat = position.seats[number]
        yield from _seat(seat, x, y)
        angle, reach = 2 * math.pi * step / players, 60 + 9 * players
        x = round(_CENTRE_X - 1.15 * reach * math.sin(angle))
        y = round(_CENTRE_Y + reach * math.cos(angle)) - CARD_HEIGHT // 2
        if position.passing:
            yield from _fan(seat.passed, x, y, width=88)
        elif number in trick:
            if position.trick and position.trick[0][0] == number:  # The lead.
                yield Box(x - CARD_WIDTH // 2 - 3, y - 3, CARD_WIDTH + 6, CARD_HEIGHT + 6, 8, _GOLD)
            yield Card(x - CARD_WIDTH // 2, y, trick[number], dim=not position.trick)
    for label, x in {"passed": 120, "received": 300, "waiting": WIDTH - 300, "leftovers": WIDTH - 120}.items():
        if label in position.piles:
            yield Label(x, 654, label, 15, _FADED)
            yield from _fan(position.piles[label], x, 664, width=170)


def _places(players: int) -> list[tuple[int, int]]:
    """The top centre of each seat's name plate, clockwise from the bottom."""
    at_side, at_top = _SIDES[players]
    side = [
        round(_CENTRE_Y - 55 + (row - (at_side - 1) / 2) * (135 if at_side == 3 else 190)) for row in range(at_side)
    ]
    top = [round(_CENTRE_X + (column - (at_top - 1) / 2) * 370) for column in range(at_top)]
    return [
        (_CENTRE_X, 606),
        *((200, y) for y in reversed(side)),
        *((x, 64) for x in top),
        *((WIDTH - 200, y) for y in side),
    ]


def _seat(seat: Seat, x: int, y: int) -> Scene:
    plate, ink = (_GOLD, BACKGROUND) if seat.has_turn else (_PLATE, _CHALK)
    reach = 175 if seat.team else 150
    yield Box(x - reach, y, 2 * reach, 26, 13, plate)
    yield Label(x - reach + 12, y + 18, seat.label, 15, ink, "start")
    yield Label(x + reach - 12, y + 18, f"points {seat.points}, total {seat.total}", 14, ink, "end")
    in_a_row = _CARDS_IN_A_ROW if len(seat.hand) <= _CARDS_IN_A_ROW else math.ceil(len(seat.hand) / 2)
    for row, cards in enumerate([seat.hand[:in_a_row], seat.hand[in_a_row:]]):
        for card in _fan(cards, x, y + 32 + 37 * row, _FAN_WIDTH):
            yield card._replace(dim=bool(seat.legal_actions) and card.card not in seat.legal_actions)


def _fan(cards: Cards, centre: int, y: int, width: int) -> Iterator[Card]:
    gaps = max(len(cards) - 1, 0)
    step = min(_FAN_STEP, (width - CARD_WIDTH) / max(gaps, 1))
    for place, card in enumerate(cards):
        yield Card(round(centre - (CARD_WIDTH + gaps * step) / 2 + place * step), y, card)


@functools.cache
def card_shapes(card: int | None, dim: bool) -> tuple[Shape, ...]:
    """A card with its top left corner at the origin."""
    blank = (
        Box(0, 0, CARD_WIDTH, CARD_HEIGHT, 6, "#39433d"),
        Box(1, 1, CARD_WIDTH - 2, CARD_HEIGHT - 2, 5, "#bfc8c0" if dim else "#fffdf7"),
    )
    if card is None:
        lattice = [Pip(x, y, DIAMONDS, 12, "#5f83c4") for x in (14, 26, 38) for y in (15, 29, 43, 57)]
        return (*blank, Box(4, 4, CARD_WIDTH - 8, CARD_HEIGHT - 8, 3, "#27478a"), *lattice)
    suit, rank = divmod(card, 13)
    ink = "#c4161c" if suit in (DIAMONDS, HEARTS) else "#16181d"
    corner = Label(10, 17, RANK_NAMES[rank], 15, ink), Pip(10, 27, suit, 13, ink)
    return (*blank, *corner, Pip(36, 53, suit, 25, ink))


@functools.cache
def suit_outlines(suit: int) -> list[list[tuple[float, float]]]:
    """Polygons that together fill a suit's symbol, about one unit high and centred on the origin."""
    stem = [(0, 0), (0.06, 0.33), (0.19, 0.5), (-0.19, 0.5), (-0.06, 0.33)]
    angles = [2 * math.pi * step / 48 for step in range(48)]
    if suit == DIAMONDS:
        return [[(0, -0.52), (0.4, 0), (0, 0.52), (-0.4, 0)]]
    if suit == CLUBS:
        centres = [(0, -0.27, 0.23), (-0.25, 0.1, 0.23), (0.25, 0.1, 0.23), (0, 0, 0.13)]
        return [stem, *([(x + r * math.cos(a), y + r * math.sin(a)) for a in angles] for x, y, r in centres)]
    # The heart curve; a spade is a heart upside down, on a stem.
    heights = [13 * math.cos(a) - 5 * math.cos(2 * a) - 2 * math.cos(3 * a) - math.cos(4 * a) for a in angles]
    heart = [(0.48 * math.sin(a) ** 3, -(height + 2.5) / 30) for a, height in zip(angles, heights, strict=True)]
    return [heart] if suit == HEARTS else [stem, [(0.92 * x, -0.88 * y - 0.1) for x, y in heart]]
