"""The native vector environment: one seat at each of many tables, on the batched core."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hearts_agents.adapters.formats import Format, ObservationFormat
from hearts_agents.adapters.learner import LearnerSeats
from hearts_agents.adapters.opponents import OpponentSpecs
from hearts_env import HeartsError, Rules, View
from hearts_env.batch import check_batch_size, read_actions
from hearts_env.cards import ACTIONS
from hearts_env.errors import one_of, whole_number
from hearts_env.forfeit import OnIllegal
from hearts_env.layout import Observation, observation_layout
from hearts_env.recording import RecordPath
from hearts_env.render import RENDER_MODES, render_as
from hearts_env.tables import Reward, Tables, streams
from hearts_env.view import Episode


class HeartsVectorEnv(VectorEnv):
    """`gymnasium.make_vec("hearts_env/Hearts-v0", num_envs)`. A game that ends restarts in the same step."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        opponents: OpponentSpecs = "heuristic",
        seat: int | None = None,
        *,
        rules: Rules | str = "standard",
        episode: Episode = "hand",
        reward: Reward = "margin",
        observation: Observation = "summary",
        observation_format: ObservationFormat = "dict",
        on_illegal: OnIllegal = "forfeit",
        render_mode: str | None = None,
        record: RecordPath | None = None,
    ) -> None:
        self._format = Format(observation_format)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        tables = Tables(check_batch_size(num_envs, observation_layout(rules, observation)), rules, episode, reward)
        self._learner = LearnerSeats(tables, opponents, seat, observation, on_illegal, record, keep_history=False)
        self.num_envs, self.rules, self.layout = len(tables), self._learner.rules, self._learner.layout
        self.single_observation_space = self._format.space(self.rules, self.layout)
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def view(self, game: int) -> View:
        """What the learner knows in that game."""
        return self._learner.view(whole_number("game", game, 0, self.num_envs - 1))

    def action_masks(self) -> np.ndarray:
        """`[num_envs, 54]` booleans, true for the legal actions."""
        return self._learner.masks()

    def sample_actions(self) -> np.ndarray:
        """A uniformly random legal action for each game."""
        return self._learner.sample_actions()

    def set_opponents(self, opponents: OpponentSpecs) -> None:
        """Seat other agents, from each game's next episode on."""
        self._learner.set_opponents(opponents)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | Sequence[Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start every game anew. `seed` and `options` can each be a list, with an entry for each game."""
        if isinstance(options, dict) and "reset_mask" in options:
            raise HeartsError("reset_mask is not supported: finished games restart by themselves")
        seeds = self._for_all_or_each("seed", seed)
        pairs = None if seed is None else np.concatenate([streams(each, self.num_envs // len(seeds)) for each in seeds])
        self._learner.reset(pairs, self._for_all_or_each("options", options))
        super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        return self._observe()

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        rewards, terminated, truncated = self._learner.step(read_actions(actions, self.num_envs))
        over = terminated | truncated
        final = self._restart(over) if over.any() else {}
        observations, infos = self._observe()
        if final:  # So that counting `illegal` needs no look into `final_info`.
            infos["illegal"] = final["final_info"]["illegal"].copy()
        return observations, rewards, terminated, truncated, infos | final

    def render(self) -> tuple[Any, ...]:
        return tuple(render_as(self.render_mode, self._learner.game(row)) for row in range(self.num_envs))

    def _for_all_or_each(self, name: str, given: Any) -> Sequence[Any]:
        if not isinstance(given, list | tuple):
            return [given]
        if len(given) != self.num_envs:
            raise HeartsError(f"a list as {name} needs an entry for each of {self.num_envs} games, not {len(given)}")
        return given

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        features, masks, infos = self._learner.observe(self._learner.tables.rows)
        return self._format.pack(features, masks), _marked(infos, np.ones(self.num_envs, bool))

    def _restart(self, over: np.ndarray) -> dict[str, Any]:
        """Returns the finished games' last observations and infos, as Gymnasium's own vector envs lay them out."""
        rows = np.flatnonzero(over)
        features, masks, infos = self._learner.observe(rows)
        self._learner.restart(rows)
        final_obs = np.empty(self.num_envs, object)
        final_obs[rows] = self._format.pack_each(features, masks)
        final_info = {key: np.zeros((self.num_envs, *values.shape[1:]), values.dtype) for key, values in infos.items()}
        for key, values in infos.items():
            final_info[key][rows] = values
        return _marked({"final_obs": final_obs, "final_info": _marked(final_info, over)}, over)


def _marked(infos: dict[str, Any], present: np.ndarray) -> dict[str, Any]:
    """In Gymnasium, `_key` tells which games have `key`."""
    return infos | {f"_{key}": present.copy() for key in infos}
