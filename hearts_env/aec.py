"""The PettingZoo environment."""

import functools
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Literal, get_args

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from hearts_env.cards import ACTIONS, player_name
from hearts_env.errors import HeartsError, IllegalActionError, one_of, suggestion
from hearts_env.game import Game, game_at
from hearts_env.inputs.actions import read_action
from hearts_env.inputs.openings import NO_OPENINGS, read_options, streams
from hearts_env.kernels.batching import DECLINED, step_unpaid
from hearts_env.kernels.jit import bound
from hearts_env.layout import Observation, mask_box, observation_box, observation_layout, state_box
from hearts_env.recording import RecordPath, open_record
from hearts_env.render import RENDER_MODES, render_as
from hearts_env.rewards import OnIllegal, Reward
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.tables import Tables
from hearts_env.view import Episode

ObservationFormat = Literal["dict", "flat"]

_PLAIN_INTEGERS = {int, np.int64, np.int32}
_BYTE = np.dtype(np.int8)


@functools.cache
def _quick_step(observation: Observation) -> Callable[..., int]:
    tables, layout = Tables(1), observation_layout(observation=observation)
    arrays = np.empty(0, layout.dtype), np.empty(0, _BYTE)
    return bound(step_unpaid, then=(tables.data, tables.packed, layout.places, 0, 0, *arrays))


