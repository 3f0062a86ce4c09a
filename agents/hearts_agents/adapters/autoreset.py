"""Reading the arguments that say when a vector env's games start anew."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from hearts_env import HeartsError
from hearts_env.errors import one_of, whole_number
from hearts_env.inputs.batches import is_mask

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
