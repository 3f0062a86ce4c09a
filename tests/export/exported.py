"""Playing an exported policy beside its agent."""

import numpy as np
import torch
from torch import nn

from hearts_agents import BatchAgent
from hearts_env import BatchEnv


def assert_plays_as(run, metadata, agent, games, network=None):
    """Over whole hands. `run` takes the inputs of the file, and gives its outputs."""
    batch = BatchEnv(games, metadata["rules"], observation=metadata["layout"]["observation"], seed=games)
    player, greedy = (BatchAgent(spec, network=network) for spec in (agent, f"greedy+{agent}"))
    step, first_memory = batch.reset(), np.array(metadata["initial_memory"] or [], np.float32)
    memories = np.tile(first_memory, (games, batch.rules.players, 1))
    for _ in range(batch.rules.players * (batch.rules.hand_size + batch.rules.pass_count)):
        memories[step.done] = first_memory
        mask = batch.action_groups() == np.arange(54) if metadata["action_mask"] == "choices" else step.action_mask
        memory = [memories[batch.rows, step.seat]] * bool(len(first_memory))
        logits, probabilities, *after = map(np.asarray, run(step.observation, mask.astype(np.int8), *memory))
        memories[batch.rows, step.seat] = after[0] if after else 0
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


class Recurrent(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.cell, self.head, self.first = nn.LSTMCell(size, 8), nn.Linear(8, 55), nn.Parameter(torch.randn(2, 8))

    def initial_memory(self, rows):
        return self.first.expand(rows, 2, 8)

    def forward(self, observations, masks, memory):
        hidden, cell = self.cell(observations, memory.unbind(1))
        out = 10 * self.head(hidden)
        return out[:, :54], out[:, 54], torch.stack([hidden, cell], 1)


class Branching(Perceptron):
    def forward(self, observations):
        return super().forward(observations if torch.isfinite(observations).all() else observations.nan_to_num())
