"""Learning curves, for a page or a paper. Lines differ in dashes and markers as well as colour, so grey will do."""

import contextlib
import io
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from hearts_agents.report.elements import tag
from hearts_agents.report.wording import short_number
from hearts_env import HeartsError, __version__

if TYPE_CHECKING:  # matplotlib is slow to load, so it waits until there is something to draw.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIGURE_MARK = "hearts compare"
ANY = -math.inf, math.inf
_MAKER = f"{FIGURE_MARK}, hearts-env {__version__}"
# No dates, so the same results give the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"Creator": _MAKER, "CreationDate": None},
    "svg": {"Creator": _MAKER, "Date": None},
    "png": {"Software": _MAKER},
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's.
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2.2, 1.2)))
_MARKERS = "os^DvPX*"
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # A name with dollar signs stays text.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": FIGURE_MARK,
}
_PAGE_STYLE = {"svg.fonttype": "none", "savefig.bbox": "tight", "savefig.pad_inches": 0.03}
_ON_A_PAGE = (3.4, 2.6)  # Inches. On a phone its text is then 10 pixels high or more.


class Line(NamedTuple):
    """A curve with its band. One without `x` has a single mean, and is drawn level."""

    name: str
    x: Sequence[float]
    mean: Sequence[float]
    ci95: Sequence[float]
    tips: Sequence[str] = ()  # What hovering over each point shows on a page.


@contextlib.contextmanager
def new_figure(width: float, height: float) -> Iterator["Figure"]:
    """Draw on it within the block, where our style holds."""
    import matplotlib
    from matplotlib.figure import Figure  # Without pyplot, which would pick a window system and keep the figure.

    with matplotlib.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained")


def line_style(place: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[place % len(_COLOURS)],
        "linestyle": _DASHES[place % len(_DASHES)],
        "marker": _MARKERS[place % len(_MARKERS)],
        "markersize": 3.8,
        "markerfacecolor": "white" if place % 2 else _COLOURS[place % len(_COLOURS)],
        "markeredgewidth": 0.8,
    }


def draw_lines(panel: "Axes", lines: Sequence[Line], x_label: str, y_label: str, possible: tuple[float, float]) -> None:
    """The bands end with the `possible` values."""
    end = max((x for line in lines for x in line.x), default=0) or 1
    for place, line in enumerate(lines):
        x, style = np.array(line.x or [0, end]), line_style(place)
        mean, ci95 = np.broadcast_to(line.mean, x.shape), np.array(line.ci95)
        # Staggered, so that curves which coincide still show their markers.
        spots = np.interp((np.arange(4) + (place + 1) / len(lines)) / 4, [0, 1], x[[0, -1]])
        marked = sorted({int(np.abs(x - spot).argmin()) for spot in spots}) if line.x else [1]
        band = np.clip([mean - ci95, mean + ci95], *possible)
        panel.fill_between(x, band[0], band[1], color=style["color"], alpha=0.13, linewidth=0)
        panel.plot(x, mean, markevery=None if line.tips else marked, **style)
    panel.set(xlim=(0, 1.02 * end), xlabel=x_label, ylabel=y_label)
    panel.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    panel.locator_params("y", nbins=8, steps=[1, 2, 5, 10])
    panel.xaxis.set_major_formatter(lambda x, _: short_number(x))
    panel.grid(axis="y")


def add_legend(figure: "Figure", lines: Sequence[Line]) -> None:
    """Above the panels, which all have these lines. The figure grows to hold it."""
    names = [line.name for line in lines]
    fitting = int(figure.get_figwidth() / (0.6 + 0.07 * max(map(len, names))))
    columns = min(max(fitting, 1), len(names))
    look: dict[str, Any] = {"frameon": False, "handlelength": 3.2, "columnspacing": 1.2}
    figure.legend(figure.axes[0].lines, names, loc="outside upper center", ncols=columns, **look)
    figure.set_figheight(figure.get_figheight() + 0.17 * ((len(names) - 1) // columns))


def figure_format(path: str | os.PathLike[str]) -> str:
    if (kind := PurePath(path).suffix.lower().removeprefix(".")) not in _METADATA:
        raise HeartsError(f"cannot tell what kind of figure {os.fspath(path)!r} is; end its name in .pdf, .svg or .png")
    return kind


def figure_bytes(figure: "Figure", kind: str, style: dict[Any, Any] | None = None) -> bytes:
    import matplotlib

    with matplotlib.rc_context(_STYLE | (style or {})), io.BytesIO() as file:
        figure.savefig(file, format=kind, dpi=300, metadata=_METADATA[kind])
        return file.getvalue()


def line_chart(lines: Sequence[Line], x_label: str, y_label: str, possible: tuple[float, float] = ANY) -> Element:
    """As SVG for a page, where the browser sets the text, and so has the letters that matplotlib's font lacks."""
    with new_figure(*_ON_A_PAGE) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw_lines(panel := figure.subplots(), lines, x_label, y_label, possible)
        add_legend(figure, lines)  # First, or its copies of the lines would be taken for them.
        for place, drawn in enumerate(panel.lines):
            drawn.set_gid(f"line-{place}")
        svg = fromstring(figure_bytes(figure, "svg", _PAGE_STYLE))
    for part in svg.iter():  # HTML has no namespaces.
        part.tag = part.tag.rpartition("}")[2]
        part.attrib = {name.rpartition("}")[2]: value for name, value in part.items()}
    for place, line in enumerate(lines):
        for dot, tip in zip(svg.iterfind(f".//*[@id='line-{place}']//use"), line.tips, strict=False):
            dot.append(tag("title", tip))
    for group in svg.iter("g"):  # Each chart on a page would have the same.
        group.attrib.pop("id", None)
    drawing = (part for part in svg if part.tag == "g" or part.find("clipPath") is not None)
    label = f"{y_label.capitalize()} by {x_label}"
    return tag("svg", *drawing, viewBox=svg.get("viewBox"), class_="chart", role="img", aria_label=label)
