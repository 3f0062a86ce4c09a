"""What a side is judged by, deal by deal: its margin, or the share of games that it won."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.evaluation.matches.tally import Tally
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds, mean_and_ci95

Measure = Literal["margin", "game_win_rate", "nash_conv"]


def measures_of(deals: Deals) -> list[Measure]:
    """The first decides verdicts, ratings and order. An agent may give up points to win a game."""
    return ["game_win_rate", "margin"] if deals.episode == "game" else ["margin"]


def by_deal(measure: Measure, tally: Tally, deals: Deals) -> np.ndarray:
    """A term for each deal, whose plain mean is the measure. For games of unequal length it is the delta method's."""
    if measure == "game_win_rate":
        return tally.wins[:, 0] / len(deals.sides)
    sums = margin_sums(tally, deals)
    if deals.episode == "hand":
        return sums / tally.hands
    margin = sums.sum() / tally.hands.sum()
    return margin + (sums - margin * tally.hands) / tally.hands.mean()


def bounds_of(measure: Measure, tallies: Sequence[Tally], deals: Deals) -> Bounds:
    if measure == "game_win_rate":
        return SHARES
    hands = float(np.mean([tally.hands.mean() for tally in tallies])) / len(deals.sides)
    return margin_bounds(deals)._replace(hands=hands)


def mean_over(measure: Measure, tallies: Sequence[Tally], deals: Deals) -> tuple[float, float | None]:
    """Over several opponents. All were met on the same deals, so the interval is taken after averaging over them."""
    terms = np.mean([by_deal(measure, tally, deals) for tally in tallies], axis=0)
    return mean_and_ci95(terms, bounds_of(measure, tallies, deals))


def margin_bounds(deals: Deals) -> Bounds:
    """Two seats that are no team halve what either of them scores."""
    most = Bounds.of_margins(deals.rules).high / (2 if deals.seating == "pairs" else 1)
    return Bounds(-most, most)


def margin_sums(tally: Tally, deals: Deals) -> np.ndarray:
    """For each deal, the margins of its hands, added up."""
    own, others = points_a_seat(tally.points, deals).T
    return others - own


def points_a_seat(points: np.ndarray, deals: Deals) -> np.ndarray:
    """From the sums over each side's seats."""
    return points / np.array([deals.own_seats, deals.rules.players - deals.own_seats])
