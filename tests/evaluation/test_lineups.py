"""Line-ups, mixtures, and modules as specs."""

import copy
import json
import pickle

import numpy as np
import pytest
import torch
from torch import nn

import hearts_agents
from hearts_agents import BatchAgent, evaluate, load_network, play
from hearts_agents.adapters.single_seat import HeartsSeatEnv
from hearts_agents.cli import main
from hearts_env import BatchEnv, Game, HeartsError
from hearts_env.records import read_games
from training_kit import same_weights, train


class Lowest:
    def act(self, view):
        return view.legal_actions[0]


class Highest:
    def act(self, view):
        return view.legal_actions[-1]


@pytest.mark.parametrize("rules", ["standard", "partnership", "three_player"])
def test_each_places_margin_is_that_of_its_recorded_hands(rules, tmp_path):
    names = ["heuristic", "ducker", "random", "shooter"][: 3 if rules == "three_player" else 4]
    found, margins = play(names, rules=rules, deals=20, record=tmp_path / "games"), {name: [] for name in names}
    saved = list(read_games(tmp_path / "games"))
    for game in saved:
        scores = np.array(game.hands[0].scores)
        for seat, name in enumerate(game.players):
            margins[name].append(np.delete(scores, game.rules.team_of(seat)).mean() - scores[seat])
    assert {tuple(game.players) for game in saved} == {tuple(np.roll(names, turn)) for turn in range(len(names))}
    assert found.margins == pytest.approx([np.mean(margins[name]) for name in names])
    assert (found.ci95 > 0).all()


def test_one_against_three_is_what_evaluate_gives_alone():
    found = play(["shooter", "ducker", "ducker", "ducker"], games=30, seed=3)
    (alone,) = evaluate("shooter", "ducker", games=30, seed=3, seating="alone").results
    assert (found.margins[0], found.ci95[0]) == pytest.approx((alone.margin, alone.ci95))
    assert (found.game_win_rates[0], found.game_win_ci95[0]) == pytest.approx(
        (alone.game_win_rate, alone.game_win_ci95)
    )
    assert found.game_win_rates.sum() == pytest.approx(1)


def test_the_command_seats_a_lineup(capfd):
    lineup = ["evaluate", "--lineup", "heuristic", "ducker", "mixture+random=1,ducker=3", "random"]
    assert main([*lineup, "--deals", "1", "--json"]) == 0
    found = json.loads(capfd.readouterr().out)
    assert (found["agents"], found["ci95"], sum(found["margins"])) == (lineup[2:], [None] * 4, pytest.approx(0))
    assert main([*lineup, "--games", "2"]) == 0
    assert "games won" in capfd.readouterr().out
    for arguments, message in [
        (lineup[:-1], "each of the 4 seats, and has 3"),
        ([*lineup, "--against", "ducker"], "takes no 'against'"),
        (lineup[:1], "name the agent"),
    ]:
        assert main(arguments) == 2
        assert message in capfd.readouterr().err


def lowest_seats(saved):
    """For each seat that is not the agent's, whether it played its lowest card throughout the game."""
    seen = {}
    for game, action in saved.moves():
        if saved.players[game.turn].startswith("mixture") and len(game.legal_actions()) > 1:
            seen.setdefault(game.turn, set()).add(action == game.legal_actions()[0])
    assert all(len(ways) == 1 for ways in seen.values())
    return [ways.pop() for ways in seen.values()]


def test_a_mixture_draws_by_its_weights_for_each_seat_and_keeps_to_it_for_the_game(tmp_path):
    rules, mixture = {"target_score": 15}, {Lowest(): 4, Highest(): 1}
    evaluate("ducker", mixture, rules=rules, games=25, seating="alone", record=tmp_path / "games")
    seats = np.array([lowest_seats(saved) for saved in read_games(tmp_path / "games")])
    assert seats.mean() == pytest.approx(0.8, abs=0.1)
    assert (seats.std(axis=1) > 0).mean() == pytest.approx(1 - 0.8**3 - 0.2**3, abs=0.22)


def test_a_mixture_plays_in_a_batch_an_env_and_alone(tmp_path):
    mixture = {f"{__file__}:Lowest": 1, f"{__file__}:Highest": 1}
    batch, player = BatchEnv(200, seed=0), BatchAgent(mixture, seed=0)
    step, seats, lowest = batch.reset(), [], []
    for _ in range(2):  # The first seat's first two picks, where there is a pass.
        actions = player.act(batch)
        seats.append(step.seat), lowest.append(actions == step.action_mask.argmax(axis=1))
        step = batch.step(actions)
    passing = seats[0] == seats[1]
    assert (lowest[0] == lowest[1])[passing].all()
    assert lowest[0][passing].mean() == pytest.approx(0.5, abs=0.2)

    env = HeartsSeatEnv(opponents=mixture, episode="game", rules={"target_score": 15}, record=tmp_path / "games")
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(HeartsSeatEnv(opponents=mixture)))
    assert twin.reset(seed=1)[0]["action_mask"].any()
    while not env.step(env.view().legal_actions[0])[2]:
        pass
    env.close()
    assert len(lowest_seats(next(read_games(tmp_path / "games")))) == 3

    agent, view = hearts_agents.load(mixture, seed=0), Game(seed=0, pass_offset=1).view(0)
    assert {agent.reset() or (agent.act(view), agent.act(view)) for _ in range(40)} == {
        (card, card) for card in (view.legal_actions[0], view.legal_actions[-1])
    }


