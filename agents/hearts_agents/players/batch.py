"""A player in the games of a `BatchEnv`. `BatchAgent` adds loading it from a spec, which may name a search."""

import weakref
from typing import Any

import numpy as np

from hearts_agents.margins import margins
from hearts_agents.players.player import Player
from hearts_env import BatchEnv
from hearts_env.batch import episode_numbers, hands_just_ended, moving_directly, running_games, tables_of
from hearts_env.cards import ACTIONS
from hearts_env.inputs.batches import read_games
from hearts_env.tables import streams


class BatchPlayer:
    def __init__(self, agent: Player, seed: int | None = None) -> None:
        self._agent, self._luck = agent, np.random.PCG64(streams(seed, 1)[0])
        # For a player with a memory: its copy for each batch, and the episode that it has started in each seat.
        self._memories: weakref.WeakKeyDictionary[BatchEnv, tuple[Player, np.ndarray]] = weakref.WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_memories": None}  # They belong to batches that a copy never meets.

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _memories=weakref.WeakKeyDictionary())

    def act(self, batch: BatchEnv, games: Any = None) -> np.ndarray:
        """An int64 action for the seat to act in each game."""
        return self._for_each(batch, games, "act_at", (), np.int64)

    def probabilities(self, batch: BatchEnv, games: Any = None) -> np.ndarray:
        """`[games, 54]`. Equal cards share their probability; `batch.action_groups()` says which they are."""
        return self._for_each(batch, games, "probabilities_at", (ACTIONS,), np.float64)

    def values(self, batch: BatchEnv, games: Any = None) -> np.ndarray:
        """The margin, in points, that the critic expects of this hand for the seat to act. It sees all hands."""
        return self._for_each(batch, games, "values_at", (), np.float32)

    def play_out(self, batch: BatchEnv) -> np.ndarray:
        """Play every seat to the end of the hand, as one step of the batch, and return `[games, players]` margins.

        A game that had finished, or whose hand the last `step` ended, gives that hand's and does not move.
        `batch.last()` then shows where the games stand.
        """
        rows, players = running_games(batch), batch.rules.players
        ended, their_scores = hands_just_ended(batch)
        rows = rows[~ended[rows]]
        agent = self._seated(batch, rows, every_seat=True)
        with moving_directly(batch) as tables:
            agent.play_on(tables, rows)
            scores = tables.data["scores"][:, :players].astype(np.float32)
        scores[ended] = their_scores
        return margins(scores, batch.rules)

    def _for_each(self, batch: BatchEnv, games: Any, method: str, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        tables, running = tables_of(batch), running_games(batch)
        asked = tables.rows if games is None else read_games(games, batch.games)
        if len(running) == batch.games:
            return getattr(self._seated(batch, asked), method)(tables, asked)
        places = running if games is None else np.flatnonzero(np.isin(asked, running))
        out = np.zeros((len(asked), *shape), dtype)
        out[places] = getattr(self._seated(batch, asked[places]), method)(tables, asked[places])
        return out

    def _seated(self, batch: BatchEnv, rows: np.ndarray, every_seat: bool = False) -> Player:
        tables, players = tables_of(batch), batch.rules.players
        self._agent.check_rules(batch.rules)
        if self._agent.stochastic:  # The player's own seed decides, and copies of one game go their own ways.
            tables.data["luck"][rows, 0] = self._luck.random_raw(len(rows))
        if not self._agent.has_memory:
            return self._agent
        if batch not in self._memories:
            fresh = self._agent.fresh(np.random.Generator(self._luck))
            self._memories[batch] = fresh, np.full((batch.games, players), -1)
        (player, started), episodes = self._memories[batch], episode_numbers(batch)
        asked = np.zeros(started.shape, bool)
        asked[rows, slice(None) if every_seat else tables.data["turn"][rows]] = True
        new, seats = np.nonzero(asked & (started != episodes[:, None]))
        player.start(tables, new.copy(), seats.copy())
        started[new, seats] = episodes[new]
        return player
