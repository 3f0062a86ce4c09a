"""Training runs, and their networks' share of the work."""

import contextlib
from typing import Any

import torch
from torch import Tensor, nn

from hearts_agents.bench.race import Work
from hearts_agents.neural.choices import CHUNK
from hearts_agents.runtime.ranks import Ranks
from hearts_agents.training.settings.code import Code, as_text
from hearts_agents.training.settings.config import checked_config
from hearts_agents.training.trainer import Trainer, open_trainer
from hearts_env.cards import ACTIONS


class MLP(nn.Sequential):
    """What a user might try first."""

    def __init__(self, size: int, hidden: int = 256) -> None:
        layers = nn.Linear(size, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        super().__init__(*layers, nn.Linear(hidden, ACTIONS + 1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        out = super().forward(observations)
        return out[:, :ACTIONS], out[:, ACTIONS]


def endless_trainer(**settings: Any) -> contextlib.AbstractContextManager[Trainer]:
    given = {"device": "cpu", "threads": 1} | settings | {"minutes": None, "hands": 10**12}
    return open_trainer(checked_config(as_text(given)), Code(given), Ranks())


def training_decisions(trainer: Trainer) -> Work:
    def iterate() -> int:
        before = trainer.decisions
        trainer.iterate()
        return trainer.decisions - before

    return iterate


def network_decisions(trainer: Trainer, acting: bool) -> Work:
    """Bare forward, backward and optimiser steps on ready-made inputs; if `acting`, also the forward pass that plays.

    They are as many and as large as the trainer's.
    """
    config, worker, network = trainer.config, trainer.worker, trainer.network
    worker.play(config.batch_hands, [config.seed], 0.0)
    parts = round(len(worker.rollout) / config.minibatch)
    batches = [worker.rollout.part(part, parts) for part in range(parts)]
    kept = [batch.take(torch.rand(len(batch)) < config.keep_fraction) for batch in batches]
    whole = worker.rollout.part(0, 1)
    played = [whole.take(slice(first, first + CHUNK)).inputs for first in range(0, len(whole) * acting, CHUNK)]

    def learn() -> int:
        with torch.inference_mode():
            for inputs in played:
                network(*inputs)
        for batch in kept:
            logits, values = network(*batch.inputs)  # A batch keeps the inputs that it has made.
            network.zero_grad()
            (nn.functional.cross_entropy(logits, batch.actions) + values.mean()).backward()
            gradients: dict[Tensor, Tensor] = {
                each: each.grad for each in network.parameters() if each.grad is not None
            }
            trainer.optimizer.step(gradients, lr=0.0)  # It does the same work.
        return len(whole)

    return learn
