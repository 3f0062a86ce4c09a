"""Calling an algorithm, so that whatever it gets wrong is named."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from hearts_agents.runtime.blame import blamed
from hearts_agents.training.algorithm import Algorithm
from hearts_agents.training.rollout.batch import Batch, Rollout
from hearts_agents.training.rollout.positions import Turns
from hearts_env import BatchEnv, HeartsError
from hearts_env.cards import ACTIONS
from hearts_env.history import Transcripts

TOTAL = "loss/with_auxiliary"


class Guarded:
    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm, self._name = algorithm, type(algorithm).__name__
        self._learning = {module for module in algorithm.modules() if module.training}
        algorithm.eval()
        # Left out where it would do nothing, which spares the copies.
        self.start_hands = None if type(algorithm).start_hands is Algorithm.start_hands else self._start_hands

    def train(self, root: nn.Module | None = None) -> None:
        """A module stays in `eval` mode if it is frozen, or if the constructor did not leave it in `train` mode."""
        for module in (self._algorithm if root is None else root).train().modules():
            module.training &= module in self._learning
            if {each.requires_grad for each in module.parameters()} == {False}:
                module.eval()

    def _start_hands(self, dealt: BatchEnv) -> Transcripts:
        games, rules, chosen = dealt.games, dealt.rules, self.call("start_hands", dealt)
        if not isinstance(chosen, BatchEnv):
            raise self._wrong("start_hands", "a BatchEnv", chosen)
        if changes := chosen.rules.changes_from(rules):
            raise HeartsError(f"{self._name}.start_hands gave games whose rules differ in {', '.join(changes)}")
        if chosen.games != games:
            raise HeartsError(f"{self._name}.start_hands must return {games} games, not {chosen.games}")
        with blamed(f"the batch from {self._name}.start_hands"):
            played = chosen.transcripts()
            BatchEnv.replay(played, rules, dealt.episode, seed=0)  # One that was made from a view lacks cards.
        return played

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
        """With the network's own loss added. The sum is among the metrics, as `TOTAL`."""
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
        return loss, self._numbers(metrics | {TOTAL: loss}, "loss")

    def after_updates(self, metrics: dict[str, float]) -> dict[str, float]:
        more = self.call("after_updates", dict(metrics))
        return self._numbers(more, "after_updates") if isinstance(more, dict) else {}

    def backward(self, loss: Tensor, trained: Iterable[Tensor]) -> None:
        """`trained` are the parameters that the constructor made."""
        self._algorithm.zero_grad()  # `loss` may have stepped an optimiser of its own.
        with blamed(f"the gradient of {self._name}.loss"):
            loss.backward()
        known = set(trained)
        for name, parameter in self._algorithm.named_parameters():
            if parameter.grad is not None and parameter not in known:
                raise HeartsError(
                    f"{self._name}.{name} has a gradient, but the constructor did not make it, so it is never stepped; "
                    "freeze it with requires_grad_(False), or make it there and change it in place"
                )

    def run_in_train_mode(self, batch: Batch) -> None:
        self.train(network := self._algorithm.network)
        with blamed(network.label):
            network(*batch.inputs)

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
