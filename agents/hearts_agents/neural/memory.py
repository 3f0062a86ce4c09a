"""A recurrent network's memory, which moves on at each of a seat's real choices and never at a forced move.

A memory is kept as a row of floats, and NaN stands for the network's `initial_memory`.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural.choices import Choices
from hearts_agents.neural.network import Network
from hearts_env import BatchEnv

HAND = 8  # A turn's time is the hands played, shifted by so many bits, plus the moves made.
NEVER = 2**62


class Past(NamedTuple):
    """The choices that some seats to act have had in their hands. They are played again from the deal."""

    batch: BatchEnv
    rows: np.ndarray
    keys: np.ndarray  # Equal for the rows of one seat in one hand.
    carried: np.ndarray  # Each row's memory as its hand began. With no columns, every hand starts anew.

    def unrolled(
        self, network: Network, observations: Tensor, masks: Tensor, states: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """Each row's logits and value, and the memory that it met, with gradients through time."""
        latest, steps, *arrays = self._sequences(network)
        at, seen, allowed, carried = network.tensors(*arrays, self.carried[latest])
        seen, allowed = seen.to(observations).index_put((at,), observations), allowed.index_put((at,), masks.bool())
        if states is not None:  # Only the critic reads them, so the other turns need none.
            states = states.new_zeros(len(seen), states.shape[1]).index_put((at,), states)
        memory, found, part = network.initial_memory(len(latest)), [], slice(0)
        if carried.shape[1]:
            memory = memory.where(carried.isnan(), carried)
        for seats in network.tensors(*steps):
            part, met = slice(part.stop, part.stop + len(seats)), memory[seats]
            hidden = None if states is None else states[part]
            logits, values, after = network.step(seen[part], allowed[part], hidden, met)
            memory = memory.index_put((seats,), after)
            found.append((logits, values, met))
        return tuple(torch.cat(parts)[at] for parts in zip(*found, strict=True))

    def _sequences(self, network: Network) -> tuple[np.ndarray, list[np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
        """Each key's latest row, the keys in each step, each row's place among the turns, and the turns' inputs."""
        batch, moves = self.batch, self.batch.move_counts(self.rows)
        order = np.argsort(-moves, kind="stable")
        _, firsts, sequence_of = np.unique(self.keys[order], return_index=True, return_inverse=True)
        latest, sequence_of = order[firsts], sequence_of[order.argsort()]
        played, seats, ends = batch.transcripts(rows := self.rows[latest]), batch.turns(rows), moves[latest]
        if (played.decks < 0).any():  # From a view. Its seat saw the same in any deal that fits it.
            played = batch.determinize(1, rows, seed=0).transcripts()

        again = BatchEnv.replay(played, batch.rules, batch.episode, seed=0, moves=0)
        chose = np.arange(ends.max() + 1) == ends[:, None]
        for move in range(ends.max()):
            behind = np.flatnonzero(ends > move)
            own = behind[again.turns(behind) == seats[behind]]
            chose[own, move] = Choices.at(again, own, network).counts > 1
            again.move(played.actions[behind, move], behind)

        step_of = chose.cumsum(axis=1)[chose] - 1
        sequences, times = (each[step_of.argsort(kind="stable")] for each in chose.nonzero())
        places = np.zeros(chose.shape, np.int64)
        places[sequences, times] = np.arange(len(times))
        turns = BatchEnv.replay(played, batch.rules, batch.episode, seed=0, hands=sequences, moves=times)
        seen, _ = turns.observe(None, None, network.layout.observation)
        masks = Choices.at(turns, turns.rows, network).masks
        steps = np.split(sequences, np.bincount(step_of).cumsum()[:-1])
        return latest, steps, places[sequence_of, moves], seen, masks.view(bool)


class Memory:
    """Every seat's, at a batch's tables. With `kept`, `[tables, players, size]`, games go on, and it writes there.

    To be asked twice about one turn changes nothing. A seat that joins a hand late goes over its earlier turns first.
    """

    def __init__(self, network: Network, batch: BatchEnv, kept: np.ndarray | None = None) -> None:
        self._network, shape = network, (batch.games, batch.rules.players, network.memory_size)
        self._before, self._after = np.empty(shape, np.float32), np.empty(shape, np.float32) if kept is None else kept
        self._last = np.full(shape[:2], NEVER if kept is None else -1)  # The time of each seat's last turn.

    def start(self, rows: np.ndarray, seats: np.ndarray) -> None:
        self._last[rows, seats] = NEVER

    @torch.no_grad()
    def rate(self, inputs: np.ndarray, masks: np.ndarray, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        """`[rows, 55]`: logits and a value for the seats to act, from their observations or their states."""
        network, seats, size = self._network, batch.turns(rows), self._network.layout.size
        now, last = batch.hands_played(rows) << HAND | batch.move_counts(rows), self._last[rows, seats]
        before = np.where((now == last)[:, None], self._before[rows, seats], self._after[rows, seats])
        given, allowed = network.tensors(inputs, masks)
        if len(joining := np.flatnonzero((last > now) | (last >> HAND < now >> HAND))):
            before[joining[(last > now)[joining] | (not network.reads_totals)]] = np.nan  # It never saw a second hand.
            past = Past(batch, rows[joining], joining, before[joining])
            before[joining] = past.unrolled(network, given[joining, :size], allowed[joining])[2].cpu()
        states = given if given.shape[1] > size else None
        logits, values, after = network.step(given[:, :size], allowed, states, *network.tensors(before))
        self._before[rows, seats], self._last[rows, seats] = before, now
        self._after[rows, seats] = np.where(masks.sum(axis=1, keepdims=True) > 1, after.cpu(), before)
        return torch.column_stack([logits, values]).float().cpu().numpy()
