"""Batches for search: `take`, `from_view`, `restart=False`, `last` and `finished_hands`."""

import dataclasses
import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pytest

from env.playing import HOUSE_RULES, VARIANTS, hands, moon_choice, play_on, random_house_rules, random_rules
from hearts_env import BatchEnv, Game, HeartsError, Rules, seat_transitions
from hearts_env.kernels.rules.table import TABLE
from hearts_env.tables import Tables

SOME_RULES = [
    *VARIANTS.values(),
    Rules(opening_lead="any_club", lead_hearts_instead_of_queen=True, pass_count=5),
    *(random_rules(random.Random(seed)) for seed in range(30)),
    *HOUSE_RULES.values(),
    *(random_house_rules(random.Random(seed)) for seed in range(60)),
]


def held(batch, game):
    return tuple(batch.view(game, seat).hand for seat in range(batch.rules.players))


def replayed(batch, row):
    """Deal what the sample implies, and play up to it under the checked rules."""
    views = [batch.view(row, seat) for seat in range(batch.rules.players)]
    played = [[card for player, card in views[0].plays if player == view.seat] for view in views]
    deal = [Counter([*view.hand, *played[view.seat]]) - Counter(view.received) + Counter(view.passed) for view in views]
    deal = [list(hand.elements()) for hand in deal]
    game = Game(batch.rules, "game", deal=deal, pass_offset=views[0].pass_offset, dealer=views[0].dealer)
    picks = batch.data["pick_cards"][row, : views[0].pick_count].tolist()
    for action in picks + [card for _, card in views[0].plays]:
        game.step(action)
    return game


def test_every_sampled_deal_is_possible_for_any_seat_in_any_phase():
    rng, phases = random.Random(0), Counter()
    for rules in SOME_RULES:
        game = Game(dataclasses.replace(rules, max_hands=2), "game", rng.randrange(2**32))
        while not game.done:
            game.step(rng.choice(game.legal_actions()))
            view = game.view(rng.randrange(rules.players))
            if not (game.done or view.phase == "moon" or rng.random() < (0.08 if view.plays else 0.3)):
                continue
            phases["truncated" if game.truncated else view.phase] += 1
            worlds = BatchEnv.from_view(view, 2, seed=rng.randrange(2**32))
            assert worlds.view(0, view.seat) == worlds.view(1, view.seat) == view
            assert worlds.last().done.tolist() == [game.done] * 2
            if not game.done:
                again = replayed(worlds, 1)
                assert (tuple(hands(again)), again.turn) == (held(worlds, 1), game.turn)
                assert again.legal_actions() == tuple(np.flatnonzero(worlds.last().action_mask[1]))
    assert set(phases) == {"pass", "play", "moon", "done", "truncated"}


@pytest.mark.parametrize("seed", [3, 4, 5])
def test_without_a_belief_every_possible_deal_is_as_likely(seed):
    game = play_on(Game(seed=seed, pass_offset=0), 45)
    view, possible = game.view(game.turn), set()
    hidden = [card for seat in range(4) if seat != view.seat for card in game.view(seat).hand]
    for order in map(iter, itertools.permutations(hidden)):
        guess = [tuple(sorted(itertools.islice(order, len(hand) * (hand != view.hand)))) for hand in hands(game)]
        guess[view.seat] = view.hand
        try:
            possible.add(tuple(hands(Game.from_view(view, guess))))
        except HeartsError:
            continue
    worlds = BatchEnv.from_view(view, 40_000, seed=0)
    _, games, counts = np.unique(worlds.data["hand"], True, return_counts=True, axis=0)
    assert {held(worlds, game) for game in games.tolist()} == possible
    assert counts.tolist() == pytest.approx([40_000 / len(possible)] * len(possible), rel=0.3)


def test_a_belief_weighs_where_a_card_lies_and_a_sure_one_is_obeyed():
    game = Game(seed=0, pass_offset=0)
    view = game.view(game.turn)
    card, left, belief = min(set(range(52)) - set(view.hand)), (view.seat + 1) % 4, np.ones((4, 52))
    belief[left, card] = 8
    worlds = BatchEnv.from_view(view, 1000, belief, seed=0)
    assert np.mean([card in worlds.view(game, left).hand for game in range(1000)]) == pytest.approx(0.8, abs=0.05)
    truth = [[card in hand for card in range(52)] for hand in hands(game)]
    worlds = BatchEnv.from_view(view, 20, truth, seed=0)
    assert {held(worlds, row) for row in range(20)} == {tuple(hands(game))}


