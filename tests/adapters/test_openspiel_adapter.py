import itertools
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyspiel
import pytest

import hearts_agents
from adapters.seat_helpers import Lowest, Remembering, Reneging, Seeded
from hearts_agents.adapters.openspiel import AgentBot, to_action, to_card, to_flags, to_game, to_rules, to_state
from hearts_env import Game, HeartsError, Rules, parse_card

HEARTS = pyspiel.load_game("hearts")
FLAGS = list(HEARTS.get_parameters())
SETTINGS = [dict(zip(FLAGS, values, strict=True)) for values in itertools.product([False, True], repeat=len(FLAGS))]
BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "mcts.py"


def dealt(game, rng):
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(rng.choice(state.chance_outcomes())[0])
    return state


def test_cards_have_the_names_that_openspiel_gives_them():
    state = dealt(HEARTS, random.Random(0))
    for action in range(52):
        name = state.action_to_string(action)
        assert (to_card(action), to_action(name)) == (parse_card(name), action)


def test_every_setting_of_the_flags_converts_both_ways():
    assert to_rules({}) == to_rules(HEARTS.get_parameters()) == Rules.preset("openspiel")
    assert [to_flags(to_rules(flags)) for flags in SETTINGS] == SETTINGS


def test_a_state_and_its_game_agree_under_every_setting():
    rng = random.Random(0)
    for flags in SETTINGS:
        state = dealt(pyspiel.load_game("hearts", flags), rng)
        for _ in range(rng.randrange(52)):
            state.apply_action(rng.choice(state.legal_actions()))
        game = to_game(state)
        assert str(to_state(game)) == str(state)
        while not state.is_terminal():
            assert game.turn == state.current_player()
            assert game.legal_actions() == tuple(sorted(map(to_card, state.legal_actions())))
            action = rng.choice(game.legal_actions())
            game.step(action)
            state.apply_action(to_action(action))
        assert [26 - total for total in game.totals] == state.returns() == to_state(game).returns()
        assert to_state(game).history()[53:] == state.history()[53:]


def test_each_position_of_a_whole_game_converts():
    game, rng = Game(Rules.preset("casual", target_score=30), "game", seed=0), random.Random(0)
    while not game.done:
        state = to_state(game)
        assert sorted(map(to_card, state.legal_actions())) == list(game.legal_actions())
        assert to_game(state).view(game.turn).plays == game.view(game.turn).plays
        game.step(rng.choice(game.legal_actions()))
    assert len(game.history) > 1
    assert to_state(game).returns() == [26 - score for score in game.history[-1].scores]


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda: to_flags("standard"), "queen_breaks_hearts='discarded'"),
        (lambda: to_flags("three_player"), "players=3"),
        (lambda: to_flags(Rules.preset("openspiel", card_points={"JD": -5})), "card_points"),
        (lambda: to_flags(Rules.preset("openspiel", moon="off")), "moon='off'"),
        (lambda: to_state(Game(Rules.preset("openspiel", moon="choose"), "game")), "moon='choose'"),
        (lambda: to_rules({"jd_bonuss": True}), "did you mean 'jd_bonus'"),
        (lambda: to_game(HEARTS.new_initial_state()), "not all dealt"),
        (lambda: to_game(pyspiel.load_game("tic_tac_toe").new_initial_state()), "game 'hearts'"),
    ],
)
def test_what_has_no_equal_is_refused(convert, cause):
    with pytest.raises(HeartsError, match=cause):
        convert()


def test_bots_play_in_openspiels_own_loop_as_the_agents_do_in_ours():
    names = ["heuristic", "ducker", "shooter", "heuristic"]
    bots, agents = [AgentBot(name) for name in names], [hearts_agents.load(name) for name in names]
    for seed in range(3):
        state = dealt(HEARTS, random.Random(seed))
        game = to_game(state)
        while not game.done:
            game.step(agents[game.turn].act(game.view(game.turn)))
        assert pyspiel.evaluate_bots(state, bots, seed) == [26 - total for total in game.totals]


def test_a_bot_tells_its_agent_of_each_hand_and_checks_its_moves():
    bots = [AgentBot(Remembering()) for _ in range(4)]
    for seed in range(2):
        assert sum(pyspiel.evaluate_bots(HEARTS.new_initial_state(), bots, seed)) in (26, 78)
    with pytest.raises(HeartsError, match="Reneging played illegally"):
        AgentBot(Reneging()).step(to_state(Game("openspiel", pass_offset=0)))


def test_a_bot_gives_its_policy():
    state = to_state(Game("openspiel", seed=0, pass_offset=1))
    policy, action = AgentBot("heuristic").step_with_policy(state)
    assert dict(policy) == {legal: float(legal == action) for legal in state.legal_actions()}


class Leaning(Lowest):
    """Like a network, it rates every move and plays its best."""

    def probabilities(self, view):
        chances = np.zeros(54)
        chances[list(view.legal_actions[:2])] = 0.75, 0.25
        return chances


@pytest.mark.parametrize("agent", ["expert", "search@20+heuristic", Leaning(), Seeded(0)])
def test_a_bot_reports_the_policy_that_it_plays_from(agent):
    state, bot = to_state(Game("openspiel", seed=0, pass_offset=1)), AgentBot(agent, 0)
    for _ in range(3):
        announced = bot.get_policy(state)
        policy, action = bot.step_with_policy(state)
        assert dict(announced) == dict(policy) == {legal: float(legal == action) for legal in state.legal_actions()}
        state.apply_action(action)


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "sample", "chance"), [("random", False, 1 / 13), (Leaning(), True, 0.75)])
def test_a_mixed_policy_is_played_as_often_as_it_says(agent, sample, chance):
    game, bot = Game("openspiel", seed=0, pass_offset=1), AgentBot(agent, 0, sample=sample)
    state, lowest = to_state(game), to_action(game.legal_actions()[0])
    policies, actions = zip(*(bot.step_with_policy(state) for _ in range(2500)), strict=True)
    assert dict(policies[0])[lowest] == pytest.approx(chance)
    assert actions.count(lowest) / 2500 == pytest.approx(chance, abs=0.04)


def test_sampling_needs_probabilities():
    with pytest.raises(HeartsError, match="Lowest has none"):
        AgentBot(Lowest(), sample=True)
    careless = Lowest()
    careless.probabilities = lambda view: np.full(54, 1 / 54)
    with pytest.raises(HeartsError, match="add up to 1 over the legal actions"):
        AgentBot(careless, sample=True).step(to_state(Game("openspiel", seed=0)))


def test_without_openspiel_the_error_says_what_to_install():
    script = "import sys; sys.modules['pyspiel'] = None; import hearts_agents.adapters.openspiel"
    assert (
        "pip install open-spiel" in subprocess.run([sys.executable, "-c", script], capture_output=True).stderr.decode()
    )


@pytest.mark.slow
def test_the_benchmark_finds_that_search_beats_random_play():
    command = [sys.executable, BENCHMARK, "random", "--deals", "16", "--simulations", "50", "--json"]
    (result,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["results"]
    assert result["hands"] == 96
    assert result["margin"] + result["ci95"] < 0
    assert min(result["seconds_per_move"], result["opponent_seconds_per_move"]) > 0
