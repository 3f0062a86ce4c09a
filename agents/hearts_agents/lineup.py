"""Agents seated at many tables, and the loop that has them play."""

import functools
from collections.abc import Sequence

import numpy as np

from hearts_agents import cancellation
from hearts_agents.agent import Agent, TableAgent
from hearts_agents.players import AgentSpec, spec_name
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.scripted.play import FORCED_ONLY, UNSCRIPTED, play_scripted
from hearts_agents.specs import another, load
from hearts_agents.view_agent import ViewAgent
from hearts_env import HeartsError
from hearts_env.tables import Tables

CALLER = -1


class Lineup:
    """`seating[row, seat]` is an index into `specs`, or CALLER for a seat that the caller plays itself."""

    def __init__(
        self, tables: Tables, specs: Sequence[AgentSpec], seed: int | None = None, *, caller_skips_forced: bool = False
    ) -> None:
        self.tables, self.specs = tables, list(specs)
        self._seeds = np.random.default_rng(seed)
        self.agents = [load(spec, self._next_seed()) for spec in self.specs]
        for agent in self.agents:
            if isinstance(agent, TableAgent):
                agent.check_rules(tables.rules)
        self.seating = np.full((len(tables), tables.rules.players), CALLER)
        self._styles = np.array([*map(_style, self.agents), FORCED_ONLY if caller_skips_forced else UNSCRIPTED])
        self._all_scripted = all(isinstance(agent, ScriptedAgent) for agent in self.agents)
        self._with_memory = [index for index, agent in enumerate(self.agents) if hasattr(agent, "reset")]
        self._instances: dict[tuple[int, int, int], Agent] = {}

    @property
    def has_memory(self) -> bool:
        """Whether some agent needs an instance for each seat, which makes many tables costly."""
        return bool(self._with_memory)

    def seat(self, rows: np.ndarray, seating: np.ndarray) -> None:
        """Seat agents at tables whose episode is starting."""
        if np.count_nonzero((seating < CALLER) | (seating >= len(self.agents))):
            raise HeartsError("the seating names an agent that is not in the lineup")
        self.seating[rows] = seating
        for index in self._with_memory:
            for place, seat in np.argwhere(self.seating[rows] == index).tolist():
                row = int(rows[place])
                with self._by_views(index).answering(row):
                    self._instance(index, row, seat).reset()  # type: ignore[attr-defined]

    def advance(self, rows: np.ndarray) -> None:
        """Play until each table's hand is scored or the turn is the caller's."""
        if self._all_scripted:
            self._play_scripts(rows)
            return
        while len(rows):
            cancellation.check()
            rows = self.advance_once(rows)[1]

    def advance_once(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play the scripts on, then one move of any other agent. Return the caller's rows, and those that so moved."""
        tables = self.tables
        self._play_scripts(rows)
        rows = rows[tables.data["legal"][rows] != 0]
        to_act = self.seating[rows, tables.data["turn"][rows]]
        for index in np.bincount(to_act - CALLER)[1:].nonzero()[0].tolist():
            theirs = rows[to_act == index]
            tables.step(theirs, self.actions(index, theirs))
        return rows[to_act == CALLER], rows[to_act != CALLER]

    def _play_scripts(self, rows: np.ndarray) -> None:
        tables = self.tables
        play_scripted(tables.data, tables.packed, rows, self.seating, self._styles, tables.reward, tables.rewards)

    def actions(self, index: int, rows: np.ndarray) -> np.ndarray:
        agent = self.agents[index]
        if isinstance(agent, TableAgent) and index not in self._with_memory:
            return agent.act_at(self.tables, rows)
        return self._by_views(index).act_at(self.tables, rows)

    def _by_views(self, index: int) -> ViewAgent:
        instance = functools.partial(self._instance, index) if index in self._with_memory else None
        return ViewAgent(self.agents[index], spec_name(self.specs[index]), instance)

    def _instance(self, index: int, row: int, seat: int) -> Agent:
        if (index, row, seat) not in self._instances:
            self._instances[index, row, seat] = another(self.specs[index], self._next_seed())
        return self._instances[index, row, seat]

    def _next_seed(self) -> int:
        return int(self._seeds.integers(2**31))


def _style(agent: Agent) -> int:
    if isinstance(agent, ScriptedAgent):
        return agent.style
    return FORCED_ONLY if isinstance(agent, TableAgent) else UNSCRIPTED
