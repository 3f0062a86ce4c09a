"""A comparison's tables as plain words, for the terminal and the page alike."""

import itertools
import statistics
from collections.abc import Iterator
from typing import NamedTuple

from hearts_agents.evaluation.display.wording import (
    gap_with_interval,
    outnumbered,
    partnered,
    score_with_interval,
    setting,
)
from hearts_agents.evaluation.stats.comparison import ComparisonData, Method
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.report.wording import counted, printable

MEASURE_NAMES = {"margin": "margin (points a hand)", "game_win_rate": "games won (%)"}
AXIS_NAMES = {"hands": "hands of training", "seconds": "seconds of training"}
_LONE_RUN = "*"


class Sheet(NamedTuple):
    """Each row starts with a name. A heading may have two lines."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str


def summary(found: ComparisonData) -> str:
    played = setting(found.rules, found.seating, found.deals, found.seed, found.first_deal, found.episode)
    runs = sum(len(method.runs) for method in found.methods)
    return f"{counted(len(found.methods), 'method')}, {counted(runs, 'run')}: {played}"


def sheets(found: ComparisonData) -> Iterator[Sheet]:
    for measure in found.measures:
        yield _scores(found, measure)
        if len(found.methods) > 1:
            yield _differences(found, measure)


def label(method: Method) -> str:
    return printable(method.name) + ("" if method.covers_seeds else _LONE_RUN)


def _scores(found: ComparisonData, measure: Measure) -> Sheet:
    rows = []
    for method in found.methods:
        scores = (found.score(method.name, opponent, measure) for opponent in found.opponents)
        written = (score_with_interval(measure, score.mean, score.ci95) for score in scores)
        lengths = (_mean([run.hands for run in method.runs]), _mean([run.seconds for run in method.runs]))
        rows.append([label(method), str(len(method.runs)), *lengths, *written])
    note = "Means over each method's runs, at their newest checkpoints. The 95% intervals cover seeds and deals."
    if not all(method.covers_seeds for method in found.methods):
        note += f" {_LONE_RUN} One run: its seed is not covered, here or in a difference."
    seated = outnumbered(found.rules, found.seating, "Each run", "the opponent")
    note = " ".join([note, *seated, *partnered(found.rules, "Each run", found.partner)])
    headings = ["method", "runs", "hands", "seconds", *(f"against\n{printable(name)}" for name in found.opponents)]
    return Sheet("Margins" if measure == "margin" else "Games won", headings, rows, note)


def _differences(found: ComparisonData, measure: Measure) -> Sheet:
    def overall(method: Method) -> float:
        return sum(found.score(method.name, opponent, measure).mean for opponent in found.opponents)

    rows = []
    for one, other in itertools.combinations(sorted(found.methods, key=overall, reverse=True), 2):
        rows.append([f"{label(one)} − {label(other)}"])
        for opponent in found.opponents:
            gap = found.difference(one.name, other.name, opponent, measure)
            rows[-1] += [gap_with_interval(measure, gap.mean, gap.ci95), _chance(gap.chance)]
    headings = [heading for name in found.opponents for heading in (f"against\n{printable(name)}", "chance")]
    note = (
        "The chance is the confidence that the first method has the higher mean, over all seeds and deals. "
        "Above 97.5%, the interval leaves out zero."
    )
    title = "Differences in margin" if measure == "margin" else "Differences in games won, in percentage points"
    return Sheet(title, ["methods", *headings], rows, note)


def _chance(chance: float) -> str:
    """No experiment gives certainty."""
    return ">99.9%" if chance > 0.999 else "<0.1%" if chance < 0.001 else f"{chance:.1%}"


def _mean(lengths: list[float | None]) -> str:
    known = [length for length in lengths if length]
    return f"{statistics.fmean(known):,.0f}" if len(known) == len(lengths) else ""
