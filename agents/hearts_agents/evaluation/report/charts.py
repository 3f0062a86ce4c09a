"""The pages' pictures, as inline SVG."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hearts_agents.evaluation.report.elements import tag
from hearts_agents.evaluation.report.wording import short_number, with_interval
from hearts_agents.evaluation.stats.standings import Standing
from hearts_env.cards import RANK_NAMES, SUIT_SYMBOLS, card_code, card_name

BLUE, RED, GREY, GRID = "#1f6fb2", "#c8452f", "#68707a", "#dfe2e6"
RUN_COLOURS = (BLUE, "#d9822b", "#2e8b57", "#8e5bb5", RED, "#168c96", "#8a6d3b", "#c2519b")
MAX_REFERENCES = 8


class Point(NamedTuple):
    """A value on a chart. `label` is its name if it is a level line, and else what hovering over it shows."""

    label: str
    value: float
    ci95: float | None
    x: float = 0


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white. At its strongest, dark text is still easy to read on it."""
    channels = (round(255 + (channel - 255) * 0.62 * strength) for channel in bytes.fromhex(colour[1:]))
    return f"#{bytes(channels).hex()}"


def rating_bar(own: Standing, standings: Sequence[Standing]) -> Element:
    return interval_bar(_level(own), [_level(each) for each in standings])


def interval_bar(own: Point, among: Sequence[Point]) -> Element:
    """One interval, on a scale that all share."""
    x = _scale(*_span(among), 8, 292)
    low, high = _ends(own)
    return _svg(
        300,
        20,
        with_interval(own.value, own.ci95),
        tag("line", x1=x(0), x2=x(0), y1=0, y2=20, stroke=GRID),
        tag("line", x1=x(low), x2=x(high), y1=10, y2=10, stroke=BLUE, stroke_width=2),
        *(tag("line", x1=x(end), x2=x(end), y1=5, y2=15, stroke=BLUE) for end in (low, high)),
        tag("circle", cx=x(own.value), cy=10, r=3, fill=BLUE),
    )


def training_curves(runs: dict[str, list[tuple[int, Standing]]], others: Sequence[Standing]) -> Element:
    """Ratings by hands trained, with the agents that belong to no run as level lines."""
    lines = {
        run: [
            Point(f"{own.name}: {with_interval(own.rating, own.ci95)}", own.rating, own.ci95, hands)
            for hands, own in points
        ]
        for run, points in runs.items()
    }
    return line_chart(lines, [_level(own) for own in others[:MAX_REFERENCES]], "hands of training", "rating")


def line_chart(
    lines: dict[str, list[Point]], levels: Sequence[Point], x_label: str, y_label: str, dot_size: float = 3.5
) -> Element:
    """Named curves with their bands, and dashed level lines."""
    left, right, top, bottom = 56, 700, 14, 300
    on_lines = [point for points in lines.values() for point in points]
    most = max(point.x for point in on_lines) or 1
    low, high = _span([*levels, *on_lines])
    x, y = _scale(0, most, left, right), _scale(low, high, bottom, top)
    parts = [
        tag("text", x_label, x=(left + right) / 2, y=bottom + 42, text_anchor="middle"),
        tag("text", y_label, transform=f"translate(14 {(top + bottom) / 2}) rotate(-90)", text_anchor="middle"),
        tag("line", x1=left, x2=right, y1=bottom, y2=bottom, stroke=GREY),
    ]
    for tick in _ticks(low, high):
        parts.append(tag("line", x1=left, x2=right, y1=y(tick), y2=y(tick), stroke=GRID))
        parts.append(tag("text", f"{tick:g}", x=left - 8, y=y(tick) + 4, text_anchor="end"))
    for tick in _ticks(0, most):
        parts.append(tag("line", x1=x(tick), x2=x(tick), y1=bottom, y2=bottom + 5, stroke=GREY))
        parts.append(tag("text", short_number(tick), x=x(tick), y=bottom + 20, text_anchor="middle"))
    labels = [(y(level.value), level.label, GREY) for level in levels]
    parts += [tag("line", x1=left, x2=right, y1=at, y2=at, stroke=GREY, stroke_dasharray="5 4") for at, _, _ in labels]
    for place, (name, points) in enumerate(lines.items()):
        colour = RUN_COLOURS[place % len(RUN_COLOURS)]
        parts += _curve(points, colour, x, y, dot_size)
        labels.append((y(points[-1].value), name, colour))
    last = -math.inf
    for at, name, colour in sorted(labels):
        last = max(at, last + 15)  # Labels must not overlap.
        shown = name if len(name) <= 28 else f"…{name[-27:]}"
        parts.append(tag("text", tag("title", name), shown, x=right + 10, y=last + 4, style=f"fill:{colour}"))
    return _svg(920, round(max(bottom + 50, last + 12)), f"{y_label.capitalize()} by {x_label}", *parts)


def pass_grid(own: Standing) -> Element:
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
        if (rate := own.pass_rates.get(card_code(card))) is not None:
            x, y = left + card % 13 * width, top + card // 13 * height
            square = tag(
                "rect", x=x + 1, y=y + 1, width=width - 2, height=height - 2, rx=3, fill=tint(BLUE, max(rate, 0.06))
            )
            figure = tag("text", f"{100 * rate:.0f}", x=x + width / 2, y=y + 16, text_anchor="middle", class_="rate")
            parts.append(tag("g", tag("title", f"{card_name(card)}: {rate:.1%}"), square, figure))
    return _svg(left + 13 * width, top + 4 * height, f"What {own.name} passes", *parts)


def _curve(
    points: list[Point], colour: str, x: Callable[[float], float], y: Callable[[float], float], dot_size: float
) -> list[Element]:
    def path(corners: list[tuple[float, float]]) -> str:
        return " ".join(f"{x(along):.1f},{y(value):.1f}" for along, value in corners)

    lower, upper = ([(point.x, _ends(point)[end]) for point in points] for end in (0, 1))
    line = path([(point.x, point.value) for point in points])
    return [
        tag("polygon", points=path(lower + upper[::-1]), fill=colour, opacity="0.18"),
        tag("polyline", points=line, fill="none", stroke=colour, stroke_width=2),
        *(
            tag("circle", tag("title", point.label), cx=x(point.x), cy=y(point.value), r=dot_size, fill=colour)
            for point in points
        ),
    ]


def _svg(width: int, height: int, label: str, *parts: Element) -> Element:
    return tag("svg", *parts, width=width, viewBox=f"0 0 {width} {height}", role="img", aria_label=label)


def _level(own: Standing) -> Point:
    return Point(own.name, own.rating, own.ci95)


def _ends(point: Point) -> tuple[float, float]:
    return point.value - (point.ci95 or 0), point.value + (point.ci95 or 0)


def _span(points: Sequence[Point]) -> tuple[float, float]:
    ends = [0.0, *(end for point in points for end in _ends(point))]
    room = 0.04 * (max(ends) - min(ends)) or 1
    return min(ends) - room, max(ends) + room


def _scale(low: float, high: float, start: float, stop: float) -> Callable[[float], float]:
    return lambda value: start + (value - low) / (high - low) * (stop - start)


def _ticks(low: float, high: float) -> list[float]:
    """At most eight round numbers."""
    power = 10 ** math.floor(math.log10((high - low) / 7))
    step = next(size * power for size in (1, 2, 5, 10) if (high - low) / (size * power) <= 7.01)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
