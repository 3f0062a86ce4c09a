"""What training and play ask of any network."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import Rules, observation_layout
from hearts_env.layout import Layout

ILLEGAL_LOGIT = -1e9  # Not −inf, which would make the entropy 0 × inf.
# From observations and masks with one action for each choice, to `[batch, 54]` logits, of which only those count.
# A recurrent network's also takes the games and their rows.
LogitsFn: TypeAlias = Callable[..., np.ndarray]
# What a network's logits stand for. It plays a policy's best choice, draws from a mixed one, and is greedy on values.
Learns: TypeAlias = Literal["policy", "mixed_policy", "action_values"]


class Network(nn.Module, ABC):
    layout: Layout  # Of what it reads.
    reads_totals: bool  # If not, it plays as if the totals were level.
    reads_states = False  # Whether its critic wants them.
    auxiliary_name: str | None = None  # Of its own loss in the curves, if it has one.
    auxiliary_stride = 1  # Its own loss learns from one decision in so many.
    merges_equal_cards = False  # Whether it takes cards that amount to the same move as one choice.
    has_value = True  # Whether its value, without states, depends on both its weights and the position.
    is_stochastic = False  # Whether it draws random numbers in `eval` mode.
    plays_any_rules = False  # If not, it plays those that leave its inputs the same size.
    has_beliefs = False  # Whether it has `log_beliefs`.
    memory_size = 0  # Of a recurrent one: the numbers that it keeps for each seat.

    @property
    def label(self) -> str:
        return f"the network {type(self).__name__}"

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def has_modes(self) -> bool:
        """Whether `train` and `eval` may change what it gives."""
        return True

    def for_rules(self, rules: Rules) -> "Network":
        """The network that plays these rules alone."""
        return self

    def set_rules(self, rules: Rules) -> None:
        """From now on, it reads the observations of these."""
        self.layout = observation_layout(rules, self.layout.observation)

    @abstractmethod
    def forward(self, observations: Tensor, masks: Tensor, states: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Masked logits, `[batch, 54]`, and values, `[batch]`."""

    def logits(self, observations: Tensor, masks: Tensor) -> Tensor:
        """The policy alone."""
        return self(observations, masks)[0]

    def initial_memory(self, rows: int) -> Tensor:
        """`[rows, memory_size]`."""
        raise NotImplementedError

    def step(self, observations: Tensor, masks: Tensor, states: Tensor | None, *memory: Tensor) -> tuple[Tensor, ...]:
        """As `forward`. A recurrent network also takes a memory, and gives the next."""
        return self(observations, masks, states)

    def log_beliefs(self, observations: Tensor) -> Tensor:
        raise NotImplementedError

    def auxiliary_loss(self, observations: Tensor, states: Tensor | None) -> Tensor:
        """The mean loss of whatever else the network learns."""
        return observations.new_zeros(())

    def strided_auxiliary_loss(self, observations: Tensor, states: Tensor) -> Tensor:
        """The same, from rows that are already one in `auxiliary_stride`, so that nobody need make the rest."""
        return self.auxiliary_loss(observations, states)

    def frozen(self, with_values: bool = False) -> LogitsFn:
        """The quickest way to logits, which holds only until the weights change.

        `with_values`, it gives the critic's value as one more column, and takes states if the network reads them.
        """
        return self._numpy_logits_and_values if with_values else self.numpy_logits

    def logits_and_values(self, inputs: Tensor, masks: Tensor) -> Tensor:
        """`[batch, 55]`, from states if the network reads them, and else from observations."""
        return torch.column_stack(self(inputs[:, : self.layout.size], masks, inputs if self.reads_states else None))

    def _numpy_logits_and_values(self, inputs: np.ndarray, masks: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return self.logits_and_values(*self.tensors(inputs, masks)).float().cpu().numpy()

    def numpy_logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return self.logits(*self.tensors(observations, masks)).float().cpu().contiguous().numpy()

    def tensors(self, *arrays: np.ndarray) -> tuple[Tensor, ...]:
        device = self.device
        return tuple(upload(torch.from_numpy(array), device) for array in arrays)


def widened(numbers: Tensor) -> Tensor:
    """Half precision holds neither `ILLEGAL_LOGIT` nor a ratio of probabilities."""
    return numbers.to(torch.promote_types(numbers.dtype, torch.float32))


@contextlib.contextmanager
def in_eval_mode(network: nn.Module) -> Iterator[None]:
    modes = {module: module.training for module in network.modules()}
    network.eval()
    try:
        yield
    finally:
        for module, mode in modes.items():
            module.training = mode


def uncompiled(module: nn.Module) -> nn.Module:
    return getattr(module, "_orig_mod", module)


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """From pinned memory, a copy to a GPU need not wait for the work that is queued there."""
    return tensor.pin_memory().to(device, non_blocking=True) if pins_memory(device) else tensor.to(device)


def pins_memory(device: torch.device) -> bool:
    return device.type not in ("cpu", "mps")
