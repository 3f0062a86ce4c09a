"""Nothing that a seat is given depends on the cards hidden from it, and `from_view` fills them in again."""

import dataclasses
import random
from collections import Counter

import numpy as np
import pytest

import hearts_env
from env.playing import (
    HOUSE_RULES,
    VARIANTS,
    deal_with,
    hands,
    moon_choice,
    one_suit_each,
    play,
    play_on,
    random_house_rules,
    random_rules,
    views,
)
from hearts_env import Game, HeartsError, IllegalActionError, encode
from hearts_env.render.svg import render_svg


def some_rules(count):
    rng = random.Random(count)
    usual = [*VARIANTS.values(), *(random_rules(rng) for _ in range(count))]
    return [*usual, *HOUSE_RULES.values(), *(random_house_rules(rng) for _ in range(count))]


def what_a_seat_gets(rules, options, actions, seat, observation):
    """Replay from the deal, so that the hidden cards have every chance to leave a trace."""
    env = hearts_env.env(rules, reward="trick", observation=observation)
    env.reset(seed=0, options=options)
    rewards = []
    for action in actions:
        env.step(action)
        rewards.append(env.rewards)
    seen, view = env.observe(f"player_{seat}"), env.game.view(seat)
    given = view, seen["observation"].tobytes(), seen["action_mask"].tobytes(), rewards, env.infos, str(view)
    return given, hands(env.game)


def swap_hidden_cards(rules, deal, actions, picks, seat, rng):
    """Exchange two cards that the seat has never seen, in the deal and in the passes that carried them."""
    leftovers = list((Counter(rules.deck) - Counter(card for hand in deal for card in hand)).elements())
    piles, actions = [*map(list, deal), list(leftovers)], list(actions)
    places = [(pile, place) for pile in range(len(piles)) if pile != seat for place in range(len(piles[pile]))]
    (one, here), (other, there) = rng.sample(places, 2)
    for pile, old, new in [
        (one, piles[one][here], piles[other][there]),
        (other, piles[other][there], piles[one][here]),
    ]:
        start = min(pile * rules.pass_count, picks)
        stop = min(start + rules.pass_count, picks)
        if old in actions[start:stop]:
            actions[actions.index(old, start, stop)] = new
    piles[one][here], piles[other][there] = piles[other][there], piles[one][here]
    return piles[:-1], actions, sorted(piles[-1]) != sorted(leftovers)


@pytest.mark.parametrize("observation", ["history", "compact", "features"])
def test_moving_hidden_cards_changes_nothing_that_a_seat_gets(observation):
    rng, moved = random.Random(0), Counter()
    for rules in some_rules(60) + [VARIANTS["cancellation_7"]] * 20:
        hand = play_on(Game(rules, seed=rng.randrange(2**32))).history[0]
        actions, seat = hand.actions[: rng.randrange(len(hand.actions))], rng.randrange(rules.players)
        options = {"deal": hand.deal, "pass_offset": hand.pass_offset, "dealer": hand.dealer}
        given, true_hands = what_a_seat_gets(rules, options, actions, seat, observation)
        view = given[0]
        for _ in range(6):
            deal, replayed, in_leftovers = swap_hidden_cards(rules, hand.deal, actions, view.pick_count, seat, rng)
            try:
                again, other_hands = what_a_seat_gets(rules, options | {"deal": deal}, replayed, seat, observation)
            except IllegalActionError:
                continue  # The plays show that the cards do not lie so.
            # These the seat does see: its own cards, the leftovers if it took them, and who is asked to lead.
            other = again[0]
            if (other.received, other.turn) != (view.received, view.turn) or (view.leftovers and in_leftovers):
                continue
            assert again == given
            moved[view.phase] += other_hands != true_hands
            moved["leftovers, after a trick"] += in_leftovers and len(view.plays) >= rules.players
    assert min(moved["pass"], moved["play"]) >= 30
    assert moved["leftovers, after a trick"] >= 3


