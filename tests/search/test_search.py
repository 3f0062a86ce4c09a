import dataclasses
import itertools
import random
from collections import Counter

import numpy as np
import pytest

import hearts_agents
from hearts_agents.search.sampling.deals import sample_positions
from hearts_env import Game, HeartsError, Rules
from hearts_env.cards import from_bitboards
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


def sample(view, count, belief=None):
    return sample_positions(view, count, belief, "heuristic", np.random.default_rng(0))


def replayed(tables, row):
    """Deal what the sample implies, and play up to it under the checked rules."""
    views = [tables.view(row, seat) for seat in range(tables.rules.players)]
    played = [[card for player, card in views[0].plays if player == view.seat] for view in views]
    deal = [Counter([*view.hand, *played[view.seat]]) - Counter(view.received) + Counter(view.passed) for view in views]
    game = Game(
        tables.rules,
        deal=[list(hand.elements()) for hand in deal],
        pass_offset=views[0].pass_offset,
        dealer=views[0].dealer,
    )
    for action in [card for view in views for card in view.passed] + [card for _, card in views[0].plays]:
        game.step(action)
    return game


@pytest.mark.parametrize("rules", VARIANTS)
def test_every_sampled_deal_is_possible(rules):
    for game, _ in itertools.chain(positions(rules, 1), positions(rules, 2)):
        view = game.view(game.turn)
        tables = sample(view, 3)
        for row in range(3):
            assert tables.view(row) == view
            assert replayed(tables, row).view(view.seat) == view


def test_without_a_belief_every_possible_deal_is_as_likely():
    for game, _ in positions("standard", 3, every=1):
        if len((view := game.view(game.turn)).plays) == 45:
            break
    hidden = [card for seat in range(4) if seat != view.seat for card in game.view(seat).hand]
    sizes, possible = [len(game.view(seat).hand) for seat in range(4)], set()
    for order in map(iter, itertools.permutations(hidden)):
        hands = tuple(
            view.hand if seat == view.seat else tuple(sorted(itertools.islice(order, sizes[seat]))) for seat in range(4)
        )
        try:
            Game.from_view(view, hands)
            possible.add(hands)
        except HeartsError:
            pass
    drawn = Counter(tuple(map(from_bitboards, hands)) for hands in sample(view, 6000).data["hand"][:, :4].tolist())
    assert drawn.keys() == possible
    assert len(possible) > 2
    assert list(drawn.values()) == pytest.approx([6000 / len(possible)] * len(possible), rel=0.3)


def test_a_belief_moves_a_card():
    game = Game(seed=0, pass_offset=0)
    view = game.view(game.turn)
    card, left, belief = min(set(range(52)) - set(view.hand)), (view.seat + 1) % 4, np.ones((4, 52))
    belief[left, card] = 8
    assert (sample(view, 1000, belief).data["hand"][:, left] >> card & 1).mean() == pytest.approx(0.8, abs=0.05)


def test_the_experts_belief_knows_more_than_chance():
    expert, chances = hearts_agents.load("expert"), []
    for seed in range(10):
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
        tables = sample(game.view(game.turn), 3)
        tables.data["luck"] = 7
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


def test_search_beats_a_weak_policy():
    (result,) = hearts_agents.evaluate("search@60+random", "random", deals=6, threads=1).results
    assert result.margin > result.ci95


def test_a_wrong_budget_is_refused():
    with pytest.raises(HeartsError, match="budget must be a whole number from 1 to 100,000"):
        hearts_agents.load("search@0+heuristic")


def test_a_users_policy_that_fails_is_named(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Broken:\n    def act(self, view): raise KeyError\nclass Mindful(Broken):\n    def reset(self): pass\n"
    )
    with pytest.raises(HeartsError, match="Broken failed in its policy: KeyError"):
        hearts_agents.evaluate(f"search@4+{tmp_path}/mine.py:Broken", "random", deals=1)
    with pytest.raises(HeartsError, match="play-outs start mid-hand"):
        hearts_agents.load(f"search+{tmp_path}/mine.py:Mindful")
