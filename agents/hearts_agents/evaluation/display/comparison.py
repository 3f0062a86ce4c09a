"""A comparison of methods: in the terminal, as a page, and as a figure for a paper."""

import itertools
import math
import statistics
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from hearts_agents.evaluation.display.answers import comparison_answer
from hearts_agents.evaluation.display.wording import (
    SCALES,
    cautions,
    chance,
    gap_with_interval,
    outnumbered,
    partnered,
    played,
    renamed,
    score_with_interval,
    setting,
)
from hearts_agents.evaluation.stats.comparison import NOBODY, Axis, ComparisonData, Method, Score
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.report.elements import key_to_names, made_with, notes, page, table, tag
from hearts_agents.report.figures import ANY, Line, add_legend, draw_lines, line_chart, line_style, new_figure
from hearts_agents.report.terminal import figures_table
from hearts_agents.report.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MEASURE_NAMES = {"margin": "margin (points a hand)", "game_win_rate": "games won (%)", "nash_conv": "NashConv (points)"}
_RANGES = {"margin": ANY, "game_win_rate": (0, 100), "nash_conv": (0, math.inf)}
_LONE_RUN = "*"
_PANEL = (2.75, 2.3)  # Inches. Two fill a page's 5.5.


class Sheet(NamedTuple):
    """Each row starts with a name. A heading may have two lines."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str


def _renamed(found: ComparisonData) -> tuple[ComparisonData, list[str]]:
    return renamed(found, [*(method.name for method in found.methods), *found.opponents, found.partner])


def comparison_tables(found: ComparisonData) -> Group:
    found, key = _renamed(found)
    parts: list[RenderableType] = [
        Text(comparison_answer(found), "bold"),
        Text(_summary(found)),
        *map(Text, cautions(found)),
    ]
    for sheet in _sheets(found):
        table = figures_table(*map(Text, sheet.headings))
        for row in sheet.rows:
            table.add_row(*map(Text, row))
        parts += [Text(f"\n{sheet.title}", "bold"), table, Text(sheet.note, "dim")]
    return Group(*parts, *(Text(line, "dim") for line in key))


def _summary(found: ComparisonData) -> str:
    runs = sum(len(method.runs) for method in found.methods)
    return f"{counted(len(found.methods), 'method')}, {counted(runs, 'run')}: {setting(found)}"


def _sheets(found: ComparisonData) -> Iterator[Sheet]:
    for measure in found.measures:
        yield _scores(found, measure)
        if len(found.methods) > 1:
            yield _differences(found, measure)
    if exact := _scored(found, "nash_conv", NOBODY):
        rows = [[_label(method), score_with_interval("nash_conv", own.mean, own.ci95)] for method, own in exact]
        note = "What the seats together gain by best responses: 0 is an equilibrium. It is exact for each run."
        note += " PPO, DQN and DMC play their best move, unless sampled+ goes before their runs."
        yield Sheet("Exploitability", ["method", "NashConv"], rows, note)


def _scored(found: ComparisonData, measure: Measure, opponent: str) -> list[tuple[Method, Score]]:
    scores = {own.method: own for own in found.scores if (own.measure, own.opponent) == (measure, opponent)}
    return [(method, scores[method.name]) for method in found.methods if method.name in scores]


def _title(opponent: str) -> str:
    return "against best responses" if opponent == NOBODY else f"against {opponent}"


def _label(method: Method) -> str:
    return method.name + ("" if method.covers_seeds else _LONE_RUN)


def _scores(found: ComparisonData, measure: Measure) -> Sheet:
    rows = []
    for method in found.methods:
        scores = (found.score(method.name, opponent, measure) for opponent in found.opponents)
        written = (score_with_interval(measure, score.mean, score.ci95) for score in scores)
        lengths = (_mean([run.hands for run in method.runs]), _mean([run.seconds for run in method.runs]))
        rows.append([_label(method), str(len(method.runs)), *lengths, *written])
    note = "Means over each method's runs, at their newest checkpoints. The 95% intervals cover seeds and deals."
    if not all(method.covers_seeds for method in found.methods):
        note += f" {_LONE_RUN} One run: its seed is not covered, here or in a difference."
    seated = outnumbered(found, "Each run", "the opponent")
    note = " ".join([note, *seated, *partnered(found.rules, "Each run", found.partner)])
    headings = ["method", "runs", "hands", "seconds", *(f"against\n{name}" for name in found.opponents)]
    return Sheet("Margins" if measure == "margin" else "Games won", headings, rows, note)


def _differences(found: ComparisonData, measure: Measure) -> Sheet:
    def overall(method: Method) -> float:
        return sum(found.score(method.name, opponent, measure).mean for opponent in found.opponents)

    rows = []
    for one, other in itertools.combinations(sorted(found.methods, key=overall, reverse=True), 2):
        rows.append([f"{_label(one)} − {_label(other)}"])
        for opponent in found.opponents:
            gap = found.difference(one.name, other.name, opponent, measure)
            rows[-1] += [gap_with_interval(measure, gap.mean, gap.ci95), chance(gap.chance)]
    headings = [heading for name in found.opponents for heading in (f"against\n{name}", "chance")]
    note = (
        "The chance is the confidence that the first method has the higher mean, over all seeds and deals. "
        "Above 97.5%, the interval leaves out zero."
    )
    title = "Differences in margin" if measure == "margin" else "Differences in games won, in percentage points"
    return Sheet(title, ["methods", *headings], rows, note)


def _mean(lengths: list[float | None]) -> str:
    known = [length for length in lengths if length]
    return f"{statistics.fmean(known):,.0f}" if len(known) == len(lengths) else ""


def comparison_page(found: ComparisonData, axis: Axis) -> str:
    found, key = _renamed(found)
    return page(
        "Hearts comparison",
        tag("p", comparison_answer(found), class_="answer"),
        tag("p", f"{_summary(found)}."),
        *notes([*cautions(found), *found.warnings]),
        *(part for sheet in _sheets(found) for part in _table(sheet)),
        *_curves(found, axis),
        *_table(_runs(found)),
        *key_to_names(key),
        *made_with(found.hearts_version, found.weights),
    )


def _table(sheet: Sheet) -> list[Element]:
    headings = [tag("th", heading.replace("\n", " ")) for heading in sheet.headings]
    rows = ([tag("th", name), *(tag("td", cell) for cell in cells)] for name, *cells in sheet.rows)
    return [tag("h2", sheet.title), tag("p", sheet.note), table("list", headings, rows)]


def _runs(found: ComparisonData) -> Sheet:
    rows, measure = [], found.measures[0]
    for method in found.methods:
        scores = [found.score(method.name, opponent, measure).by_run for opponent in found.opponents]
        for run, *own in zip(method.runs, *scores, strict=True):
            lengths = (f"{length:,.0f}" if length else "" for length in (run.hands, run.seconds))
            seed = "" if run.seed is None else str(run.seed)
            rows.append(
                [run.name, method.name, seed, *lengths, *(score_with_interval(measure, score, None) for score in own)]
            )
    headings = ["run", "method", "seed", "hands", "seconds", *(f"against {name}" for name in found.opponents)]
    scored = "margin of" if measure == "margin" else "games won by"
    return Sheet("Runs", headings, rows, f"The {scored} each run's newest checkpoint.")


def _curves(found: ComparisonData, axis: Axis) -> Iterator[Element]:
    if not any(curve.axis == axis for curve in found.curves):
        return
    yield tag("h2", "Learning curves")
    yield tag("p", "The mean over runs, with its 95% interval at each point. A method with no curve is a level line.")
    charts = tag("div", class_="figures")
    for measure, opponent in found.panels:
        lines = _lines(found, opponent, measure, axis, with_tips=True)
        chart = line_chart(lines, f"{axis} of training", MEASURE_NAMES[measure], _RANGES[measure])
        charts.append(tag("figure", tag("figcaption", _title(opponent)), chart))
    yield charts


def comparison_figure(found: ComparisonData, axis: Axis) -> "Figure":
    """A column for each opponent and a row for each measure: learning curves if there are any, or else the scores."""
    found, _ = _renamed(found)
    rows = len(found.measures)
    columns = len(found.panels) // rows  # NashConv comes only with one row.
    curved = any(curve.axis == axis for curve in found.curves)
    beside = f"with {found.partner}\n" if found.partner else ""
    with new_figure(max(_PANEL[0] * columns, 3.3), _PANEL[1] * rows + 0.25) as figure:
        panels = figure.subplots(rows, columns, squeeze=False).ravel()
        for panel, (measure, opponent) in zip(panels, found.panels, strict=True):
            panel.set_title(beside + _title(opponent))
            if opponent in found.opponents[1:]:
                panel.sharey(panels[found.panels.index((measure, found.opponents[0]))])
                panel.tick_params(labelleft=False)
            if curved:
                y_label = "" if opponent in found.opponents[1:] else MEASURE_NAMES[measure]
                draw_lines(
                    panel, _lines(found, opponent, measure, axis), f"{axis} of training", y_label, _RANGES[measure]
                )
            else:
                _draw_scores(panel, found, opponent, measure)
        if found.partial:
            figure.supxlabel(f"partial: stopped after {played(found)}", fontsize="medium")
        if curved:
            add_legend(figure, _lines(found, found.opponents[0], found.measures[0], axis))
    return figure


def _lines(found: ComparisonData, opponent: str, measure: Measure, axis: Axis, with_tips: bool = False) -> list[Line]:
    curves, scale, lines = found.curves_of(opponent, measure, axis), SCALES[measure], []
    scores = {method.name: score for method, score in _scored(found, measure, opponent)}
    for method in found.methods:
        if curve := curves.get(method.name):
            points = zip(curve.x, curve.mean, curve.ci95, strict=True) if with_tips else ()
            tips = [f"{method.name} at {x:,.0f} {axis}: {score_with_interval(measure, *rest)}" for x, *rest in points]
            mean, ci95 = ([scale * each for each in figures] for figures in (curve.mean, curve.ci95))
            lines.append(Line(_label(method), curve.x, mean, ci95, tips))
        else:
            score, final = scores.get(method.name), " (final)" if method.runs[0].checkpoint else ""
            level = (score.mean, score.ci95) if score else (math.nan, math.nan)  # So that the others keep their styles.
            lines.append(Line(_label(method) + final, (), [scale * level[0]], [scale * level[1]]))
    return lines


def _draw_scores(panel: "Axes", found: ComparisonData, opponent: str, measure: Measure) -> None:
    """Each method's interval, above a tick for each of its runs."""
    scale = SCALES[measure]
    for method, score in _scored(found, measure, opponent):
        style = line_style(place := found.methods.index(method))
        style["linestyle"] = "none"
        ends = np.clip(scale * (score.mean + np.array([[-score.ci95], [score.ci95]])), *_RANGES[measure])
        panel.errorbar(scale * score.mean, place, xerr=abs(ends - scale * score.mean), capsize=2, **style)
        by_run = [scale * each for each in score.by_run]
        panel.plot(by_run, [place + 0.25] * len(by_run), "|", color="0.4", markersize=4)
    panel.set_yticks(range(len(found.methods)), [_label(method) for method in found.methods])
    panel.set(ylim=(len(found.methods) - 0.4, -0.6), xlabel=MEASURE_NAMES[measure])
    panel.grid(axis="x")
