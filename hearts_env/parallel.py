"""The PettingZoo environment, for libraries that step every agent at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from hearts_env.aec import HeartsEnv, ObservationFormat
from hearts_env.errors import HeartsError, IllegalActionError
from hearts_env.game import Game
from hearts_env.layout import Observation
from hearts_env.recording import RecordPath
from hearts_env.rewards import OnIllegal, Reward
from hearts_env.rules import RulesSpec
from hearts_env.view import Episode

Observations = dict[str, Any]
Infos = dict[str, dict[str, Any]]


class HeartsParallelEnv(ParallelEnv):
    """Each step is still one seat's move: that of the agent whose info has `has_turn`. Other actions are ignored.

    PettingZoo's own conversion would add a string to the infos after the first step, which trainers cannot stack.
    """

    metadata = HeartsEnv.metadata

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
        aec = self._aec = HeartsEnv(
            rules, episode, reward, observation, on_illegal, render_mode, record, observation_format=observation_format
        )
        self.rules, self.layout, self.render_mode = aec.rules, aec.layout, aec.render_mode
        self.possible_agents, self.state_space = aec.possible_agents, aec.state_space
        self.observation_spaces, self.action_spaces = aec.observation_spaces, aec.action_spaces
        self.agents: list[str] = []

    @property
    def game(self) -> Game:
        return self._aec.game

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        self._aec.reset(seed, options)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        aec = self._aec
        if self.game.done or not self.agents:
            raise IllegalActionError("the game is over; call reset()")
        agent = aec.agent_selection
        if not isinstance(actions, Mapping) or agent not in actions:
            raise HeartsError(f"it is the turn of {agent}, so actions must be a dict with that key")
        aec.step(actions[agent])
        if aec.terminations[agent] or aec.truncations[agent]:
            self.agents = []
        return self._observations(), dict(aec.rewards), dict(aec.terminations), dict(aec.truncations), self._infos()

    def state(self) -> np.ndarray:
        return self._aec.state()

    def render(self) -> str | np.ndarray | None:
        return self._aec.render()

    def close(self) -> None:
        self._aec.close()

    def _observations(self) -> Observations:
        return {agent: self._aec.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> Infos:
        turn = self._aec.agent_selection if self.agents else None
        return {agent: info | {"has_turn": agent == turn} for agent, info in self._aec.infos.items()}
