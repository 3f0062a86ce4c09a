"""`sampled+SPEC` draws each move from a policy, and `greedy+SPEC` takes its likeliest."""

import copy
import math
from typing import Self

import numpy as np

from hearts_agents.players.player import Player
from hearts_env import HeartsError, Rules, View
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.rules.chance import draw_share
from hearts_env.tables import Tables


class Reweighted(Player):
    """Another player's policy, played in another way."""

    def __init__(self, policy: Player, policy_name: str, prefix: str, seed: int | None) -> None:
        super().__init__(seed)
        self.policy, self.name, self.rules = policy, f"{prefix}+{policy_name}", policy.rules
        self.thread_safe, self.tables_at_once = policy.thread_safe, policy.tables_at_once

    @property
    def has_memory(self) -> bool:  # type: ignore[override]
        return self.policy.has_memory

    def fresh(self, seeds: np.random.Generator) -> Self:
        twin = copy.copy(self)
        twin.policy = self.policy.fresh(seeds)
        return twin

    def start(self, tables: Tables, rows: np.ndarray, seats: np.ndarray) -> None:
        self.policy.start(tables, rows, seats)

    def forget(self) -> None:
        self.policy.forget()

    def check_rules(self, rules: Rules) -> None:
        self.policy.check_rules(rules)

    def best_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        return self.policy.best_at(tables, rows)

    def values_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        return self.policy.values_at(tables, rows)

    def belief(self, view: View) -> np.ndarray | None:
        return self.policy.belief(view)


class Greedy(Reweighted):
    def __init__(self, policy: Player, policy_name: str, seed: int | None = None) -> None:
        super().__init__(policy, policy_name, "greedy", seed)
        self.stochastic = policy.stochastic  # A search's best move depends on the deals that it draws.

    def act_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        return self.best_at(tables, rows)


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

    def act_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        return drawn(tables, rows, self.probabilities_at(tables, rows))

    def probabilities_at(self, tables: Tables, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return self.policy.probabilities_at(tables, rows, temperature * self.temperature)


def drawn(tables: Tables, rows: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """An action at each table, by its own luck."""
    actions = np.empty(len(rows), np.int64)
    _draw(tables.data, rows, probabilities, actions)
    return actions


@kernel
def _draw(tables: np.ndarray, rows: np.ndarray, probabilities: np.ndarray, actions: np.ndarray) -> None:
    for i in range(len(rows)):
        remaining = draw_share(tables[rows[i]].luck)
        for action in range(probabilities.shape[1]):
            if probabilities[i, action] != 0 and remaining >= 0:  # If rounding leaves some over, the last takes it.
                actions[i] = action
                remaining -= probabilities[i, action]
