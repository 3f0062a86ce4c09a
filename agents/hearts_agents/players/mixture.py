"""A player that is one of several, for a whole episode."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.players.sampling import Reweighted
from hearts_env import BatchEnv, Rules
from hearts_env.cards import ACTIONS


class Mixture(Player):
    """Each seat draws a member from its game's stream. Asked about single views, it is one seat."""

    stochastic = has_memory = True

    def __init__(self, members: Sequence[Player], chances: Sequence[float], name: str, seed: int | None) -> None:
        super().__init__(seed)
        self.members, self.chances, self.name = list(members), np.array(chances), name
        self.thread_safe = all(member.thread_safe for member in members)
        self.tables_at_once = min(member.tables_at_once for member in members)
        if len(trained_on := {member.rules for member in members} - {None}) == 1:
            self.rules = trained_on.pop()
        self._seating: np.ndarray | None = None  # `[tables, players]`: which member sits there.
        self._draw_alone()

    def _draw_alone(self) -> None:
        self._alone = int(self._rng.choice(len(self.members), p=self.chances))

    def forget(self) -> None:
        self._draw_alone()
        self.members[self._alone].forget()

    def fresh(self, seeds: np.random.Generator) -> Self:
        twin = copy.copy(self)
        twin.members, twin._seating = [member.fresh(seeds) for member in self.members], None
        return twin

    def start(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> None:
        if self._seating is None:
            self._seating = np.zeros((batch.games, batch.rules.players), np.int64)
        self._seating[rows, seats] = chosen = batch.draw_actions(np.tile(self.chances, (len(rows), 1)), rows)
        for index, member in enumerate(self.members):
            member.start(batch, rows[chosen == index], seats[chosen == index])

    def check_rules(self, rules: Rules) -> None:
        for member in self.members:
            member.check_rules(rules)

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return self._ask("act_at", np.empty(len(rows), np.int64), batch, rows)

    def best_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return self._ask("best_at", np.empty(len(rows), np.int64), batch, rows)

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return self._ask("probabilities_at", np.empty((len(rows), ACTIONS)), batch, rows, temperature)

    def values_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return self._ask("values_at", np.empty(len(rows), np.float32), batch, rows)

    def _ask(self, method: str, out: np.ndarray, batch: BatchEnv, rows: np.ndarray, *more: Any) -> np.ndarray:
        turns = batch.turns(rows)
        to_act = np.full(len(rows), self._alone) if self._seating is None else self._seating[rows, turns]
        for index in np.unique(to_act).tolist():
            out[to_act == index] = getattr(self.members[index], method)(batch, rows[to_act == index], *more)
        return out


def members_within(player: Player) -> list[tuple[Player, float]]:
    """The players, none of them a mixture, of which a seat plays one for a whole episode, with their chances."""
    if isinstance(player, Mixture):
        drawn = zip(player.members, player.chances.tolist(), strict=True)
        return [(inner, chance * share) for member, chance in drawn for inner, share in members_within(member)]
    if not isinstance(player, Reweighted):
        return [(player, 1.0)]
    members: list[tuple[Player, float]] = []
    for member, chance in members_within(player.policy):
        members.append((twin := copy.copy(player), chance))
        twin.policy = member
    return members
