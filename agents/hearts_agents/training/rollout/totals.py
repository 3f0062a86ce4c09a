"""Totals from the middle of games, for a learner to start from."""

import numpy as np

from hearts_agents.scripted import ScriptedAgent
from hearts_agents.training.rollout.hands import Variant
from hearts_env import Rules

ENDGAME = 0.6  # Of the target score: from here on the totals often change the right card.
MOST_HANDS = 60


def drawn_totals(rules: Rules, late: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of `late`, the totals before a random hand of a scripted game: where it is true, one near the end."""
    env, player = Variant(rules, "game").new_games(len(late), rng), ScriptedAgent("heuristic")
    rows, drawn, fitting = env.rows, env.totals(), np.zeros(len(late), int)
    for _ in range(MOST_HANDS):
        fits = ~late[rows] | (env.totals(rows).max(axis=1) >= ENDGAME * rules.target_score)
        fitting[rows] += fits
        # Reservoir sampling. Until a hand fits, the latest stands in for one.
        taken = rows[rng.random(len(rows)) * fitting[rows] < np.where(fitting[rows], fits, 1)]
        drawn[taken] = env.totals(taken)
        player.play_on(env, rows)
        env.deal(rows)
        if not len(rows := env.playing(rows)):
            break
    return drawn
