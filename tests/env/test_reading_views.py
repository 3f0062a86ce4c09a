"""Views that were made by hand, on their way back to a table."""

import dataclasses

import numpy as np
import pytest

from hearts_agents import load
from hearts_env import Game, HeartsError, Rules, encode
from hearts_env.cards import card_code


@pytest.fixture(scope="module")
def view():
    game = Game(seed=1, pass_offset=1)
    for _ in range(22):
        game.step(game.legal_actions()[0])
    return game.view(game.turn)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("seat", 4, "view's seat"),
        ("seat", None, "view's seat"),
        ("turn", -1, "view's turn"),
        ("leader", 1.5, "view's leader"),
        ("shooter", 9, "view's shooter"),
        ("dealer", -1, "view's dealer"),
        ("pass_index", 2**40, "view's pass_index"),
        ("pass_offset", 2, "view's pass_offset"),
        ("pick_count", 13, "view's pick_count"),
        ("hands_played", -1, "view's hands_played"),
        ("phase", "bidding", "view's phase"),
        ("totals", (0, 0, 0), "view's totals"),
        ("scores", (0, 0, 0, 2**70), "view's scores"),
        ("hand", (52,), "view's hand"),
        ("passed", (-1,), "view's passed"),
        ("received", None, "view's received"),
        ("leftovers", ("ZZ",), "view's leftovers"),
        ("legal_actions", (54,), "legal action"),
        ("plays", ((4, 0),), "view's plays"),
        ("plays", ((0, 52),), "view's plays"),
        ("plays", ((0, 0, 1),), "view's plays"),
        ("plays", ((0, 0), (2, 1)), "out of turn"),
        ("plays", ((0, 12), (1, 1), (2, 2), (3, 3)) * 30, "from one hand"),
    ],
)
def test_a_wrong_field_is_named(view, field, value, cause):
    with pytest.raises(HeartsError, match=cause):
        encode(dataclasses.replace(view, **{field: value}))


def test_spelt_cards_lists_and_numpy_numbers_read_as_the_plain_view(view):
    changes = {"hand": " ".join(map(card_code, view.hand)), "plays": np.array(view.plays), "phase": "Play"}
    spelt = dataclasses.replace(view, **changes, seat=np.int8(view.seat), passed=list(view.passed))
    assert (encode(spelt, "features") == encode(view, "features")).all()


@pytest.mark.parametrize("player", ["heuristic", "random"])
def test_a_player_refuses_a_view_that_does_not_add_up(view, player):
    stranger = next(card for card in range(52) if card not in view.hand)
    for changes in ({"hand": (*view.hand, stranger)}, {"legal_actions": (stranger,)}, {"phase": "pass"}):
        with pytest.raises(HeartsError, match="contradicts itself"):
            load(player).act(dataclasses.replace(view, **changes))


def test_rules_are_equal_and_hash_alike_however_they_were_spelt():
    spelt = Rules(card_points={"qs": 13, "J♦": -10}, pass_offsets=np.array([1, 3, 2, 0]), moon="Choose")
    plain = Rules(card_points={"JD": -10})
    assert len({spelt, plain}) == 1
    assert plain not in (Rules(), "standard", dataclasses.replace(plain, max_hands=5))
