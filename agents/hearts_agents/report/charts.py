"""Small pictures that stand in a page's tables and text, as inline SVG."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hearts_agents.report.elements import tag
from hearts_agents.report.wording import with_interval
from hearts_env.cards import RANK_NAMES, SUIT_SYMBOLS, card_code, card_name

BLUE, RED, GRID = "#1f6fb2", "#c8452f", "#dfe2e6"


class Point(NamedTuple):
    label: str
    value: float
    ci95: float | None

    @property
    def ends(self) -> tuple[float, float]:
        return self.value - (self.ci95 or 0), self.value + (self.ci95 or 0)


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white. At its strongest, dark text is still easy to read on it."""
    channels = (round(255 + (channel - 255) * 0.62 * strength) for channel in bytes.fromhex(colour[1:]))
    return f"#{bytes(channels).hex()}"


def interval_bar(own: Point, among: Sequence[Point]) -> Element:
    """One interval, on a scale that all share. It is laid out in percent, so any width keeps the dot its size."""
    ends = [0.0, *(end for point in among for end in point.ends)]
    room = 0.04 * (max(ends) - min(ends)) or 1
    start, span = min(ends) - room, max(ends) - min(ends) + 2 * room
    low, high, middle, zero = (f"{(value - start) / span:.2%}" for value in (*own.ends, own.value, 0))
    parts = [
        tag("line", x1=zero, x2=zero, y1=0, y2=20, stroke=GRID),
        tag("line", x1=low, x2=high, y1=10, y2=10, stroke=BLUE, stroke_width=2),
        *(tag("line", x1=end, x2=end, y1=5, y2=15, stroke=BLUE) for end in (low, high)),
        tag("circle", cx=middle, cy=10, r=3, fill=BLUE),
    ]
    return tag("svg", *parts, width=300, height=20, role="img", aria_label=with_interval(own.value, own.ci95))


def pass_grid(name: str, rates: Mapping[str, float]) -> Element:
    """The deck by suit and rank, darker where the agent passes a card more often."""
    width, height, left, top = 31, 24, 20, 18
    parts = [
        tag("text", rank, x=left + (place + 0.5) * width, y=12, text_anchor="middle")
        for place, rank in enumerate(RANK_NAMES)
    ]
    for suit, symbol in enumerate(SUIT_SYMBOLS):
        parts.append(
            tag("text", symbol, x=2, y=top + suit * height + 17, class_="red suit" if symbol in "♦♥" else "suit")
        )
    for card in range(52):
        if (rate := rates.get(card_code(card))) is not None:
            x, y = left + card % 13 * width, top + card // 13 * height
            square = tag(
                "rect", x=x + 1, y=y + 1, width=width - 2, height=height - 2, rx=3, fill=tint(BLUE, max(rate, 0.06))
            )
            figure = tag("text", f"{100 * rate:.0f}", x=x + width / 2, y=y + 16, text_anchor="middle", class_="rate")
            parts.append(tag("g", tag("title", f"{card_name(card)}: {rate:.1%}"), square, figure))
    box = f"0 0 {left + 13 * width} {top + 4 * height}"
    return tag("svg", *parts, width=left + 13 * width, viewBox=box, role="img", aria_label=f"What {name} passes")
