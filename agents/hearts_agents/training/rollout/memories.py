"""Opponents that remember, in games that last from batch to batch.

A user's agent cannot be saved. So the hands of its games are, and a resumed run shows it its turns in them again.
"""

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.seating.loading import load_player
from hearts_agents.training.rollout.hands import Hands, Variant
from hearts_agents.training.rollout.kernels import NONE
from hearts_env.tables import Tables


class ForWholeGames(Player):
    """A copy of a player for each table, which is made at a game's first hand and seeded by that deal."""

    thread_safe, has_memory = False, True

    def __init__(self, player: Player) -> None:
        self.name, self._player, self._by_table = player.name, player, dict[int, Player]()

    def start(self, tables: Tables, rows: np.ndarray, seats: np.ndarray) -> None:
        for row in np.unique(rows).tolist():
            if tables.data["hands_played"][row] == 0 or row not in self._by_table:
                seeds = np.random.default_rng(tables.data["deck"][row, : len(tables.rules.deck)].tolist())
                luck = tables.data["luck"][row].copy()
                tables.data["luck"][row] = seeds.bit_generator.random_raw()  # A mixture draws by it.
                self._by_table[row] = self._player.fresh(seeds)
                self._by_table[row].start(tables, rows[rows == row], seats[rows == row])
                tables.data["luck"][row] = luck

    def act_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        return np.array([self._by_table[row].act_at(tables, np.array([row]))[0] for row in rows.tolist()], np.int64)


class Memories:
    """Of one worker's games. `past` has the hands so far of those with such an opponent, and `games` says whose."""

    def __init__(self, opponents: list[AgentSpec], variant: Variant) -> None:
        self._variant, self.past, self.games = variant, Hands.blank(variant, 0), np.zeros(0, np.int64)
        players = enumerate(map(load_player, opponents))
        self.players = {index: ForWholeGames(player) for index, player in players if player.has_memory}

    def add(self, hands: Hands, seating: np.ndarray, going_on: np.ndarray) -> None:
        """The hands just played, at the first so many tables."""
        rows = np.flatnonzero(going_on & np.isin(seating, list(self.players)).any(axis=1))
        kept = ~np.isin(self.games, np.flatnonzero(~going_on))
        self.past, self.games = Hands.joined([self.past.take(kept), hands.take(rows)]), np.r_[self.games[kept], rows]

    def restore(self, past: Hands, games: np.ndarray, seating: np.ndarray) -> None:
        self.past, self.games = past, games
        for number in np.unique(past.hands_played):
            (played,) = np.nonzero(past.hands_played == number)
            by_table = np.full(len(seating), played[0])
            by_table[rows := games[played]] = played
            hands = past.take(by_table)
            tables = hands.dealt(self._variant)
            for index, player in self.players.items():
                places, seats = np.nonzero(seating[rows] == index)
                player.start(tables, rows[places], seats)
            for actions in hands.actions.T.astype(np.int64):
                rows = rows[actions[rows] != NONE]
                for index, player in self.players.items():
                    player.act_at(tables, rows[seating[rows, tables.data["turn"][rows]] == index])
                tables.step(rows, actions[rows])
