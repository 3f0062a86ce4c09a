import dataclasses
import random
from unittest import mock

import numpy as np
import pytest

import hearts_agents
from env.playing import spread
from hearts_agents.search import play_outs
from hearts_agents.search.elimination import TEMPER
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_env import BatchEnv, Game, HeartsError, Rules, View
from hearts_env.cards import parse_cards
from hearts_env.rules import PRESETS

VARIANTS = [
    *map(Rules.preset, PRESETS),
    Rules(opening_lead="any_club", lead_hearts_instead_of_queen=True, pass_count=5),
    Rules.preset("cancellation", players=10),
]


def positions(rules, seed, every=7):
    """Points in a random hand, as the game and the actions so far."""
    game, rng, actions = Game(rules, seed=seed), random.Random(seed), []
    while not game.done:
        if len(actions) % every == seed % every:
            yield game, actions
        actions.append(rng.choice(game.legal_actions()))
        game.step(actions[-1])


def test_the_experts_belief_knows_more_than_chance():
    expert, chances = hearts_agents.load("expert"), []
    for seed in range(40):
        game = Game(seed=seed)
        while len((view := game.view(game.turn)).plays) < 24:
            game.step(expert.act(view))
        belief = expert.belief(view)
        chances += [belief[seat, card] for seat in range(4) if seat != view.seat for card in game.view(seat).hand]
    assert np.mean(chances) > 0.4


@pytest.mark.parametrize(("spec", "rules"), [("search@24", "standard"), ("search@24+heuristic", "cancellation")])
def test_moving_hidden_cards_never_changes_the_move(spec, rules):
    agent = hearts_agents.load(spec)
    for game, _ in positions(rules, 4, every=9):
        tables = BatchEnv.from_view(game.view(game.turn), 3, seed=0)
        tables.data["rng"] = 7
        assert len(set(agent.act_at(tables, tables.rows).tolist())) == 1


@pytest.mark.parametrize("rules", VARIANTS)
def test_search_on_heuristic_plays_every_variant(rules):
    agent, game = (
        hearts_agents.load("search@8+heuristic", seed=0),
        Game(dataclasses.replace(rules, target_score=1), "game", 0),
    )
    while not game.done:
        game.step(agent.act(game.view(game.turn)) if game.turn == 0 else game.legal_actions()[0])
    assert game.history


@pytest.mark.slow
def test_search_beats_a_weak_policy():
    (result,) = hearts_agents.evaluate("search@60+random", "random", deals=20, threads=1).results
    assert result.margin > result.ci95


def test_search_stops_a_moon_with_a_card_that_its_policy_has_ruled_out():
    plays = "2:2C QC 9C TC JS KH KS AS TS JC QH 3S 5S 8C AC 6S 5C 4C 7C 6C 5H QD 7H TH 9H 4H KC 6H 8H"
    view = View.parse("5D 9D JD KD 3H JH", plays=plays, pass_offset=2, passed="TC QS KS", received="7C JC 9D")
    (jack,) = parse_cards("JH")
    assert hearts_agents.load("expert-v2").probabilities(view)[jack] < 1e-6
    # Now and then a first round is unlucky, and drops the jack. A search of likely cards alone never plays it.
    assert [hearts_agents.load("search@2000+expert-v2", seed=seed).act(view) for seed in range(7)].count(jack) > 3


@pytest.mark.parametrize("spec", ["search@60", "search@900", "search@60+heuristic"])
def test_no_decision_takes_more_play_outs_than_the_budget(spec):
    agent, spent = hearts_agents.load(spec, seed=0), []
    for game, _ in positions("standard", 1, every=1):
        with mock.patch.object(play_outs, "outcomes", side_effect=play_outs.outcomes) as outcomes:
            agent.act(game.view(game.turn))
        spent.append(sum(call.args[1].sum() for call in outcomes.call_args_list))
    assert agent.budget / 8 < max(spent) <= agent.budget


def test_a_wrong_budget_is_refused():
    with pytest.raises(HeartsError, match="budget must be a whole number from 1 to 100,000"):
        hearts_agents.load("search@0+heuristic")
    for spec in ("search@1e3", "search@1,000+heuristic", "search@-1"):
        with pytest.raises(HeartsError, match="budget must be a whole number in plain digits"):
            hearts_agents.load(spec)