@pytest.mark.parametrize("reward", ["margin", "points", "trick", "win"])
def test_queens_among_the_leftovers_show_to_nobody_else_before_the_hand_ends(reward):
    rules = VARIANTS["cancellation"]
    cards = [card for card in rules.deck if card != 49]
    random.Random(0).shuffle(cards)
    env = hearts_env.env(rules, reward=reward)
    env.reset(seed=0, options={"deal": [cards[seat::6] for seat in range(6)], "pass_offset": 0})
    paid = np.zeros(6)
    while not env.game.done:
        view = env.game.view(0)
        assert sum(view.points) <= sum(card // 13 == 2 for _, card in view.plays)
        assert (-paid).tolist() == list(view.points if reward == "trick" else [0] * 6)
        env.step(env.game.legal_actions()[0])
        paid += list(env.rewards.values())
    (taker,) = [view for view in views(env.game) if view.leftovers]
    assert taker.leftovers == (49, 49)
    assert env.game.totals[taker.seat] == taker.points[taker.seat] + 26


def test_a_views_picture_does_not_depend_on_the_hidden_cards():
    one, other = (
        play_on(Game(seed=0, deal=deal_with(one_suit_each()[0], seed=seed), pass_offset=1), 8) for seed in (1, 2)
    )
    assert hands(one) != hands(other)
    assert render_svg(one.view(0)) == render_svg(other.view(0))


@pytest.mark.slow
@pytest.mark.parametrize("observation", ["summary", "history", "compact", "features"])
def test_encode_and_from_view_in_every_phase(observation):
    rng, phases = random.Random(observation), Counter()
    for rules in some_rules(30):
        env = hearts_env.env(dataclasses.replace(rules, max_hands=2), "game", observation=observation)
        env.reset(seed=rng.randrange(2**32))
        game = env.game
        while not game.done:
            env.step(rng.choice(game.legal_actions()))
            view = game.view(rng.randrange(rules.players))
            if game.done or view.phase == "moon" or rng.random() < 0.04:
                phases["truncated" if game.truncated else view.phase] += 1
                seen = env.observe(f"player_{view.seat}")
                assert env.observation_space("player_0").contains(seen)
                assert np.array_equal(encode(view, observation), seen["observation"])
                assert tuple(np.flatnonzero(seen["action_mask"])) == view.legal_actions
                check_from_view(game, view)
    assert set(phases) == {"pass", "play", "moon", "done", "truncated"}


def check_from_view(game, view):
    guess = Game.from_view(view, hands(game), seed=0)
    assert (guess.view(view.seat), hands(guess)) == (view, hands(game))
    assert (guess.turn, guess.legal_actions(), guess.truncated) == (game.turn, game.legal_actions(), game.truncated)

    true, exact = game.copy(), Game.from_view(view, hands(game), passed=[view.passed for view in views(game)])
    assert views(exact) == views(true)
    while not true.done and true.view(0).hands_played == view.hands_played:
        action = true.legal_actions()[-1]
        true.step(action)
        exact.step(action)
    assert (exact.totals, exact.done) == (true.totals, true.done)


def test_a_wrong_guess_plays_out_as_a_hand_that_could_have_been_dealt():
    game = play_on(Game(seed=3, pass_offset=1), 8)
    guessed = [list(hand) for hand in hands(game)]
    guessed[1][0], guessed[3][0] = guessed[3][0], guessed[1][0]
    hand = play_on(Game.from_view(game.view(0), guessed, seed=0)).history[0]
    replay = Game(deal=hand.deal, pass_offset=1, dealer=hand.dealer)
    for action in hand.actions:
        replay.step(action)
    assert replay.history == (hand,)


def test_during_the_pass_a_guess_may_give_whole_hands():
    game = play(Game(deal=one_suit_each(), pass_offset=1), "2C 3C 4C 2D 3D 4D 2H")
    guess = Game.from_view(game.view(0), one_suit_each())
    assert guess.view(0) == game.view(0)
    assert [len(view.passed) for view in views(guess)] == [3, 3, 1, 0]


def swapped(game, *cards):
    one, other = map(hearts_env.parse_card, cards)
    return [[{one: other, other: one}.get(card, card) for card in hand] for hand in hands(game)]


def test_from_view_refuses_what_the_view_rules_out():
    game = play(Game(deal=one_suit_each(), pass_offset=1), "AC KC QC AD KD QD AH KH QH AS KS QS 2C QC QD 2S")
    view, true = game.view(0), hands(game)
    for guess, message in [
        (swapped(game, "3C", "3D"), "the view knows that player_0 holds"),
        (swapped(game, "AC", "3H"), "player_2 cannot hold A♣"),
        ([true[0], true[1][1:], true[2], true[3]], "player_1 holds 12 cards, not 11"),
        ([true[0], true[1], true[2], (true[3][1], *true[3][1:])], "twice"),
        (true[:3], "one entry for each of the 4 players"),
    ]:
        with pytest.raises(HeartsError, match=message):
            Game.from_view(view, guess)
    with pytest.raises(HeartsError, match="the view knows that player_3 passed Q♠, K♠, A♠"):
        Game.from_view(view, true, passed=["", "", "", "3S 4S 5S"])
    with pytest.raises(HeartsError, match="player_1 has passed 3 cards, not 4"):
        Game.from_view(view, true, passed=["", "AD KD QD JD", "", ""])
    with pytest.raises(HeartsError, match="needs a View"):
        Game.from_view(game, true)


def test_from_view_keeps_passed_cards_and_the_opening_card_where_they_must_be():
    game = play(Game(deal=one_suit_each(), pass_offset=1), "AC KC QC AD KD QD AH KH QH AS KS QS")
    with pytest.raises(HeartsError, match="player_1 was passed A♣"):
        Game.from_view(game.view(0), swapped(game, "AC", "3H"))
    with pytest.raises(HeartsError, match="player_0 has the opening lead, so must hold 2♣"):
        Game.from_view(game.view(2), swapped(game, "2C", "3D"))


@pytest.mark.parametrize(
    "changes",
    [
        {"seat": 9},
        {"turn": 9},
        {"turn": None},
        {"leader": None},
        {"dealer": -1},
        {"phase": "moon"},
        {"phase": "pass"},
        {"pick_count": 5},
        {"pass_offset": 2},
        {"hearts_broken": True},
        {"plays": ((0, 99),)},
        {"plays": ((0, 0), (0, 1))},
        {"legal_actions": (51,)},
    ],
    ids=str,
)
def test_a_view_that_no_game_leads_to_is_refused(changes):
    game = play_on(Game(seed=0, pass_offset=1), 14)
    with pytest.raises(HeartsError):
        Game.from_view(dataclasses.replace(game.view(game.turn), **changes), hands(game))


def test_a_copy_has_the_same_later_deals_unless_it_is_given_a_seed():
    game = moon_choice()
    copies = game.copy(), game.copy(seed=1), game.copy(seed=1), game
    assert all(views(copy) == views(game) for copy in copies)
    same, fresh, fresh_again, original = (hands(play_on(copy, 1)) for copy in copies)
    assert same == original != fresh == fresh_again
