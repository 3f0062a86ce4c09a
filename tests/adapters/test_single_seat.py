import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import hearts_agents
from adapters.seat_helpers import (
    ENV_ID,
    Highest,
    Lowest,
    Remembering,
    Reneging,
    Seeded,
    make,
    margin,
    play_out,
    spec_of,
    styles,
)
from hearts_env import Game, HeartsError, IllegalActionError, Rules, encode
from hearts_env.records import read_games
from hearts_env.rules import PRESETS

FORMATS = ("dict", "flat", "tianshou", "rllib")
SUITS = [list(range(13 * suit, 13 * suit + 13)) for suit in range(4)]


@pytest.mark.filterwarnings("ignore:an illegal action")
@pytest.mark.parametrize(("rules", "shape"), list(zip(PRESETS, FORMATS * 3, strict=False)))
def test_gymnasium_accepts_it(rules, shape):
    check_env(make(rules=rules, observation_format=shape), skip_render_check=rules != "standard")


@pytest.mark.parametrize("episode", ["hand", "game"])
@pytest.mark.parametrize("rules", PRESETS)
def test_it_plays_the_game_that_the_same_agents_play_by_hand(rules, episode):
    rules = Rules.preset(rules, target_score=30)
    env, opponent = make(rules=rules, episode=episode, observation="history"), hearts_agents.load("heuristic")
    observation, info = env.reset(seed=3)
    game, seat, earned, over = Game(rules, episode, seed=3), info["seat"], 0, False
    while not game.done:
        view = game.view(game.turn)
        if game.turn != seat:
            game.step(opponent.act(view))
            continue
        assert not over
        assert env.view() == view
        assert observation in env.observation_space
        np.testing.assert_array_equal(observation["observation"], encode(view, "history"))
        for mask in (observation["action_mask"], info["action_mask"], env.action_masks()):
            assert tuple(np.flatnonzero(mask)) == view.legal_actions
        game.step(view.legal_actions[-1])
        observation, reward, over, _, info = env.step(view.legal_actions[-1])
        earned += reward
    assert over
    assert env.game.history == game.history
    assert tuple(info["totals"]) == game.totals
    assert earned == pytest.approx(margin(game, seat), abs=1e-3)


@pytest.mark.parametrize("reward", ["points", "trick", "win"])
def test_rewards_paid_on_opponents_turns_reach_the_learner(reward):
    env = make(opponents="random", reward=reward, episode="game", rules=Rules(target_score=20))
    for seed in range(12):
        seat = env.reset(seed=seed)[1]["seat"]
        earned, totals = sum(step[1] for step in play_out(env)), env.game.totals
        won = (totals[seat] == min(totals)) / totals.count(min(totals))
        assert earned == pytest.approx(won if reward == "win" else -totals[seat])


def test_the_learner_makes_its_own_moon_choice():
    env = make(episode="game", seat=0)
    env.reset(seed=0, options={"deal": SUITS, "pass_offset": 0})
    for card in range(13):
        env.step(card)
    assert np.flatnonzero(env.action_masks()).tolist() == [52, 53]
    assert env.step(53)[4]["totals"].tolist() == [-26, 0, 0, 0]


def test_a_game_cut_at_max_hands_is_truncated_and_shows_the_next_hand():
    env = make(episode="game", rules=Rules(max_hands=1))
    env.reset(seed=0)
    observation, _, terminated, truncated, _ = play_out(env)[-1]
    assert (terminated, truncated) == (False, True)
    assert observation["observation"][env.layout.slices["hand"]].sum() == 13


@pytest.mark.parametrize(
    ("shape", "features", "mask", "mask_type"),
    [("tianshou", "obs", "mask", np.int8), ("rllib", "observations", "action_mask", np.float32)],
)
def test_formats_hold_the_same_arrays(shape, features, mask, mask_type):
    usual, flat, other = (make(observation_format=name).reset(seed=1)[0] for name in ("dict", "flat", shape))
    assert data_equivalence(flat, usual["observation"], exact=True)
    assert data_equivalence(other, {features: flat, mask: usual["action_mask"].astype(mask_type)}, exact=True)


def test_infos_keep_their_keys_and_shapes():
    env = make()
    infos = [env.reset(seed=0)[1], *(step[4] for step in play_out(env))]
    assert len({tuple((key, type(value), np.shape(value)) for key, value in info.items()) for info in infos}) == 1
    assert all(np.asarray(value).dtype.kind in "bi" for value in infos[0].values())


def test_seats_are_drawn_unless_fixed():
    drawn, fixed = make(), make(seat=2)
    drawn.reset(seed=0)
    assert {drawn.reset()[1]["seat"] for _ in range(40)} == {0, 1, 2, 3}
    assert [fixed.reset(options=options)[1]["seat"] for options in (None, {"seat": 1}, None)] == [2, 1, 2]


@pytest.mark.parametrize("opponents", ["random", spec_of(Seeded)])
def test_a_seed_fixes_deals_seats_and_opponents(opponents):
    env = make(opponents=opponents)

    def two_episodes(seed):
        return [env.reset(seed=seed), play_out(env), env.reset(), play_out(env)]

    first = two_episodes(5)
    assert not data_equivalence(first[0], first[2])
    assert not data_equivalence(first[0], two_episodes(6)[0])
    assert data_equivalence(first, two_episodes(5), exact=True)


