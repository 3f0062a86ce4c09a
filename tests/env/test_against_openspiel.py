"""OpenSpiel as an outside referee, under every setting of its eight flags."""

import itertools
import random

import pytest

from env.playing import deal_with, one_suit_each, whole_suit
from hearts_env import Game, Rules
from hearts_env.cards import parse_cards

pyspiel = pytest.importorskip("pyspiel")

FLAGS = (
    "pass_cards",
    "no_pts_on_first_trick",
    "can_lead_any_club",
    "jd_bonus",
    "avoid_all_tricks_bonus",
    "qs_breaks_hearts",
    "must_break_hearts",
    "can_lead_hearts_instead_of_qs",
)
THEIRS = [4 * (card % 13) + card // 13 for card in range(52)]
QUEEN, JACK = parse_cards("QS JD")


def equal_rules(flags):
    return Rules(
        moon="add",
        pass_offsets=None if flags["pass_cards"] else [0],
        points_on_first_trick=not flags["no_pts_on_first_trick"],
        opening_lead="any_club" if flags["can_lead_any_club"] else "lowest_club",
        card_points={"JD": -10 * flags["jd_bonus"]},
        no_trick_bonus=-5 * flags["avoid_all_tricks_bonus"],
        queen_breaks_hearts="always" if flags["qs_breaks_hearts"] else "never",
        must_break_hearts=flags["must_break_hearts"],
        lead_hearts_instead_of_queen=flags["can_lead_hearts_instead_of_qs"],
    )


@pytest.fixture(scope="module")
def settings():
    every = [dict(zip(FLAGS, values, strict=True)) for values in itertools.product([False, True], repeat=8)]
    return [(pyspiel.load_game("hearts", flags), equal_rules(flags)) for flags in every]


def refereed_hand(referee, rules, deal, offset, first_cards, rng):
    game, state = Game(rules, seed=0, deal=deal, pass_offset=offset), referee.new_initial_state()
    state.apply_action(offset)
    for card in itertools.chain(*zip(*deal, strict=True)):
        state.apply_action(THEIRS[card])
    script = parse_cards(first_cards)
    while not game.done:
        legal = game.legal_actions()
        assert game.turn == state.current_player()
        assert sorted(THEIRS[card] for card in legal) == state.legal_actions(), f"{rules}\n{game}"
        card = script.pop(0) if script else rng.choice(legal)
        game.step(card)
        state.apply_action(THEIRS[card])
    assert state.is_terminal()
    assert [26 - total for total in game.totals] == state.returns(), f"{rules}\n{game}"
    return game.history[0]


def taker_of(hand, card):
    trick = next(
        hand.plays[start : start + 4]
        for start in range(0, 52, 4)
        if card in dict(hand.plays[start : start + 4]).values()
    )
    return max((card, seat) for seat, card in trick if card // 13 == trick[0][1] // 13)[1]


def is_penalty(card):
    return card == QUEEN or card // 13 == 2


def leads_second_trick_unbroken(hand):
    return hand.plays[4][0] == 0 and not any(is_penalty(card) for _, card in hand.plays[:4])


# The cards that the first seats hold, the first cards played, and how to tell that the case came about.
RARE_CASES = {
    "moon, with the jack": (one_suit_each(), "", lambda hand: hand.shooter == 0 == taker_of(hand, JACK)),
    "the jack through another's moon": (
        [
            "2D AD " + whole_suit("C", but="23"),
            "2C 3C 2H 3H " + whole_suit("D", but="234A"),
            "3D 2S " + whole_suit("H", but="23"),
            "4D " + whole_suit("S", but="2"),
        ],
        "2C 2S 3S AC 2D JD 3D 4D 5D",
        lambda hand: hand.shooter == 0 and taker_of(hand, JACK) == 1,
    ),
    "only penalty cards on the first trick": (
        ["QS " + whole_suit("H", but="2")],
        "",
        lambda hand: is_penalty(dict(hand.plays[:4])[0]),
    ),
    "one safe card on the first trick": (
        ["QS 2D " + whole_suit("H", but="23")],
        "",
        lambda hand: dict(hand.plays[:4])[0] // 13 != 0,
    ),
    "a leader with only the queen and hearts": (
        ["AC QS " + whole_suit("H", but="23"), "2C", "3C", "4C"],
        "",
        leads_second_trick_unbroken,
    ),
    "a leader with only hearts": (
        ["AC " + whole_suit("H", but="2"), "2C", "3C", "4C"],
        "",
        leads_second_trick_unbroken,
    ),
    "no trick and no moon": (
        [whole_suit("D")],
        "",
        lambda hand: hand.shooter is None and all(taker_of(hand, card) != 0 for _, card in hand.plays[::4]),
    ),
}


def test_the_openspiel_preset_is_its_default():
    assert equal_rules(pyspiel.load_game("hearts").get_parameters()) == Rules.preset("openspiel")


def test_random_deals(settings):
    rng = random.Random(0)
    assert len({rules for _, rules in settings}) == 256
    for referee, rules in settings:
        for offset in rules.pass_offsets:
            refereed_hand(referee, rules, deal_with(seed=rng.random()), offset, "", rng)


@pytest.mark.parametrize("case", RARE_CASES)
def test_rare_cases(settings, case):
    held, first_cards, came_about = RARE_CASES[case]
    rng = random.Random(case)
    for referee, rules in settings:
        tries = (
            refereed_hand(referee, rules, deal_with(*held, seed=rng.random()), 0, first_cards, rng) for _ in range(9)
        )
        assert any(map(came_about, tries))
