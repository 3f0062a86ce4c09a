"""Each tactic of the scripted players, on a set deal. Seat 0 is the player under test."""

import pytest

from env.playing import deal_with, moon_choice, one_suit_each, play_on
from hearts_agents import load
from hearts_env import Game, Rules
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from scripted.positions import passes, plays


def test_ducker_stays_just_under_the_trick():
    assert plays("ducker", "3C 8C KC 2D 5D 9D 2H 5H 9H 2S 5S 9S JS", "TC 4C", leader=2) == "8C"


def test_ducker_plays_low_when_it_leads_or_cannot_duck():
    assert plays("ducker", "5C 8C KC 3D 5D 9D 2H 5H 9H 4S 5S 9S JS") == "3D"
    assert plays("ducker", "5C 8C KC 3D 5D 9D 2H 5H 9H 4S 5S 9S JS", "2C 4C", leader=2) == "5C"


@pytest.mark.parametrize(("spade", "worst"), [("QS", "QS"), ("AS", "AS"), ("JS", "KH")])
def test_ducker_sheds_its_worst_card_when_void(spade, worst):
    hand = f"3C 2D 5D 9D KD 2H 5H 9H KH 2S 5S 9S {spade}"
    assert plays("ducker", hand, "3C 4C 5C AC", "KC") == worst


def test_ducker_passes_its_worst_cards():
    assert passes("ducker", "3C 8C AC 2D 5D 9D 2H 5H KH 2S 5S 9S QS") == {"QS", "AC", "KH"}


def test_it_passes_a_short_queen_and_keeps_a_guarded_one():
    assert "QS" in passes("heuristic", "3C 8C KC AC 2D 5D KD AD 2H 5H AH 4S QS")
    assert "QS" not in passes("heuristic", "3C 8C KC 2D 5D KD 2H 5H 3S 4S 7S 9S QS")


def test_it_passes_unguarded_high_spades_and_never_their_guards():
    passed = passes("heuristic", "3C 8C KC AC 2D 5D KD AD 2H 5H JS KS AS")
    assert {"KS", "AS"} < passed
    assert "JS" not in passed


def test_it_passes_to_make_a_void():
    assert passes("heuristic", "2C 4C 6C TC JC 7D 8D 9D 2H 4H TH 3S 5S") == {"7D", "8D", "9D"}


def test_it_keeps_low_cards():
    assert passes("heuristic", "2C 3C 4C AC 2D 3D KD 2H 3H AH 2S 3S 4S") == {"AC", "KD", "AH"}


def test_it_passes_the_costly_spades_in_black_maria():
    hand = "3C 4C 9C KC AC 2D 3D 9D KD AD 2H 3H KH AH QS KS AS"
    assert passes("heuristic", hand, "black_maria") == {"QS", "KS", "AS"}


def test_it_ducks_a_trick_with_points_as_high_as_it_can():
    hand = "3C 2D 5D 9D 3H 8H KH 2S 5S 9S JS 4C 6C"
    assert plays("heuristic", hand, "3C 7C 8C AC", "TH", must_break_hearts=False) == "8H"


def test_last_to_a_clean_trick_it_is_rid_of_a_high_card():
    assert plays("heuristic", "3C 4C 6C 3D 6D AD 2H 5H 9H 2S 5S 9S JS", "3C AC 7C 8C", "7D 8D 9D") == "AD"


def test_it_keeps_the_ace_from_the_queen_until_she_has_gone():
    hand = "3C 4C 6C 2D 3D 6D 2H 5H 9H 2S 5S 7S AS"
    assert plays("heuristic", hand, "3C 7C 8C AC", "8S") == "7S"
    assert plays("heuristic", hand, "QS KS 2S 3S", "8S", leader=2, points_on_first_trick=True) == "AS"


def test_it_drops_the_queen_under_a_higher_spade():
    assert plays("heuristic", "3C 4C 6C 2D 3D 6D 2H 5H 9H 2S 5S JS QS", "3C 7C 8C AC", "KS") == "QS"


def test_it_does_not_lead_into_a_void():
    hand = "4C AC 7C 8C AD 7D 8D 4D 9H TH JH KS AS"
    assert plays("heuristic", hand, "AC 2C 3C 5C", "AD 2D 3D 2S")[1] == "C"
    assert plays("heuristic", hand, "AC 2C 3C 2S", "AD 2D 3D 5D")[1] == "D"


def test_it_flushes_the_queen_only_when_that_is_safe():
    assert plays("heuristic", "AC 3C 6C 2D 5D 9D 2H 5H 9H 2S 5S 9S JS", "AC 2C 4C 5C")[1] == "S"
    assert plays("heuristic", "AC 3C 6C 2D 5D 9D 2H 5H 9H 2S 5S 9S KS", "AC 2C 4C 5C")[1] != "S"
    assert plays("heuristic", "AC 3C 6C 2D 5D 9D 2H 5H 9H 2S 5S 9S QS", "AC 2C 4C 5C")[1] != "S"


@pytest.mark.parametrize(("spade", "dumped"), [("QS", "QS"), ("JS", "KH")])
def test_it_dumps_points_when_void(spade, dumped):
    hand = f"3C 2D 5D 9D KD 2H 5H 9H KH 2S 5S 9S {spade}"
    assert plays("heuristic", hand, "3C 4C 5C AC", "KC") == dumped


