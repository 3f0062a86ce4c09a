"""Asking an agent what it would do, for hints and replays."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hearts_agents.players.player import Agent, probabilities
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.loading import load, load_player
from hearts_env import HeartsError, Rules, View, action_groups
from hearts_env.cards import ACTIONS
from hearts_env.inputs.actions import read_action


class Advice(NamedTuple):
    chances: dict[int, float]  # By legal action.
    groups: dict[tuple[int, ...], float]  # The same, with equal cards together.
    choice: int
    draws: bool  # Whether the choice is only the likeliest of those that the agent draws from.


class Adviser:
    """An agent that looks over the players' shoulders for one game."""

    def __init__(self, spec: str, rules: Rules, network: Classes = None) -> None:
        player = load_player(spec, 0, network)
        player.check_rules(rules)
        self.name, self.has_memory, self._network, self._stochastic = (
            spec,
            player.has_memory,
            network,
            player.stochastic,
        )
        self._shared = load(player)
        self._by_seat: dict[int, Agent] = {}

    def advice(self, view: View) -> Advice:
        chances = self._chances(view)
        groups = {group: sum(map(chances.__getitem__, group)) for group in action_groups(view)}
        choice = max(reversed(max(groups, key=groups.__getitem__)), key=chances.__getitem__)
        draws = chances[choice] < 1 and self._stochastic
        # An agent need not play its likeliest move. One with a memory must be shown each turn only once.
        if chances[choice] < 1 and not draws and not self.has_memory:
            with self._blamed():
                choice = read_action(self._shared.act(view))
            if choice not in chances:
                raise HeartsError(f"{self.name} chose an illegal action, {choice}")
        return Advice(chances, groups, choice, draws)

    def _chances(self, view: View) -> dict[int, float]:
        with self._blamed():
            found = probabilities(self._agent(view.seat), view)
        legal = list(view.legal_actions)
        if found.shape != (ACTIONS,) or not (found >= 0).all() or not np.isclose(found[legal].sum(), 1, atol=0.01):
            raise HeartsError(f"{self.name} must give {ACTIONS} probabilities, adding up to 1 over the legal actions")
        return {action: float(found[action]) for action in legal}

    @contextlib.contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise HeartsError(f"{self.name} raised {type(error).__name__}: {error}") from error

    def _agent(self, seat: int) -> Agent:
        if not self.has_memory:
            return self._shared
        if seat not in self._by_seat:
            agent = load(self.name, seat, network=self._network)
            agent.reset()  # type: ignore[attr-defined]
            self._by_seat[seat] = agent
        return self._by_seat[seat]
