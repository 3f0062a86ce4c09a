"""Totals from the middle of games, for a learner to start from."""

import numpy as np

from hearts_agents.scripted import ScriptedAgent
from hearts_env import Rules
from hearts_env.kernels.rules.table import RUNNING
from hearts_env.tables import Tables

ENDGAME = 0.6  # Of the target score: from here on the totals often change the right card.
MOST_HANDS = 60


def drawn_totals(rules: Rules, late: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of `late`, the totals before a random hand of a scripted game: where it is true, one near the end."""
    tables, player = Tables(len(late), rules, "game"), ScriptedAgent("heuristic")
    tables.seed(rng.bit_generator.random_raw((len(late), 2)))
    tables.start(rows := tables.rows)
    totals, drawn, fitting = (
        tables.data["totals"][:, : rules.players],
        np.zeros((len(late), rules.players), int),
        0 * rows,
    )
    for _ in range(MOST_HANDS):
        fits = ~late[rows] | (totals[rows].max(axis=1) >= ENDGAME * rules.target_score)
        fitting[rows] += fits
        # Reservoir sampling. Until a hand fits, the latest stands in for one.
        taken = rows[rng.random(len(rows)) * fitting[rows] < np.where(fitting[rows], fits, 1)]
        drawn[taken] = totals[taken]
        player.play_on(tables, rows)
        if not len(rows := rows[tables.data["outcome"][rows] == RUNNING]):
            break
        tables.deal(rows)
    return drawn
