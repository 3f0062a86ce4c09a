"""The pages' pictures, as inline SVG."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hearts_agents.report.elements import tag
from hearts_agents.report.wording import short_number, with_interval
from hearts_env.cards import RANK_NAMES, SUIT_SYMBOLS, card_code, card_name

BLUE, RED, GREY, GRID = "#1f6fb2", "#c8452f", "#68707a", "#dfe2e6"
RUN_COLOURS = (BLUE, "#d9822b", "#2e8b57", "#8e5bb5", RED, "#168c96", "#8a6d3b", "#c2519b")
PLOT_HEIGHT = 290


class Point(NamedTuple):
    """A value on a chart. `label` is its name if it is a level line, and else what hovering over it shows."""

    label: str
    value: float
    ci95: float | None
    x: float = 0
    limits: tuple[float, float] = (-math.inf, math.inf)  # Where its interval is cut off.


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white. At its strongest, dark text is still easy to read on it."""
    channels = (round(255 + (channel - 255) * 0.62 * strength) for channel in bytes.fromhex(colour[1:]))
    return f"#{bytes(channels).hex()}"


def interval_bar(own: Point, among: Sequence[Point]) -> Element:
    """One interval, on a scale that all share."""
    x = _scale(*_span(among), 0, 100)
    low, high, middle, zero = (_percent(x(value)) for value in (*_ends(own), own.value, 0))
    return _stretching(
        with_interval(own.value, own.ci95),
        tag("line", x1=zero, x2=zero, y1=0, y2=20, stroke=GRID),
        tag("line", x1=low, x2=high, y1=10, y2=10, stroke=BLUE, stroke_width=2),
        *(tag("line", x1=end, x2=end, y1=5, y2=15, stroke=BLUE) for end in (low, high)),
        tag("circle", cx=middle, cy=10, r=3, fill=BLUE),
        width=300,
        height=20,
    )


def line_chart(
    lines: dict[str, list[Point]], levels: Sequence[Point], x_label: str, y_label: str, dot_size: float = 3.5
) -> Element:
    """Named curves with their bands, and dashed level lines. It fits any width, with its legend below."""
    on_lines = [point for points in lines.values() for point in points]
    most = max(point.x for point in on_lines) or 1
    low, high = _span([*levels, *on_lines])
    x, y = _scale(0, most, 0, 100), _scale(low, high, PLOT_HEIGHT, 0)
    parts = [
        tag("text", x_label, x="50%", y=PLOT_HEIGHT + 42, text_anchor="middle"),
        tag("text", y_label, transform=f"translate(-40 {PLOT_HEIGHT / 2}) rotate(-90)", text_anchor="middle"),
        _level_line(PLOT_HEIGHT, GREY),
    ]
    for tick in _ticks(low, high, 7):
        parts += [_level_line(y(tick), GRID), tag("text", f"{tick:g}", x=-8, y=y(tick) + 4, text_anchor="end")]
    for tick in _ticks(0, most, 6):
        at = _percent(x(tick))
        parts.append(tag("line", x1=at, x2=at, y1=PLOT_HEIGHT, y2=PLOT_HEIGHT + 5, stroke=GREY))
        parts.append(tag("text", short_number(tick), x=at, y=PLOT_HEIGHT + 20, text_anchor="middle"))
    colours, legend = itertools.cycle(RUN_COLOURS), tag("ul", class_="legend")
    for (name, points), colour in zip(lines.items(), colours, strict=False):
        parts += _curve(points, colour, x, y, dot_size)
        legend.append(tag("li", name, style=f"--line:solid {colour}"))
    for level, colour in zip(sorted(levels, key=lambda level: -level.value), colours, strict=False):
        parts.append(_level_line(y(level.value), colour, stroke_dasharray="5 4"))
        legend.append(tag("li", f"{level.label} ({level.value:.2f})", style=f"--line:dashed {colour}"))
    plot = _stretching(f"{y_label.capitalize()} by {x_label}", *parts, width="100%", height=PLOT_HEIGHT + 50)
    return tag("div", plot, legend, class_="chart")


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


def _curve(
    points: list[Point], colour: str, x: Callable[[float], float], y: Callable[[float], float], dot_size: float
) -> list[Element]:
    def path(corners: list[tuple[float, float]]) -> str:
        return " ".join(f"{x(along):.2f},{y(value):.1f}" for along, value in corners)

    lower, upper = ([(point.x, _ends(point)[end]) for point in points] for end in (0, 1))
    line = path([(point.x, point.value) for point in points])
    # A path takes no percentages, so it is drawn in a box that stretches.
    paths = tag(
        "svg",
        tag("polygon", points=path(lower + upper[::-1]), fill=colour, opacity="0.18"),
        tag("polyline", points=line, fill="none", stroke=colour, stroke_width=2, vector_effect="non-scaling-stroke"),
        height=PLOT_HEIGHT,
        viewBox=f"0 0 100 {PLOT_HEIGHT}",
        preserveAspectRatio="none",
    )
    dots = (
        tag("circle", tag("title", point.label), cx=_percent(x(point.x)), cy=y(point.value), r=dot_size, fill=colour)
        for point in points
    )
    return [paths, *dots]


def _level_line(y: float, colour: str, **style: str) -> Element:
    return tag("line", x1=0, x2="100%", y1=y, y2=y, stroke=colour, **style)


def _stretching(label: str, *parts: Element, width: int | str, height: int) -> Element:
    """Its parts are placed across it in percent, so that any width keeps the text and the dots their size."""
    return tag("svg", *parts, width=width, height=height, role="img", aria_label=label)


def _percent(x: float) -> str:
    return f"{x:.2f}%"


def _ends(point: Point) -> tuple[float, float]:
    (low, high), ci95 = point.limits, point.ci95 or 0
    return max(point.value - ci95, low), min(point.value + ci95, high)


def _span(points: Sequence[Point]) -> tuple[float, float]:
    ends = [0.0, *(end for point in points for end in _ends(point))]
    room = 0.04 * (max(ends) - min(ends)) or 1
    return min(ends) - room, max(ends) + room


def _scale(low: float, high: float, start: float, stop: float) -> Callable[[float], float]:
    return lambda value: start + (value - low) / (high - low) * (stop - start)


def _ticks(low: float, high: float, steps: int) -> list[float]:
    """Round numbers, with at most so many steps between them."""
    from matplotlib.ticker import MaxNLocator  # Late, since it is slow to load.

    return [tick for tick in MaxNLocator(steps, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]
