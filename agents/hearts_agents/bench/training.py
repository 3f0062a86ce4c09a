"""The default training run, and its network's share of the work."""

import contextlib
from collections.abc import Iterator

import torch

from hearts_agents.bench.race import Work
from hearts_agents.training import ppo
from hearts_agents.training.config import checked_config
from hearts_agents.training.lanes import open_lanes
from hearts_agents.training.ranks import Ranks
from hearts_agents.training.trainer import Trainer, shares


@contextlib.contextmanager
def default_trainer(threads: int) -> Iterator[Trainer]:
    with open_lanes(threads) as lanes:
        yield Trainer(checked_config({"hands": 10**12, "device": "cpu"}), None, lanes, Ranks())


def training_decisions(trainer: Trainer) -> Work:
    def iterate() -> int:
        before = trainer.decisions
        trainer.iterate()
        return trainer.decisions - before

    return iterate


def network_decisions(trainer: Trainer, acting: bool) -> Work:
    """Forward, backward and optimiser steps on ready-made batches; if `acting`, also the forward pass that plays."""
    policy, config, rollout = trainer.policy, trainer.config, trainer.play(trainer.config.batch_hands)[0]
    assert rollout is not None
    parts = shares(config.batch_hands, round(len(rollout.places) / config.minibatch))
    batches = [batch for part in parts if (batch := ppo.minibatch(policy, rollout, part))]

    def learn() -> int:
        for batch in batches:
            if acting:
                with torch.inference_mode():
                    policy.score(*batch.inputs[:-2])
            # No learning rate, so that the batches stay on-policy; the step does the same work.
            trainer.step(ppo.gradient(policy, trainer.parameters, batch, config, config.entropy), 0.0)
        return len(rollout.places)

    return learn
