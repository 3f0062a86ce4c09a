"""Turns, views, observations and rewards equal those of the plain reference, at every step."""

import random
from collections import Counter

import numpy as np
import pytest

import hearts_env
from env.playing import HOUSE_RULES, VARIANTS, hands, random_house_rules, random_rules, team_totals
from env.reference import Reference

REWARDS = ("margin", "points", "trick", "win")


def check_view(view, reference):
    seat = view.seat
    expected = {
        "phase": reference.phase,
        "hand": tuple(sorted(reference.hands[seat])),
        "dealer": reference.dealer,
        "pass_offset": reference.offset,
        "passed": tuple(sorted(reference.passed[seat])),
        "received": tuple(sorted(reference.received[seat])),
        "leftovers": tuple(sorted(reference.leftovers)) if seat == reference.first_taker else (),
        "plays": tuple(reference.plays),
        "trick": tuple(reference.trick),
        "leader": reference.leader,
        "hearts_broken": reference.broken,
        "points": tuple(reference.points()),
        "shooter": reference.shooter,
        "scores": tuple(reference.scores),
        "adjustments": tuple(reference.adjustments) if any(reference.adjustments) else (),
        "totals": tuple(reference.totals),
        "hands_played": reference.hands_played,
        "truncated": reference.truncated,
    }
    assert {field: getattr(view, field) for field in expected} == expected


