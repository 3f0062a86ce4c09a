"""The shapes in which RL libraries want an observation and its mask."""

from typing import Any, Literal, get_args

import numpy as np
from gymnasium import spaces

from hearts_env import Rules
from hearts_env.errors import one_of
from hearts_env.layout import Layout, mask_box, observation_box

ObservationFormat = Literal["dict", "flat", "tianshou", "rllib"]
_KEYS = {"dict": ("observation", "action_mask"), "tianshou": ("obs", "mask"), "rllib": ("observations", "action_mask")}


class Format:
    def __init__(self, name: ObservationFormat) -> None:
        name = one_of("observation_format", name, get_args(ObservationFormat))
        self._keys = _KEYS.get(name)
        self._mask_type: Any = np.float32 if name == "rllib" else np.int8

    def space(self, rules: Rules, layout: Layout) -> spaces.Space:
        features = observation_box(layout)
        if self._keys is None:
            return features
        return spaces.Dict({self._keys[0]: features, self._keys[1]: mask_box(self._mask_type)})

    def pack(self, features: np.ndarray, masks: np.ndarray) -> Any:
        """One observation, or a batch of them. The mask is copied, because `info` has it too."""
        if self._keys is None:
            return features
        return {self._keys[0]: features, self._keys[1]: masks.astype(self._mask_type)}

    def pack_each(self, features: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """A batch as an array of objects, one observation in each."""
        each: Any = features
        if self._keys is not None:
            first, second = self._keys
            each = [
                {first: row, second: mask} for row, mask in zip(features, masks.astype(self._mask_type), strict=True)
            ]
        return np.fromiter(each, object, len(features))
