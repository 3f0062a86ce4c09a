"""The built-in network's quick paths give what its plain ones do."""

import numpy as np
import pytest
import torch

from hearts_agents.neural.card_network import CardNetwork
from hearts_env import BatchEnv, Rules
from hearts_env.rules import PRESETS

SMALL = {"width": 8, "depth": 1, "suit_width": 4, "card_width": 8}
TABLES = [*map(Rules.preset, PRESETS), Rules.preset("cancellation", players=10)]
SHAPES = [
    {},
    {"width": 2, "depth": 1, "suit_width": 2, "card_width": 2, "version": 2},
    {"width": 65, "depth": 3, "suit_width": 67, "card_width": 131, "version": 2},
    {"width": 300, "depth": 2, "suit_width": 16, "card_width": 64},
]


def random_network(rules, shape):
    """No weight is zero, as some of a new network's are."""
    torch.manual_seed(0)
    network = CardNetwork(rules, **shape)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=weights.shape[-1] ** -0.5)
    return network


def positions(rules, games, every):
    """Observations, and masks with an action for each choice, through one hand of each game."""
    batch = BatchEnv(games, rules, "game", observation="features", seed=0)
    step = batch.reset(totals=[[9 * rules.team_of(seat)[0] for seat in range(rules.players)]] * games)
    for turn in range(rules.players * (rules.hand_size + rules.pass_count)):
        if turn % every == 0:
            yield step.observation, (batch.action_groups() == np.arange(54)).astype(np.int8)
        step = batch.step(batch.sample_actions())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rules", TABLES)
def test_the_kernel_that_plays_gives_torchs_logits(rules, shape):
    network = random_network(rules, shape)
    network.reads_totals = rules.players != 4
    rate = network.frozen()
    for observations, masks in positions(rules, games=110, every=11):  # A whole block, and part of one.
        quick, plain = (each(observations, masks)[masks == 1] for each in (rate, network.numpy_logits))
        np.testing.assert_allclose(quick, plain, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rules", TABLES[:: len(TABLES) - 1])
def test_the_kernel_gives_torchs_values_too(rules, shape):
    network, batch = random_network(rules, shape), BatchEnv(70, rules, observation="features", seed=0)
    batch.reset()
    for _ in range(40):
        batch.step(batch.sample_actions())
    states, masks = batch.state(), (batch.action_groups() == np.arange(54)).astype(np.int8)
    plain = network.logits_and_values(*network.tensors(states, masks)).detach().numpy()
    counted = np.column_stack([masks, np.ones(70)]) == 1
    np.testing.assert_allclose(network.frozen(True)(states, masks)[counted], plain[counted], rtol=1e-4, atol=1e-4)
