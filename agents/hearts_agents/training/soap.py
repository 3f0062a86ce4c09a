"""SOAP (arXiv:2409.11321): Adam, run in the eigenbasis of each layer's gradient statistics.

Derived features are strongly correlated, which slows plain Adam. docs/algorithms.md has the departures from the paper.
"""

from collections.abc import Iterable, Mapping, Set

import torch
from torch import Tensor

from hearts_agents.neural.network import widened

MOMENTUM, VARIANCE_DECAY, STATISTICS_DECAY, EPSILON = 0.9, 0.99, 0.98, 1e-8
STATISTICS_EVERY, BASIS_EVERY = 4, 40  # Steps. Both cost more than the step itself.
MAX_ROTATED_SIDE = 1024
SIDES = ("left", "right")


class SOAP:
    """It is AdamW for the `unrotated`. Its state is made at once and changed in place, so that workers can share it.

    It is no `torch.optim.Optimizer`, since making one imports torch's compiler, which takes seconds.
    """

    def __init__(
        self, parameters: Iterable[Tensor], weight_decay: float = 0.0, unrotated: Set[Tensor] = frozenset()
    ) -> None:
        self.weight_decay, self.state = weight_decay, dict[Tensor, dict[str, Tensor]]()
        for parameter in parameters:
            zeros = widened(torch.zeros_like(parameter)).contiguous()
            state = {"step": torch.zeros(1, dtype=torch.int64), "mean": zeros, "variance": zeros.clone()}
            if zeros.dtype != parameter.dtype:  # Half precision would round most steps away.
                state["remainder"] = zeros.clone()
            if parameter not in unrotated and zeros.ndim > 1 and min(shape := zeros.flatten(1).shape) > 1:
                for side, size in zip(SIDES, shape, strict=True):
                    if size <= MAX_ROTATED_SIDE:
                        state[side] = torch.eye(size).to(zeros)
                        state[f"{side}_statistics"] = zeros.new_zeros(size, size)
            self.state[parameter] = state

    def cost(self, parameter: Tensor) -> int:
        """Rough work for one step, in multiplications."""
        state = self.state[parameter]
        return 500_000 + parameter.numel() * (sum(len(state[side]) for side in SIDES if side in state) or 10)

    @torch.no_grad()
    def step(self, gradients: Mapping[Tensor, Tensor], lr: float) -> None:
        """Step these parameters by these gradients, which may be of a higher precision."""
        for parameter, gradient in gradients.items():
            state = self.state[parameter]
            exact = parameter + state["remainder"] if "remainder" in state else parameter
            _step(exact, gradient.to(exact.dtype), state, lr, self.weight_decay)
            if "remainder" in state:
                torch.sub(exact, parameter.copy_(exact), out=state["remainder"])


def _step(parameter: Tensor, gradient: Tensor, state: dict[str, Tensor], lr: float, weight_decay: float) -> None:
    """The moments are kept in the rotated basis."""
    steps, sides = int(state["step"].add_(1)), [side for side in SIDES if side in state]
    if sides:
        _learn_basis(state, sides, gradient.flatten(1), steps)
        gradient = _rotated(gradient, state)
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["variance"].mul_(VARIANCE_DECAY).addcmul_(gradient, gradient, value=1 - VARIANCE_DECAY)
    update = state["mean"] / state["variance"].sqrt().add_(EPSILON)
    if sides:
        update = _rotated(update, state, back=True)
    if "right" in state:  # Rounding must not move the weights of an input that has always been zero.
        update.flatten(1).mul_(state["right_statistics"].diagonal() > 0)
    if weight_decay:
        parameter.mul_(1 - lr * weight_decay)
    parameter.sub_(update, alpha=lr * (1 - VARIANCE_DECAY**steps) ** 0.5 / (1 - MOMENTUM**steps))


def _rotated(tensor: Tensor, state: dict[str, Tensor], back: bool = False) -> Tensor:
    matrix = tensor.flatten(1)
    if "left" in state:
        matrix = (state["left"] if back else state["left"].T) @ matrix
    if "right" in state:
        matrix = matrix @ (state["right"].T if back else state["right"])
    return matrix.view(tensor.shape)


def _learn_basis(state: dict[str, Tensor], sides: list[str], gradient: Tensor, steps: int) -> None:
    if steps % STATISTICS_EVERY == 0 or steps < BASIS_EVERY:
        for side in sides:
            rows = gradient if side == "left" else gradient.T
            state[f"{side}_statistics"].addmm_(rows, rows.T, beta=STATISTICS_DECAY)
    if steps % BASIS_EVERY == 0 or steps in (1, 8):
        mean = _rotated(state["mean"], state, back=True)
        for side in sides:
            state[side].copy_(_eigenvectors(state[f"{side}_statistics"]))
        state["mean"].copy_(_rotated(mean, state))


def _eigenvectors(statistics: Tensor) -> Tensor:
    """In the order of their eigenvalues, which keeps each variance with a direction of its own size."""
    statistics = statistics.cpu() if statistics.is_mps else statistics  # MPS has no eigh.
    scaled = statistics / (statistics.diagonal().mean() + 1e-30)
    scaled.diagonal().add_(1e-5)
    try:
        return torch.linalg.eigh(scaled).eigenvectors
    except torch.linalg.LinAlgError:
        return torch.linalg.eigh(scaled.double()).eigenvectors
