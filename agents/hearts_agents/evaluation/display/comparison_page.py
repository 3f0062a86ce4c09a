"""A comparison of methods as one HTML page."""

import functools
import itertools
import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from hearts_agents.evaluation.display.comparison_tables import AXIS_NAMES, MEASURE_NAMES, Sheet, label, sheets, summary
from hearts_agents.evaluation.display.naming import renamed_comparison
from hearts_agents.evaluation.display.wording import SCALES, score_with_interval
from hearts_agents.evaluation.stats.comparison import Axis, ComparisonData
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.report.charts import Point, line_chart
from hearts_agents.report.elements import key_to_names, notes, page, table, tag


def comparison_page(found: ComparisonData, axis: Axis) -> str:
    found, key = renamed_comparison(found)
    return page(
        "Hearts comparison",
        tag("p", f"{summary(found)}."),
        *notes(found.warnings),
        *(part for sheet in sheets(found) for part in _table(sheet)),
        *_curves(found, axis),
        *_table(_runs(found)),
        *key_to_names(key),
    )


def _table(sheet: Sheet) -> list[Element]:
    headings = [tag("th", heading.replace("\n", " ")) for heading in sheet.headings]
    rows = ([tag("th", name), *(tag("td", cell) for cell in cells)] for name, *cells in sheet.rows)
    return [tag("h2", sheet.title), tag("p", sheet.note), table("list", headings, rows)]


def _curves(found: ComparisonData, axis: Axis) -> Iterator[Element]:
    if not any(curve.axis == axis for curve in found.curves):
        return
    yield tag("h2", "Learning curves")
    yield tag("p", "The mean over runs, with its 95% interval at each point. A method with no curve is a dashed line.")
    for measure, opponent in itertools.product(found.measures, found.opponents):
        yield tag("figure", tag("figcaption", f"against {opponent}"), _chart(found, opponent, measure, axis))


def _chart(found: ComparisonData, opponent: str, measure: Measure, axis: Axis) -> Element:
    curves, scale = found.curves_of(opponent, measure, axis), SCALES[measure]
    written = functools.partial(score_with_interval, measure)
    limits = (0, scale) if measure == "game_win_rate" else (-math.inf, math.inf)
    lines, levels = {}, []
    for method in found.methods:
        if curve := curves.get(method.name):
            lines[label(method)] = [
                Point(f"{method.name} at {x:,.0f} {axis}: {written(mean, ci95)}", scale * mean, scale * ci95, x, limits)
                for x, mean, ci95 in zip(curve.x, curve.mean, curve.ci95, strict=True)
            ]
        else:
            levels.append(Point(label(method), scale * found.score(method.name, opponent, measure).mean, None))
    return line_chart(lines, levels, AXIS_NAMES[axis], MEASURE_NAMES[measure], dot_size=2.0)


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
