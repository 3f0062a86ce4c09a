"""The few shapes that a picture is made of, and a playing card in those shapes."""

import functools
import math
from typing import Literal, NamedTuple

from hearts_env.cards import CLUBS, DIAMONDS, HEARTS, RANK_NAMES

CARD_WIDTH, CARD_HEIGHT = 52, 72
Outline = list[tuple[float, float]]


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
def suit_outlines(suit: int) -> list[Outline]:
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
