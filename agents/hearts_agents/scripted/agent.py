"""The Python face of the scripted players."""

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.scripted.play import RANDOM, STYLES, choose_actions, play_scripted
from hearts_env import BatchEnv, View
from hearts_env.hidden.known_table import table_for_choosing
from hearts_env.kernels.rules.table import pack_rules

_FIRST_ROW = np.zeros(1, np.int64)


class ScriptedAgent(Player):
    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(seed)
        self.name, self.style = name, STYLES.index(name)

    @property
    def stochastic(self) -> bool:  # type: ignore[override]
        return self.style == RANDOM

    def act(self, view: View) -> int:
        """Making `BatchEnv` would take longer than the choice, so the usual view does without."""
        table = table_for_choosing(view) if self.style != RANDOM and isinstance(view, View) else None
        if table is None:
            return super().act(view)
        action = np.empty(1, np.int64)
        choose_actions(table, pack_rules(view.rules), _FIRST_ROW, self.style, action)
        return action.item()

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        choose_actions(batch.data, batch.packed, rows, self.style, actions)
        return actions

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        if self.style != RANDOM:
            return super().probabilities_at(batch, rows)
        masks = batch.action_masks(rows)
        return masks / masks.sum(axis=1, keepdims=True)

    def play_on(self, batch: BatchEnv, rows: np.ndarray) -> None:
        play_scripted(batch, rows, np.zeros(batch.rewards.shape, np.int64), np.array([self.style]))