def test_a_mixture_of_built_in_players_is_the_same_on_any_threads_and_as_text():
    mixed = evaluate("heuristic", {"random": 0.7, "ducker": 0.3}, deals=600, threads=2).results[0]
    assert evaluate("heuristic", mixed.opponent, deals=600, threads=1).results[0] == mixed
    weak, strong = (result.margin for result in evaluate("heuristic", ["random", "ducker"], deals=600).results)
    assert mixed.margin == pytest.approx(0.7 * weak + 0.3 * strong, abs=1)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({}, "needs a member"),
        ({"ducker": -1}, "weight of ducker must be a number from 0 up"),
        ("mixture+ducker=lots", "not 'lots'"),
        ("mixture+duckr=1", "did you mean 'ducker'"),
        ("search+mixture+ducker,random", "play-outs start mid-hand"),
    ],
)
def test_a_bad_mixture_is_named(spec, message):
    with pytest.raises(HeartsError, match=message):
        evaluate("heuristic", spec, deals=1)


def test_a_league_seats_a_mixtures_members_by_their_shares(tmp_path):
    mixed = train(tmp_path / "mixed", hands=32, opponents={"mixture+ducker=3,random=1": 1})
    assert same_weights(mixed, train(tmp_path / "plain", hands=32, opponents={"ducker": 0.75, "random": 0.25}))
    run = train(tmp_path / "run", hands=8, exploit={"ducker": 1, "random": 1}, evaluations=1, evaluation_deals=2)
    assert "margin/mixture+ducker=1,random=1" in hearts_agents.read_curves(run)["name"]


def midway(rules="standard"):
    batch = BatchEnv(50, rules, seed=0)
    batch.reset()
    for _ in range(21):
        batch.step(batch.sample_actions())
    return batch


@pytest.mark.parametrize("rules", ["standard", "five_player"])
def test_an_experts_network_plays_as_the_expert_does_and_then_as_its_weights_now_are(rules):
    network, batch = load_network("expert-v2", rules=rules), midway(rules)
    assert type(network) is hearts_agents.CardNetwork
    live, expert = BatchAgent(network), BatchAgent("expert-v2")
    assert live.probabilities(batch) == pytest.approx(expert.probabilities(batch), abs=1e-3)
    assert live.values(batch) == pytest.approx(expert.values(batch), abs=1e-2)
    network.scorer.logit.weight.data.neg_()
    assert (live.act(batch) != expert.act(batch)).mean() > 0.3
    assert load_network("expert-v2", rules=rules, episode="game").reads_totals


class Net(nn.Sequential):
    def __init__(self, size, hidden):
        super().__init__(nn.Linear(size, hidden), nn.Dropout(0.5), nn.Linear(hidden, 55))

    def forward(self, observations):
        return super().forward(observations).split([54, 1], dim=1)


def test_a_users_module_comes_back_with_what_its_checkpoint_knew(tmp_path):
    settings = {"network": Net, "network_options": {"hidden": 8}, "observation": "history", "rules": "omnibus"}
    run, batch = train(tmp_path / "run", **settings, algorithm="mmd", hands=8), midway("omnibus")
    module = load_network(run, network=Net).train()
    assert type(module) is Net
    again = hearts_agents.save_checkpoint(module, tmp_path / "again")
    played = [BatchAgent(spec, 0, network=Net).probabilities(batch) for spec in (run, module, again)]
    np.testing.assert_allclose(played[1:], played[:1] * 2, atol=1e-6)
    assert module.training
    first, second = (evaluate(spec, "ducker", deals=3, network=Net) for spec in (run, copy.deepcopy(module)))
    assert (first.rules, first.results[0].margin) == (second.rules, second.results[0].margin)


def test_a_new_module_is_a_spec_and_a_script_has_no_network():
    torch.manual_seed(0)
    assert evaluate("ducker", Net(481, 4), deals=2).results[0].opponent == "Net"
    with pytest.raises(HeartsError, match="given 'summary' observations"):
        BatchAgent(Net(7, 4))
    with pytest.raises(HeartsError, match="has no network"):
        load_network("heuristic")


@pytest.mark.parametrize(
    ("lineup", "cause"),
    [
        ({"random": 1, "ducker": 1, "shooter": 1, "heuristic": 1}, "a dict is one mixture"),
        (["mixture+heuristic=0.7,ducker"] * 4, "a weight, or none"),
        (["heuristic=0.7,ducker=0.3"] * 4, r"as in mixture\+"),
    ],
)
def test_a_slip_with_a_mixture_is_named(lineup, cause):
    with pytest.raises(HeartsError, match=cause):
        hearts_agents.play(lineup, deals=1)


def test_a_network_that_has_diverged_gets_no_score():
    network = hearts_agents.CardNetwork()
    network.scorer.logit.weight.data.fill_(float("nan"))
    with pytest.raises(HeartsError, match="not finite"):
        hearts_agents.evaluate(network, "random", deals=1)
