"""The Python face of the scripted players."""

import numpy as np

from hearts_agents.agent import TableAgent
from hearts_agents.scripted.play import RANDOM, STYLES, choose_actions
from hearts_env import View
from hearts_env.cards import ACTIONS
from hearts_env.tables import Tables


class ScriptedAgent(TableAgent):
    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(seed)
        self.name, self.style = name, STYLES.index(name)

    def act_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        choose_actions(tables.data, tables.packed, rows, self.style, actions)
        return actions

    def probabilities(self, view: View) -> np.ndarray:
        choices = list(view.legal_actions) if self.style == RANDOM else [self.act(view)]
        return np.eye(ACTIONS)[choices].mean(axis=0)
