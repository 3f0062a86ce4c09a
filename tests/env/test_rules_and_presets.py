"""What each preset is, which rules are refused, and set deals for the special cases."""

import dataclasses
import json
import pickle
import random

import pytest

from env.playing import (
    VARIANTS,
    deal_with,
    moon_choice,
    one_suit_each,
    play,
    play_on,
    random_house_rules,
    short_deck,
    views,
)
from hearts_env import Game, HeartsError, Rules, card_name, parse_card
from hearts_env.cards import parse_cards

STANDARD = {
    "players": 4,
    "decks": 1,
    "removed": [],
    "target_score": 100,
    "pass_offsets": [1, 3, 2, 0],
    "pass_count": 3,
    "moon": "choose",
    "queen_breaks_hearts": "discarded",
    "must_break_hearts": True,
    "points_on_first_trick": False,
    "opening_lead": "lowest_club",
    "lead_hearts_instead_of_queen": False,
    "card_points": {},
    "no_trick_bonus": 0,
    "ties": "shared",
    "max_hands": 1000,
}
TWO_DECKS = {"decks": 2, "opening_lead": "dealer_left"}
BLACK_MARIA = {"players": 3, "removed": ["2C"], "pass_offsets": [2], "card_points": {"KS": 10, "AS": 7}}
NO_BANS = {"opening_lead": "dealer_left", "points_on_first_trick": True, "must_break_hearts": False}
KITTY = {"removed": ["2C"], "leftovers": "first_trick"}
SPOT_POINTS = {f"{rank}H": points for points, rank in enumerate("23456789TJQKA", 2)} | {"QS": 25}


@pytest.mark.parametrize(
    ("name", "hand_size", "moon", "differences"),
    [
        ("standard", 13, 26, {}),
        ("casual", 13, 26, {"points_on_first_trick": True, "queen_breaks_hearts": "never", "moon": "add"}),
        ("three_player", 17, 26, {"players": 3, "removed": ["2D"], "pass_offsets": [1, 2, 0]}),
        ("five_player", 10, 26, {"players": 5, "removed": ["2C", "2D"], "pass_offsets": [1, 4, 2, 3, 0]}),
        ("omnibus", 13, 26, {"card_points": {"JD": -10}}),
        ("black_maria", 17, 43, BLACK_MARIA | NO_BANS),
        ("cancellation", 17, 52, TWO_DECKS | {"players": 6, "pass_offsets": [1, 5, 3, 0]}),
        ("cancellation_7", 14, 52, TWO_DECKS | {"players": 7, "pass_offsets": [1, 6, 3, 0]}),
        ("cancellation_10", 10, 52, TWO_DECKS | {"players": 10, "pass_offsets": [1, 9, 5, 0]}),
        ("openspiel", 13, 26, {"queen_breaks_hearts": "always", "moon": "add"}),
        ("five_player_kitty", 10, 26, KITTY | {"players": 5, "pass_offsets": [1, 4, 2, 3, 0]}),
        ("partnership", 13, 26, {"teams": [0, 1, 0, 1]}),
        ("spot", 13, 129, {"target_score": 500, "card_points": SPOT_POINTS}),
    ],
)
def test_presets(name, hand_size, moon, differences):
    rules = VARIANTS[name]
    assert (rules.to_dict(), rules.hand_size, rules.moon_points) == (STANDARD | differences, hand_size, moon)


def test_card_points_go_over_the_presets_own():
    assert Rules.preset("black_maria", card_points={"k♠": 0}).moon_points == 33
    assert Rules.preset("Black-Maria", card_points={"KS": 0, "AS": 0}).moon_points == 26


