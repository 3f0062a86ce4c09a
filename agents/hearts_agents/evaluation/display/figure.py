"""A comparison as a figure for a paper. Methods differ in dashes and markers as well as colour, so grey will do."""

import io
import itertools
import os
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from hearts_agents.evaluation.display.comparison_tables import AXIS_NAMES, MEASURE_NAMES, label
from hearts_agents.evaluation.display.naming import renamed_comparison
from hearts_agents.evaluation.display.wording import SCALES
from hearts_agents.evaluation.outputs import FIGURE_MARK
from hearts_agents.evaluation.stats.comparison import Axis, ComparisonData
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.report.wording import printable, short_number
from hearts_env import HeartsError

if TYPE_CHECKING:  # matplotlib is slow to load, so it waits until there is something to draw.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# No dates, so the same results give the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"Creator": FIGURE_MARK, "CreationDate": None},
    "svg": {"Creator": FIGURE_MARK, "Date": None},
    "png": {"Software": FIGURE_MARK},
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's.
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2.2, 1.2)))
_MARKERS = "os^DvPX*"
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # A name with dollar signs stays text.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": FIGURE_MARK,
}
_PANEL = (2.75, 2.3)  # Inches. Two fill a page's 5.5.


def figure_format(path: str | os.PathLike[str]) -> str:
    if (kind := PurePath(path).suffix.lower().removeprefix(".")) not in _METADATA:
        raise HeartsError(f"cannot tell what kind of figure {os.fspath(path)!r} is; end its name in .pdf, .svg or .png")
    return kind


def figure_bytes(found: ComparisonData, axis: Axis, kind: str) -> bytes:
    import matplotlib

    with matplotlib.rc_context(_STYLE), io.BytesIO() as file:
        draw(found, axis).savefig(file, format=kind, dpi=300, metadata=_METADATA[kind])
        return file.getvalue()


def draw(found: ComparisonData, axis: Axis) -> "Figure":
    """A column for each opponent and a row for each measure: learning curves if there are any, or else the scores."""
    import matplotlib
    from matplotlib.figure import Figure  # Without pyplot, which would pick a window system and keep the figure.

    found, _ = renamed_comparison(found)
    rows, columns = len(found.measures), len(found.opponents)
    curved = any(curve.axis == axis for curve in found.curves)
    beside = f"with {printable(found.partner)}\n" if found.partner else ""
    with matplotlib.rc_context(_STYLE):
        figure = Figure((max(_PANEL[0] * columns, 3.3), _PANEL[1] * rows + 0.25), layout="constrained")
        panels = figure.subplots(rows, columns, sharey="row", squeeze=False).ravel()
        for panel, (measure, opponent) in zip(panels, itertools.product(found.measures, found.opponents), strict=True):
            panel.set_title(f"{beside}against {printable(opponent)}")
            if curved:
                _draw_curves(panel, found, opponent, measure, axis)
            else:
                _draw_scores(panel, found, opponent, measure)
        if curved:
            _add_legend(figure, found, panels[0], axis)
    return figure


def _draw_curves(panel: "Axes", found: ComparisonData, opponent: str, measure: Measure, axis: Axis) -> None:
    curves, scale = found.curves_of(opponent, measure, axis), SCALES[measure]
    end = max(curve.x[-1] for curve in curves.values())
    for place, method in enumerate(found.methods):
        style = _style(place)
        if curve := curves.get(method.name):
            x, mean, ci95 = np.array(curve.x), scale * np.array(curve.mean), scale * np.array(curve.ci95)
            # Staggered, so that curves which coincide still show their markers.
            spots = np.interp((np.arange(4) + (place + 1) / len(found.methods)) / 4, [0, 1], x[[0, -1]])
            style["markevery"] = sorted({int(np.abs(x - spot).argmin()) for spot in spots})
        else:
            score = found.score(method.name, opponent, measure)
            x, mean, ci95 = np.array([0, end]), np.full(2, scale * score.mean), np.full(2, scale * score.ci95)
            style["markevery"] = [1]
        low, high = mean - ci95, mean + ci95
        if measure == "game_win_rate":
            low, high = low.clip(0, scale), high.clip(0, scale)
        panel.fill_between(x, low, high, color=style["color"], alpha=0.13, linewidth=0)
        panel.plot(x, mean, linewidth=1.2, **style)
    panel.set_xlim(0, 1.02 * end)
    panel.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    panel.locator_params("y", nbins=8, steps=[1, 2, 5, 10])
    panel.xaxis.set_major_formatter(lambda x, _: short_number(x) if axis == "hands" else f"{x:g}")
    panel.set_xlabel(AXIS_NAMES[axis])
    if opponent == found.opponents[0]:
        panel.set_ylabel(MEASURE_NAMES[measure])
    panel.grid(axis="y", color="0.9", linewidth=0.5)
    panel.set_axisbelow(True)


def _draw_scores(panel: "Axes", found: ComparisonData, opponent: str, measure: Measure) -> None:
    """Each method's interval, above a tick for each of its runs."""
    scale = SCALES[measure]
    for place, method in enumerate(found.methods):
        score, style = found.score(method.name, opponent, measure), _style(place)
        style["linestyle"] = "none"
        panel.errorbar(scale * score.mean, place, xerr=scale * score.ci95, capsize=2, linewidth=1.2, **style)
        panel.plot(scale * np.array(score.by_run), [place + 0.25] * len(score.by_run), "|", color="0.4", markersize=4)
    panel.set_yticks(range(len(found.methods)), [label(method) for method in found.methods])
    panel.set_ylim(len(found.methods) - 0.4, -0.6)
    panel.set_xlabel(MEASURE_NAMES[measure])
    panel.grid(axis="x", color="0.9", linewidth=0.5)
    panel.set_axisbelow(True)


def _add_legend(figure: "Figure", found: ComparisonData, panel: "Axes", axis: Axis) -> None:
    curved = {curve.method for curve in found.curves if curve.axis == axis}
    names = [
        label(method) + (" (final)" if method.runs[0].checkpoint and method.name not in curved else "")
        for method in found.methods
    ]
    fitting = int(figure.get_figwidth() / (0.6 + 0.07 * max(map(len, names))))
    columns = min(max(fitting, 1), len(names))
    figure.legend(
        panel.lines,
        names,
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        handlelength=3.2,
        columnspacing=1.2,
    )
    figure.set_figheight(figure.get_figheight() + 0.17 * ((len(names) - 1) // columns))


def _style(place: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[place % len(_COLOURS)],
        "linestyle": _DASHES[place % len(_DASHES)],
        "marker": _MARKERS[place % len(_MARKERS)],
        "markersize": 3.8,
        "markerfacecolor": "white" if place % 2 else _COLOURS[place % len(_COLOURS)],
        "markeredgewidth": 0.8,
    }
