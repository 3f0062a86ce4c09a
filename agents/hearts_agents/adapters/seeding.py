"""From the ways in which Gymnasium seeds an environment to the seeds of its tables."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

from hearts_agents.adapters.learner import LearnerSeats
from hearts_env import HeartsError
from hearts_env.inputs.openings import streams

ASSIGNED = -1  # Gymnasium's `np_random_seed` once a user has set `np_random`.


def own_seed(env: gymnasium.Env[Any, Any] | VectorEnv, seeded: bool) -> int | None:
    """The seed for a reset that is given none, or None if the tables' streams are to run on.

    Gymnasium draws `np_random_seed` when it is first read. So copies of a new env get deals of their own, and that
    seed repeats an unseeded run.
    """
    if env.np_random_seed == ASSIGNED:
        return _draw_seed(env.np_random)
    return None if seeded else env.np_random_seed


def seed_games(
    envs: VectorEnv,
    learner: LearnerSeats,
    seeds: Sequence[int | None],
    chosen: np.ndarray,
    generators: Sequence[np.random.Generator],
) -> None:
    """Before a reset of the `chosen` games. `seeds` has one entry for all games, or one for each.

    A game that is given no seed draws on its entry in `generators`, or if there are none, on the env.
    """
    share = envs.num_envs // len(seeds)
    given = np.repeat([seed is not None for seed in seeds], share)
    pairs = [streams(seed, share) for seed in seeds if seed is not None]  # Checks them before anything changes.
    if given.all() and chosen.all():
        learner.seed(np.concatenate(pairs))
        VectorEnv.reset(envs, seed=int(seeds[0] or 0))
        return
    # The first reset seeds every game, and with them what they share.
    rows = np.flatnonzero(chosen & ~given if learner.seeded else chosen)
    if len(rows) and (drawn := _own_streams(envs, learner.seeded, rows, generators)) is not None:
        if len(rows) == envs.num_envs:
            learner.seed(drawn)
        else:
            learner.seed_some(rows, drawn)
    if pairs:
        learner.seed_some(np.flatnonzero(given & chosen), np.concatenate(pairs)[chosen[given]])


def _own_streams(
    envs: VectorEnv, seeded: bool, rows: np.ndarray, generators: Sequence[np.random.Generator]
) -> np.ndarray | None:
    if generators:
        return np.concatenate([streams(_draw_seed(generators[row]), 1) for row in rows])
    seed = own_seed(envs, seeded)
    return None if seed is None else streams(seed, envs.num_envs)[rows]


def _draw_seed(generator: np.random.Generator) -> int:
    if not isinstance(generator, np.random.Generator | np.random.RandomState):
        raise HeartsError(f"np_random must be a NumPy Generator, not {generator!r}")
    return int.from_bytes(generator.bytes(16), "little")