def test_rules_are_frozen_values():
    rng = random.Random(0)
    for rules in (random_house_rules(rng) for _ in range(30)):
        copies = Rules(**json.loads(json.dumps(rules.to_dict()))), pickle.loads(pickle.dumps(rules))
        assert {rules, *copies, dataclasses.replace(rules)} == {rules}
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.players = 4
    with pytest.raises(TypeError):
        rules.card_points["JD"] = -10


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"players": 2}, "players must be a whole number from 3 to 10"),
        ({"players": 4.0}, "players must be a whole number"),
        ({"players": 5}, "put 2 more in removed"),
        ({"decks": 3}, "decks must be"),
        ({"decks": 2}, "opening_lead must be 'dealer_left'"),
        ({"removed": ["2C", "2c", "3C", "4C"]}, "removed names a card twice"),
        ({"removed": ["1C"]}, "removed: '1C' is not a card"),
        ({"removed": range(52)}, "removed leaves 0 cards"),
        ({"removed": range(16)}, "opening_lead 'lowest_club' needs a club"),
        ({"target_score": 0}, "target_score must be"),
        ({"target_score": 10_001}, "target_score must be"),
        ({"pass_offsets": [4]}, "pass_offsets must be a whole number from 0 to 3"),
        ({"pass_offsets": []}, "pass_offsets needs 1 to"),
        ({"pass_offsets": 1}, "pass_offsets must be a list"),
        ({"pass_count": 14}, "pass_count is 14, but a hand holds only 13"),
        ({"moon": "ad"}, "moon cannot be 'ad'; did you mean 'add'"),
        ({"queen_breaks_hearts": True}, "queen_breaks_hearts cannot be True"),
        ({"must_break_hearts": "no"}, "must_break_hearts must be true or false"),
        ({"card_points": {"JD": 1000}}, "card_points of J♦"),
        ({"card_points": {"JD": 1, "jd": 2}}, "card_points names J♦ twice"),
        ({"card_points": ["JD"]}, "card_points must map"),
        ({"no_trick_bonus": 5}, "no_trick_bonus must be"),
        ({"max_hands": 0}, "max_hands must be"),
        ({"leftovers": "kitty"}, "leftovers cannot be 'kitty'"),
        (
            {"leftovers": "first_trick", "removed": range(11, -1, -1), "players": 3},
            "opening_lead .* among the leftovers",
        ),
        ({"teams": [0, 1]}, "teams needs a number for each of the 4 players, and has 2"),
        ({"teams": [1, 1, 1, 1]}, "teams must make two or more teams .* makes one"),
        ({"teams": [0, 1, 1, 1]}, "teams must make .* of equal size, .* makes teams of 1 and 3"),
        ({"teams": "0101"}, "teams must be a list"),
        ({"teams": ["a", "b", "a", "b"]}, "each of teams must be a whole number"),
        ({"sun": "yes"}, "sun must be true or false"),
        ({"moon_needs_bonus": 1}, "moon_needs_bonus must be true or false"),
        ({"exact_totals": [100, 50]}, "exact_totals must map"),
        ({"exact_totals": {"hundred": 50}}, "each key of exact_totals must be a whole number"),
        ({"exact_totals": {100: 0.5}}, "exact_totals of 100 must be a whole number"),
        ({"exact_totals": {100: 50, "100": 0}}, "exact_totals names 100 twice"),
        ({"exact_totals": dict.fromkeys(range(1, 102), 0)}, "exact_totals takes up to 100"),
        ({"unpassable": ["QX"]}, "unpassable: 'QX' is not a card"),
        ({"target": 50}, "no rule 'target'; did you mean 'target_score'"),
    ],
)
def test_unplayable_rules_are_refused_by_field(fields, message):
    with pytest.raises(HeartsError, match=message):
        Rules.preset("standard", **fields)


def test_card_spellings():
    assert [parse_card(card) for card in ("2C", "QS", "qs", "Q♠", "Q♠\ufe0f", "10H", "TH")] == [
        0,
        49,
        49,
        49,
        49,
        34,
        34,
    ]
    assert [parse_card(card_name(card)) for card in range(52)] == list(range(52))
    for wrong in ("", "Q", "S", "SQK", "11H", 52, -1, True, 1.0, None):
        with pytest.raises(HeartsError, match="card"):
            parse_card(wrong)


