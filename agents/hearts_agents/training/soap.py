"""SOAP (arXiv:2409.11321): Adam, run in the eigenbasis of each layer's gradient statistics.

Derived features are strongly correlated, which slows plain Adam.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

MOMENTUM, VARIANCE_DECAY, STATISTICS_DECAY, EPSILON = 0.9, 0.99, 0.98, 1e-8
STATISTICS_EVERY, BASIS_EVERY = 4, 40  # Steps. Both cost more than the step itself.
MAX_ROTATED_SIDE = 1024


class SOAP(torch.optim.Optimizer):
    """Without `rotate` it is AdamW. Its state is made at once and changed in place, so that workers can share it."""

    def __init__(self, params: ParamsT, lr: float = 3e-3, weight_decay: float = 0.0, rotate: bool = True) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay, "rotate": rotate})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        super().add_param_group(param_group)
        for parameter in param_group["params"]:
            state, shape = self.state[parameter], parameter.shape
            state.update(step=torch.zeros(1, dtype=torch.int64), mean=torch.zeros_like(parameter))
            state["variance"] = torch.zeros_like(parameter)
            if param_group["rotate"] and len(shape) == 2 and 1 < min(shape) <= max(shape) <= MAX_ROTATED_SIDE:
                for side, size in zip(("left", "right"), shape, strict=True):
                    state[side] = torch.eye(size).to(parameter)
                    state[f"{side}_statistics"] = parameter.new_zeros(size, size)

    def cost(self, parameter: Tensor) -> int:
        """Rough work for one step, in multiplications."""
        return 500_000 + parameter.numel() * (sum(parameter.shape) if "left" in self.state[parameter] else 10)

    def step(self, closure: Callable[[], float] | None = None) -> Any:
        loss = closure and closure()
        with torch.no_grad():
            for group in self.param_groups:
                for parameter in group["params"]:
                    if parameter.grad is not None:
                        _step(parameter, parameter.grad, self.state[parameter], group["lr"], group["weight_decay"])
        return loss


def _step(parameter: Tensor, gradient: Tensor, state: dict[str, Tensor], lr: float, weight_decay: float) -> None:
    """The moments are kept in the rotated basis."""
    steps, rotates = int(state["step"].add_(1)), "left" in state
    if rotates:
        _learn_basis(state, gradient, steps)
        gradient = state["left"].T @ gradient @ state["right"]
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["variance"].mul_(VARIANCE_DECAY).addcmul_(gradient, gradient, value=1 - VARIANCE_DECAY)
    update = state["mean"] / state["variance"].sqrt().add_(EPSILON)
    if rotates:
        # Rounding must not move the weights of an input that has always been zero.
        update = (state["left"] @ update @ state["right"].T).mul_(state["right_statistics"].diagonal() > 0)
    if weight_decay:
        parameter.mul_(1 - lr * weight_decay)
    parameter.sub_(update, alpha=lr * (1 - VARIANCE_DECAY**steps) ** 0.5 / (1 - MOMENTUM**steps))


def _learn_basis(state: dict[str, Tensor], gradient: Tensor, steps: int) -> None:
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
    statistics = statistics.cpu() if statistics.is_mps else statistics  # MPS has no eigh.
    scaled = statistics / (statistics.diagonal().mean() + 1e-30)
    scaled.diagonal().add_(1e-5)
    try:
        return torch.linalg.eigh(scaled).eigenvectors
    except torch.linalg.LinAlgError:
        return torch.linalg.eigh(scaled.double()).eigenvectors