def test_it_takes_a_heart_to_stop_a_moon():
    hand = "3C 4C 6C 2D 3D 6D 2H 3H 4H AH 2S 5S 7S"
    tricks = "AC 7C 8C 3C", "AS 3S QS 2S", "KH 5H 6H 2H", "QH 7H 8H"
    assert plays("heuristic", hand, *tricks, leader=1, must_break_hearts=False) == "AH"
    assert plays("heuristic", hand, *tricks, leader=1, must_break_hearts=False, moon="off") == "4H"


def test_it_ducks_the_same_heart_once_the_points_are_split():
    hand = "3C 4C 6C 2D 3D 6D 2H 3H 4H AH 2S 5S 7S"
    tricks = "AC 7C 8C 3C", "8S KS QS 2S", "5H 6H 2H KH", "QH 7H 8H"
    assert plays("heuristic", hand, *tricks, leader=1, must_break_hearts=False) == "4H"


def test_in_omnibus_it_keeps_the_cards_that_catch_the_jack():
    hand = "3C 8C KC 2D JD KD AD 2H 5H 9H 2S 5S 9S"
    assert {"KD", "AD"} <= passes("heuristic", hand)
    assert not {"JD", "KD", "AD"} & passes("heuristic", hand, "omnibus")


def test_in_omnibus_it_takes_the_jack():
    hand = "3C 4C 6C 3D 6D KD 2H 5H 9H 2S 5S 9S JS"
    assert plays("heuristic", hand, "3C 7C 8C AC", "JD") == "6D"
    assert plays("heuristic", hand, "3C 7C 8C AC", "JD", preset="omnibus") == "KD"


def test_in_omnibus_it_wins_with_the_jack_and_does_not_give_it_away():
    hand = "3C 4C 6C 3D JD AD 2H 5H 9H 2S 5S 9S JS"
    assert plays("heuristic", hand, "3C AC 7C 8C", "7D 8D 9D", preset="omnibus") == "JD"
    assert plays("heuristic", hand, "3C AC 7C 8C", "7D 8D QD", preset="omnibus") != "JD"


@pytest.mark.parametrize("player", ["ducker", "heuristic", "shooter"])
@pytest.mark.parametrize(
    ("totals", "ties", "choice"),
    [
        ([60, 10, 20, 30], "shared", ADD_MOON),  # Behind, but the game goes on.
        ([30, 10, 20, 80], "shared", ADD_MOON),  # It wins.
        ([36, 10, 20, 80], "shared", ADD_MOON),  # It shares the win.
        ([37, 10, 20, 74], "shared", SUBTRACT_MOON),
        ([37, 10, 20, 73], "shared", ADD_MOON),
        ([60, 10, 10, 80], "shared", SUBTRACT_MOON),
        ([60, 10, 10, 80], "play_on", ADD_MOON),  # The tie keeps the game going.
    ],
)
def test_it_adds_the_moon_unless_that_loses_the_game(player, totals, ties, choice):
    assert load(player).act(moon_choice(rules=Rules(ties=ties), totals=totals).view(0)) == choice


def test_the_moon_choice_counts_the_jack_of_diamonds():
    game = play_on(Game("omnibus", "game", deal=one_suit_each(), pass_offset=0, totals=[46, 10, 20, 80]), 52)
    assert load("heuristic").act(game.view(0)) == ADD_MOON


DOMINANT = "AC KC QC 2D 3D TH JH QH KH AH QS KS AS"
ORDINARY = "3C 8C KC 2D 5D 9D 2H 5H 9H 2S 5S 9S QS"


def test_shooter_keeps_a_dominant_hand_that_heuristic_breaks_up():
    assert {"2D", "3D"} < passes("shooter", DOMINANT)
    assert passes("heuristic", DOMINANT) == {"QS", "KS", "AS"}


def test_shooter_is_heuristic_with_an_ordinary_hand_or_no_moons():
    assert passes("shooter", ORDINARY) == passes("heuristic", ORDINARY)
    assert passes("shooter", DOMINANT, Rules(moon="off")) == {"QS", "KS", "AS"}


def test_shooter_takes_points_until_it_is_stopped():
    hand = "AC KC QC 3C AD KD 3D JH QH KH AH KS AS"
    clean, stopped = ("9D 4D 5D 3D", "TC 4C QS"), ("9D 4D 2H 3D", "TC 4C QS")
    options = {"leader": 1, "points_on_first_trick": True}
    assert plays("heuristic", hand, *clean, **options) == "3C"
    assert plays("shooter", hand, *clean, **options) == "QC"
    assert plays("shooter", hand, *stopped, **options) == "3C"


@pytest.mark.parametrize("seed", range(5))
def test_shooter_makes_a_moon_that_is_there(seed):
    game = Game(deal=deal_with("AC KC QC AD KD TH JH QH KH AH QS KS AS", seed=seed), pass_offset=0)
    shooter, heuristic = load("shooter"), load("heuristic")
    while not game.done:
        game.step((heuristic if game.turn else shooter).act(game.view(game.turn)))
    assert game.totals == (0, 26, 26, 26)
