"""What is kept of the learner's decisions for one batch's updates, and not for replay."""

import numpy as np
import torch
from torch import Tensor

from hearts_agents.training.rollout.positions import Context, Turns
from hearts_env.cards import ACTIONS

Places = tuple[np.ndarray, np.ndarray]  # Hands, and moves in them.


class Acted:
    """The acting policy's logits, by hand and move, and perhaps its critic's values.

    A GPU also holds on to the inputs that it was sent in play. On a CPU it is quicker to make them again.
    """

    def __init__(self, context: Context, shape: tuple[int, ...], with_values: bool) -> None:
        self._context, network = context, context.network
        self.logits = np.empty((*shape, ACTIONS), np.float32)
        self.values = np.empty(shape, np.float32) if with_values else None
        self.holds_inputs, self._held, self._held_at = context.on_a_gpu, 0, np.empty(shape, np.int64)
        room = self._held_at.size * self.holds_inputs
        size = network.layout.state_size if network.reads_states else network.layout.size
        self._inputs = torch.empty(room, size, device=network.device)
        self._masks = torch.empty(room, ACTIONS, dtype=torch.bool, device=network.device)

    def hold_inputs(self, turns: Turns, at: Places) -> None:
        if self.holds_inputs:
            observations, masks, states = turns.inputs
            rows = slice(self._held, self._held + len(turns))
            self._inputs[rows], self._masks[rows] = observations if states is None else states, masks
            self._held_at[at], self._held = np.arange(rows.start, rows.stop), rows.stop

    def note(self, at: Places, logits: np.ndarray, values: np.ndarray) -> None:
        self.logits[at] = logits
        if self.values is not None:
            self.values[at] = values[:, 0]

    def inputs(self, at: Places) -> Tensor:
        """States if the network reads them, and else observations."""
        return self._inputs[self._context.tensor(self._held_at[at])]

    def masks(self, at: Places) -> Tensor:
        return self._masks[self._context.tensor(self._held_at[at])]
