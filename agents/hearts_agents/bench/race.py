"""Timing rivals fairly on a machine whose speed drifts."""

import random
import time
from collections.abc import Callable, Mapping

Work = Callable[[], int]  # Does a little, and says how many units that was.
LEAST_ROUNDS = 7
LONGEST_TURN = 0.25  # Seconds. Short turns give every rival the same share of the machine's slow spells.


def race(rivals: Mapping[str, Work], seconds: float) -> dict[str, float]:
    """Units per second of each, over all its turns, after one untimed call. Each round has an order of its own."""
    for work in rivals.values():
        work()
    units, spent = dict.fromkeys(rivals, 0), dict.fromkeys(rivals, 0.0)
    rounds, order, turn = 0, random.Random(0), min(seconds / LEAST_ROUNDS, LONGEST_TURN)
    while rounds < LEAST_ROUNDS or sum(spent.values()) < seconds * len(rivals):
        for name in order.sample(list(rivals), len(rivals)):
            done, elapsed = _take_turn(rivals[name], turn)
            units[name] += done
            spent[name] += elapsed
        rounds += 1
    return {name: units[name] / spent[name] for name in rivals}


def _take_turn(work: Work, seconds: float) -> tuple[int, float]:
    units, began = 0, time.perf_counter()
    while True:
        units += work()
        if (elapsed := time.perf_counter() - began) >= seconds:
            return units, elapsed
