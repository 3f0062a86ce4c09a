"""Calling an algorithm, so that whatever it gets wrong is named."""

import difflib
import inspect
import warnings
from typing import Any

import torch
from torch import Tensor

from hearts_agents.blame import blamed, check_options
from hearts_agents.neural.network import Network
from hearts_agents.training.algorithm import Algorithm
from hearts_agents.training.rollout.batch import Batch, Rollout
from hearts_agents.training.rollout.positions import Turns
from hearts_agents.training.settings.config import Config
from hearts_env import HeartsError
from hearts_env.cards import ACTIONS


def default_options(made: type) -> dict[str, Any]:
    """Those of an algorithm's class that a config can hold."""
    if not (isinstance(made, type) and issubclass(made, Algorithm)):
        raise HeartsError(f"the algorithm {made.__name__} must be a subclass of hearts_agents.Algorithm, or of PPO")
    options = list(inspect.signature(made).parameters.values())[2:]
    return {each.name: each.default for each in options if type(each.default) in (bool, int, float, str)}


def make_algorithm(made: type, network: Network, config: Config) -> Algorithm:
    parameters = list(inspect.signature(made).parameters.values())[2:]
    check_options(f"the algorithm {made.__name__}", parameters, config.algorithm_options)
    _warn_of_misspelt_hooks(made)
    with blamed(f"the algorithm {made.__name__}"):
        algorithm = made(network, config, **config.algorithm_options)
    if getattr(algorithm, "network", None) is not network:
        raise HeartsError(
            f"the algorithm {made.__name__} must call super().__init__(network, config), and keep that network"
        )
    return algorithm


def _warn_of_misspelt_hooks(made: type) -> None:
    hooks = [name for name in (*vars(Algorithm), "regulariser") if name[0] != "_" and hasattr(made, name)]
    for name in set(dir(made)) - {*dir(Algorithm), *hooks}:
        if name[0] != "_" and (meant := difflib.get_close_matches(name, hooks, n=1, cutoff=0.9)):
            warnings.warn(f"the trainer never calls {made.__name__}.{name}; did you mean {meant[0]}?", stacklevel=1)


class Guarded:
    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm, self._name = algorithm, type(algorithm).__name__

    def act(self, turns: Turns) -> Tensor:
        logits = self.call("act", turns)
        if not isinstance(logits, Tensor) or logits.shape != (len(turns), ACTIONS):
            raise self._wrong("act", f"logits of [{len(turns)}, {ACTIONS}]", logits)
        return logits

    def sample(self, rollout: Rollout, part: int, parts: int) -> Batch:
        if not isinstance(batch := self.call("sample", rollout, part, parts), Batch):
            raise self._wrong("sample", "a batch, from rollout.part or a replay buffer", batch)
        return batch

    def loss(self, batch: Batch) -> tuple[Tensor, dict[str, float]]:
        """With the network's own loss added."""
        answer = self.call("loss", batch)
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], dict)):
            raise self._wrong("loss", "(loss, metrics), the second a dict", answer)
        loss, metrics = answer
        if not (isinstance(loss, Tensor) and loss.numel() == 1):
            raise self._wrong("loss", "its loss as a tensor of one number, such as a mean", loss)
        network = self._algorithm.network
        if network.auxiliary_name:
            some = batch.take(slice(None, None, network.auxiliary_stride))
            states = some.states
            with blamed("the network's auxiliary_loss"):
                own = network.strided_auxiliary_loss(some.observations, states).reshape(())
            loss, metrics = loss + own, metrics | {f"loss/{network.auxiliary_name}": own}
        if not answer[0].requires_grad:
            raise HeartsError(f"{self._name}.loss returned a loss that no trained parameter has any part in")
        return loss, self._numbers(metrics, "loss")

    def after_updates(self, metrics: dict[str, float]) -> dict[str, float]:
        more = self.call("after_updates", dict(metrics))
        return self._numbers(more, "after_updates") if isinstance(more, dict) else {}

    def backward(self, loss: Tensor) -> None:
        with blamed(f"the gradient of {self._name}.loss"):
            loss.backward()

    def call(self, method: str, *arguments: Any) -> Any:
        with blamed(f"{self._name}.{method}"):
            return getattr(self._algorithm, method)(*arguments)

    def _numbers(self, metrics: dict[Any, Any], method: str) -> dict[str, float]:
        far = {
            name: value.detach().float().reshape(())
            for name, value in metrics.items()
            if isinstance(value, Tensor) and value.numel() == 1 and not value.is_cpu
        }
        if far:  # Together, because each read from a GPU waits for it.
            metrics = metrics | dict(zip(far, torch.stack([*far.values()]).cpu(), strict=True))
        return {str(name): self._number(name, value, method) for name, value in metrics.items()}

    def _number(self, name: str, value: Any, method: str) -> float:
        try:
            return float(value.detach() if isinstance(value, Tensor) else value)
        except (TypeError, ValueError, RuntimeError):
            raise self._wrong(method, f"one number for the metric {name!r}", value) from None

    def _wrong(self, method: str, wanted: str, found: Any) -> HeartsError:
        shape = f" of shape {list(found.shape)}" if hasattr(found, "shape") else ""
        return HeartsError(f"{self._name}.{method} must return {wanted}, not a {type(found).__name__}{shape}")
