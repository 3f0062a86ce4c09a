import pickle

import numpy as np
import pytest
import torch

import hearts_agents
from hearts_agents.neural.any_rules import AnyRulesNetwork
from hearts_agents.neural.checkpoint import load_checkpoint
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_env import BatchEnv, HeartsError, Rules
from training_kit import TINY, same_weights

RANDOM = TINY | {"random_rules": 1, "quiet": True}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return hearts_agents.train(**RANDOM, hands=32 * 8, out=tmp_path_factory.mktemp("any") / "run")


def stirred(rules, reads_totals=True):
    """No weight is left at zero, so that every wire counts."""
    torch.manual_seed(0)
    network = AnyRulesNetwork(rules, reads_totals=reads_totals, width=16, suit_width=8, card_width=8, version=2)
    for weights in network.parameters():
        weights.data += 0.1 * torch.randn_like(weights)
    return network


def midway(rules, games=24):
    batch = BatchEnv(games, rules, observation="features", seed=0)
    batch.reset()
    for _ in range(rules.players * (rules.pass_count + 1) + 1):
        batch.step(batch.sample_actions())
    return batch


def inputs_at(batch):
    step = batch.last()
    return tuple(torch.from_numpy(np.array(each)) for each in (step.observation, step.action_mask, batch.state()))


def test_the_draws_reach_every_table_and_every_rule():
    drawn = [draw_rules(rng, {}) for rng in [np.random.default_rng(0)] for _ in range(1500)]
    assert {(rules.players, rules.decks) for rules in drawn} == {(n, decks) for n in range(3, 11) for decks in (1, 2)}
    changed = {field for rules in drawn for field in rules.changes_from(Rules())}
    assert changed == Rules.__dataclass_fields__.keys() - {"max_hands"}


def test_rules_that_are_set_stay_as_they_are():
    rng = np.random.default_rng(1)
    drawn = [draw_rules(rng, {"players": 7, "moon": "off"}) for _ in range(40)]
    assert {(rules.players, rules.moon) for rules in drawn} == {(7, "off")}
    assert len(set(drawn)) > 20


@pytest.mark.parametrize("seed", range(6))
def test_the_plain_network_for_some_rules_computes_the_same(seed):
    rules, network = draw_rules(np.random.default_rng(seed), {}, preset_share=0), stirred(Rules())
    plain, inputs = network.for_rules(rules), inputs_at(midway(rules))
    assert type(plain) is hearts_agents.CardNetwork
    network.set_rules(rules)
    torch.testing.assert_close(plain(*inputs), network(*inputs))
    torch.testing.assert_close(plain.log_beliefs(inputs[0]), network.log_beliefs(inputs[0]))
    arrays, legal = (inputs[0].numpy(), inputs[1].numpy()), inputs[1].numpy() == 1
    np.testing.assert_allclose(network.frozen()(*arrays)[legal], plain.frozen()(*arrays)[legal], atol=1e-5)


def test_it_plays_the_same_when_every_score_is_multiplied():
    def scaled(times):
        points = {card: times * cost for card, cost in enumerate(Rules.preset("omnibus").points)}
        return Rules(card_points=points, target_score=100 * times)

    network = stirred(Rules())
    fives, sevens = (network.for_rules(scaled(times))(*inputs_at(midway(scaled(times)))) for times in (5, 7))
    torch.testing.assert_close(fives, sevens, rtol=1e-4, atol=1e-4)


def test_its_checkpoint_plays_any_table_and_pickles(run):
    agent = hearts_agents.load(run)
    for rules in (Rules.preset("cancellation", players=10), Rules.preset("spot"), Rules.preset("three_player")):
        batch = midway(rules)
        actions = hearts_agents.BatchAgent(agent).act(batch)
        assert (hearts_agents.BatchAgent(pickle.loads(pickle.dumps(agent))).act(batch) == actions).all()
        assert np.isfinite(hearts_agents.BatchAgent(agent).values(batch)).all()
        batch.step(actions)


@pytest.mark.parametrize("table", [{"players": 7}, {"players": 8, "decks": 2}])
def test_it_trains_for_one_size_of_table_with_nothing_else_set(table, tmp_path):
    run = hearts_agents.train(**RANDOM, rule_changes=table, hands=32, out=tmp_path / "run")
    assert load_checkpoint(run)[0].rules.players == table["players"]


def test_its_policy_is_saved_as_it_is(run, tmp_path):
    assert same_weights(run, hearts_agents.save_checkpoint(hearts_agents.load_network(run), tmp_path / "a.safetensors"))


def test_a_run_on_one_variant_starts_from_it(run, tmp_path):
    tuned = hearts_agents.train(
        **TINY, init=run, rules="five_player", hands=32, learning_rate=1e-12, out=tmp_path / "run", quiet=True
    )
    wanted = load_checkpoint(run)[1].for_rules(Rules.preset("five_player"))
    torch.testing.assert_close(load_checkpoint(tuned)[1].state_dict(), wanted.state_dict())


@pytest.mark.slow
@pytest.mark.parametrize("game", [{}, {"episode": "game", "reward": "win", "endgame_share": 0.5}])
def test_it_resumes_exactly(game, tmp_path):
    settings = RANDOM | game | {"hands": 32 * 4, "snapshot_hands": 32, "snapshot_share": 0.3}
    hearts_agents.train(**settings, out=tmp_path / "cut", callback=lambda hands, _: hands == 64)
    resumed = hearts_agents.train(out=tmp_path / "cut", resume=True, quiet=True)
    assert same_weights(resumed, hearts_agents.train(**settings, out=tmp_path / "whole"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "dqn"}, "a replay buffer holds the hands of one variant"),
        ({"network": "mine.py:Net"}, "needs the built-in network"),
        ({"opponents": {"expert-v1": 0.1}}, "expert-v1 has no model"),
        ({"init": "expert-v1"}, "expert-v1 has no model"),
    ],
)
def test_what_cannot_play_every_variant_is_refused_before_any_training(settings, message, tmp_path):
    with pytest.raises(HeartsError, match=message):
        hearts_agents.train(**RANDOM | settings, hands=64, out=tmp_path / "run")
    assert not list(tmp_path.glob("run/checkpoints/*"))