@pytest.mark.parametrize(("action", "totals", "done"), [(52, (90, 66, 33, 106), True), (53, (64, 40, 7, 80), False)])
def test_the_moon_choice_decides_when_the_game_ends(action, totals, done):
    game = moon_choice(totals=[90, 40, 7, 80])
    assert (game.turn, game.legal_actions(), game.view(1).phase) == (0, (52, 53), "moon")
    game.step(action)
    assert (game.totals, game.done) == (totals, done)


def test_a_single_hand_adds_a_moon_without_asking():
    game = play_on(Game(deal=one_suit_each(), pass_offset=0), 52)
    assert (game.done, game.turn, game.legal_actions(), game.totals) == (True, None, (), (0, 26, 26, 26))


def test_a_game_goes_on_from_its_offsets_first_place_and_the_deal_moves_left():
    rules = Rules(pass_offsets=[1, 2, 0, 2, 3], max_hands=5, target_score=1000)
    history = play_on(Game(rules, "game", 0, pass_offset=2, dealer=3)).history
    assert [(hand.pass_offset, hand.dealer) for hand in history] == [(2, 3), (0, 0), (2, 1), (3, 2), (1, 3)]


def test_the_three_of_clubs_leads_with_five_players():
    game = Game("five_player", deal=deal_with("", "", "3C", rules=VARIANTS["five_player"]), pass_offset=0)
    assert (game.turn, game.legal_actions()) == (2, (parse_card("3C"),))


def cancellation(cards, *deal):
    return Game(
        short_deck(cards, players=len(deal), points_on_first_trick=True, **TWO_DECKS), deal=deal, dealer=len(deal) - 1
    )


def test_a_pair_cannot_take_a_trick_but_its_points_count():
    game = play(cancellation("2S 3S QS 2H", "QS 2H", "QS 2H", "3S 3S", "2S 2S"), "QS QS 3S 2S")
    assert (game.turn, game.view(0).points) == (2, (0, 0, 26, 0))


def test_a_cancelled_trick_goes_with_the_leftovers_to_the_next_winner():
    game = cancellation("2C 3C 4C 2H 3H QS 5D", "2C 3C 5D", "2C 4C 5D", "2H 3H 3C", "2H 3H 4C")
    play(game, "5D 5D 2H 2H")
    assert (game.turn, game.view(0).points) == (0, (0, 0, 0, 0))
    assert not any(view.leftovers for view in views(game))
    play(game, "2C 2C 3C 4C")
    assert (game.turn, game.view(0).points) == (3, (0, 0, 0, 2))
    assert [view.leftovers for view in views(game)] == [(), (), (), (49, 49)]
    assert play(game, "3H 3C 4C 3H").totals == (30, 30, 30, 0)


def test_the_leader_of_a_cancelled_last_trick_takes_it():
    game = play(cancellation("2C 3C 2H 3H", "2C 3C", "2C 3C", "2H 3H", "2H 3H"), "2C 2C 2H 2H 3C 3C 3H 3H")
    assert (game.history[0].shooter, game.totals) == (0, (0, 4, 4, 4))


def test_a_penalty_card_among_anothers_leftovers_spoils_a_moon():
    game = play(cancellation("2C 3C 4C 2H", "2C 4C", "3C 3C", "2C 2H"), "2C 3C 2C 3C 2H 4C")
    assert (game.view(0).points, game.history[0].shooter, game.totals) == ((1, 0, 0), None, (1, 1, 0))


@pytest.mark.parametrize(("hand", "legal"), [("QS 2H", "QS"), ("2H 3H", "2H 3H"), ("2C QS", "2C")])
def test_a_first_leader_obeys_the_ban_and_then_the_rule_on_hearts(hand, legal):
    rules = short_deck("2C 2H 3H QS", **TWO_DECKS)
    assert list(Game(rules, deal=deal_with(hand, rules=rules), dealer=3).legal_actions()) == parse_cards(legal)