def test_from_view_follows_its_seed_and_pays_only_what_is_to_come():
    view = play_on(Game(seed=1, pass_offset=0), 36).view(2)
    one, same, other = (BatchEnv.from_view(view, 4, seed=seed, reward="trick") for seed in (0, 0, 1))
    assert held(one, 3) == held(same, 3) != held(other, 3)
    paid = sum(one.step(one.sample_actions()).rewards for _ in range(16))
    assert sum(view.points) > 0
    assert (view.points - paid).tolist() == one.finished_hands().scores.tolist()


def a_view(**changes):
    return dataclasses.replace(play_on(Game(seed=0, pass_offset=0), 14).view(0), **changes)


def everybody_lacks_diamonds():
    """Seat 0 leads its one diamond, and nobody follows."""
    view = Game(
        Rules(opening_lead="dealer_left"),
        deal=[range(13 * suit, 13 * suit + 13) for suit in range(4)],
        dealer=3,
        pass_offset=0,
    ).view(0)
    return dataclasses.replace(view, hand=view.hand[1:], plays=((0, 13), (1, 39), (2, 40), (3, 41)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: batch.take([0, 8]), "no game 8: the batch has games 0 to 7"),
        (lambda batch: batch.take([-1]), "no game -1"),
        (lambda batch: batch.take([]), "the number of games must be"),
        (lambda batch: batch.take([0.5]), "game numbers, or a mask, not float64"),
        (lambda batch: batch.take([True, False]), "an entry for each of 8 games"),
        (lambda batch: batch.take([[0], [1, 2]]), "game numbers, or a mask"),
        (lambda batch: batch.take([0], restart="no"), "restart must be true or false"),
        (lambda batch: BatchEnv.from_view(batch, 2), "needs a View"),
        (lambda batch: BatchEnv.from_view(a_view(), 0), "the number of games must be"),
        (lambda batch: BatchEnv.from_view(a_view(), 2, np.ones((3, 52))), r"\[4, 52\] here, not \[3, 52\]"),
        (lambda batch: BatchEnv.from_view(a_view(), 2, np.full((4, 52), np.nan)), "finite numbers"),
        (lambda batch: BatchEnv.from_view(a_view(), 2, -np.ones((4, 52))), "not negative"),
        (lambda batch: BatchEnv.from_view(a_view(), 2, "expert"), "belief must be an array"),
        (lambda batch: BatchEnv.from_view(a_view(hand=a_view().hand[1:]), 2), "player_0 12 cards in all, not 13"),
        (lambda batch: BatchEnv.from_view(a_view(hand=(0, *a_view().hand[1:])), 2), "2♣ twice"),
        (lambda batch: BatchEnv.from_view(a_view(turn=(a_view().turn + 1) % 4), 2), "contradicts itself"),
        (lambda batch: BatchEnv.from_view(everybody_lacks_diamonds(), 2), "no deal fits"),
    ],
)
def test_bad_input_is_named(call, message):
    batch = BatchEnv(8, seed=0)
    batch.reset()
    with pytest.raises(HeartsError, match=message):
        call(batch)


