"""What a tournament found, and the ratings that are fitted to it, in the unit of its scores."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_agents.evaluation.matches.deals import even_sides
from hearts_agents.evaluation.matches.field import Training
from hearts_agents.evaluation.stats.cross_play import CrossPlay
from hearts_agents.evaluation.stats.intervals import Bounds, mean_and_ci95, stands_out
from hearts_agents.evaluation.stats.margins import Result, Setting
from hearts_agents.evaluation.stats.measures import Measure


@dataclasses.dataclass(frozen=True, kw_only=True)
class Standing:
    """One agent over all of its matches. The shares mean what they do in a `Result`."""

    name: str
    rating: float
    ci95: float | None
    not_told_from: list[str]  # The agents whose ratings do not differ from this one at 95%.
    points_per_hand: float
    win_rate: float
    queens_taken: float
    moons_shot: float
    moons_conceded: float
    pass_rates: dict[str, float]  # By card: how often it was passed when dealt in a hand with a pass.
    training: Training | None
    results: list[Result]  # Against each of the others, the best of them first.
    game_win_rate: float | None = None  # These two are for whole games.
    game_win_ci95: float | None = None

    def to_dict(self) -> dict[str, Any]:
        whole_games = self.game_win_rate is not None
        shown = {name: value for name, value in dataclasses.asdict(self).items() if whole_games or "game" not in name}
        if self.training:
            del shown["training"]["seed"]  # Beside the deals' seed it would mislead.
        return shown | {"results": [result.to_dict() for result in self.results]}


@dataclasses.dataclass(frozen=True, kw_only=True)
class TournamentData(Setting):
    """The figures of a `Tournament`."""

    misfit: float  # The root mean square of what the ratings miss of the leads.
    standings: list[Standing]  # The best first.
    cross_play: CrossPlay | None = None
    measure: Measure = "margin"  # Of the ratings, the misfit and the means and gaps of cross-play.
    lead_ci95: float | None = None  # Of the gap between the two highest ratings.

    @property
    def measures(self) -> list[Measure]:
        """The one that gives the verdicts comes first."""
        played: list[Measure] = ["margin", "game_win_rate"] if self.episode == "game" else ["margin"]
        return played if self.measure == "margin" else played[::-1]

    @property
    def matrix(self) -> list[list[Result | None]]:
        """Each row's agent against each column's, in the order of `standings`."""
        return [[*own.results[:place], None, *own.results[place:]] for place, own in enumerate(self.standings)]

    @property
    def truncated_games(self) -> int:
        counted = sum(result.truncated_games or 0 for own in self.standings for result in own.results)
        return counted // 2 if even_sides(self.rules, self.seating) else counted  # There, two results share a match.

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        left_out = ("cross_play",) if self.episode == "game" else ("cross_play", "episode", "measure")
        return {
            **{name: value for name, value in super().to_dict().items() if name not in left_out},
            "standings": [own.to_dict() for own in self.standings],
            "agents": [own.name for own in self.standings],
            "margins": [[cell.margin if cell else 0.0 for cell in row] for row in self.matrix],
            "ci95": [[cell.ci95 if cell else 0.0 for cell in row] for row in self.matrix],
            **({"cross_play": self.cross_play.to_dict()} if self.cross_play else {}),
        }


@dataclasses.dataclass(frozen=True)
class Fit:
    ratings: np.ndarray  # They add up to zero.
    ci95: list[float | None]
    gap_ci95: dict[tuple[int, int], float | None]  # For each pair of agents, in both orders.
    told_apart: np.ndarray  # [agents, agents]: whether the interval of the gap between two ratings leaves out zero.
    misfit: float  # The root mean square of what the ratings miss of the leads.


def fit_ratings(leads: Mapping[tuple[int, int], np.ndarray], bounds: Bounds) -> Fit:
    """Fit `rating[agent] - rating[opponent]` by least squares to every ordered pair's leads, given deal by deal.

    When all pairs meet, the fit is a mean of leads. So each deal has ratings of its own, and these are their means.
    """
    agents, deals = 1 + max(map(max, leads)), len(leads[0, 1])
    by_deal = np.zeros((agents, deals))
    for (agent, opponent), lead in leads.items():
        by_deal[agent] += lead
        by_deal[opponent] -= lead
    by_deal /= 2 * agents
    ratings = by_deal.mean(axis=1)
    misses = [lead.mean() - (ratings[agent] - ratings[opponent]) for (agent, opponent), lead in leads.items()]

    # A lead counts for the agent and against its opponent, so a gap can go half of the leads' range either way.
    gap = (bounds.high - bounds.low) / 2
    rating = gap * (agents - 1) / agents
    ci95 = [mean_and_ci95(own, Bounds(-rating, rating, bounds.hands))[1] for own in by_deal]
    apart, gap_ci95 = np.zeros((agents, agents), bool), {}
    for a, b in itertools.combinations(range(agents), 2):
        mean, gap_ci95[a, b] = mean_and_ci95(by_deal[a] - by_deal[b], Bounds(-gap, gap, bounds.hands))
        apart[a, b] = apart[b, a] = stands_out(mean, gap_ci95[a, b])
        gap_ci95[b, a] = gap_ci95[a, b]
    return Fit(ratings, ci95, gap_ci95, apart, float(np.sqrt(np.mean(np.square(misses)))))
