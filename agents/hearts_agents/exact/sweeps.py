"""The sweeps over a tree's sequences, of which best responses and CFR+ are made. A policy has a chance for each."""

from typing import Any

import numpy as np

from hearts_env.kernels.jit import kernel


@kernel
def realize(form: Any, policy: np.ndarray, plan: np.ndarray) -> None:
    plan[0] = 1
    for state in range(len(form.seats)):
        for sequence in range(form.starts[state], form.starts[state + 1]):
            plan[sequence] = plan[form.parents[state]] * policy[sequence]


@kernel
def pay_sequences(form: Any, seat: int, plan: np.ndarray, values: np.ndarray) -> None:
    """Each of the seat's sequences gets its leaves' payoffs, times the chance that the others go there."""
    for sequence in range(len(values)):
        values[sequence] = 0
    for leaf in range(len(form.last)):
        payoff = form.payoffs[leaf, seat]
        for other in range(form.last.shape[1]):
            if other != seat:
                payoff *= plan[form.last[leaf, other]]
        values[form.last[leaf, seat]] += payoff


@kernel
def choose_best(form: Any, seat: int, values: np.ndarray, policy: np.ndarray) -> None:
    """From the last state to the first, so that `values[0]` ends as the best response's."""
    for state in range(len(form.seats) - 1, -1, -1):
        if form.seats[state] == seat:
            best = form.starts[state]
            for sequence in range(best, form.starts[state + 1]):
                best, policy[sequence] = sequence if values[sequence] > values[best] else best, 0
            policy[best] = 1
            values[form.parents[state]] += values[best]


@kernel
def match_regrets(
    form: Any,
    seat: int,
    values: np.ndarray,
    regrets: np.ndarray,
    policy: np.ndarray,
    plan: np.ndarray,
    average: np.ndarray,
    weight: float,
) -> None:
    """Regret matching+ for one seat, whose plan so far goes into the average."""
    for state in range(len(form.seats) - 1, -1, -1):
        if form.seats[state] == seat:
            own, expected, total = range(form.starts[state], form.starts[state + 1]), 0.0, 0.0
            for sequence in own:
                expected += policy[sequence] * values[sequence]
                average[sequence] += weight * plan[sequence]
            values[form.parents[state]] += expected
            for sequence in own:
                regrets[sequence] = max(regrets[sequence] + values[sequence] - expected, 0)
                total += regrets[sequence]
            for sequence in own:
                policy[sequence] = regrets[sequence] / total if total > 0 else 1 / len(own)
