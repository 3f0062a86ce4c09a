"""Agents against each other, a chunk of duplicate deals at a time."""

import dataclasses
import functools
import inspect
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from hearts_agents.evaluation.matches.deals import AGENT, Deals
from hearts_agents.evaluation.matches.pending_hands import PendingHands
from hearts_agents.evaluation.matches.reproduce import in_its_deal
from hearts_agents.evaluation.matches.tally import Tally, blank_counts, count_forfeits, count_hands
from hearts_agents.players.adapter import NOBODY, RefereedBatch
from hearts_agents.players.player import AgentError, Player
from hearts_agents.players.specs import classes_named
from hearts_agents.runtime import interrupts
from hearts_agents.runtime.importing import import_class
from hearts_agents.runtime.workers import Workers
from hearts_agents.scripted import STYLES, ScriptedAgent
from hearts_agents.seating.lineup import Lineup
from hearts_env import BatchEnv, Rules

# The most tables in a chunk. Chunks never depend on the threads or the clock, so a seeded agent repeats its play.
TABLES_FOR_BATCHES = 384
TABLES_FOR_VIEWS = 60
TABLES_FOR_MEMORY = 12
# Where a player may be slow, little is lost with a chunk: after so many deals, the most deals in one.
CHUNK_SIZES = {0: 1, 2: 2, 10: 5, 50: 10, 200: 20, 1000: 50}


