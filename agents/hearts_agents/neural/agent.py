"""A network that plays."""

import contextlib
import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from hearts_agents.neural.checkpoint import Header, load_checkpoint, points_per_value
from hearts_agents.neural.choices import Choices, rated
from hearts_agents.neural.frozen import FrozenNetwork
from hearts_agents.neural.memory import Memory
from hearts_agents.neural.network import Learns, LogitsFn, Network, in_eval_mode
from hearts_agents.players.player import Player
from hearts_agents.runtime.blame import blamed
from hearts_agents.runtime.importing import Classes
from hearts_agents.scripted import ScriptedAgent
from hearts_env import BatchEnv, HeartsError, Rules, observation_layout
from hearts_env.cards import ACTIONS, ADD_MOON

BELIEF_ROWS = 16  # Always so many at a time, or a row's rounding would depend on the others.


class NeuralAgent(Player):
    """Plays a network as its header says.

    It plays from a copy of the weights, which must not change once it has moved, unless it is `live`.
    """

    rules: Rules
    learns: Learns = "policy"
    live = False
    memory: Memory | None = None  # A recurrent network's.
    _replays = False  # Whether it keeps none, and goes over the seat's hand again at each turn.

    def __init__(
        self, network: Network, header: Header, name: str, seed: int | None = None, live: bool = False
    ) -> None:
        super().__init__(seed)
        self.network, self.rules, self.name, self.value_scale = network, header.rules, name, header.value_scale
        self.learns, self.stochastic = header.learns, header.learns == "mixed_policy"
        self.live, self.thread_safe = live, not (live and network.has_modes)
        # A policy that was trained on single hands has never been asked how to score a moon.
        self._moon_chooser = None if header.episode == "game" else ScriptedAgent("heuristic")

    @classmethod
    def from_path(cls, path: Path, seed: int | None = None, network: Classes = None) -> Self:
        header, policy = load_checkpoint(path, network)
        return cls(policy, header, str(path), seed)

    @property
    def has_memory(self) -> bool:  # type: ignore[override]
        return bool(self.network.memory_size) and not self._replays

    def fresh(self, seeds: np.random.Generator) -> Self:
        if not self.has_memory:
            return self
        (twin := copy.copy(self)).forget()
        return twin

    def start(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> None:
        if self.has_memory:
            self.memory = self.memory or Memory(self.network, batch)
            self.memory.start(rows, seats)

    def forget(self) -> None:
        self.memory = None

    def for_play_outs(self) -> Self:
        (twin := copy.copy(self))._replays = True
        return twin if self.has_memory else self

    def _recall(self, inputs: np.ndarray, masks: np.ndarray, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        if self._replays and self.network.reads_totals and batch.hands_played(rows).any():
            raise HeartsError(f"{self.name} remembers a game's earlier hands, and a play-out holds only this one")
        memory = self.memory if self.has_memory else None
        if memory is None:
            memory = Memory(self.network, batch)
            self.memory = memory if self.has_memory and batch.games == 1 else None  # It is being shown views.
        with self._in_eval_mode(), blamed(self.network.label):
            return memory.rate(inputs, masks, batch, rows)

    def _player(self, rules: Rules, with_values: bool = False) -> tuple[Network, LogitsFn]:
        if self.network.memory_size:
            return self.network, self._recall
        if not self.live:
            return self._fitted(rules if self.network.plays_any_rules else None, with_values)
        if self.network.plays_any_rules:
            self.network.set_rules(rules)

        def rate(inputs: np.ndarray, masks: np.ndarray) -> np.ndarray:
            with self._in_eval_mode():
                return Network.frozen(self.network, with_values)(inputs, masks)  # Which copies no weights.

        return self.network, rate

    def _in_eval_mode(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self.thread_safe else in_eval_mode(self.network)

    @functools.cached_property
    def _fitted(self) -> Callable[[Rules | None, bool], tuple[Network, LogitsFn]]:
        return functools.lru_cache(maxsize=16)(functools.partial(_fit, self.network))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_fitted"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "network" not in state:  # As earlier releases named it. They played from the module once a user had it.
            self.network, self.live = (
                state.get("policy") or state["fixed_policy"],
                "policy" in state or "_rate" in state,
            )
            for old in ("policy", "fixed_policy", "_rate"):
                vars(self).pop(old, None)
        if "value_scale" not in state:
            self.value_scale = None if self.network.reads_totals else points_per_value(self.rules)

    def check_rules(self, rules: Rules) -> None:
        check_fit(self.name, self.network, self.rules, rules)

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return (
            batch.draw_actions(self.probabilities_at(batch, rows), rows)
            if self.stochastic
            else self.best_at(batch, rows)
        )

    def best_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        network, rate = self._player(batch.rules)
        choices = Choices.at(batch, rows, network)
        actions = choices.best(self._logits(choices, rate))
        if self._moon_chooser and batch.episode == "game":
            moons = batch.action_masks(rows)[:, ADD_MOON]
            actions[moons] = self._moon_chooser.act_at(batch, rows[moons])
        return actions

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        if self.learns == "action_values":
            return super().probabilities_at(batch, rows)
        network, rate = self._player(batch.rules)
        choices = Choices.at(batch, rows, network)
        probabilities = choices.probabilities(self._logits(choices, rate), temperature)
        if self._moon_chooser and batch.episode == "game":
            moons = batch.action_masks(rows)[:, ADD_MOON]
            probabilities[moons] = self._moon_chooser.probabilities_at(batch, rows[moons])
        return probabilities

    def _logits(self, choices: Choices, rate: LogitsFn) -> np.ndarray:
        logits = choices.logits(rate)
        if not logits.max(initial=0) < np.inf:  # Or a network that has diverged would pass for a weak player.
            raise HeartsError(f"{self.name} gave logits that are not finite")
        return logits

    def has_critic(self, rules: Rules) -> bool:
        return self.value_scale is not None

    def values_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        if self.value_scale is None:
            raise HeartsError(f"{self.name} has no critic that is known to have learned the margin")
        network, rate = self._player(batch.rules, with_values=True)
        masks = Choices.at(batch, rows, network).masks
        if isinstance(rate, FrozenNetwork) and not rate.values_need_choices:  # Or it would score every one.
            masks[:] = 0
        values = rated(rate, batch, rows, masks, network, with_values=True)[:, ACTIONS]
        return values * (points_per_value(batch.rules) if self.network.plays_any_rules else self.value_scale)

    @torch.inference_mode()
    def beliefs_at(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> np.ndarray | None:
        if not self.network.has_beliefs:
            return None
        network, players = self._player(batch.rules)[0], batch.rules.players
        beliefs = np.zeros((len(rows), players, 52))
        for first in range(0, len(rows), BELIEF_ROWS):
            part = np.minimum(np.arange(first, first + BELIEF_ROWS), len(rows) - 1)
            observations, _ = batch.observe(rows[part], seats[part], network.layout.observation)
            to_the_left = (seats[part, None] + np.arange(1, players)) % players
            beliefs[part[:, None], to_the_left] = network.log_beliefs(*network.tensors(observations)).exp().cpu()
        return beliefs


def _fit(policy: Network, rules: Rules | None, with_values: bool) -> tuple[Network, LogitsFn]:
    network = policy.for_rules(rules) if rules else policy
    return network, network.frozen(with_values)


def check_fit(name: str, policy: Network, trained_on: Rules, rules: Rules) -> None:
    """A network plays any rules that leave its inputs the same size."""
    if policy.plays_any_rules:
        return
    if (rules.players, rules.decks) != (trained_on.players, trained_on.decks):
        raise HeartsError(
            f"{name} was trained for {trained_on.players} players and {trained_on.decks} deck(s), "
            f"and these rules have {rules.players} and {rules.decks}"
        )
    layout = observation_layout(rules, policy.layout.observation)
    if extra := sorted({"leftovers", "teams"} & (layout.slices.keys() ^ policy.layout.slices.keys())):
        raise HeartsError(f"{name} reads {layout.observation!r}, which has other slices under these rules: {extra}")
    if layout.size != policy.layout.size:
        raise HeartsError(
            f"{name} reads the history of {trained_on.hand_size} tricks, and these rules have {rules.hand_size}"
        )
