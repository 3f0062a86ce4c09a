"""What the functions return: the figures from `stats`, with the ways to show them from `display`."""

import dataclasses
import os
from typing import TYPE_CHECKING, get_args

from rich.console import RenderableType

from hearts_agents.evaluation.display.comparison import comparison_figure, comparison_page, comparison_tables
from hearts_agents.evaluation.display.terminal import evaluation_table, tournament_tables
from hearts_agents.evaluation.display.tournament import tournament_csv, tournament_page
from hearts_agents.evaluation.display.verdicts import too_close
from hearts_agents.evaluation.stats.comparison import Axis, ComparisonData
from hearts_agents.evaluation.stats.margins import BenchmarkScore, EvaluationData, Result
from hearts_agents.evaluation.stats.standings import Standing, TournamentData
from hearts_agents.report.figures import figure_bytes, figure_format
from hearts_agents.report.outputs import check_report, write_report
from hearts_agents.runtime.importing import user_path
from hearts_env.errors import one_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Pickles look for these here.
__all__ = ["BenchmarkScore", "Comparison", "Evaluation", "Result", "Standing", "Tournament"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Evaluation(EvaluationData):
    """One agent against each of its opponents. `rich.print` shows it as a table, and `to_dict()` gives plain values.

    Attributes:
        seconds_per_move: The agent's time divided by its decisions. Built-in agents decide for many tables at once,
            so a single `act(view)` takes longer. Use one thread for a figure to publish.
    """

    def __rich__(self) -> RenderableType:
        return evaluation_table(self)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tournament(TournamentData):
    """Every agent against every other, with ratings.

    In `to_dict()`, `margins` and `ci95` are matrices in the order of `agents`. With whole games, ratings are fitted to
    the shares of games won. A rating draws on all of an agent's matches, so one agent can beat another that it cannot
    be told apart from.
    """

    def to_csv(self) -> str:
        """A row for each agent against each opponent."""
        return tournament_csv(self)

    def to_html(self) -> str:
        """A report that needs no other file and no network."""
        return tournament_page(self)

    def too_close(self) -> list[str]:
        """A sentence for each agent that cannot be told from some below it."""
        return too_close(self.standings)

    def __rich__(self) -> RenderableType:
        return tournament_tables(self)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Comparison(ComparisonData):
    """Methods, each a group of runs, against the same opponents. `axis` is what the curves are drawn against."""

    def to_html(self, axis: Axis = "hands") -> str:
        """A report that needs no other file and no network."""
        return comparison_page(self, _checked(axis))

    def figure(self, axis: Axis = "hands") -> "Figure":
        """The learning curves as a matplotlib figure, or the scores if there are none."""
        return comparison_figure(self, _checked(axis))

    def save_figure(self, path: str | os.PathLike[str], axis: Axis = "hands") -> None:
        """As `.pdf`, `.svg` or `.png`."""
        kind = figure_format(path)
        check_report(user_path(path), figure=True)
        write_report(user_path(path), figure_bytes(self.figure(axis), kind))

    def __rich__(self) -> RenderableType:
        return comparison_tables(self)


def _checked(axis: str) -> Axis:
    return one_of("axis", axis, get_args(Axis))
