"""The Gymnasium environment: one seat, among any agents."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from hearts_agents.adapters.formats import Format, ObservationFormat
from hearts_agents.adapters.learner import LearnerSeats
from hearts_agents.adapters.opponents import OpponentSpecs
from hearts_agents.adapters.seeding import own_seed
from hearts_env import BatchEnv, Game, IllegalActionError, View
from hearts_env.cards import ACTIONS
from hearts_env.errors import one_of
from hearts_env.inputs.actions import read_action
from hearts_env.inputs.openings import streams
from hearts_env.layout import Observation, state_box
from hearts_env.recording import RecordPath
from hearts_env.render import RENDER_MODES, render_as
from hearts_env.rewards import OnIllegal, Reward
from hearts_env.rules import RulesSpec
from hearts_env.view import Episode


class HeartsSeatEnv(gymnasium.Env[Any, Any]):
    """One seat among other agents, made by `gymnasium.make("hearts_env/Hearts-v0")`.

    Reach the members below through `env.unwrapped`. In a worker process, write `"hearts_env:hearts_env/Hearts-v0"`,
    which imports the package first. It takes the arguments of `hearts_env.env`, and these:

    - `opponents` is an agent spec, or a list with one for each other seat, from the learner's left. It plays the
      learner's partners too. The default is `"heuristic"`.
    - `seat` is the learner's seat. By default one is drawn for each episode. It is also an option of `reset`.

    `info` has `action_mask`, `illegal`, `seat` and `totals`. An episode's last mask is all zeros. The `"win"` reward
    pays a truncated game too, so do not bootstrap there. Saved games name the learner's seat `learner`.

    A seed fixes the deals, the seats and the opponents' random choices, except those of an agent passed as an object.
    Without one, the first `reset` uses `np_random_seed`, and a later one goes on with the same streams. After you set
    `np_random`, each `reset` draws a seed from it. The env pickles, and runs in `AsyncVectorEnv` and `SubprocVecEnv`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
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
    ) -> None:
        self._format = Format(observation_format)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        batch = BatchEnv(1, rules, episode, reward, observation, restart=False)
        self._learner = LearnerSeats(batch, opponents, seat, on_illegal, record, keep_history=True)
        self._over = False
        self.rules, self.layout = self._learner.rules, self._learner.layout
        self.observation_space = self._format.space(self.rules, self.layout)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)

    @cached_property
    def state_space(self) -> gymnasium.spaces.Box:
        return state_box(self.layout)

    @property
    def game(self) -> Game:
        """A copy of the game as it stands, hidden cards included."""
        return self._learner.game(0)

    def view(self) -> View:
        """What the learner knows."""
        return self._learner.view(0)

    def state(self) -> np.ndarray:
        """For a centralised critic: the learner's observation, then the cards hidden from it."""
        return self._learner.state()[0]

    def action_masks(self) -> np.ndarray:
        """54 booleans, true for the legal actions."""
        return self._learner.masks()[0]

    def set_opponents(self, opponents: OpponentSpecs) -> None:
        """Seat other agents, from the next episode on."""
        self._learner.set_opponents(opponents)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        learner = self._learner
        starts = learner.read_starts([options])
        if seed is not None:
            learner.seed(streams(seed, 1))
            super().reset(seed=int(seed))
        elif (drawn := own_seed(self, learner.seeded)) is not None:
            learner.seed(streams(drawn, 1))
        learner.reset(learner.batch.rows, starts)
        self._over = False
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise IllegalActionError("the episode is over; call reset()")
        outcome = self._learner.step(self._learner.batch.rows, np.array([read_action(action)]))
        reward, terminated, truncated = (array.item() for array in outcome)
        self._over = terminated or truncated
        observation, info = self._observe()
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        return render_as(self.render_mode, self.game)

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        features, masks, infos = self._learner.observe(self._learner.batch.rows)
        info = {key: values.item() if values.ndim == 1 else values[0] for key, values in infos.items()}
        return self._format.pack(features[0], masks[0]), info