def test_copies_are_independent_and_play_on_as_their_originals():
    batch = BatchEnv(8, "omnibus", "game", seed=0)
    first = batch.last().observation
    rows = [0, 0, 7]
    fork, stray, reseeded = batch.take(rows), batch.take(np.arange(8) == 0), batch.take(rows, seed=1)
    assert np.array_equal(fork.last().observation, first[rows])
    for _ in range(5):
        stray.step(stray.sample_actions())
    assert np.array_equal(batch.last().observation, first)
    for turn in range(150):
        actions = batch.sample_actions()
        assert all(
            np.array_equal(ours, theirs[rows])
            for ours, theirs in zip(fork.step(actions[rows]), batch.step(actions), strict=True)
        )
        if batch.view(0).hands_played == 0 and turn < 63:
            reseeded.step(actions[rows])
    for _ in range(2):
        reseeded.step(reseeded.sample_actions())
    assert held(reseeded, 0) != held(reseeded, 1)
    assert len({batch.take([0] * 30).sample_actions().tobytes() for _ in range(2)}) == 2


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("rules", [Rules(target_score=30, max_hands=3), Rules.preset("cancellation", max_hands=2)])
def test_a_finished_game_waits_and_every_hand_is_reported_once(rules, threads):
    batch = BatchEnv(300, rules, "game", "points", seed=0, threads=threads, restart=False)
    step, totals, moons = batch.reset(), np.zeros((300, rules.players)), 0
    while not step.done.all():
        waiting, before = step.done, step.observation
        step = batch.step(np.where(waiting, -7, batch.sample_actions()))
        assert step.done[waiting].all()
        assert np.array_equal(step.action_mask.any(axis=1), ~step.done)
        assert np.array_equal(step.observation[waiting], before[waiting])
        games, scores, shooter = batch.finished_hands()
        assert not waiting[games].any()
        assert np.array_equal(-step.rewards[games], scores)
        assert not np.delete(step.rewards, games, axis=0).any()
        assert np.array_equal(shooter >= 0, scores.sum(axis=1) != rules.moon_points)
        totals[games] += scores
        moons += (shooter >= 0).sum()
    assert totals.tolist() == [list(batch.view(game).totals) for game in range(300)]
    assert step.truncated.tolist() == [batch.view(game).truncated for game in range(300)]
    assert len(batch.final_observations()) == step.truncated.sum() > 0
    assert moons or rules.decks == 2
    assert batch.take([0]).last().done.all()
    assert batch.take([0], restart=True).last().action_mask.any()
    assert not batch.reset().done.any()


def test_a_hand_is_reported_though_its_game_restarts():
    batch = BatchEnv.from_view(moon_choice(totals=[0, 90, 0, 0]).view(0), 2, restart=True)
    assert batch.step([52, 53]).done.tolist() == [True, False]
    assert [part.tolist() for part in batch.finished_hands()] == [[0, 1], [[0, 26, 26, 26], [-26, 0, 0, 0]], [0, 0]]
    batch.step(batch.sample_actions())
    assert batch.finished_hands().scores.shape == (0, 4)


def test_copies_of_a_new_batch_get_deals_of_their_own():
    template = pickle.dumps(BatchEnv(1))
    assert len({pickle.loads(template).reset().observation.tobytes() for _ in range(4)}) == 4


def test_pickled_tables_are_read_by_field_name():
    tables = BatchEnv.from_view(a_view(), 2, seed=0)
    other = np.zeros(
        2, [(name, TABLE[name]) for name in reversed(TABLE.names) if name != "moon_action"] + [("gone_since", "i2")]
    )
    for name in other.dtype.names[:-1]:
        other[name] = tables.data[name]
    migrated = Tables.__new__(Tables)
    migrated.__setstate__(vars(tables) | {"data": other})
    assert [migrated.view(1, seat) for seat in range(4)] == [tables.view(1, seat) for seat in range(4)]


def test_seat_transitions_link_each_seats_own_decisions():
    seats = np.array([[0, 1, -1, 0, 1, 1, 0]]).T
    rewards = np.array([[[1, 10], [2, 20], [4, 40], [8, 80], [16, 160], [32, 320], [64, 640]]]).swapaxes(0, 1)
    moves = seat_transitions(seats, rewards, np.array([[0, 0, 0, 1, 0, 0, 0]]).T)
    assert moves.reward[:, 0].tolist() == [7, 140, 0, 8, 160, 960, 64]
    assert moves.next_step[:, 0].tolist() == [3, -1, -1, -1, 5, -1, -1]
    assert moves.terminal[:, 0].tolist() == [0, 1, 0, 1, 0, 0, 0]
    assert moves.valid[:, 0].tolist() == [1, 1, 0, 1, 1, 0, 0]
    with pytest.raises(HeartsError, match="done must be"):
        seat_transitions(seats, rewards, [True])
