"""Timing rivals fairly on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable, Mapping

Work = Callable[[], int]  # Does a little, and says how many units that was.
ROUNDS = 7


def race(rivals: Mapping[str, Work], seconds: float) -> dict[str, float]:
    """Units per second of each: the median of rounds in which all take turns, after one untimed call."""
    for work in rivals.values():
        work()
    rounds = [{name: _rate(work, seconds / ROUNDS) for name, work in rivals.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(rates[name] for rates in rounds) for name in rivals}


def _rate(work: Work, seconds: float) -> float:
    units, began = 0, time.perf_counter()
    while True:
        units += work()
        if (elapsed := time.perf_counter() - began) >= seconds:
            return units / elapsed
