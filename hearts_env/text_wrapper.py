"""The PettingZoo environment in words, for training language models."""

import string
import warnings
from typing import Any

from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import BaseWrapper

from hearts_env.aec import HeartsEnv
from hearts_env.cards import ACTIONS, SUIT_SYMBOLS
from hearts_env.errors import HeartsError, IllegalActionError, suggestion

_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " \n−" + SUIT_SYMBOLS
_MAX_OBSERVATION, _USUAL_REPLY = 20_000, 4096


class TextWrapper(BaseWrapper):
    """An observation is `view.to_text()`, and an action is any reply that `view.parse_action` reads.

    A reply that names no legal move is an illegal action. It raises and changes nothing, or with
    `on_illegal="forfeit"` it forfeits, and the offender's info has the `reason`.
    """

    def __init__(self, env: AECEnv) -> None:
        if not isinstance(getattr(env, "unwrapped", None), HeartsEnv):
            raise HeartsError(f"TextWrapper wraps hearts_env.env(), not {type(env).__name__}")
        super().__init__(env)
        self.observation_spaces, self.action_spaces = (
            {agent: spaces.Text(length, charset=_CHARACTERS) for agent in env.possible_agents}
            for length in (_MAX_OBSERVATION, _USUAL_REPLY)
        )

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> str:
        if agent not in self.possible_agents:
            raise HeartsError(f"there is no agent {agent!r}; {suggestion(agent, self.possible_agents)}")
        return self.unwrapped.game.view(self.possible_agents.index(agent)).to_text()

    def step(self, action: Any) -> None:
        agent, hearts = self.agent_selection, self.unwrapped
        if not self.agents or self.terminations[agent] or self.truncations[agent]:
            self.env.step(action)
            return
        view = hearts.game.view(self.possible_agents.index(agent))
        try:
            move = view.parse_action(action)
        except IllegalActionError as error:
            if hearts.on_illegal == "raise":
                raise
            with warnings.catch_warnings():  # The env would blame the stand-in for the reply.
                warnings.filterwarnings("ignore", f"{agent} forfeits")
                self.env.step(min(set(range(ACTIONS)).difference(view.legal_actions)))
            hearts.infos[agent]["reason"] = str(error)
        else:
            self.env.step(move)
