"""The built-in network's quick paths give what its plain ones do."""

import pickle

import numpy as np
import pytest
import torch

from hearts_agents.neural.agent import NeuralAgent
from hearts_agents.neural.architecture import Architecture
from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.training.memory import FeatureMemory, TableMemory, memory_for
from hearts_env import BatchEnv, Game, Rules
from hearts_env.rules import PRESETS

SMALL = Architecture(width=8, depth=1, suit_width=4, card_width=8)
TABLES = [*map(Rules.preset, PRESETS), Rules.preset("cancellation", players=10)]
SHAPES = [
    Architecture(),
    Architecture(width=2, depth=1, suit_width=2, card_width=2),
    Architecture(width=65, depth=3, suit_width=67, card_width=131),
    Architecture(width=300, depth=2, suit_width=16, card_width=64),
]


def random_network(rules, shape):
    """No weight is zero, as some of a new network's are."""
    torch.manual_seed(0)
    network = CardNetwork(rules, True, shape)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=weights.shape[-1] ** -0.5)
    return network


def positions(network, rules, games, every):
    """Choices through one hand of each game."""
    batch = BatchEnv(games, rules, "game", seed=0)
    batch.reset()
    for turn in range(rules.players * (rules.hand_size + rules.pass_count)):
        if turn % every == 0:
            yield network.choices(batch._tables, batch._tables.rows)
        batch.step(batch.sample_actions())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rules", TABLES)
def test_the_kernel_that_plays_gives_torchs_logits(rules, shape):
    network = random_network(rules, shape)
    rate = network.frozen()
    for choices in positions(network, rules, games=70, every=7):  # Two whole blocks, and part of one.
        np.testing.assert_allclose(rate(choices), network.logits(choices), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("pickled", [False, True])
def test_an_agent_follows_what_a_user_does_to_its_policy(pickled):
    game = Game(seed=0, pass_offset=1)
    agent, view = NeuralAgent(random_network(game.rules, SMALL), game.rules, "mine"), game.view(0)
    before = agent.probabilities(view)
    agent = pickle.loads(pickle.dumps(agent)) if pickled else agent
    weights = agent.policy.scorer.logit.weight
    assert agent.probabilities(view) == pytest.approx(before, abs=1e-5)
    weights.data.neg_()
    assert agent.probabilities(view) != pytest.approx(before, abs=1e-3)
    agent.policy = random_network(game.rules, SMALL)
    assert agent.probabilities(view) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("rules", TABLES)
def test_kept_features_equal_those_worked_out_again(rules):
    network = random_network(rules, SMALL)
    network.merges_equals = False  # More choices take more room.
    memories = FeatureMemory(network, rules, 3), TableMemory(network, rules, "game", 3)
    for _ in range(2):
        raters, kept = [memory.begin() for memory in memories], 0
        for choices in positions(network, rules, games=3, every=1):
            assert np.array_equal(*(rate(choices) for rate in raters))
            kept += len(choices.rows)
        decisions = np.random.default_rng(0).permutation(kept)[:100]
        ours, plain = (memory.recall(decisions) for memory in memories)
        assert np.array_equal(ours.counts, plain.counts)
        assert [torch.equal(*pair) for pair in zip(ours.inputs, plain.inputs, strict=True)] == [True] * 7


def test_a_batch_whose_features_would_not_fit_keeps_its_tables():
    rules = Rules.preset("standard")
    network = CardNetwork(rules, False, SMALL)
    assert isinstance(memory_for(network, rules, "hand", 1024, lanes=1), FeatureMemory)
    assert isinstance(memory_for(network, rules, "hand", 1024, lanes=32), TableMemory)