class _TimedLineup(Lineup):
    batch: RefereedBatch
    counts: np.ndarray
    seatings: int
    aside: dict[int, Workers]  # Who moves on another thread, by index.

    def actions(self, index: int, rows: np.ndarray) -> np.ndarray:
        if index in self.aside:
            return self.aside[index].call(lambda: self._timed_actions(index, rows))
        return self._timed_actions(index, rows)

    def _timed_actions(self, index: int, rows: np.ndarray) -> np.ndarray:
        began = time.perf_counter()
        actions = super().actions(index, rows)
        if index == AGENT:
            each = (time.perf_counter() - began) / len(rows)
            moves = np.bincount(rows // self.seatings, minlength=len(self.counts))
            self.counts["moves"][:, index] += moves
            self.counts["seconds"][:, index] += each * moves
        return actions


@dataclasses.dataclass
class Chunk:
    counts: np.ndarray
    pending: PendingHands | None


class Match:
    def __init__(self, players: Sequence[Player], deals: Deals) -> None:
        self.players, self.deals = players, deals
        self.tally = Tally.empty(deals)
        self.threaded = all(player.thread_safe for player in players)
        self._at_once = min(_tables_at_once(player) for player in players)
        self._size = min(len(deals), max(1, self._at_once // len(deals.sides)))
        self._seeded = [player for player in players if _takes_a_seed(player)]
        self._lineup: _TimedLineup | None = None

    @classmethod
    def of(cls, agent: Player, opponent: Player, deals: Deals, partner: Player | None = None) -> Self:
        return cls((agent, opponent, partner), deals.with_partner()) if partner else cls((agent, opponent), deals)

    @property
    def against_itself(self) -> bool:
        return all(player.spec == self.players[AGENT].spec for player in self.players)

    def chunks(self, missing: np.ndarray) -> Iterator[range]:
        """The numbers of the deals that are marked. A run that goes on has the chunks of one that never stopped."""
        place, limits = 0, CHUNK_SIZES if self._at_once < Player.tables_at_once else {0: self._size}
        while place < len(missing):
            size = min(self._size, max(most for after, most in limits.items() if place >= after))
            edges = place + np.flatnonzero(np.diff(missing[place : place + size], prepend=False, append=False))
            yield from (self.deals.numbers[start:stop] for start, stop in edges.reshape(-1, 2).tolist())
            place += size

    def play(self, numbers: range, workers: Workers, keep_in: Path | None = None) -> Chunk:
        """With `keep_in`, the chunk keeps its hands, in that folder if they are many."""
        deals, seatings = self.deals, len(self.deals.sides)
        lineup = self._lineup or self._new_lineup(numbers.start)
        if not (self.threaded or self._seeded):  # An agent with a memory has many instances, which may be costly.
            self._lineup = lineup
        batch, rows = lineup.batch, np.arange(len(numbers) * seatings)
        pending = None if keep_in is None else PendingHands(len(rows), deals.rules, deals.episode, keep_in)
        chunk = Chunk(blank_counts(deals, numbers), pending)
        lineup.counts, lineup.seatings = chunk.counts, seatings
        # A match with a user's agent is on the calling thread, where a built-in must not compile or search.
        lineup.aside = {
            index: workers for index, own in enumerate(self.players) if own.thread_safe and not self.threaded
        }
        batch.seed(deals.streams(range(numbers.start, numbers.start + self._size)))
        batch.start(rows)
        batch.forfeiters = forfeiters = np.full(batch.games, NOBODY)
        try:
            lineup.seat(rows, deals.seats[rows % seatings])
            while len(rows):
                interrupts.check()
                lineup.advance(rows)
                if len(forfeited := rows[forfeiters[rows] != NOBODY]):
                    count_forfeits(chunk.counts, batch, forfeited, forfeiters[forfeited], deals)
                    rows = rows[forfeiters[rows] == NOBODY]
                played = batch.transcripts(rows)
                count_hands(chunk.counts, batch, rows, played, deals)
                if chunk.pending:
                    chunk.pending.add_round(rows, played)
                rows = rows[~batch.done(rows)]
                batch.deal(rows)
        except AgentError as error:
            raise in_its_deal(error, batch, deals, numbers[error.row // seatings]) from error.__cause__
        if chunk.pending:
            chunk.pending.drop(np.flatnonzero(forfeiters != NOBODY))
        return chunk

    def _new_lineup(self, first: int) -> _TimedLineup:
        batch = RefereedBatch(self._size * len(self.deals.sides), self.deals.rules, self.deals.episode)
        # A class that takes a seed is made afresh, so that its draws do not depend on what was played before.
        specs = [each.spec if each in self._seeded else each for each in self.players]
        return _TimedLineup(batch, specs, first << 64 | self.deals.seed, network=self.players[AGENT].classes)


@functools.lru_cache(maxsize=64)
def load_kernels(rules: Rules) -> None:
    """Those that every match needs, whoever plays it."""
    batch = BatchEnv(1, rules, seed=0)
    batch.start()
    batch.move(np.array(batch.view(0).legal_actions[:1]), batch.rows)
    lineup = Lineup(batch, ["random"], 0)
    lineup.seat(batch.rows, np.array(0))
    lineup.advance(batch.rows)
    batch.transcripts()
    batch.playing(np.arange(1))
    batch.deal()


@functools.lru_cache(maxsize=64)
def time_in_kernel(style: int, rules: Rules) -> float:
    """Seconds a move for a scripted player. In a match it moves inside a kernel, where no clock can see it."""
    agent, batch = ScriptedAgent(STYLES[style]), BatchEnv(256, rules, seed=0)
    batch.start()
    agent.act_at(batch, batch.rows)  # The first call loads the kernel.
    seconds = moves = 0.0
    while len(rows := batch.playing()):
        began = time.perf_counter()
        actions = agent.act_at(batch, rows)
        seconds, moves = seconds + time.perf_counter() - began, moves + len(rows)
        batch.move(actions, rows)
    return seconds / moves


def _tables_at_once(player: Player) -> int:
    if player.thread_safe:
        return player.tables_at_once
    if getattr(player, "asks_many", False):
        return TABLES_FOR_BATCHES
    if player.has_memory:
        return TABLES_FOR_MEMORY
    return TABLES_FOR_BATCHES if hasattr(player, "network") else TABLES_FOR_VIEWS


def _takes_a_seed(player: Player) -> bool:
    return any("seed" in inspect.signature(import_class(named)).parameters for named in classes_named(player.spec))
