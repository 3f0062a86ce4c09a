"""An illegal action or an impossible deal names its cause, and changes nothing."""

import re

import numpy as np
import pytest

from env.playing import VARIANTS, deal_with, moon_choice, one_suit_each, play, play_on, views, whole_suit
from hearts_env import Game, HeartsError, IllegalActionError, Rules, env

DEAL = [
    "2C 3C 5C 6C 7C 8C 9C TC QC KC AD AH 2S",
    "2D 3D 4D QS " + whole_suit("H", but="JQKA"),
    "4C JC JH QH KH " + whole_suit("D", but="234KA"),
    "AC KD " + whole_suit("S", but="2Q"),
]


def after(cards, rules="standard", pass_offset=0):
    return lambda: play(Game(rules, deal=DEAL, pass_offset=pass_offset), cards)


@pytest.mark.parametrize(
    ("position", "action", "message"),
    [
        (after(""), "3C", "player_0 must lead 2♣ to the first trick"),
        (
            after("", Rules(opening_lead="any_club")),
            "AD",
            "player_0 must lead a club to the first trick; the legal cards are 2♣, 3♣",
        ),
        (
            after("2C"),
            "QS",
            "player_1 may not play Q♠, a penalty card, on the first trick; the legal cards are 2♦, 3♦, 4♦",
        ),
        (after("2C 2D"), "5D", "player_2 must follow clubs; the legal cards are 4♣, J♣"),
        (after("2C 2D"), "AC", "player_2 does not hold A♣, and may play 4♣, J♣"),
        (
            after("2C 2D 4C AC KD AD 3D 5D"),
            "AH",
            "player_0 may not lead a heart before hearts are broken; the legal cards are 3♣, 5♣",
        ),
        (after("2C", pass_offset=1), "2C", "player_0 does not hold 2♣, and may pass 3♣"),
        (after(""), 52, "player_0 has no moon to score, and must play a card; the legal card is 2♣"),
        (moon_choice, 0, "player_0 shot the moon and must add it to the others (52) or subtract it (53)"),
        (lambda: play_on(Game(seed=0)), 0, "the game is over"),
        *[
            (after(""), action, "is not an action: 0 to 51 are the cards")
            for action in (-1, 54, 64, 2**70, 0.0, False, np.False_, None, "XX", [], [False], np.array([0, 1]))
        ],
    ],
)
def test_an_illegal_action(position, action, message):
    game = position()
    before = views(game)
    with pytest.raises(IllegalActionError, match=re.escape(message)):
        game.step(action)
    assert views(game) == before


def changed(seat, old, new):
    return [hand.replace(old, new) if other == seat else hand for other, hand in enumerate(one_suit_each())]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deal": one_suit_each()[:3]}, "deal needs one entry for each of the 4 players, and has 3"),
        ({"deal": changed(1, "AD", "")}, "the deal gives player_1 12 cards, not 13"),
        ({"deal": changed(1, "AD", "QS")}, "the deal has Q♠ twice"),
        ({"deal": changed(1, "AD", "1D")}, "deal, player_1: '1D' is not a card"),
        ({"deal": np.arange(1, 53).reshape(4, 13)}, "deal, player_3: a card must be a whole number from 0 to 51"),
        ({"deal": "2C 3C"}, "deal must be a list"),
        ({"pass_offset": 4}, "pass_offset must be a whole number from 0 to 3"),
        ({"dealer": -1}, "dealer must be a whole number from 0 to 3"),
        ({"totals": [0, 0, 0]}, "totals needs one entry"),
        ({"totals": [0, 0, 0, 10**9]}, "each of totals must be"),
        ([("dealer", 1)], "options must be a dict"),
    ],
)
def test_an_impossible_opening_leaves_the_game_in_progress_alone(options, message):
    aec, undisturbed = env(), env()
    for each in (aec, undisturbed):
        each.reset(seed=0)
        each.step(each.game.legal_actions()[0])
    with pytest.raises(HeartsError, match=re.escape(message)):
        aec.reset(seed=1, options=options)
    with pytest.raises(IllegalActionError):
        aec.step(53)
    assert views(aec.game) == views(undisturbed.game)
    assert aec.last(observe=False) == undisturbed.last(observe=False)
    aec.reset()
    undisturbed.reset()
    assert views(aec.game) == views(undisturbed.game)


def test_an_opening_must_fit_the_variant():
    deal = deal_with("3C", rules=VARIANTS["black_maria"])
    with pytest.raises(HeartsError, match="the deal has 2♦, which these rules remove"):
        Game("three_player", deal=deal)
    with pytest.raises(HeartsError, match="pass_offset 1 is not among"):
        Game("black_maria", deal=deal, pass_offset=1)
