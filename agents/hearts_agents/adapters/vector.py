"""The native vector environment: one seat at each of many tables, on the batched core."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hearts_agents.adapters.formats import Format, ObservationFormat
from hearts_agents.adapters.learner import LearnerSeats, Outcome
from hearts_agents.adapters.members import Members, read_autoreset_mode, read_step_limit, split_reset_mask
from hearts_agents.adapters.opponents import OpponentSpecs
from hearts_agents.adapters.seeding import seed_games
from hearts_env import BatchEnv, HeartsError, IllegalActionError, View
from hearts_env.cards import ACTIONS
from hearts_env.errors import one_of, whole_number
from hearts_env.inputs.batches import read_actions
from hearts_env.layout import Observation, state_box
from hearts_env.recording import RecordPath
from hearts_env.render import RENDER_MODES, render_as
from hearts_env.rewards import OnIllegal, Reward
from hearts_env.rules import RulesSpec
from hearts_env.view import Episode


class HeartsVectorEnv(VectorEnv):
    """Many single-seat envs on one batch, made by `gymnasium.make_vec("hearts_env/Hearts-v0", num_envs)`.

    It takes the single env's arguments, as keywords and not in `vector_kwargs`. `max_episode_steps` truncates an
    episode after so many of the learner's actions, without scoring the hand. `copy`, `observation_mode` and
    `disable_env_checker` are accepted and change nothing. `autoreset_mode` says what a finished game does:

    - `"SameStep"`, the default, restarts it at once. Where `infos["_final_obs"]` is true, `infos["final_obs"]` and
      `infos["final_info"]` hold the episode's end. `state()` is then the new episode's.
    - `"NextStep"` shows its last observation, whose mask is all zeros. The next step ignores its action, restarts it
      and pays 0, so leave that step out of the loss.
    - `"Disabled"` shows its last observation, and `step` raises until you reset it with `reset_mask`.

    Unlike `SyncVectorEnv`, `reset(seed=7)` derives every game's deals from 7, so the seeds 7 and 8 share none. For that
    class's deals, pass `seed=[7, 8, 9, ...]`. `np_random` and `np_random_seed` are one value, and not a tuple.
    `get_attr(name)` gives a tuple, with the single env's attribute for each game.
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        opponents: OpponentSpecs = "heuristic",
        seat: int | None = None,
        *,
        rules: RulesSpec = "standard",
        episode: Episode = "hand",
        reward: Reward = "margin",
        observation: Observation = "summary",
        observation_format: ObservationFormat = "dict",
        on_illegal: OnIllegal = "forfeit",
        render_mode: str | None = None,
        record: RecordPath | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        # Gymnasium's own take these three. Here arrays are always fresh, games share a space, and there is no checker.
        copy: bool = True,
        observation_mode: Literal["same", "different"] = "same",
        disable_env_checker: bool | None = None,
    ) -> None:
        one_of("observation_mode", observation_mode, ("same", "different"))
        self._format = Format(observation_format)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        batch = BatchEnv(num_envs, rules, episode, reward, observation, restart=False)
        self._learner = LearnerSeats(batch, opponents, seat, on_illegal, record, keep_history=False)
        self.num_envs, self.rules, self.layout = batch.games, self._learner.rules, self._learner.layout
        self.single_observation_space = self._format.space(self.rules, self.layout)
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        # `batch_space` would draw its entropy now, and copies of a new env would all sample alike.
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, ACTIONS))
        self._take_gymnasiums_arguments(autoreset_mode, max_episode_steps, copy)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "autoreset_mode" not in state:  # The first release's.
            self._take_gymnasiums_arguments(AutoresetMode.SAME_STEP, None, True)

    @cached_property
    def single_state_space(self) -> spaces.Box:
        return state_box(self.layout)

    @cached_property
    def state_space(self) -> spaces.Space:
        return batch_space(self.single_state_space, self.num_envs)

    @cached_property
    def _every_game(self) -> np.ndarray:
        return np.ones(self.num_envs, bool)

    def view(self, game: int) -> View:
        """What the learner knows in that game."""
        return self._learner.view(whole_number("game", game, 0, self.num_envs - 1))

    def state(self) -> np.ndarray:
        """For a centralised critic, `[num_envs, state size]`: each observation, then the cards hidden from it."""
        return self._learner.state()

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
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | Sequence[Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start every game anew, or those of `options["reset_mask"]`. `seed` and `options` can each be a list."""
        chosen, options = split_reset_mask(options, self.num_envs)
        if not chosen.all():
            self._learner.started()
        starts = self._learner.read_starts(self._for_all_or_each("options", options))
        seed_games(self, self._learner, self._for_all_or_each("seed", seed), chosen, self._members.generators(self))
        self._learner.reset(np.flatnonzero(chosen), starts)
        self._steps[chosen] = self._over[chosen] = 0
        return self._observe(chosen)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        actions = read_actions(actions, self.num_envs)
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            outcome = self._step_leaving_finished_games(actions)
            observations, infos = self._observe(self._every_game)
            return observations, *outcome, infos
        rewards, terminated, truncated = self._learner.step(self._learner.batch.rows, actions)
        if self.max_episode_steps is not None:
            truncated |= self._count_step() >= self.max_episode_steps
        over = terminated | truncated
        final = self._restart(over) if np.count_nonzero(over) else {}
        observations, infos = self._observe(self._every_game)
        if final:  # So that counting `illegal` needs no look into `final_info`.
            infos["illegal"] = final["final_info"]["illegal"].copy()
        return observations, rewards, terminated, truncated, infos | final

    def render(self) -> tuple[Any, ...]:
        return tuple(render_as(self.render_mode, self._learner.game(row)) for row in range(self.num_envs))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each game, what the single env's method of that name returns, or its attribute."""
        return self._members.call(self, name, args, kwargs)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set `np_random`, `render_mode` or an attribute of your own, to one value or to a list with one for each."""
        each = self._for_all_or_each(name, values) if isinstance(values, list | tuple) else [values] * self.num_envs
        self._members.set(self, name, tuple(each))

    def _take_gymnasiums_arguments(self, mode: AutoresetMode | str, step_limit: int | None, copy: bool) -> None:
        self.autoreset_mode, self.max_episode_steps = read_autoreset_mode(mode), read_step_limit(step_limit)
        self.metadata, self.copy = self.metadata | {"autoreset_mode": self.autoreset_mode}, copy
        self._steps = np.zeros(self.num_envs, np.int64)  # In each episode; counted only under a limit.
        self._over = np.zeros(self.num_envs, bool)  # Finished and not yet restarted.
        self._members = Members(self._learner)

    def _for_all_or_each(self, name: str, given: Any) -> Sequence[Any]:
        if isinstance(given, np.ndarray):
            given = given.tolist()
        if not isinstance(given, list | tuple | range):
            return [given]
        if len(given) != self.num_envs:
            raise HeartsError(f"a list as {name} needs an entry for each of {self.num_envs} games, not {len(given)}")
        return given

    def _step_leaving_finished_games(self, actions: np.ndarray) -> Outcome:
        """A game that ended in the last step ignores its action, and restarts."""
        waiting, playing = np.flatnonzero(self._over), np.flatnonzero(~self._over)
        if len(waiting) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise IllegalActionError(f"game {waiting[0]} is over; call reset(options={{'reset_mask': ...}})")
        rewards, terminated, truncated = self._learner.step(playing, actions[playing])
        if self.max_episode_steps is not None:
            truncated |= self._count_step() >= self.max_episode_steps
        if len(waiting):
            self._learner.restart(waiting)
            terminated[waiting] = truncated[waiting] = self._steps[waiting] = 0
        self._over = terminated | truncated
        return Outcome(rewards, terminated, truncated)

    def _count_step(self) -> np.ndarray:
        self._steps += 1
        return self._steps

    def _observe(self, marked: np.ndarray) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        features, masks, infos = self._learner.observe(self._learner.batch.rows)
        return self._format.pack(features, masks), _marked(infos, marked)

    def _restart(self, over: np.ndarray) -> dict[str, Any]:
        """Returns the finished games' last observations and infos, as Gymnasium's own vector envs lay them out."""
        (rows,) = over.nonzero()
        features, masks, infos = self._learner.observe(rows)
        self._learner.restart(rows)
        self._steps[rows] = 0
        final_obs = np.empty(self.num_envs, object)
        final_obs[rows] = self._format.pack_each(features, masks)
        final_info = {key: np.zeros((self.num_envs, *values.shape[1:]), values.dtype) for key, values in infos.items()}
        for key, values in infos.items():
            final_info[key][rows] = values
        return _marked({"final_obs": final_obs, "final_info": _marked(final_info, over)}, over)


def _marked(infos: dict[str, Any], present: np.ndarray) -> dict[str, Any]:
    """In Gymnasium, `_key` tells which games have `key`."""
    return infos | {f"_{key}": present.copy() for key in infos}
