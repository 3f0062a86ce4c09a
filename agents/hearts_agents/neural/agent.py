"""A network that plays."""

import functools
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from hearts_agents.agent import TableAgent
from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.checkpoint import load_checkpoint
from hearts_agents.neural.frozen import FrozenNetwork
from hearts_agents.neural.policy import Policy, Rater
from hearts_agents.scripted import ScriptedAgent
from hearts_env import HeartsError, Rules, View
from hearts_env.cards import ACTIONS, from_bitboards
from hearts_env.kernels.table import CHOOSING_MOON
from hearts_env.tables import Tables

CHUNK = 1024  # Decisions to a forward pass: enough to hide its overhead, few enough to stay in the cache.


class NeuralAgent(TableAgent):
    """Takes the action that its policy rates highest. `rules` are those that it was trained on.

    It plays from a copy of `fixed_policy`, whose weights must not change once it has moved.
    """

    def __init__(self, policy: Policy, rules: Rules, name: str, seed: int | None = None) -> None:
        super().__init__(seed)
        self.fixed_policy, self.rules, self.name = policy, rules, name
        # A policy that was trained on single hands has never been asked how to score a moon.
        self._moon_chooser = None if policy.reads_totals else ScriptedAgent("heuristic")

    @classmethod
    def from_path(cls, path: Path, seed: int | None = None, network: str | type | None = None) -> Self:
        header, policy = load_checkpoint(path, network)
        return cls(policy, header.rules, str(path), seed)

    @property
    def policy(self) -> Policy:
        """For a user, who may change it. So from then on the agent plays from the policy itself, which is slower."""
        self._rate = self.fixed_policy.logits
        return self.fixed_policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self.fixed_policy, self._rate = policy, policy.logits

    @functools.cached_property
    def _rate(self) -> Rater:
        return self.fixed_policy.frozen()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if not isinstance(value, FrozenNetwork)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():  # The first release's has a `policy`, which goes through the setter.
            setattr(self, name, value)

    def check_rules(self, rules: Rules) -> None:
        check_fit(self.name, self.fixed_policy, self.rules, rules)

    def act_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        for start in range(0, len(rows), CHUNK):
            choices = self.fixed_policy.choices(tables, rows[start : start + CHUNK])
            actions[start : start + CHUNK] = choices.pick(self._rate(choices)).actions
        if self._moon_chooser and tables.episode == "game":
            moons = tables.data["phase"][rows] == CHOOSING_MOON
            actions[moons] = self._moon_chooser.act_at(tables, rows[moons])
        return actions

    def belief(self, view: View) -> np.ndarray | None:
        if not isinstance(self.fixed_policy, CardNetwork):
            return None
        tables = self.table_for(view)
        with torch.inference_mode():
            suits, situations, *_ = self.fixed_policy.read(self.fixed_policy.choices(tables, tables.rows))
            to_the_left = self.fixed_policy.belief(suits, situations)[0].exp().cpu().numpy()
        return np.roll(np.vstack([np.zeros(52), to_the_left]), view.seat, axis=0)

    def probabilities(self, view: View) -> np.ndarray:
        """Cards that amount to the same play share its probability."""
        if self._moon_chooser and view.phase == "moon":
            return self._moon_chooser.probabilities(view)
        tables = self.table_for(view)
        choices = self.fixed_policy.choices(tables, tables.rows)
        probabilities = np.zeros(ACTIONS)
        logits = self._rate(choices).astype(float)
        for equals, chance in zip(choices.equals.tolist(), np.exp(logits - np.logaddexp.reduce(logits)), strict=True):
            probabilities[list(from_bitboards(equals))] = chance / equals.bit_count()
        return probabilities


def check_fit(name: str, policy: Policy, trained_on: Rules, rules: Rules) -> None:
    """A network plays any rules that leave its inputs the same size."""
    if (rules.players, rules.decks) != (trained_on.players, trained_on.decks):
        raise HeartsError(
            f"{name} was trained for {trained_on.players} players and {trained_on.decks} deck(s), "
            f"and these rules have {rules.players} and {rules.decks}"
        )
    if not policy.fits(rules):
        raise HeartsError(
            f"{name} reads the history of {trained_on.hand_size} tricks, and these rules have {rules.hand_size}"
        )
