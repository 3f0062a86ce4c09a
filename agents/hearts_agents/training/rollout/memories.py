"""Opponents that remember, in games that last from batch to batch.

A user's agent cannot be saved. So the hands of its games are, and a resumed run shows it its turns in them again.
"""

from collections.abc import Mapping

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.seating.loading import load_player
from hearts_agents.training.rollout.hands import NONE, Hands, Variant
from hearts_agents.training.rollout.opponents import recurrent
from hearts_env import BatchEnv


class ForWholeGames(Player):
    """A copy of a player for each table, which is made at a game's first hand and seeded by that deal."""

    thread_safe, has_memory = False, True

    def __init__(self, player: Player) -> None:
        self.name, self._player, self._by_table = player.name, player, dict[int, Player]()

    def start(self, env: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> None:
        dealt = env.transcripts(games := np.unique(rows))
        for row, deck, hands_played in zip(games.tolist(), dealt.decks.tolist(), dealt.hands_played, strict=True):
            if hands_played == 0 or row not in self._by_table:
                seeds, stream = np.random.default_rng(deck), env.player_streams([row])
                env.seed_players(seeds.bit_generator.random_raw(), [row])  # A mixture draws from it.
                self._by_table[row] = self._player.fresh(seeds)
                self._by_table[row].start(env, rows[rows == row], seats[rows == row])
                env.seed_players(stream, [row])

    def act_at(self, env: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return np.array([self._by_table[row].act_at(env, np.array([row]))[0] for row in rows.tolist()], np.int64)


class Memories:
    """Of one worker's games. `past` has the hands so far of those with such an opponent, and `games` says whose."""

    def __init__(self, opponents: list[AgentSpec], variant: Variant) -> None:
        self._variant, self.past, self.games = variant, Hands.blank(variant, 0), np.zeros(0, np.int64)
        players = enumerate(map(load_player, opponents))
        self.players = {
            index: ForWholeGames(each) for index, each in players if each.has_memory and not recurrent(each)
        }

    def add(self, hands: Hands, seating: np.ndarray, going_on: np.ndarray) -> None:
        """The hands just played, at the first so many tables."""
        rows = np.flatnonzero(going_on & np.isin(seating, list(self.players)).any(axis=1))
        kept = ~np.isin(self.games, np.flatnonzero(~going_on))
        self.past, self.games = (
            Hands.joined([self.past.take(kept), hands.take(rows).bare()]),
            np.r_[self.games[kept], rows],
        )

    def restore(self, past: Hands, games: np.ndarray, seating: np.ndarray) -> None:
        self.past, self.games = past, games
        for number in np.unique(past.hands_played):
            (played,) = np.nonzero(past.hands_played == number)
            by_table = np.full(len(seating), played[0])
            by_table[rows := games[played]] = played
            hands = past.take(by_table)
            env = self._variant.replay(hands.transcripts, moves=0)
            for index, player in self.players.items():
                places, seats = np.nonzero(seating[rows] == index)
                player.start(env, rows[places], seats)
            replay_turns(env, rows, hands.actions, seating, self.players)


def replay_turns(
    env: BatchEnv, rows: np.ndarray, actions: np.ndarray, seating: np.ndarray, players: Mapping[int, Player]
) -> None:
    """Make these moves, `[games, moves]`, and show each player with a memory its turns among them."""
    for column in actions.T.astype(np.int64):
        rows = rows[column[rows] != NONE]
        for index, player in players.items():
            if player.has_memory:
                player.act_at(env, rows[seating[rows, env.turns(rows)] == index])
        env.move(column[rows], rows)
