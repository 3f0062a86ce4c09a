"""From logits to moves. A choice is an action or, where a network merges equal cards, the highest of several."""

from typing import NamedTuple, Self

import numpy as np

from hearts_agents.neural.compiled import picking
from hearts_agents.neural.network import ILLEGAL_LOGIT, LogitsFn, Network
from hearts_env import BatchEnv
from hearts_env.cards import ACTIONS

CHUNK = 1024  # Decisions to a forward pass in torch: enough to hide its overhead.


def rated(
    rate: LogitsFn, batch: BatchEnv, rows: np.ndarray, masks: np.ndarray, network: Network, with_values: bool = False
) -> np.ndarray:
    """What the network's `frozen` function gives for these games, a chunk at a time."""
    chunk, kind = getattr(rate, "chunk", CHUNK), network.layout.observation
    out, states = np.empty((len(rows), ACTIONS + with_values), np.float32), with_values and network.reads_states
    for part in (slice(first, first + chunk) for first in range(0, len(rows), chunk)):
        inputs = batch.state(rows[part], None, kind) if states else batch.observe(rows[part], None, kind)[0]
        where = (batch, rows[part]) if network.memory_size else ()
        out[part] = rate(inputs, masks[part], *where)[:, : out.shape[1]]
    return out


class Picks(NamedTuple):
    actions: np.ndarray  # To play.
    choices: np.ndarray  # The action that stands for each in the masks.
    log_probabilities: np.ndarray  # Of choices that were drawn.


class Choices(NamedTuple):
    """Those open to a network at some running tables."""

    batch: BatchEnv
    rows: np.ndarray
    network: Network
    masks: np.ndarray  # [rows, 54] int8, with one action for each choice.
    counts: np.ndarray

    @classmethod
    def at(cls, batch: BatchEnv, rows: np.ndarray, network: Network) -> Self:
        masks, counts = np.empty((len(rows), ACTIONS), np.int8), np.empty(len(rows), np.int64)
        picking.mask_choices(batch.data, batch.packed, rows, network.merges_equal_cards, masks, counts)
        return cls(batch, rows, network, masks, counts)

    def among(self, wanted: np.ndarray) -> Self:
        return self._replace(rows=self.rows[wanted], masks=self.masks[wanted], counts=self.counts[wanted])

    def logits(self, logits_fn: LogitsFn) -> np.ndarray:
        """`[rows, 54]`, masked. The network is not asked where there is only one choice."""
        logits, real = np.zeros((len(self.rows), ACTIONS), np.float32), self.counts > 1
        logits[real] = rated(logits_fn, self.batch, self.rows[real], self.masks[real], self.network)
        return self.masked(logits)

    def masked(self, logits: np.ndarray) -> np.ndarray:
        out = np.empty(self.masks.shape, np.float32)
        picking.mask_logits(self.masks, logits, ILLEGAL_LOGIT, out)
        return out

    def best(self, logits: np.ndarray) -> np.ndarray:
        return self._pick(logits, False).actions

    def drawn(self, logits: np.ndarray) -> Picks:
        """From each game's stream."""
        return self._pick(logits, True)

    def probabilities(self, logits: np.ndarray, temperature: float) -> np.ndarray:
        """`[rows, 54]`. Equal cards share their choice's probability."""
        batch, merge, out = self.batch, self.network.merges_equal_cards, np.zeros((len(self.rows), ACTIONS))
        picking.share_out(batch.data, batch.packed, self.rows, merge, logits, temperature, out)
        return out

    def _pick(self, logits: np.ndarray, explore: bool) -> Picks:
        batch, (actions, choices) = self.batch, np.empty((2, len(self.rows)), np.int64)
        picks = Picks(actions, choices, np.empty(len(self.rows), np.float32))
        picking.pick(batch.data, batch.packed, self.rows, self.network.merges_equal_cards, logits, explore, *picks)
        return picks