def test_a_users_policy_that_fails_is_named(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Broken:\n    def act(self, view): raise KeyError\nclass Mindful(Broken):\n    def reset(self): pass\n"
    )
    with pytest.raises(HeartsError, match="Broken failed in its policy: KeyError"):
        hearts_agents.evaluate(f"search@4+{tmp_path}/mine.py:Broken", "random", deals=1)
    with pytest.raises(HeartsError, match="play-outs start mid-hand"):
        hearts_agents.load(f"search+{tmp_path}/mine.py:Mindful")


def error_in_placing_cards(others, weighed, hands):
    """The Brier score of where the sampled deals put the hidden cards, in each of some hands."""
    expert, others, errors = hearts_agents.load("expert-v1"), hearts_agents.load(others), []
    for seed in range(hands):
        game = Game(seed=seed)
        while game.turn != 0 or len(game.view(0).plays) < 24:
            game.step((others if game.turn else expert).act(game.view(game.turn)))
        view = game.view(0)
        deals = BatchEnv.from_view(view, 120, expert.belief(view), seed)
        weights = np.exp(TEMPER * play_outs.log_likelihoods(deals, deals.rows, expert) * weighed)
        held = np.average(deals.data["hand"][:, :4, None] >> np.arange(52) & 1, axis=0, weights=weights)
        errors.append(np.square(held - [np.isin(range(52), game.view(seat).hand) for seat in range(4)]).sum())
    return np.mean(errors)


@pytest.mark.slow
def test_the_others_plays_tell_where_the_cards_lie_and_a_strangers_do_not_mislead():
    assert error_in_placing_cards("expert-v1", True, 64) < 0.96 * error_in_placing_cards("expert-v1", False, 64)
    assert error_in_placing_cards("ducker", True, 200) < 1.04 * error_in_placing_cards("ducker", False, 200)


def test_the_others_plays_can_be_replayed_in_every_sampled_deal_of_any_rules():
    rng, policy = np.random.default_rng(0), hearts_agents.load("heuristic")
    for seed in range(25):
        for game, _ in positions(draw_rules(rng, {}), seed, every=23):
            if (view := game.view(game.turn)).plays:
                deals = BatchEnv.from_view(view, 8, seed=0)
                assert (
                    play_outs.log_likelihoods(deals, deals.rows, policy) <= view.rules.players * np.log(2) + 1e-9
                ).all()


@pytest.mark.parametrize(
    ("spec", "episode"), [("search@100", "hand"), ("search@60+heuristic", "game"), ("search@60", "game")]
)
def test_it_offers_values_and_a_policy_that_do_not_depend_on_the_other_games(spec, episode):
    batch, search = spread("standard", 24, episode), hearts_agents.load(spec)
    rows = batch.playing()
    actions, policy, values = (
        search.act_at(batch, rows),
        search.probabilities_at(batch, rows),
        search.action_values(batch),
    )
    assert np.isnan(values[~batch.action_masks()]).all()
    assert np.isfinite(values[rows, actions]).sum() > 8
    assert policy.sum(axis=1) == pytest.approx(1)
    assert not policy[~batch.action_masks(rows)].any()
    for place, groups in enumerate(batch.action_groups(rows)):
        by_choice = np.bincount(groups[groups >= 0], policy[place, groups >= 0])
        assert by_choice[actions[place]] == pytest.approx(by_choice.max())
        np.testing.assert_allclose(search.probabilities_at(batch, rows[[place]])[0], policy[place], atol=1e-4)


def test_its_move_is_that_of_the_probabilities_which_it_has_just_given():
    batch, search = BatchEnv(16, seed=0), hearts_agents.BatchAgent("search@60+heuristic", seed=0)
    batch.reset()
    for _ in range(30):
        batch.step(batch.sample_actions())
    policy, again, moves = search.probabilities(batch), search.probabilities(batch), search.act(batch)
    assert (policy == again).all()
    by_choice = (policy[:, None] * (batch.action_groups()[:, None] == np.arange(54)[:, None])).sum(axis=2)
    assert by_choice[batch.rows, moves] == pytest.approx(by_choice.max(axis=1))
    assert (search.probabilities(batch) != policy).any()