@pytest.mark.parametrize("seat", range(4))
def test_opponents_sit_clockwise_from_the_learner_and_change_between_episodes(seat):
    env = make(opponents=[Highest(), spec_of(Lowest), Lowest()], seat=seat)
    env.reset(seed=0, options={"pass_offset": 1})
    env.set_opponents([Lowest(), Highest(), Highest()])
    play_out(env)
    assert np.roll(styles(env.game.history[0]), -seat).tolist() == ["low", "high", "low", "low"]
    env.reset(options={"pass_offset": 1})
    play_out(env)
    assert np.roll(styles(env.game.history[0]), -seat).tolist() == ["low", "low", "high", "high"]


def test_an_agent_with_a_memory_has_its_own_seat_and_hears_of_each_episode():
    env = make(opponents=spec_of(Remembering))
    for _ in range(3):
        env.reset()
        assert len(play_out(env)) in (13, 16)


def test_an_illegal_action_forfeits_for_less_than_any_legal_play_pays():
    env = make(seat=0)
    env.reset(options={"deal": SUITS, "pass_offset": 0})
    with pytest.warns(UserWarning, match="must lead 2♣"):
        observation, reward, terminated, truncated, info = env.step(5)
    assert (reward, terminated, truncated, info["illegal"]) == (-27, True, False, True)
    assert not observation["action_mask"].any()
    assert not env.action_masks().any()
    assert not env.game.view(0).plays
    with pytest.raises(IllegalActionError, match="call reset"):
        env.step(0)
    assert env.reset()[1]["illegal"] is False


def test_unmasked_play_does_not_flood_the_terminal():
    env = make()
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("default")
        for seed in range(20):
            env.reset(seed=seed)
            env.step(52)
    assert len(shown) == 2


@pytest.mark.parametrize(("on_illegal", "action"), [("raise", 52), ("forfeit", 54), ("forfeit", -1), ("forfeit", 1.5)])
def test_a_refused_action_changes_nothing(on_illegal, action):
    env = make(on_illegal=on_illegal)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(IllegalActionError):
        env.step(action)
    assert data_equivalence(play_out(env), play_out(twin), exact=True)


def test_bad_options_and_opponents_leave_the_episode_alone():
    env = make()
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(HeartsError, match="2♣ twice"):
        env.reset(seed=1, options={"deal": [SUITS[0], *SUITS[:3]]})
    with pytest.raises(HeartsError, match="did you mean 'ducker'"):
        env.set_opponents("duckr")
    assert data_equivalence([play_out(env), env.reset()], [play_out(twin), twin.reset()], exact=True)
    with pytest.warns(UserWarning, match="did you mean 'dealer'"):
        env.reset(options={"dealr": 1})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"opponents": ["random"] * 2}, "each of 3 other seats, not 2"),
        ({"opponents": None}, "not an agent"),
        ({"seat": 4}, "seat must be a whole number from 0 to 3"),
        ({"observation_format": "rlib"}, "did you mean 'rllib'"),
        ({"on_illegal": "ignore"}, "on_illegal cannot be"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(HeartsError, match=cause):
        make(**arguments)


def test_after_an_opponent_fails_the_learner_cannot_take_its_turn():
    env = make(opponents=Reneging(), seat=0)
    env.reset(options={"deal": SUITS, "pass_offset": 0})
    with pytest.raises(HeartsError, match="Reneging played illegally"):
        env.step(0)
    with pytest.raises(HeartsError, match="call reset"):
        env.step(13)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_alone(duplicate):
    env = gymnasium.make(ENV_ID, opponents=["random", spec_of(Seeded), "shooter"], episode="game", seat=1)
    env.reset(seed=2)
    env.step(env.unwrapped.action_masks().argmax())
    twin, env = duplicate(env).unwrapped, env.unwrapped
    assert data_equivalence([play_out(env), env.reset()], [play_out(twin), twin.reset()], exact=True)


def test_a_pickle_with_a_users_class_opens_in_a_new_process_without_torch():
    env = make(opponents=[spec_of(Seeded), "heuristic", "random"], seat=0)
    env.reset(seed=2, options={"pass_offset": 0})
    script = (
        "import pickle, sys; env = pickle.load(sys.stdin.buffer); env.step(env.action_masks().argmax());"
        "print(env.view().plays, 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(env), capture_output=True, check=True)
    env.step(env.action_masks().argmax())
    assert printed.stdout.decode().strip() == f"{env.view().plays} False"


def test_rendering(capsys):
    for mode in ("ansi", "rgb_array", "human"):
        env = make(render_mode=mode, seat=0)
        env.reset(options={"deal": SUITS})
        shown = capsys.readouterr().out if mode == "human" else env.render()
        assert shown.std() > 0 if mode == "rgb_array" else "player_3" in shown


def test_finished_games_are_recorded_with_their_players(tmp_path):
    rules, path = Rules(target_score=30), tmp_path / "games.jsonl"
    env = make(opponents=["random", "ducker", "heuristic"], seat=1, rules=rules, episode="game", record=path)
    env.reset(seed=0)
    for _ in range(20):  # Into the second hand of a game that is then abandoned.
        env.step(env.action_masks().argmax())
    env.reset()
    play_out(env)
    (saved,) = read_games(path)
    assert saved.hands == env.game.history
    assert saved.players == ("heuristic", "learner", "random", "ducker")
