"""The backward passes of `seat_credit` and `seat_transitions`."""

import numpy as np

from hearts_env.kernels.jit import kernel


@kernel
def walk_back(
    rewards: np.ndarray, following: np.ndarray, values: np.ndarray, gamma: float, gae_lambda: float, out: np.ndarray
) -> None:
    for row in range(len(rewards) - 1, -1, -1):
        after = following[row]
        future = 0.0 if after < 0 else gamma * (values[after] + gae_lambda * out[after])
        out[row] = rewards[row] + future - values[row]


@kernel
def link_decisions(
    seats: np.ndarray,
    rewards: np.ndarray,
    done: np.ndarray,
    reward: np.ndarray,
    next_step: np.ndarray,
    terminal: np.ndarray,
) -> None:
    steps, games, players = rewards.shape
    for game in range(games):
        for seat in range(players):
            earned, following, ended = 0.0, -1, False
            for step in range(steps - 1, -1, -1):
                if done[step, game]:
                    earned, following, ended = 0.0, -1, True
                earned += rewards[step, game, seat]
                if seats[step, game] == seat:
                    reward[step, game], next_step[step, game], terminal[step, game] = earned, following, ended
                    earned, following, ended = 0.0, step, False
