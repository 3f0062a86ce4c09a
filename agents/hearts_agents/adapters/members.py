"""Gymnasium's conventions for a vector env: autoreset, and `call` and `set_attr` without single envs."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from hearts_agents.adapters.learner import LearnerSeats
from hearts_env import HeartsError
from hearts_env.errors import one_of, suggestion, whole_number
from hearts_env.inputs.batches import is_mask
from hearts_env.render import RENDER_MODES

_MODES = {mode.name.lower(): mode for mode in AutoresetMode}


def read_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    """Take a member, its value (`"NextStep"`) or its name (`"next_step"`)."""
    try:
        return AutoresetMode(mode)
    except ValueError:
        return _MODES[one_of("autoreset_mode", mode, _MODES)]


def read_step_limit(steps: int | None) -> int | None:
    """For `gymnasium.make`, −1 means no limit too."""
    return None if steps is None or steps == -1 else whole_number("max_episode_steps", steps, 1, 2**62)


def split_reset_mask(options: Any, games: int) -> tuple[np.ndarray, Any]:
    """Which games a reset starts anew, and its other options. Wrappers read the caller's dict afterwards."""
    if not isinstance(options, Mapping) or "reset_mask" not in options:
        return np.ones(games, bool), options
    others = dict(options)
    given = others.pop("reset_mask")
    try:
        mask = np.asarray(given)
    except (TypeError, ValueError, RuntimeError):  # Ragged, or a tensor on another device.
        mask = np.empty(0)
    if mask.shape != (games,) or not is_mask(mask) or not mask.any():
        raise HeartsError(f"reset_mask must be {games} booleans, at least one of them true, not {reprlib.repr(given)}")
    return mask.astype(bool), others


_BATCHED = ("action_masks", "render", "sample_actions", "state")
_SPACES = ("action_space", "observation_space", "state_space")
# These are no attributes of the vector env. To store one as the user's own would change nothing, silently.
_FIXED = ("episode", "game", "observation", "observation_format", "on_illegal", "opponents", "record", "reward", "seat")


class NoSuchMemberError(HeartsError, AttributeError):
    """Gymnasium's own vector envs raise `AttributeError`, which callers catch to see what an env offers."""


class Members:
    """Each game's methods and attributes, as a single env would have them."""

    def __init__(self, learner: LearnerSeats) -> None:
        self._learner = learner
        self._users_own: dict[str, tuple[Any, ...]] = {}
        self._generators: tuple[np.random.Generator, ...] = ()

    def generators(self, envs: VectorEnv) -> tuple[np.random.Generator, ...]:
        """Each game's `np_random` from `set`, until a seed or an assignment replaces that of the env."""
        return self._generators if self._generators and self._generators[0] is envs.np_random else ()

    def call(self, envs: VectorEnv, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        if name in ("reset", "step", "close"):
            raise HeartsError(f"call cannot {name} the games one by one; use the vector env's own {name}()")
        if name in _BATCHED:
            return tuple(getattr(envs, name)(*args, **kwargs))
        if name in ("view", "game"):
            return tuple(getattr(self._learner, name)(game, *args, **kwargs) for game in range(envs.num_envs))
        if name == "np_random" and self.generators(envs):
            return self._generators
        if name in self._users_own:
            return tuple(each(*args, **kwargs) if callable(each) else each for each in self._users_own[name])
        shared = f"single_{name}" if name in _SPACES else name
        if not hasattr(envs, shared):
            known = [member for member in (*dir(envs), *self._users_own) if not member.startswith("_")]
            raise NoSuchMemberError(f"the games have no member {name!r}; {suggestion(name, known)}")
        member = getattr(envs, shared)
        return (member(*args, **kwargs) if callable(member) else member,) * envs.num_envs

    def set(self, envs: VectorEnv, name: str, values: tuple[Any, ...]) -> None:
        if name == "np_random":
            envs.np_random, self._generators = values[0], values
        elif name == "render_mode":
            if any(mode != values[0] for mode in values):
                raise HeartsError("all games share one render_mode")
            envs.render_mode = None if values[0] is None else one_of(name, values[0], RENDER_MODES)
        elif name in _FIXED or hasattr(envs, name):
            instead = "use set_opponents" if name == "opponents" else "it is fixed when the env is made"
            raise HeartsError(f"set_attr cannot change {name}; {instead}")
        else:
            self._users_own[name] = values
