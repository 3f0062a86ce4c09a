"""Intervals over both training seeds and deals, from a table of `[runs, deals]` in which every run played every deal.

It is a two-way random-effects model: a score is the mean, plus the run's effect, plus the deal's, plus a residual. The
variance of the mean has a part for the runs and a part for the deals, and each part takes Student's quantile for its
own degrees of freedom (Banerjee's interval). A bootstrap cannot know how little a few runs say of their own spread.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from hearts_agents.evaluation.stats.intervals import TAIL, Bounds, standard_error

MAX_POINTS = 50  # Of a learning curve.


class Part(NamedTuple):
    """An estimate of one part of a mean's variance."""

    variance: float
    degrees: float


@dataclasses.dataclass(frozen=True)
class Estimate:
    mean: float
    parts: list[Part]
    deals_alone: Part  # The variance if these very runs were all that mattered.
    bounds: Bounds

    @property
    def ci95(self) -> float:
        return self._half_width(TAIL)

    @property
    def deals_ci95(self) -> float:
        return self._over_deals(TAIL)

    @property
    def chance_above_zero(self) -> float:
        """The confidence at which a one-sided interval just reaches zero: one minus the one-sided p-value."""
        if abs(self.mean) < 1e-9:  # Rounding.
            return 0.5

        def shortfall(quantile: float) -> float:  # A normal one, which tells small tails apart.
            return self._half_width(ndtr(-quantile)) - abs(self.mean)

        from scipy.optimize import brentq  # Late, since it is slow to load.

        quantile = 0 if shortfall(0) >= 0 else 8 if shortfall(8) <= 0 else brentq(shortfall, 0, 8)
        return float(ndtr(np.copysign(quantile, self.mean)))

    def _half_width(self, tail: float) -> float:
        """Runs that agree by luck never make it narrower than the deals alone would."""
        return max(min(_combined(self.parts, tail), self.bounds.reach(self.mean)), self._over_deals(tail))

    def _over_deals(self, tail: float) -> float:
        unseen = self.bounds.unseen(self.mean, int(self.deals_alone.degrees) + 1, tail)
        return max(min(_combined([self.deals_alone], tail), self.bounds.reach(self.mean)), unseen)


def estimate_mean(scores: np.ndarray, bounds: Bounds) -> Estimate:
    return _estimate_sum([scores], bounds)


def estimate_difference(scores: np.ndarray, others: np.ndarray, bounds: Bounds) -> Estimate:
    """The two methods played the same deals, whose luck cancels. Their runs are independent."""
    return _estimate_sum([scores, -others], bounds.of_gaps)


def share_of_pairs_won(scores: np.ndarray, others: np.ndarray) -> float:
    """The probability of improvement: over all pairs of a run from each, with a tie counted as a half."""
    gaps = (scores.mean(axis=1)[:, None] - others.mean(axis=1)).round(9)
    return float((np.sign(gaps).mean() + 1) / 2)


def _estimate_sum(tables: Sequence[np.ndarray], bounds: Bounds) -> Estimate:
    by_deal = np.sum([table.mean(axis=0) for table in tables], axis=0)
    deals = len(by_deal)
    deals_alone = Part(float(standard_error(by_deal)) ** 2, deals - 1)
    several = [table for table in tables if len(table) > 1]
    runs = [Part(float(table.mean(axis=1).var(ddof=1)) / len(table), len(table) - 1) for table in several]
    # The spread of the runs and that of the deals both hold the residuals, which must count once.
    residuals = sum(_residual_variance(table) / table.size for table in several)
    deal_effects = Part(max(deals_alone.variance - residuals, 0), deals - 1)
    return Estimate(float(by_deal.mean()), [*_pooled(runs), deal_effects], deals_alone, bounds)


def _residual_variance(table: np.ndarray) -> float:
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    return float(np.square(residuals).sum()) / (table.shape[0] - 1) / (table.shape[1] - 1)


def _pooled(parts: list[Part]) -> list[Part]:
    """Groups of one size share their degrees of freedom, by Welch's formula. With unequal sizes that under-covers."""
    total = sum(part.variance for part in parts)
    if len({part.degrees for part in parts}) != 1 or total == 0:
        return parts
    return [Part(total, 1 / sum((part.variance / total) ** 2 / part.degrees for part in parts))]


def _combined(parts: Sequence[Part], tail: float) -> float:
    return float(np.sqrt(sum(stdtrit(part.degrees, tail) ** 2 * part.variance for part in parts)))


def aligned(places: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> Iterator[tuple[float, np.ndarray]]:
    """Line up runs by their checkpoints' places, in hands or seconds. Each run's scores are `[checkpoints, deals]`.

    Yield a place and its `[runs, deals]` wherever some run has a checkpoint. The others are interpolated linearly,
    deal by deal. Nothing is extrapolated, so the curve spans only what every run does.
    """
    if any(len(own) < 2 or (np.diff(own) <= 0).any() for own in places):
        return
    grid = np.unique(np.concatenate(places))
    grid = grid[(grid >= max(own[0] for own in places)) & (grid <= min(own[-1] for own in places))]
    if len(grid) > MAX_POINTS:
        grid = grid[np.linspace(0, len(grid) - 1, MAX_POINTS).round().astype(int)]
    for place in grid.tolist():
        yield place, np.array([_between(place, *run) for run in zip(places, scores, strict=True)])


def _between(place: float, places: np.ndarray, scores: np.ndarray) -> np.ndarray:
    after = max(int(np.searchsorted(places, place)), 1)
    weight = (place - places[after - 1]) / (places[after] - places[after - 1])
    return (1 - weight) * scores[after - 1] + weight * scores[after]