def plain_state(reference, seat):
    """Each slice as the manual describes it, but for `voids`."""
    rules, players = reference.rules, reference.rules.players
    around = [(seat + step) % players for step in range(players)]
    costs = [reference.cost(card) for card in reference.deck]
    penalties, bonuses = sum(cost for cost in costs if cost > 0), sum(cost for cost in costs if cost < 0)
    taken = [[reference.cost(card) for card in reference.taken[other]] for other in around]

    def plane(cards):
        return np.bincount(np.array(cards, int), minlength=52)

    def marked(someone):
        return [other == someone for other in around]

    trick = np.zeros((players, 17))
    for player, card in reference.trick:
        trick[around.index(player), [card // 13, 4 + card % 13]] = 1
    plays = np.zeros((len(reference.deck) // players * players, 17 + players))
    for row, (player, card) in zip(plays, reference.plays, strict=False):
        row[[card // 13, 4 + card % 13, 17 + around.index(player)]] = 1
    return {
        "hand": plane(reference.hands[seat]),
        "passed": plane(reference.passed[seat]),
        "received": plane(reference.received[seat]),
        "played": [plane([card for player, card in reference.plays if player == other]) for other in around],
        "trick": trick,
        "phase": [reference.phase == phase for phase in ("pass", "play", "moon", "done")],
        "pass_offset": [reference.offset == offset for offset in range(players)],
        "dealer": marked(reference.dealer),
        "leader": marked(reference.leader),
        "hearts_broken": [reference.broken],
        "penalty": [sum(cost for cost in pile if cost > 0) / (penalties or 1) for pile in taken],
        "bonus": [sum(cost for cost in pile if cost < 0) / (bonuses or 1) for pile in taken],
        "tricks": [reference.tricks[other] / (len(reference.deck) // players) for other in around],
        "totals": [reference.totals[other] / rules.target_score for other in around],
        "waiting": plane(reference.waiting),
        "leftovers": plane(reference.leftovers if seat == reference.first_taker else []),
        "first_taker": marked(reference.first_taker),
        "teams": [[other in reference.team(one) for other in around] for one in around],
        "plays": plays,
        "hidden_hands": [plane(reference.hands[other]) for other in around[1:]],
        "hidden_passes": [plane(reference.passed[other]) for other in around[1:]],
        "hidden_leftovers": plane(reference.leftovers),
    }


def check_state(env, reference):
    seat, players = env.possible_agents.index(env.agent_selection), env.rules.players
    state, slices = env.state(), env.layout.slices
    assert env.state_space.contains(state)
    assert np.array_equal(state[: env.layout.size], env.observe(env.agent_selection)["observation"])
    expected = plain_state(reference, seat)
    for name in slices.keys() - {"voids"}:
        assert np.abs(state[slices[name]] - np.ravel(expected[name])).max() < 1e-5, name

    voids = np.roll(state[slices["voids"]].reshape(players, 4), seat, axis=0)
    assert not any(voids[other, card // 13] for other, hand in enumerate(reference.hands) for card in hand)
    for place, (player, card) in enumerate(reference.plays):
        led = reference.plays[place - place % players][1] // 13
        assert card // 13 == led or voids[player, led]


def earned(reference, reward, points_before):
    """What the step just taken pays each seat."""
    scored, scores = reference.phase in ("deal", "done"), np.array(reference.scores)
    if reward == "trick":
        pool = np.array([np.isin(reference.seats, reference.team(seat)) for seat in reference.seats])
        return pool @ points_before - (scores if scored else pool @ reference.points())
    if reward == "win":
        lowest = np.array(reference.totals) == min(reference.totals)
        return lowest / lowest.sum() * (reference.phase == "done" or reference.truncated)
    if reward == "margin":
        others = [np.delete(scores, reference.team(seat)).mean() for seat in reference.seats]
        return (others - scores) * scored
    return -scores * scored


def play_beside_reference(rules, episode, rng):
    reward = rng.choice(REWARDS)
    env = hearts_env.env(rules, episode, reward, rng.choice(["summary", "history"]))
    totals = rng.choice([[0] * rules.players, [rng.randint(-5, rules.target_score) for _ in range(rules.players)]])
    totals = team_totals(rules, totals)
    env.reset(seed=rng.randrange(2**32), options={"totals": totals})
    game, first = env.game, env.game.view(0)
    reference = Reference(rules, episode, first.dealer, first.pass_index if episode == "hand" else 0, totals)
    reference.deal(hands(game))
    deals, actions = [tuple(hands(game))], []
    while not game.done:
        legal, points = reference.legal(), reference.points()
        assert (game.turn, list(game.legal_actions())) == (reference.turn, legal)
        actions.append(rng.choice(legal))
        env.step(actions[-1])
        reference.step(actions[-1])
        if reference.points() != points or reference.phase in ("deal", "done") or any(env.rewards.values()):
            assert list(env.rewards.values()) == pytest.approx(earned(reference, reward, points), abs=1e-4)
        if reference.phase == "deal":
            deals.append(tuple(hands(game)))
            reference.deal(deals[-1])
        check_view(game.view(rng.randrange(rules.players)), reference)
        if game.done or reference.phase == "moon" or rng.random() < 0.05:
            check_state(env, reference)
    assert (reference.phase == "done") != reference.truncated
    assert set(env.truncations.values()) == {reference.truncated}
    assert set(env.terminations.values()) == {not reference.truncated}
    assert [hand.deal for hand in game.history] == deals[: reference.hands_played]
    assert [action for hand in game.history for action in hand.actions] == actions
    return reference.events


@pytest.mark.parametrize("name", VARIANTS | HOUSE_RULES)
def test_presets_and_each_house_rule_alone(name):
    rng = random.Random(name)
    for episode in ["hand"] * 6 + ["game"]:
        play_beside_reference((VARIANTS | HOUSE_RULES)[name], episode, rng)


@pytest.mark.slow
def test_random_combinations_of_fields():
    rng, events = random.Random(0), Counter()
    for _ in range(300):
        events += play_beside_reference(random_rules(rng), rng.choice(["hand", "game", "game"]), rng)
    rare = {"moon", "added", "subtracted", "no trick", "spared the queen", "trick cancelled", "last trick cancelled"}
    assert set(events) == rare | {"tie, shared", "tie, play_on", "truncated"}


@pytest.mark.slow
def test_random_combinations_with_house_rules():
    rng, events = random.Random(1), Counter()
    for _ in range(400):
        events += play_beside_reference(random_house_rules(rng), rng.choice(["hand", "game", "game"]), rng)
    rare = {"lowest club left over", "team moon", "no bonus, no moon", "sun", "exact total", "forced pass"}
    assert min(events[event] for event in rare | {"subtracted", "no trick", "tie, play_on"}) >= 3, events
