"""Exact best responses, and CFR+ (Tammelin 2014, arXiv:1407.5042)."""

from collections.abc import Callable

import numpy as np

from hearts_agents.exact import sweeps
from hearts_agents.exact.plans import TabularPolicy, plan_of
from hearts_agents.exact.tree import Tree, tree_of
from hearts_agents.players.player import Player
from hearts_env import Rules
from hearts_env.errors import whole_number
from hearts_env.rules import RulesSpec, as_rules


def best_responses(tree: Tree, plan: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each seat gains by its best response while the others keep to the plan, and the plan of those responses."""
    gains, (values, policy, responses) = np.zeros(tree.rules.players), np.ones((3, len(plan)))
    for seat in range(len(gains)):
        sweeps.pay_sequences(tree.sequences, seat, plan, values)
        before = (values * plan).sum()
        sweeps.choose_best(tree.sequences, seat, values, policy)
        gains[seat] = max(values[0] - before, 0)
    sweeps.realize(tree.sequences, policy, responses)
    return gains, responses


def nash_conv(player: Player, rules: Rules) -> float:
    tree = tree_of(rules)
    return float(best_responses(tree, plan_of(tree, player))[0].sum())


def solve(
    rules: RulesSpec = "mini", iterations: int = 1000, *, callback: Callable[[int, float], object] | None = None
) -> TabularPolicy:
    """Run CFR+ on a single hand of a small game, and return an agent that draws from its average policy.

    Seats update in turn, and the average is linear, as in OpenSpiel. Beyond two players nothing guarantees that it
    converges, so check it with `exploitability`. Save it with `pickle`.

    Args:
        callback: called with the iterations so far and the exact NashConv, after 1, 2, 4, 8 and so on, and the last.
    """
    iterations, tree = whole_number("iterations", iterations, 1, 10**7), tree_of(as_rules(rules))
    form, (values, regrets, plan, average) = tree.sequences, np.zeros((4, len(tree.actions)))
    policy = np.append(1, 1 / np.diff(form.starts)[tree.owners])
    for done in range(1, iterations + 1):
        for seat in range(tree.rules.players):
            sweeps.realize(form, policy, plan)
            sweeps.pay_sequences(form, seat, plan, values)
            sweeps.match_regrets(form, seat, values, regrets, policy, plan, average, float(done))
        average[0] += done
        if callback and (done.bit_count() == 1 or done == iterations):
            callback(done, float(best_responses(tree, average / average[0])[0].sum()))
    return TabularPolicy.of(tree, average, "CFR+")
