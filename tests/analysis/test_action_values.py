import itertools
import random
import tracemalloc

import numpy as np
import pytest
import torch

from env.playing import HOUSE_RULES, VARIANTS, moon_choice, random_house_rules, spread
from hearts_agents import BatchAgent, action_values, load, load_network
from hearts_env import BatchEnv, Game, HeartsError, Rules
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON

RULES = [*(VARIANTS | HOUSE_RULES).values(), *(random_house_rules(random.Random(seed)) for seed in range(6))]


def exact_values(view, player):
    """By playing out every deal of the six hidden cards that the view allows."""
    others, margins = [seat for seat in range(4) if seat != view.seat], {}
    hidden = set(range(52)) - {*view.hand, *(card for _, card in view.plays)}
    for deal in {tuple(frozenset(order[at : at + 2]) for at in (0, 2, 4)) for order in itertools.permutations(hidden)}:
        hands = dict(zip(others, map(sorted, deal), strict=True)) | {view.seat: view.hand}
        for action in view.legal_actions:
            try:
                game = Game.from_view(view, [hands[seat] for seat in range(4)])
            except HeartsError:
                break
            game.step(action)
            while not game.done:
                game.step(player.act(game.view(game.turn)))
            margins.setdefault(action, []).append((sum(game.totals) - 4 * game.totals[view.seat]) / 3)
    return {action: np.mean(each) for action, each in margins.items()}


def test_the_values_of_endings_are_those_of_enumeration():
    batch, player = BatchEnv(40, Rules(pass_offsets=[0]), seed=0), BatchAgent("heuristic")
    batch.reset()
    for _ in range(44):
        batch.step(player.act(batch))
    found = action_values(batch, policy="heuristic", deals=2000)
    exact = {
        (game, action): value
        for game in range(40)
        for action, value in exact_values(batch.view(game), player.agent).items()
    }
    places, truth = tuple(zip(*exact, strict=True)), np.array([*exact.values()])
    assert truth.std() > 3
    assert np.abs(found.values[places] - truth).max() < 1
    assert np.mean(np.abs(found.values[places] - truth) <= found.ci95[places]) > 0.85


@pytest.mark.parametrize("rules", RULES)
def test_every_legal_action_has_its_choices_value_in_every_phase(rules):
    batch = spread(rules, 8)
    before, groups = batch.state(), batch.action_groups()
    found = action_values(batch, policy="heuristic", deals=3)
    for column in found:
        np.testing.assert_equal(np.isfinite(column), batch.action_masks())
        np.testing.assert_equal(column[groups >= 0], np.take_along_axis(column, groups.astype(int), 1)[groups >= 0])
    assert np.nanmin(found.win_chances) >= 0
    assert np.nanmax(found.win_chances) <= 1
    np.testing.assert_equal(batch.state(), before)


@pytest.mark.parametrize(
    ("rules", "policy", "leaf"),
    [
        ("standard", "expert", "play_out"),
        ("standard", "sampled+expert", "critic"),
        ("five_player_kitty", "expert", "critic"),
        ("cancellation", "random", "play_out"),
    ],
)
def test_moving_the_hidden_cards_changes_nothing(rules, policy, leaf):
    batch = spread(rules, 10)
    rows = batch.playing()
    moved = batch.determinize(1, rows, seed=5)
    assert (moved.state() != batch.state(rows)).any()
    one, other = (action_values(*where, policy, 6, leaf=leaf) for where in ((batch, rows), (moved, None)))
    np.testing.assert_equal(one, other)
    assert not np.array_equal(
        one.values, action_values(batch, rows, policy, 6, seed=1, leaf=leaf).values, equal_nan=True
    )


def test_the_critic_agrees_with_the_play_outs_and_is_less_noisy():
    batch = spread("standard", 60, "hand")
    played, rated = (action_values(batch, deals=48, leaf=leaf) for leaf in ("play_out", "critic"))
    legal = batch.action_masks()
    assert played.win_chances is None
    assert np.corrcoef(played.values[legal], rated.values[legal])[0, 1] > 0.8
    assert rated.ci95[legal].mean() < played.ci95[legal].mean()


def test_a_module_is_a_policy_and_a_function_is_a_leaf():
    batch, network = spread("standard", 8, "hand"), load_network("expert-v2")
    ours, theirs = (action_values(batch, None, policy, 4, leaf="critic").values for policy in (network, "expert-v2"))
    assert np.nanmedian(np.abs(ours - theirs)) < 1e-3
    found = action_values(
        batch, [2, 5], "random", 4, leaf=lambda forks, seats: torch.tensor(forks.move_counts() + seats / 8)
    )
    np.testing.assert_equal(np.nanmax(found.values, axis=1), batch.move_counts([2, 5]) + 1 + batch.turns([2, 5]) / 8)


def test_the_totals_decide_a_moon_choice_and_a_finished_game_has_no_values():
    game = moon_choice(totals=[60, 80, 20, 20])
    batch = BatchEnv.from_view(game.view(0), 2, seed=0)
    batch.step([ADD_MOON], [0])
    found = action_values(batch, policy=load("heuristic"))
    assert np.isnan(np.array(found)[:, 0]).all()
    assert found.values[1, 52:].tolist() == [26, 26]
    assert found.win_chances[1, ADD_MOON] == 0 < found.win_chances[1, SUBTRACT_MOON]


def test_memory_does_not_grow_with_the_games():
    def peak(games):
        batch = spread("standard", 12, "hand").take([7] * games)
        tracemalloc.start()
        action_values(batch, policy="ducker", deals=2000)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert 5e6 < peak(40) < 1.5 * peak(4) < 100e6


def test_what_cannot_be_valued_is_refused():
    batch = spread("standard", 12, "hand")
    for options, reason in [
        ({"games": np.zeros(10**6, int), "deals": 20_000}, "over the limit of 1,000,000,000"),
        ({"deals": 0}, "deals must be a whole number from 1 to 20,000"),
        ({"policy": {"random": 1, "ducker": 1}}, "play-outs start mid-hand"),
        ({"policy": "heuristic", "leaf": "critic"}, "heuristic has no critic"),
        ({"leaf": "critc"}, "did you mean 'critic'"),
        ({"leaf": lambda forks, seats: 0}, "leaf must return a finite number for each"),
    ]:
        with pytest.raises(HeartsError, match=reason):
            action_values(batch, **{"deals": 2} | options)
    with pytest.raises(HeartsError, match="needs a BatchEnv, not Game"):
        action_values(Game())