class HeartsEnv(AECEnv):
    """Hearts as a PettingZoo AEC environment. docs/environment.md describes the arguments and spaces.

    It pickles and deep-copies at any point. Copies made before the first `reset` each get deals of their own, and a
    later copy goes on with the same deals until it is given a seed. Forfeited and abandoned episodes are not recorded.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "hearts_v0",
        "render_modes": list(RENDER_MODES),
        "is_parallelizable": False,
        "render_fps": 2,
    }
    _flat = False  # For the first release's pickles.

    def __init__(
        self,
        rules: RulesSpec = "standard",
        episode: Episode = "hand",
        reward: Reward = "margin",
        observation: Observation = "summary",
        on_illegal: OnIllegal = "raise",
        render_mode: str | None = None,
        record: RecordPath | None = None,
        *,
        observation_format: ObservationFormat = "dict",
    ) -> None:
        super().__init__()
        self._tables = Tables(1, as_rules(rules), episode, reward)
        self._game: Game | None = None
        self.rules = self._tables.rules
        self.layout = observation_layout(self.rules, observation)
        self.on_illegal = one_of("on_illegal", on_illegal, get_args(OnIllegal))
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        self._flat = one_of("observation_format", observation_format, get_args(ObservationFormat)) == "flat"
        self.possible_agents = [player_name(seat) for seat in range(self.rules.players)]
        self._seats = {agent: np.array([seat]) for seat, agent in enumerate(self.possible_agents)}
        self._forfeited = False
        self._unread: dict[str, Any] = {}  # What the last step observed, until it is asked for.
        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)
        self._writer = None if record is None else open_record(record)
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]

        self.state_space = state_box(self.layout)
        self.action_spaces = {agent: spaces.Discrete(ACTIONS) for agent in self.possible_agents}
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}

    @property
    def game(self) -> Game:
        if self._game is None:
            raise HeartsError("call reset() first")
        return self._game

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode. The options `deal`, `pass_offset`, `dealer` and `totals` are those of `Game`.

        Without a seed, the first `reset` draws fresh entropy and a later one goes on with the same stream of deals. It
        seeds no space: for repeatable samples, call `action_space(agent).seed(...)`.
        """
        opening = NO_OPENINGS if options is None else read_options(self.rules, options)
        tables = self._tables.take(self._tables.rows)  # Whoever kept the last game keeps it whole.
        # Entropy is drawn no sooner, so that copies of a new env get deals of their own.
        if seed is not None or self._game is None:
            tables.seed(streams(seed, 1))
        tables.start(None, opening)
        tables.rewards[:] = 0
        self._tables, self._game, self._forfeited = tables, game_at(tables), False

        self.agents, self._unread = list(self.possible_agents), {}
        self.rewards, self._cumulative_rewards = self._no_rewards.copy(), self._no_rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {"illegal": False} for agent in self.agents}
        self._skip_agent_selection = None
        self.agent_selection = self.possible_agents[self._game.turn or 0]
        if self._flat:
            self._put_masks_in_infos()
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Act for the selected agent, with a whole number or a card's name, bare or as the one element of an array.

        Only a move against the rules can forfeit. What is no action at all, such as 54 or `3.0`, always raises.
        """
        if not self.agents:
            raise IllegalActionError("the game is over; call reset()" if self._game else "call reset() first")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            if action is not None:
                raise IllegalActionError(f"the game is over, so the only action left to {agent} is None")
            self._was_dead_step(None)
            return
        if not self._step_unpaid(action):
            self._step_in_full(self.game, agent, read_action(action))  # What is no action never forfeits.
        if self._flat:
            self._put_masks_in_infos()
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        if self._game is None:  # It would otherwise be a loop that silently never runs.
            raise HeartsError("call reset() first")
        return self._turns(max_iter)

    def observe(self, agent: str) -> Any:
        if agent in self._unread:
            return self._unread.pop(agent)
        if agent not in self._seats:
            raise HeartsError(f"there is no agent {agent!r}; {suggestion(agent, self.possible_agents)}")
        seen = self._observe_with_mask(agent)
        return seen["observation"] if self._flat else seen

    def state(self) -> np.ndarray:
        """The selected agent's observation, then the cards hidden from it."""
        return self._playing().state(None, self._seats[self.agent_selection], self.layout.observation)[0]

    def render(self) -> str | np.ndarray | None:
        """The table with every hand open. For what one seat knows, print `game.view(seat)`."""
        return render_as(self.render_mode, self.game)

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _playing(self) -> Tables:
        if self._game is None:
            raise HeartsError("call reset() first")
        return self._tables

    def _new_observation_space(self) -> spaces.Space:
        box = observation_box(self.layout)
        return box if self._flat else spaces.Dict(observation=box, action_mask=mask_box())

    def _observe_with_mask(self, agent: str) -> dict[str, np.ndarray]:
        observations, masks = self._playing().observe(None, self._seats[agent], self.layout.observation)
        if self._forfeited:
            masks[:] = 0
        return {"observation": observations[0], "action_mask": masks[0]}

    def _put_masks_in_infos(self) -> None:
        """In new dicts and arrays, because the caller may have kept the last."""
        acting = self.agent_selection
        seen = self._unread.get(acting) or self._observe_with_mask(acting)
        self._unread = {acting: seen["observation"]}
        self.infos = {
            agent: info | {"action_mask": seen["action_mask"] if agent == acting else np.zeros(ACTIONS, _BYTE)}
            for agent, info in self.infos.items()
        }

    def _turns(self, left: int) -> Iterator[str]:
        while self.agents and left > 0:
            left -= 1
            yield self.agent_selection

    def _step_unpaid(self, action: Any) -> bool:
        """The quick way, for the many moves that pay nobody. False, with nothing changed, for any other."""
        if type(action) not in _PLAIN_INTEGERS or not 0 <= (number := int(action)) < ACTIONS:
            return False
        tables, layout = self._tables, self.layout
        observation, mask = np.empty(layout.size, layout.dtype), np.empty(ACTIONS, _BYTE)
        step = _quick_step(layout.observation)
        turn = step(tables.data, tables.packed, layout.places, tables.reward, number, observation, mask)
        if turn == DECLINED:
            return False
        self._cumulative_rewards[self.agent_selection] = 0.0
        self.rewards = self._no_rewards.copy()
        self.agent_selection = self.possible_agents[turn]
        self._unread = {self.agent_selection: {"observation": observation, "action_mask": mask}}
        return True

    def _step_in_full(self, game: Game, agent: str, action: int) -> None:
        try:
            game.step(action)
        except IllegalActionError as error:
            if self.on_illegal == "raise":
                raise
            warnings.warn(f"{agent} forfeits: {error}", stacklevel=3)
            self._forfeit(agent)
        self._unread = {}
        self.rewards = dict(zip(self.agents, self._tables.rewards.tolist()[0], strict=True))
        self._tables.rewards[:] = 0
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        turn = game.turn
        if turn is None or self._forfeited:
            self.terminations = dict.fromkeys(self.agents, not game.truncated)
            self.truncations = dict.fromkeys(self.agents, game.truncated)
            if self._writer and game.done:
                self._writer.write(self.rules, game.episode, game.history)
        else:
            self.agent_selection = self.possible_agents[turn]

    def _forfeit(self, agent: str) -> None:
        self._forfeited = True
        self._tables.rewards[0, self._seats[agent]] = self._tables.forfeit_rewards()
        self.infos[agent] = {"illegal": True}
