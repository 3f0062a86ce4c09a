"""`sampled+SPEC` draws each move from a policy, and `greedy+SPEC` takes its likeliest."""

import copy
import math
from typing import Self

import numpy as np

from hearts_agents.players.player import Player
from hearts_env import BatchEnv, HeartsError, Rules


class Reweighted(Player):
    """Another player's policy, played in another way."""

    def __init__(self, policy: Player, policy_name: str, prefix: str, seed: int | None) -> None:
        super().__init__(seed)
        self.policy, self.name, self.rules = policy, f"{prefix}+{policy_name}", policy.rules
        self.thread_safe, self.tables_at_once = policy.thread_safe, policy.tables_at_once

    @property
    def has_memory(self) -> bool:  # type: ignore[override]
        return self.policy.has_memory

    @property
    def searches(self) -> bool:  # type: ignore[override]
        return self.policy.searches

    def fresh(self, seeds: np.random.Generator) -> Self:
        twin = copy.copy(self)
        twin.policy = self.policy.fresh(seeds)
        return twin

    def for_play_outs(self) -> Self:
        twin = copy.copy(self)
        twin.policy = self.policy.for_play_outs()
        return twin

    def start(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> None:
        self.policy.start(batch, rows, seats)

    def forget(self) -> None:
        self.policy.forget()

    def check_rules(self, rules: Rules) -> None:
        self.policy.check_rules(rules)

    def best_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return self.policy.best_at(batch, rows)

    def values_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return self.policy.values_at(batch, rows)

    def has_critic(self, rules: Rules) -> bool:
        return self.policy.has_critic(rules)

    def beliefs_at(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> np.ndarray | None:
        return self.policy.beliefs_at(batch, rows, seats)


class Greedy(Reweighted):
    def __init__(self, policy: Player, policy_name: str, seed: int | None = None) -> None:
        super().__init__(policy, policy_name, "greedy", seed)
        self.stochastic = policy.stochastic  # A search's best move depends on the deals that it draws.

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return self.best_at(batch, rows)


class Sampled(Reweighted):
    """A temperature below 1 sharpens the policy, and one above 1 flattens it."""

    stochastic = True

    def __init__(self, policy: Player, policy_name: str, temperature: float = 1.0, seed: int | None = None) -> None:
        if not 0 < temperature < math.inf:
            raise HeartsError(
                f"the temperature must be above 0, not {temperature:g}; greedy+{policy_name} plays its best"
            )
        super().__init__(policy, policy_name, f"sampled{f'@{temperature:g}' if temperature != 1 else ''}", seed)
        self.temperature = temperature

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return batch.draw_actions(self.probabilities_at(batch, rows), rows)

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return self.policy.probabilities_at(batch, rows, temperature * self.temperature)
