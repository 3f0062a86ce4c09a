"""Any agent spec, playing the games of a `BatchEnv`."""

import weakref
from typing import Any

import numpy as np

from hearts_agents.players.adapter import AgentPlayer
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.loading import load_player
from hearts_env import BatchEnv, HeartsError, View
from hearts_env.cards import ACTIONS
from hearts_env.inputs.openings import streams
from hearts_env.moved import renamed


class BatchAgent:
    """Acts in many games at once. `agent` is what `load` gives for the spec, for single views.

    `games` takes game numbers or a mask, and gives a row for each of those. A finished game's row is zero.
    """

    def __init__(self, agent: AgentSpec, seed: int | None = None, *, network: Classes = None) -> None:
        self._agent = player = load_player(agent, seed, network)
        self._rng = np.random.PCG64(streams(seed, 1)[0])
        self.agent, self.name = player.agent if isinstance(player, AgentPlayer) else player, spec_name(agent)
        # For a player with a memory: its copy for each batch, and the episode that it has started in each seat.
        self._memories: weakref.WeakKeyDictionary[BatchEnv, tuple[Player, np.ndarray]] = weakref.WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_memories": None}  # They belong to batches that a copy never meets.

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(renamed(state), _memories=weakref.WeakKeyDictionary())

    def act(self, batch: BatchEnv, games: Any = None) -> np.ndarray:
        """An int64 action for the seat to act in each game."""
        return self._for_each(batch, games, "act_at", (), np.int64)

    def probabilities(self, batch: BatchEnv, games: Any = None) -> np.ndarray:
        """`[games, 54]`. Equal cards share their probability; `batch.action_groups()` says which they are."""
        state = self._rng.state
        found = self._for_each(batch, games, "probabilities_at", (ACTIONS,), np.float64)
        if self._agent.searches:  # So that the next `act` is the same search's.
            self._rng.state = state
        return found

    def values(self, batch: BatchEnv, games: Any = None) -> np.ndarray:
        """The margin, in points, that the critic expects of this hand for the seat to act. It sees all hands."""
        return self._for_each(batch, games, "values_at", (), np.float32)

    def play_out(self, batch: BatchEnv) -> np.ndarray:
        """Play every seat to the end of the hand, as one step of the batch, and return `[games, players]` margins.

        A game that had finished, or whose hand the last `step` ended, gives that hand's and does not move.
        `batch.last()` then shows where the games stand.
        """
        return a_batch(batch).play_out(lambda _, rows: self._seated(batch, rows, every_seat=True).play_on(batch, rows))

    def belief(self, view: View) -> np.ndarray | None:
        """`[players, 52]`, for `BatchEnv.from_view`; None if the agent has none. Seen cards' columns mean nothing."""
        return self.agent.belief(view) if hasattr(self.agent, "belief") else None

    def _for_each(self, batch: BatchEnv, games: Any, method: str, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        asked = a_batch(batch).numbers(games)
        answers = getattr(self._seated(batch, rows := batch.playing(asked)), method)(batch, rows)
        if len(rows) == len(asked):
            return answers
        out = np.zeros((len(asked), *shape), dtype)
        out[np.isin(asked, rows)] = answers
        return out

    def _seated(self, batch: BatchEnv, rows: np.ndarray, every_seat: bool = False) -> Player:
        self._agent.check_rules(batch.rules)
        if self._agent.stochastic:  # The player's own seed decides, and copies of one game go their own ways.
            batch.seed_players(self._rng.random_raw(len(rows)), rows)
        if not self._agent.has_memory:
            return self._agent
        if batch not in self._memories:
            fresh = self._agent.fresh(np.random.Generator(self._rng))
            self._memories[batch] = fresh, np.full((batch.games, batch.rules.players), -1)
        (player, started), episodes = self._memories[batch], batch.episodes()
        asked = np.zeros(started.shape, bool)
        asked[rows, slice(None) if every_seat else batch.turns(rows)] = True
        new, seats = np.nonzero(asked & (started != episodes[:, None]))
        player.start(batch, new.copy(), seats.copy())
        started[new, seats] = episodes[new]
        return player


def a_batch(batch: BatchEnv) -> BatchEnv:
    if not isinstance(batch, BatchEnv):
        raise HeartsError(f"this needs a BatchEnv, not {type(batch).__name__}")
    return batch
