"""One agent against one opponent, a chunk of duplicate deals at a time."""

import dataclasses
import functools
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError

import numpy as np

from hearts_agents.evaluation.blame import in_its_deal
from hearts_agents.evaluation.deals import Deals
from hearts_agents.evaluation.entrants import Entrant
from hearts_agents.evaluation.tally import Habits, Tally
from hearts_agents.lineup import AgentError, Lineup
from hearts_agents.scripted import ScriptedAgent
from hearts_env import Rules
from hearts_env.history import FinishedHand
from hearts_env.kernels.table import RUNNING
from hearts_env.tables import Tables, streams

# Tables in a chunk. They never depend on the threads or the clock, so a seeded agent of any kind repeats its play.
TABLES = 1536
TABLES_FOR_BATCHES = 384
TABLES_FOR_VIEWS = 48
TABLES_FOR_MEMORY = 12


class _TimedLineup(Lineup):
    habits: Habits
    stop: threading.Event

    def _actions(self, index: int, rows: np.ndarray) -> np.ndarray:
        if self.stop.is_set():
            raise CancelledError
        began = time.perf_counter()
        actions = super()._actions(index, rows)
        self.habits.seconds[index] += time.perf_counter() - began
        self.habits.moves[index] += len(rows)
        return actions


@dataclasses.dataclass
class Chunk:
    numbers: range
    tally: Tally
    kept: list[tuple[np.ndarray, Tables]]  # For each round of hands, the rows that played and their scored tables.

    def episodes(self) -> Iterator[tuple[int, list[FinishedHand]]]:
        """Each row, with its hands."""
        for row in self.kept[0][0].tolist():
            places = ((rows, tables, int(np.searchsorted(rows, row))) for rows, tables in self.kept)
            yield row, [tables.finished_hand(at) for rows, tables, at in places if row in rows[at : at + 1]]


class Match:
    def __init__(self, agent: Entrant, opponent: Entrant, deals: Deals) -> None:
        self.entrants, self.deals = (agent, opponent), deals
        self.tally = Tally.empty(len(deals))
        self.threaded = agent.shareable and opponent.shareable
        self._size = min(len(deals), max(1, min(map(_tables_at_once, self.entrants)) // len(deals.sides)))
        self._lineup: _TimedLineup | None = None

    def chunks(self) -> Iterator[range]:
        return (self.deals.numbers[start : start + self._size] for start in range(0, len(self.deals), self._size))

    def play(self, numbers: range, stop: threading.Event, keep_hands: bool = False) -> Chunk:
        deals, seatings = self.deals, len(self.deals.sides)
        lineup = self._lineup or self._new_lineup()
        if not self.threaded:  # A user's agent may be costly to make, so it stays until the last chunk.
            self._lineup = lineup if numbers.stop < deals.numbers.stop else None
        chunk = Chunk(numbers, Tally.empty(len(numbers)), [])
        lineup.habits, lineup.stop = chunk.tally.habits, stop
        tables, rows = lineup.tables, np.arange(len(numbers) * seatings)
        tables.seed(deals.streams(range(numbers.start, numbers.start + self._size)))
        tables.start(rows)
        try:
            lineup.seat(rows, deals.sides[rows % seatings])
            while len(rows):
                lineup.advance(rows)
                scored = tables.take(rows)
                chunk.tally.count(scored.data, deals.rules, lineup.seating[rows], rows // seatings)
                if keep_hands:
                    chunk.kept.append((rows, scored))
                rows = rows[scored.data["outcome"] == RUNNING]
                tables.deal(rows)
        except AgentError as error:
            raise in_its_deal(error, tables, deals, numbers[error.row // seatings]) from error.__cause__
        return chunk

    def _new_lineup(self) -> _TimedLineup:
        tables = Tables(self._size * len(self.deals.sides), self.deals.rules, self.deals.episode)
        # A user's agent is made afresh, so that one match does not depend on those before it.
        lineup = _TimedLineup(tables, [e.agent if e.shareable else e.spec for e in self.entrants], self.deals.seed)
        lineup.specs = [entrant.spec for entrant in self.entrants]
        return lineup


@functools.lru_cache(maxsize=64)
def time_in_kernel(name: str, rules: Rules) -> float:
    """Seconds a move for a scripted player. In a match it moves inside a kernel, where no clock can see it."""
    agent, tables = ScriptedAgent(name), Tables(256, rules)
    tables.seed(streams(0, len(tables)))
    tables.start(tables.rows)
    agent.act_at(tables, tables.rows)  # The first call loads the kernel.
    seconds = moves = 0.0
    while len(rows := np.flatnonzero(tables.data["legal"])):
        began = time.perf_counter()
        actions = agent.act_at(tables, rows)
        seconds, moves = seconds + time.perf_counter() - began, moves + len(rows)
        tables.step(rows, actions)
    return seconds / moves


def _tables_at_once(entrant: Entrant) -> int:
    if entrant.shareable:
        return getattr(entrant.agent, "tables_at_once", TABLES)
    if hasattr(entrant.agent, "reset"):
        return TABLES_FOR_MEMORY
    return TABLES_FOR_BATCHES if hasattr(entrant.agent, "act_batch") else TABLES_FOR_VIEWS
