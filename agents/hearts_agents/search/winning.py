"""The chance of winning the game, once a hand has been played out."""

import functools

import numpy as np

from hearts_agents.neural.expert import Expert
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.search.win_probability import win_probabilities
from hearts_env import BatchEnv, Rules, View

TYPICAL_HANDS, TRIALS = 400, 32  # The rest of a game is drawn from so many hands, so often for each play-out.
POINTS_FOR_LOG_ODDS = 15.0  # In a close game to 100, that makes a point worth about 1% of the win.
LEAST_DOUBT = 0.02  # So that one lucky play-out in a decided game is not worth any number of points.


def win_chances(batch: BatchEnv, actions: int, seat: int, players: str, luck: int) -> np.ndarray:
    """`[deals, actions]`, for the seat's team, if later hands go as they do between built-in `players`.

    Each deal has later hands of its own, so that an interval over the deals covers their luck too.
    """
    rules, ended, totals = batch.rules, batch.done(), batch.totals()
    chances = win_probabilities(rules, _typical_hands(rules, players), totals, luck, TRIALS, batch.games // actions)
    lowest = totals[ended] == totals[ended].min(axis=1, keepdims=True)
    chances[ended] = lowest / lowest.sum(axis=1, keepdims=True)
    return chances[:, rules.team_of(seat)].sum(axis=1, dtype=float).reshape(-1, actions)


def in_points(chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Points move the log-odds of winning, so a last small chance is worth far more of them than 1% of a close game."""
    best = (weights @ chances).max()
    return chances * POINTS_FOR_LOG_ODDS / max(best * (1 - best), LEAST_DOUBT)


def may_end_the_game(view: View) -> bool:
    return view.episode == "game" and max(view.totals) + view.rules.moon_points >= view.rules.target_score


@functools.lru_cache(maxsize=16)
def _typical_hands(rules: Rules, players: str) -> np.ndarray:
    batch = BatchEnv(TYPICAL_HANDS, rules, seed=0)
    batch.start()
    (Expert() if players == "expert" else ScriptedAgent(players)).play_on(batch, batch.rows)
    return batch.scores(adjusted=False)
