"""What `heuristic-v2` adds. In a set position it is seat 0, and each has a twin in which it plays otherwise."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from env.playing import moon_choice, play, short_deck
from hearts_agents import BatchAgent, load
from hearts_agents.evaluation import evaluate
from hearts_agents.seating.lineup import Lineup
from hearts_env import BatchEnv, Game, Rules, View
from hearts_env.cards import ADD_MOON, QUEEN_OF_SPADES, SUBTRACT_MOON, card_code
from hearts_env.rules import PRESETS
from scripted.positions import dealt, passes, plays, turns

V2 = "heuristic-v2"
NO_CLUBS = "3C 2D 5D 9D KD 2H 5H 9H KH 2S 5S 9S QS"
TAKEN_BY = {1: "KC 7C 8C", 2: "7C KC 8C", 3: "7C 8C KC"}


def discard(taker, hand=NO_CLUBS, player=V2, **arguments):
    """What seat 0 throws, last to a trick that this seat is taking."""
    return plays(player, hand, "AC 4C 5C 3C", TAKEN_BY[taker], leader=1, **arguments)


def test_it_ducks_the_dumped_queen_that_heuristic_overtakes():
    game, heuristic = Game(seed=656), load("heuristic")
    while len(game.view(0).plays) < 26:
        game.step(heuristic.act(game.view(game.turn)))
    view = game.view(game.turn)
    assert [card_code(card) for _, card in view.trick] == ["4C", "QS"]
    assert [card_code(player.act(view)) for player in (heuristic, load(V2))] == ["5C", "3C"]


@pytest.mark.parametrize("rules", ["standard", "partnership", "spot", "five_player_kitty"])
def test_it_overtakes_no_queen_that_it_could_duck_but_with_the_last_points(rules):
    tables, agent, chances = dealt(rules, 1000), load(V2), 0
    for rows in turns(tables, agent, hands=1):
        data = tables.data[rows]
        following = data["trick"] & data["led"]
        ducks = (data["legal"] & -data["legal"] < following) & (data["legal"] & data["led"] != 0)
        more_points = tables.packed["penalty_cards"] & ~data["gone"] & ~data["legal"] != 0
        asked = (data["trick"] >> QUEEN_OF_SPADES & 1 == 1) & ducks & more_points
        assert (1 << agent.act_at(tables, rows[asked]) < following[asked]).all()
        chances += asked.sum()
    assert chances > 100


@pytest.mark.parametrize(
    ("totals", "card"), [([60, 30, 95, 46], "KS"), ([60, 30, 70, 46], "4S"), ([30, 60, 95, 46], "4S")]
)
def test_it_takes_the_queen_only_if_ducking_would_lose_the_game(totals, card):
    hand = "3C 4C JC 2D 3D QD 2H 5H 9H QH KH 4S KS"
    assert plays(V2, hand, "AC 7C 8C 3C", "3S QS 5S", leader=1, totals=totals) == card


def test_it_holds_a_queen_that_would_end_a_lost_game():
    assert discard(3, totals=[60, 30, 40, 95]) != "QS"
    assert discard(3, totals=[60, 30, 40, 95], player="heuristic") == "QS"
    assert discard(1, totals=[60, 30, 40, 95]) == "QS"
    assert discard(3, totals=[10, 30, 40, 95]) == "QS"


def test_it_ends_a_close_game_only_when_it_is_ahead():
    assert discard(3, totals=[24, 30, 40, 95]) == "QS"
    assert discard(3, totals=[36, 30, 40, 95]) != "QS"
    assert discard(3, totals=[24, 30, 40, 80]) != "QS"  # She would end nothing, so she waits for the nearest rival.


def test_it_holds_a_heart_that_would_end_a_lost_game():
    hand = "3C 2D 3D 4D 5D TH QH KH AH 2S 3S 4S 5S"
    assert discard(3, hand, totals=[60, 30, 40, 99])[1] != "H"
    assert discard(3, hand, totals=[10, 40, 40, 99])[1] == "H"


def test_it_saves_the_queen_for_the_leader():
    hand, totals = "3C 2D 5D 9D KD 2H 5H KH 2S 3S 5S 9S QS", [45, 35, 80, 80]
    assert discard(1, hand, totals=totals) == "QS"
    assert discard(3, hand, totals=totals) != "QS"


def test_the_leader_takes_more_points_from_it():
    def points_of_seat_1(totals):
        tables = dealt("standard", 20_000, "game")
        tables.data["totals"][:, :4] = totals
        lineup = Lineup(tables, [V2, "heuristic"])
        lineup.seat(tables.rows, np.array([0, 1, 0, 0]))
        lineup.advance(tables.rows)
        return tables.data["scores"][:, 1]

    more = points_of_seat_1([60, 30, 60, 60]) - points_of_seat_1([30, 60, 30, 30])
    assert more.mean() > 3 * more.std() / np.sqrt(len(more))


@pytest.mark.parametrize(
    ("totals", "changes", "choice"),
    [
        ([10, 20, 30, 40], {}, ADD_MOON),
        ([70, 10, 20, 30], {}, SUBTRACT_MOON),  # Behind, it puts off the end.
        ([30, 10, 20, 80], {}, ADD_MOON),  # It wins.
        ([37, 10, 20, 74], {}, SUBTRACT_MOON),
        ([30, 10, 20, 50], {"sun": True}, ADD_MOON),
        ([63, 10, 20, 50], {"sun": True}, SUBTRACT_MOON),  # 52 would end the game.
        ([30, 24, 40, 40], {"exact_totals": {50: 0}}, SUBTRACT_MOON),  # 26 would send seat 1 back to 0.
        ([30, 24, 40, 40], {}, ADD_MOON),
    ],
)
def test_the_moon_choice(totals, changes, choice):
    assert load(V2).act(moon_choice(rules=Rules(**changes), totals=totals).view(0)) == choice


def test_it_throws_no_points_on_its_partners_trick():
    assert discard(2, preset="partnership", moon="off")[1] == "D"
    assert discard(2, preset="partnership") != "QS"
    assert discard(1, preset="partnership") == discard(3, preset="partnership") == discard(2) == "QS"


def test_it_drops_the_queen_under_a_rivals_ace_and_not_its_partners():
    hand = "3C 4C 6C 2D 3D 6D 2H 5H 9H 2S 5S JS QS"
    assert plays(V2, hand, "AC 7C 8C 3C", "3S 4S AS", leader=1, preset="partnership") == "QS"
    assert plays(V2, hand, "AC 7C 8C 3C", "3S AS 4S", leader=1, preset="partnership") != "QS"


def test_it_stops_a_rivals_moon_and_not_its_partners():
    hand, options = "3C 4C 6C 2D 3D 6D 2H 3H 4H AH 2S 5S 7S", {"must_break_hearts": False, "leader": 1}
    alone = "AC 7C 8C 3C", "AS 3S QS 2S", "AD 4D 5D 2D", "KD 7D 8D 3D", "KH 5H 6H 2H", "QH 7H 8H"
    shared = "7C 8C AC 3C", "AS 2S 3S QS", "5H 2H KH 6H", "QH 7H 8H"
    assert plays(V2, hand, *alone, **options) == "AH"
    assert plays(V2, hand, *alone, teams=[0, 0, 1, 1], **options) != "AH"
    assert plays(V2, hand, *shared, **options) != "AH"
    assert plays(V2, hand, *shared, teams=[0, 1, 0, 1], **options) == "AH"


def test_it_stops_a_sun_sooner_than_a_moon():
    hand, options = "3C 4C 6C 2D 3D 6D 2H 3H 4H AH 2S 5S 7S", {"must_break_hearts": False, "leader": 1}
    tricks = "AC 7C 8C 3C", "AS 3S QS 2S", "KH 5H 6H 2H", "QH 7H 8H"
    assert plays(V2, hand, *tricks, **options) != "AH"
    assert plays(V2, hand, *tricks, sun=True, **options) == "AH"


def test_it_ignores_a_moon_that_lacks_the_jack_it_needs():
    hand = "3C 4C 6C 2D 3D 6D 2H 3H 4H AH 2S 5S 7S"
    tricks = "AD JD 2D 4D", "7C 8C 3C AC", "AS 3S QS 2S", "KH 5H 6H 2H", "KD 7D 8D 3D", "KS 4S 6S 5S", "QH 7H 8H"
    options = {"leader": 2, "preset": "omnibus", "must_break_hearts": False}
    assert plays(V2, hand, *tricks, **options) == "AH"
    assert plays(V2, hand, *tricks, moon_needs_bonus=True, **options) != "AH"


@pytest.mark.parametrize("episode", ["hand", "game"])
@pytest.mark.parametrize(("total", "card"), [(87, "AS"), (80, "2S")])
def test_it_takes_the_queen_to_land_on_an_exact_total(episode, total, card):
    deal = ["2S AS 2D", "KS 3D 4D", "QS 5D 2H", "3S 6D 7D"]
    options = {"opening_lead": "dealer_left", "points_on_first_trick": True, "moon": "off", "exact_totals": {100: 50}}
    game = Game(short_deck(" ".join(deal), **options), episode, deal=deal, dealer=0, totals=[total, 60, 70, 70])
    assert card_code(load(V2).act(play(game, "KS QS 3S").view(0))) == card


@pytest.mark.parametrize(("kitty", "card"), [("QS", "AS"), ("8D", "4S")])
def test_it_knows_that_a_queen_in_its_kitty_cannot_fall(kitty, card):
    position = "0:AC 4C 5C 6C 7C 2D 3D 4D 5D AD 8S"
    rules = Rules.preset("five_player_kitty", opening_lead="dealer_left", moon="off")
    view = View.parse("8C 9C 6D 2H 3H 4H 4S AS", 0, position, 0, leftovers=kitty, rules=rules)
    assert card_code(load(V2).act(view)) == card


def test_it_keeps_the_guards_of_a_queen_that_it_may_not_pass():
    hand = "3C 8C KC AC 2D 5D KD AD 2H 5H AH JS QS"
    assert "QS" in passes(V2, hand)
    assert not {"QS", "JS"} & passes(V2, hand, Rules(unpassable=["QS", "KS", "AS"]))


def test_in_spot_a_heart_costs_its_rank():
    hand = "3C 2D 6D 7D 9D 2H 3H 8H QH 3S 7S JS KS"
    assert discard(1, hand) == "KS"
    assert discard(1, hand, preset="spot") == "QH"
    assert discard(1, "3C 2D 3D 4D 6D 7D 9D 2H 3H 8H QH 3S QS", preset="spot") == "QS"  # With one guard.


@pytest.mark.slow
@pytest.mark.parametrize("rules", [name for name in PRESETS if name != "cancellation"])
def test_it_beats_heuristic_by_the_hand(rules):
    deals = {"five_player": 12_000, "five_player_kitty": 16_000, "omnibus": 6000}.get(rules, 2000)  # Its small edges.
    assert evaluate(V2, "heuristic", rules=rules, deals=deals, seed=1).results[0].verdict == "beats"


def test_it_is_no_worse_in_cancellation():
    """Any edge there is too small to show in so few deals."""
    (result,) = evaluate(V2, "heuristic", rules="cancellation", deals=8000, seed=1).results
    assert result.margin > -2 * result.ci95


def test_it_beats_heuristic_in_games_won():
    result = evaluate(V2, "heuristic", games=300, seed=1).results[0]
    assert result.game_win_rate - result.game_win_ci95 > 0.5


def test_it_works_in_a_batch_as_an_opponent_and_under_a_search():
    batch, agent = BatchEnv(16, seed=0), load(V2)
    batch.reset()
    assert BatchAgent("Heuristic_V2").act(batch).tolist() == [agent.act(batch.view(game)) for game in range(16)]
    assert BatchAgent(V2).play_out(batch).any()
    view = Game(seed=0, pass_offset=1).view(0)
    assert load(f"search@4+{V2}", seed=0).act(view) in view.legal_actions
    envs = [gymnasium.make_vec("hearts_env/Hearts-v0", 64, opponents=spec) for spec in (V2, V2, "heuristic")]
    one, same, other = (env.reset(seed=0)[0] for env in envs)
    assert data_equivalence(one, same)
    assert not data_equivalence(one, other)


def test_the_other_scripted_players_do_not_compile_it():
    code = """
from hearts_agents.evaluation import evaluate
from hearts_agents.scripted.play import _move
from hearts_agents.scripted.v2.choosing import best_action
evaluate("heuristic", ["shooter", "ducker", "random"], deals=2)
assert {str(signature[-1]) for signature in _move.signatures} == {"none"}
assert not best_action.compiled.signatures
"""
    subprocess.run([sys.executable, "-c", code], check=True)
