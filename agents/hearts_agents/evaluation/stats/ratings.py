"""Ratings fitted to a round robin, in the unit of its scores."""

import dataclasses
import itertools
from collections.abc import Mapping

import numpy as np

from hearts_agents.evaluation.stats.intervals import Bounds, mean_and_ci95, stands_out


@dataclasses.dataclass(frozen=True)
class Fit:
    ratings: np.ndarray  # They add up to zero.
    ci95: list[float | None]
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
    apart = np.zeros((agents, agents), bool)
    for a, b in itertools.combinations(range(agents), 2):
        apart[a, b] = apart[b, a] = stands_out(*mean_and_ci95(by_deal[a] - by_deal[b], Bounds(-gap, gap, bounds.hands)))
    return Fit(ratings, ci95, apart, float(np.sqrt(np.mean(np.square(misses)))))
