"""The kinds of reward, and the margin."""

from typing import Literal

import numpy as np

from hearts_env.rules import Rules

Reward = Literal["margin", "points", "trick", "win"]
OnIllegal = Literal["raise", "forfeit"]


def margins(scores: np.ndarray, rules: Rules) -> np.ndarray:
    """For scores by seat, in the last axis: the other teams' mean score less the seat's own."""
    everyone = scores @ np.ones((rules.players, 1), scores.dtype)  # Quicker than a sum along so short an axis.
    return (everyone - rules.players * scores) / (rules.players - rules.team_size)
