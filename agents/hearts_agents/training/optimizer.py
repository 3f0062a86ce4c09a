"""Adam, optionally run in the eigenbasis of each layer's gradient statistics: SOAP (arXiv:2409.11321).

Derived features are strongly correlated, which slows plain Adam. Each parameter steps on its own, so that lanes can
share the work.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

MOMENTUM, VARIANCE_DECAY, STATISTICS_DECAY, EPSILON = 0.9, 0.99, 0.98, 1e-8
STATISTICS_EVERY, BASIS_EVERY = 4, 40  # Steps. Both cost more than the step itself.
MAX_ROTATED_SIDE = 1024


class Stepper:
    """One parameter's optimiser. The moments are kept in the rotated basis."""

    def __init__(self, parameter: Tensor, rotate: bool) -> None:
        self.parameter = parameter
        self.rotates = (
            rotate and parameter.ndim == 2 and 1 < min(parameter.shape) <= max(parameter.shape) <= MAX_ROTATED_SIDE
        )
        self.state = {"mean": torch.zeros_like(parameter), "variance": torch.zeros_like(parameter)}
        if self.rotates:
            for side, size in zip(("left", "right"), parameter.shape, strict=True):
                self.state[side] = torch.eye(size).to(parameter)
                self.state[f"{side}_statistics"] = parameter.new_zeros(size, size)

    @property
    def cost(self) -> int:
        """Rough work per step, in multiplications."""
        return 500_000 + self.parameter.numel() * (sum(self.parameter.shape) if self.rotates else 10)

    def load(self, state: Mapping[str, Tensor]) -> None:
        for name, tensor in self.state.items():
            tensor.copy_(state[name])

    def step(self, gradient: Tensor, steps: int, learning_rate: float, weight_decay: float) -> None:
        """`steps` counts from 1. Autograd must be off."""
        state = self.state
        if self.rotates:
            self._learn_basis(gradient, steps)
            gradient = state["left"].T @ gradient @ state["right"]
        state["mean"].lerp_(gradient, 1 - MOMENTUM)
        state["variance"].mul_(VARIANCE_DECAY).addcmul_(gradient, gradient, value=1 - VARIANCE_DECAY)
        update = state["mean"] / state["variance"].sqrt().add_(EPSILON)
        if self.rotates:
            # Rounding must not move the weights of an input that has always been zero.
            update = (state["left"] @ update @ state["right"].T).mul_(state["right_statistics"].diagonal() > 0)
        if weight_decay:
            self.parameter.mul_(1 - learning_rate * weight_decay)
        self.parameter.sub_(update, alpha=learning_rate * (1 - VARIANCE_DECAY**steps) ** 0.5 / (1 - MOMENTUM**steps))

    def _learn_basis(self, gradient: Tensor, steps: int) -> None:
        state = self.state
        if steps % STATISTICS_EVERY == 0 or steps < BASIS_EVERY:
            state["left_statistics"].addmm_(gradient, gradient.T, beta=STATISTICS_DECAY)
            state["right_statistics"].addmm_(gradient.T, gradient, beta=STATISTICS_DECAY)
        if steps % BASIS_EVERY == 0 or steps in (1, 8):
            mean = state["left"] @ state["mean"] @ state["right"].T
            for side in ("left", "right"):
                state[side].copy_(_eigenvectors(state[f"{side}_statistics"]))
            state["mean"].copy_(state["left"].T @ mean @ state["right"])


def _eigenvectors(statistics: Tensor) -> Tensor:
    """In the order of their eigenvalues, which keeps each variance with a direction of its own size."""
    scaled = statistics.cpu() / (statistics.diagonal().mean().item() + 1e-30)  # MPS has no eigh.
    scaled.diagonal().add_(1e-5)
    try:
        return torch.linalg.eigh(scaled).eigenvectors
    except torch.linalg.LinAlgError:
        return torch.linalg.eigh(scaled.double()).eigenvectors
