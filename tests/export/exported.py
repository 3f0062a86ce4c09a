"""Playing an exported policy beside its agent."""

import numpy as np
import torch
from torch import nn

from hearts_agents import BatchAgent
from hearts_env import BatchEnv


def assert_plays_as(run, metadata, agent, games, network=None):
    """Over whole hands. `run` takes observations and masks, and gives logits and probabilities."""
    batch = BatchEnv(games, metadata["rules"], observation=metadata["layout"]["observation"], seed=games)
    player, greedy = (BatchAgent(spec, network=network) for spec in (agent, f"greedy+{agent}"))
    step = batch.reset()
    for _ in range(batch.rules.players * (batch.rules.hand_size + batch.rules.pass_count)):
        mask = batch.action_groups() == np.arange(54) if metadata["action_mask"] == "choices" else step.action_mask
        logits, probabilities = map(np.asarray, run(step.observation, mask.astype(np.int8)))
        expected, actions = player.probabilities(batch), greedy.act(batch)
        second, first = np.sort(logits)[:, -2:].T
        assert ((logits.argmax(axis=1) == actions) | (first - second < 1e-4)).all()  # Rounding may break a tie.
        assert (logits[batch.rows, actions] > first - 1e-4).all()
        if metadata["action_mask"] == "legal":
            np.testing.assert_allclose(probabilities, expected, atol=1e-4)
        step = batch.step(actions)


class Perceptron(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.layer = nn.Linear(size, 55)

    def forward(self, observations):
        out = self.layer(observations)
        return out[:, :54], out[:, 54]


class Merging(Perceptron):
    merges_equal_cards = True


class Branching(Perceptron):
    def forward(self, observations):
        return super().forward(observations if torch.isfinite(observations).all() else observations.nan_to_num())
