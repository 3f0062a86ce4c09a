"""95% intervals. The hands of one deal are not independent, so the deal is always the unit."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from hearts_env import Rules
from hearts_env.layout import hand_swing

TAIL = 0.025


class Bounds(NamedTuple):
    """How low and high a value can be, which no sample shows."""

    low: float
    high: float
    hands: float = 1  # How many hands a value is the mean of, each with its own chance of a rare score.

    @classmethod
    def of_margins(cls, rules: Rules) -> "Bounds":
        """For a seat, or a team, in one hand."""
        return cls(-hand_swing(rules), hand_swing(rules))

    @property
    def of_gaps(self) -> "Bounds":
        """For a difference on the same deals, in which one side may gain a whole hand or game."""
        return self._replace(low=-self.high)

    def unseen(self, mean: Any, deals: int, tail: float = TAIL) -> Any:
        """How far off `mean` may be through a kind of deal too rare to have come up, by the exact binomial bound."""
        return self.reach(mean) * (1 - tail ** (1 / (deals * self.hands)))

    def reach(self, mean: Any) -> Any:
        """The half-width that holds every possible value, so that none need be wider."""
        return (self.high - self.low) / 2 + abs(mean - (self.high + self.low) / 2)


SHARES = Bounds(0, 1)


def mean_and_ci95(values: np.ndarray, bounds: Bounds, counts: np.ndarray | None = None) -> tuple[float, float | None]:
    """The mean of a value for each deal, and the half-width of its interval: None from one deal, and never zero.

    With `counts`, each value is a sum of so many, and the mean is over all of those, by the delta method.
    """
    deals, counts = len(values), np.ones(len(values)) if counts is None else counts
    mean = float(values.sum() / counts.sum())
    if deals < 2:
        return mean, None
    return mean, float(ci95s(mean + (values - mean * counts) / counts.mean(), bounds))


def ci95s(values: np.ndarray, bounds: Bounds) -> np.ndarray:
    """The half-widths for the means over two or more deals, which are the first axis."""
    deals, means = len(values), values.mean(axis=0)
    students = np.minimum(-stdtrit(deals - 1, TAIL) * standard_error(values), bounds.reach(means))
    return np.maximum(students, bounds.unseen(means, deals))


def standard_error(values: np.ndarray) -> Any:
    """Of the mean, enlarged for Student's interval, which is too narrow where a few deals make most of the spread.

    That interval loses coverage as skewness² / deals (Owen, arXiv:2501.07645). The factor is the simplest of that
    order with which every binomial is covered 94 times in 100.
    """
    deals, spread = len(values), values.std(axis=0)
    scores = (values - values.mean(axis=0)) / np.maximum(spread, 1e-12)
    skewness = np.mean(scores * scores * scores, axis=0)
    return spread / (deals - 1) ** 0.5 * (1 + (1 + 2 * skewness**2) / deals)


def stands_out(value: float, ci95: float | None) -> bool:
    """Whether the interval leaves out zero, by more than rounding."""
    return ci95 is not None and abs(value) > ci95 + 1e-9
