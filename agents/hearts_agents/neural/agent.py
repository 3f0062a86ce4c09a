"""A network that plays."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from hearts_agents.neural.checkpoint import Header, load_checkpoint, points_per_value
from hearts_agents.neural.choices import CHUNK, Choices
from hearts_agents.neural.network import Learns, LogitsFn, Network, in_eval_mode
from hearts_agents.players.player import Player
from hearts_agents.runtime.importing import Classes
from hearts_agents.scripted import ScriptedAgent
from hearts_env import BatchEnv, HeartsError, Rules, View, observation_layout
from hearts_env.cards import ADD_MOON


class NeuralAgent(Player):
    """Plays a network as its header says.

    It plays from a copy of the weights, which must not change once it has moved, unless it is `live`.
    """

    rules: Rules
    learns: Learns = "policy"
    live = False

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

    def _player(self, rules: Rules) -> tuple[Network, LogitsFn]:
        if self.live:
            if self.network.plays_any_rules:
                self.network.set_rules(rules)
            return self.network, self._live_logits
        return self._fitted(rules if self.network.plays_any_rules else None)

    def _live_logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        with self._in_eval_mode():
            return self.network.numpy_logits(observations, masks)

    def _in_eval_mode(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self.thread_safe else in_eval_mode(self.network)

    @functools.cached_property
    def _fitted(self) -> Callable[[Rules | None], tuple[Network, LogitsFn]]:
        return functools.lru_cache(maxsize=16)(functools.partial(_fit, self.network))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_fitted"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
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
        actions = choices.best(choices.logits(rate))
        if self._moon_chooser and batch.episode == "game":
            moons = batch.action_masks(rows)[:, ADD_MOON]
            actions[moons] = self._moon_chooser.act_at(batch, rows[moons])
        return actions

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        if self.learns == "action_values":
            return super().probabilities_at(batch, rows)
        network, rate = self._player(batch.rules)
        choices = Choices.at(batch, rows, network)
        probabilities = choices.probabilities(choices.logits(rate), temperature)
        if self._moon_chooser and batch.episode == "game":
            moons = batch.action_masks(rows)[:, ADD_MOON]
            probabilities[moons] = self._moon_chooser.probabilities_at(batch, rows[moons])
        return probabilities

    @torch.inference_mode()
    def values_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        if self.value_scale is None:
            raise HeartsError(f"{self.name} has no critic that is known to have learned the margin")
        network, values = self._player(batch.rules)[0], np.empty(len(rows), np.float32)
        layout = observation_layout(batch.rules, network.layout.observation)
        for start in range(0, len(rows), CHUNK):
            part = rows[start : start + CHUNK]
            states, masks = network.tensors(batch.state(part, None, layout.observation), batch.action_masks(part))
            with self._in_eval_mode():
                values[start : start + CHUNK] = (
                    network(states[:, : layout.size], masks, states)[1].float().cpu().numpy()
                )
        return values * (points_per_value(batch.rules) if self.network.plays_any_rules else self.value_scale)

    @torch.inference_mode()
    def belief(self, view: View) -> np.ndarray | None:
        if not self.network.has_beliefs:
            return None
        network, batch = self._player(view.rules)[0], BatchEnv.of_view(view)
        self.check_rules(view.rules)
        observations, _ = batch.observe(None, [view.seat], network.layout.observation)
        to_the_left = network.log_beliefs(*network.tensors(observations))[0].exp().cpu().numpy()
        return np.roll(np.vstack([np.zeros(52), to_the_left]), view.seat, axis=0)


def _fit(policy: Network, rules: Rules | None) -> tuple[Network, LogitsFn]:
    network = policy.for_rules(rules) if rules else policy
    return network, network.frozen()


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
