"""What to play out, and in which deals. Search and analysis share these."""

import dataclasses
from typing import Literal

import numpy as np

from hearts_agents.players.player import Player
from hearts_env import BatchEnv, View, action_groups

MOST_CANDIDATES, LEAST_CHANCE = 4, 0.005  # Of a policy that gives probabilities.
PRIOR_WEIGHT = 0.2  # Points for each unit of the policy's log-probability.
NO_CHANCE = 1e-15  # The least that a probability counts as.
SCRIPT_BONUS = 0.4  # Points for the choice of a policy that gives none.
LEAST_BELIEF = 1e-4  # So that a belief that is sure and wrong rules out no deal.


def candidates(
    policy: Player, view: View, wanted: Literal["likely", "first", "all"] = "likely"
) -> tuple[np.ndarray, np.ndarray]:
    """One action for each real choice that is worth a look, and its prior logit in points of `standard`.

    "first" takes the policy's first few plays, however unlikely: in its worst mistakes, a network is often sure.
    """
    choices = action_groups(view)[::-1]
    actions = np.array([equals[-1] for equals in choices])
    if len(actions) == 1:
        return actions, np.zeros(1)
    known = BatchEnv.of_view(view)
    by_action = policy.probabilities_at(known, known.rows)[0]
    chances = np.array([by_action[list(equals)].sum() for equals in choices])
    if np.count_nonzero(by_action) == 1 or np.ptp(by_action[list(view.legal_actions)]) == 0:
        return actions, SCRIPT_BONUS * chances  # A script, which ranks nothing.
    if wanted == "all":
        return actions, PRIOR_WEIGHT * np.log(np.maximum(chances, LEAST_CHANCE))
    best = np.argsort(-chances)[:MOST_CANDIDATES]
    if wanted == "likely" or view.phase == "pass":
        best = best[chances[best] >= LEAST_CHANCE * chances.sum()]
    return actions[best], PRIOR_WEIGHT * np.log(np.maximum(chances[best], NO_CHANCE))


def sampled_deals(view: View, count: int, policy: Player, seed: int) -> BatchEnv:
    """The view's position in so many deals, weighed by the policy's belief if it has one."""
    if view.phase != "pass":
        belief = policy.belief(view)
        return BatchEnv.from_view(view, count, None if belief is None else np.maximum(belief, LEAST_BELIEF), seed)
    # From the deal, so that the seats before this one pass as the policy would, and not at random.
    hand = tuple(sorted(view.hand + view.passed))
    legal = tuple(sorted(set(hand).difference(view.rules.unpassable) or set(hand))) if view.seat == 0 else ()
    dealt = dataclasses.replace(view, turn=0, pick_count=0, hand=hand, passed=(), legal_actions=legal)
    worlds = BatchEnv.from_view(dealt, count, seed=seed)
    for _ in range(view.seat * view.rules.pass_count):
        worlds.move(policy.act_at(worlds, worlds.rows))
    for card in sorted(view.passed, key=lambda card: card in view.rules.unpassable):
        worlds.move(np.full(count, card))
    return worlds
