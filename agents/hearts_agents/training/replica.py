"""One worker's copy of the algorithm's tensors, and how it is kept equal to every other's."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hearts_agents.neural.network import widened
from hearts_agents.training.parallel.workers import share
from hearts_agents.training.soap import SOAP


class Gradient(NamedTuple):
    """What a worker says of the gradient that it has left in its row."""

    decisions: int
    reached: np.ndarray  # Whether each parameter has any.
    loss: float = 0.0
    metrics: dict[str, float] = {}  # noqa: RUF012


class Replica:
    """It is made before the workers fork, so that they have `gradients`, `common` and the optimiser's state in common.

    Frozen parameters are among `parameters`, since they may be thawed.
    """

    def __init__(self, algorithm: nn.Module, optimizer: SOAP, workers: int, ranks: int) -> None:
        self.algorithm, self.optimizer, self.index = algorithm, optimizer, 0
        self.parameters: dict[str, Tensor] = dict(algorithm.named_parameters())
        tensors = list(self.parameters.values())
        self.gradients = widened(tensors[0].new_zeros(workers, sum(map(torch.numel, tensors))))
        # By name, each parameter and buffer as all are to take it.
        self.common = {
            name: own.detach().clone().contiguous()
            for name, own in self._tensors().items()
            if workers * ranks > 1 and own.numel()
        }
        moments = [tensor for state in optimizer.state.values() for tensor in state.values()]
        for tensor in (self.gradients, *self.common.values(), *moments) if workers > 1 else ():
            share(tensor)
        sizes = list(map(torch.numel, tensors))
        self._rows = [
            [part.view(each.shape) for part, each in zip(row.split(sizes), tensors, strict=True)]
            for row in self.gradients
        ]
        self._owners, self._stale = self._share_out(workers), list[str]()

    @torch.no_grad()
    def hand_in(self, decisions: int) -> np.ndarray:
        """Move the gradient, times so many decisions, to this worker's row. Return which parameters have one."""
        self.gradients[self.index].zero_()
        reached = np.array([each.grad is not None and decisions > 0 for each in self.parameters.values()])
        for parameter, part, has_one in zip(self.parameters.values(), self._rows[self.index], reached, strict=True):
            if has_one:
                part.add_(parameter.grad, alpha=decisions)
        return reached

    @torch.no_grad()
    def step(self, learning_rate: float, reached: np.ndarray, steps_here: bool) -> list[str]:
        """Step its share of the parameters by the first row, which holds the mean gradient. Return all that move."""
        named = list(self.parameters.items())
        own = {place for place in np.flatnonzero(reached) if steps_here and self._owners[place] == self.index}
        self.optimizer.step({named[place][1]: self._rows[0][place] for place in own}, learning_rate)
        for (_, parameter), part, has_one in zip(named, self._rows[0], reached, strict=True):
            parameter.grad = part.to(parameter.dtype, copy=True) if has_one else None  # As torch leaves it.
        self.publish([named[place][0] for place in own])
        self._stale = [named[place][0] for place in np.flatnonzero(reached) if named[place][0] in self.common]
        return self._stale

    @torch.no_grad()
    def publish(self, names: list[str]) -> None:
        for own, common in self._pairs(names):
            common.copy_(own)

    @torch.no_grad()
    def catch_up(self, everything: bool = False) -> None:
        """Take the parameters that were stepped last or, with `everything`, all of `common`."""
        for own, common in self._pairs(list(self.common) if everything else self._stale):
            own.copy_(common)
        self._stale = []

    def _pairs(self, names: list[str]) -> list[tuple[Tensor, Tensor]]:
        """A buffer may have been given another shape since the constructor made it, and is then each worker's own."""
        tensors = self._tensors() if self.common else {}
        pairs = [(tensors[name], self.common[name]) for name in names if name in tensors and name in self.common]
        return [(own, common) for own, common in pairs if own.shape == common.shape]

    def _tensors(self) -> dict[str, Tensor]:
        return self.parameters | dict(self.algorithm.named_buffers())

    def _share_out(self, workers: int) -> list[int]:
        """The costliest first, each to the worker with the least, and the frozen ones by themselves."""
        tensors = list(self.parameters.values())
        costs, owners, loads = list(map(self.optimizer.cost, tensors)), [0] * len(tensors), np.zeros((2, workers))
        for place in np.argsort(costs, kind="stable")[::-1].tolist():
            load = loads[int(tensors[place].requires_grad)]
            owners[place] = int(load.argmin())
            load[owners[place]] += costs[place]
        return owners
