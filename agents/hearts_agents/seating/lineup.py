"""Agents seated at many tables, and the loop that has them play."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from hearts_agents.players.adapter import NOBODY, AgentPlayer, forfeiters_in
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.players.text import TextAgent
from hearts_agents.runtime import interrupts
from hearts_agents.runtime.importing import Classes
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.scripted.play import FORCED_ONLY, UNSCRIPTED, play_scripted
from hearts_agents.seating.loading import another, load_player
from hearts_env import BatchEnv, HeartsError

CALLER = -1


class Lineup:
    """`seating[row, seat]` is an index into `specs`, or CALLER for a seat that the caller plays itself."""

    def __init__(
        self,
        batch: BatchEnv,
        specs: Sequence[AgentSpec],
        seed: int | None = None,
        *,
        network: Classes = None,
        caller_skips_forced: bool = False,
    ) -> None:
        self.batch, self.specs, seeds = batch, list(specs), np.random.default_rng(seed)
        self.players = [load_player(spec, int(seeds.integers(2**31)), network).fresh(seeds) for spec in self.specs]
        for player in self.players:
            player.check_rules(batch.rules)
        self.seating = np.full((batch.games, batch.rules.players), CALLER)
        self._styles = np.array([*map(_style, self.players), FORCED_ONLY if caller_skips_forced else UNSCRIPTED])
        self._all_scripted = all(isinstance(player, ScriptedAgent) for player in self.players)
        self._with_memory = [index for index, player in enumerate(self.players) if player.has_memory]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Earlier releases kept the agents, and all their instances, here."""
        vars(self).update(state)
        self.batch = vars(self).pop("tables", None) or self.batch
        if "agents" in state:
            self.players = []
            for index, (spec, agent) in enumerate(zip(self.specs, vars(self).pop("agents"), strict=True)):
                if index in self._with_memory or not isinstance(agent, Player):
                    agent = AgentPlayer(agent, spec_name(spec), functools.partial(another, spec)).fresh(state["_seeds"])
                for (own, *place), instance in state["_instances"].items():
                    if own == index:
                        agent.instances[tuple(place)] = instance
                self.players.append(agent)

    @property
    def has_memory(self) -> bool:
        return bool(self._with_memory)

    def seat(self, rows: np.ndarray, seating: np.ndarray) -> None:
        """Seat players at tables whose episode is starting."""
        if np.count_nonzero((seating < CALLER) | (seating >= len(self.players))):
            raise HeartsError("the seating names an agent that is not in the lineup")
        self.seating[rows] = seating
        for index in self._with_memory:
            places, seats = np.nonzero(self.seating[rows] == index)
            self.players[index].start(self.batch, rows[places], seats)

    def advance(self, rows: np.ndarray) -> None:
        """Play until each table's hand is scored or forfeited, or the turn is the caller's."""
        if self._all_scripted:
            play_scripted(self.batch, rows, self.seating, self._styles)
            return
        while len(rows):
            interrupts.check()
            rows = self.advance_once(rows)[1]

    def advance_once(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play the scripts on, then one move of any other agent. Return the caller's rows, and the others in play."""
        batch = self.batch
        play_scripted(batch, rows, self.seating, self._styles)
        rows = batch.playing(rows)
        to_act = self.seating[rows, batch.turns(rows)]
        due = np.bincount(to_act - CALLER)[1:].nonzero()[0].tolist()
        quickest = max((self.players[index].tables_at_once for index in due), default=0)
        for index in due:
            if self.players[index].tables_at_once == quickest:  # A search waits, to do all its tables together.
                theirs = rows[to_act == index]
                batch.move(self.actions(index, theirs), theirs)
        callers, others = rows[to_act == CALLER], rows[to_act != CALLER]
        forfeiters = forfeiters_in(batch)
        return callers, others if forfeiters is None else others[forfeiters[others] == NOBODY]

    def actions(self, index: int, rows: np.ndarray) -> np.ndarray:
        return self.players[index].act_at(self.batch, rows)


def _style(player: Player) -> int:
    """A user's agent is asked even when its move is forced, but a language model is not."""
    if isinstance(player, ScriptedAgent):
        return player.style
    if isinstance(player, AgentPlayer) and isinstance(player.agent, TextAgent):
        return FORCED_ONLY
    is_users = isinstance(player, AgentPlayer) or (player.has_memory and not player.thread_safe)
    return UNSCRIPTED if is_users else FORCED_ONLY
