import copy
import functools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import DictInfoToList

import hearts_agents
from adapters.seat_helpers import ENV_ID, Batched, Highest, Lowest, Remembering, make_vec, margin, spec_of, styles
from hearts_agents.adapters.vector import HeartsVectorEnv
from hearts_env import HeartsError, IllegalActionError, Rules, encode
from hearts_env.records import read_games


def run(envs, steps, seed=None):
    """Always the lowest legal action. Returns every result, with infos as a list of dicts."""
    envs = DictInfoToList(envs)
    results = [envs.reset(seed=seed)]
    for _ in range(steps):
        results.append(envs.step(np.array([info["action_mask"].argmax() for info in results[-1][-1]])))
    return results


def assert_same_runs(ours, theirs):
    for our_step, their_step in zip(ours, theirs, strict=True):
        np.testing.assert_equal(our_step, their_step)


def singles(games, **arguments):
    return [functools.partial(gymnasium.make, f"hearts_env:{ENV_ID}", **arguments)] * games


def test_make_vec_gives_the_native_env():
    envs = make_vec(3)
    assert isinstance(envs, HeartsVectorEnv)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    observations, infos = envs.reset(seed=0)
    assert observations in envs.observation_space
    assert envs.sample_actions() in envs.action_space
    np.testing.assert_array_equal(envs.action_masks(), infos["action_mask"])
    np.testing.assert_array_equal(encode(envs.view(2)), observations["observation"][2])


@pytest.mark.parametrize(
    "arguments",
    [
        {"opponents": ["random", "heuristic", spec_of(Remembering)]},
        {"rules": "cancellation", "reward": "trick", "observation_format": "flat"},
        {"rules": Rules.preset("black_maria", max_hands=2), "episode": "game", "observation_format": "rllib"},
    ],
)
def test_it_equals_gymnasiums_own_vector_of_single_envs(arguments):
    """Step for step, final observations and infos included."""
    theirs = SyncVectorEnv(singles(4, seat=1, **arguments), autoreset_mode=AutoresetMode.SAME_STEP)
    ours = run(make_vec(4, seat=1, **arguments), 50, seed=[7, 8, 9, 10])
    assert_same_runs(ours, run(theirs, 50, seed=7))
    assert any("final_obs" in info for step in ours for info in step[-1])
    assert any(step[3].any() for step in ours[1:]) == ("episode" in arguments)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_single_envs_run_in_other_processes(method):
    makers = singles(2, opponents=["random", "heuristic", spec_of(Lowest)])
    theirs = AsyncVectorEnv(makers, context=method, autoreset_mode=AutoresetMode.SAME_STEP)
    try:
        assert_same_runs(run(theirs, 20, 0), run(SyncVectorEnv(makers, autoreset_mode=AutoresetMode.SAME_STEP), 20, 0))
    finally:
        theirs.close()


def test_rewards_add_up_to_each_recorded_game(tmp_path):
    envs = make_vec(16, episode="game", rules=Rules(target_score=20), record=tmp_path / "games.jsonl")
    envs.reset(seed=0)
    earned, finished = np.zeros(16), []
    for _ in range(70):
        _, rewards, terminated, _, _ = envs.step(envs.sample_actions())
        earned += rewards
        finished += earned[terminated].tolist()
        earned[terminated] = 0
    saved = list(read_games(tmp_path / "games.jsonl"))
    assert {game.players.index("learner") for game in saved} == {0, 1, 2, 3}
    assert max(len(game.hands) for game in saved) > 1
    recorded = [margin(game, game.players.index("learner")) for game in saved]
    assert sorted(finished) == pytest.approx(sorted(recorded), abs=1e-3)


def test_new_opponents_wait_for_each_games_next_episode(tmp_path):
    envs = make_vec(2, opponents=Lowest(), seat=0, rules=Rules(pass_offsets=[1]), record=tmp_path / "games.jsonl")
    envs.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeits"):  # Puts the second game a step behind the first.
        envs.step([envs.action_masks()[0].argmax(), 52])
    envs.set_opponents(Highest())
    for step in range(32):
        envs.step(envs.action_masks().argmax(axis=1))
        if step == 14:  # The first game has just restarted.
            envs.set_opponents("random")
    saved = list(read_games(tmp_path / "games.jsonl"))
    assert [game.players[1] for game in saved] == ["Lowest", "Lowest", "Highest", "random"]
    assert [styles(game.hands[0])[1] for game in saved] == ["low", "low", "high", "other"]


def test_an_opponent_is_asked_for_all_its_seats_in_one_batch():
    opponent = Batched()
    make_vec(8, opponents=opponent, seat=3).reset(seed=0, options={"pass_offset": 1})
    assert opponent.batches == [8] * 9


def test_a_checkpoint_can_be_the_opponent(tmp_path):
    folder = hearts_agents.train(hands=200, out=tmp_path / "run", threads=1)
    envs = make_vec(8, opponents=[folder, "heuristic", folder], seat=0)
    twin = pickle.loads(pickle.dumps(envs))
    ours = run(envs, 16, seed=0)
    assert np.any([step[2] for step in ours[1:]], axis=0).all()
    assert_same_runs(ours, run(twin, 16, seed=0))
    with pytest.raises(HeartsError):
        make_vec(8, opponents=folder, rules="three_player")


def test_only_the_game_with_an_illegal_action_forfeits():
    envs = make_vec(3)
    envs.reset(seed=0)
    twin, actions = copy.deepcopy(envs), envs.sample_actions()
    with pytest.warns(UserWarning, match="game 1: .* has no moon"):
        observations, rewards, terminated, _, infos = envs.step([actions[0], 52, actions[2]])
    assert rewards.tolist() == [0, -27, 0]
    for flags in (terminated, infos["illegal"], infos["final_info"]["illegal"], infos["_final_obs"]):
        assert flags.tolist() == [False, True, False]
    assert observations["action_mask"].any(axis=1).all()
    np.testing.assert_array_equal(observations["observation"][::2], twin.step(actions)[0]["observation"][::2])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda actions: [*actions[:2], 52], "game 2: .* has no moon"),
        (lambda actions: [*actions[:2], 64], "game 2: 64 is not an action"),
        (lambda actions: [*actions[:2], -1], "game 2: -1 is not an action"),
        (lambda actions: actions[:2], "expected 3 whole numbers"),
        (lambda actions: actions.astype(float), "expected 3 whole numbers"),
    ],
)
def test_refused_actions_move_no_game(spoil, cause):
    envs = make_vec(3, on_illegal="raise")
    envs.reset(seed=0)
    twin, actions = pickle.loads(pickle.dumps(envs)), envs.sample_actions()
    with pytest.raises(IllegalActionError, match=cause):
        envs.step(spoil(actions))
    assert data_equivalence(envs.step(actions), twin.step(actions), exact=True)


def test_options_serve_all_games_or_each():
    envs, deal = make_vec(2), [range(13 * suit, 13 * suit + 13) for suit in range(4)]
    with pytest.raises(HeartsError, match="call reset"):
        envs.step([0, 0])
    envs.reset(options={"deal": deal, "seat": 2, "pass_offset": 1})
    assert envs.view(0).hand == envs.view(1).hand == tuple(deal[2])
    envs.reset(options=[{"deal": deal, "seat": seat, "pass_offset": 1} for seat in (3, 1)])
    assert [envs.view(game).hand for game in range(2)] == [tuple(deal[3]), tuple(deal[1])]
    with pytest.raises(HeartsError, match="each of 2 games, not 1"):
        envs.reset(options=[{}])


def test_arrays_are_fresh_and_games_differ():
    envs = make_vec(4, render_mode="ansi")
    first = envs.reset(seed=0)
    kept = copy.deepcopy(first)
    envs.step(envs.sample_actions())
    assert data_equivalence(first, kept, exact=True)
    assert len(set(envs.render())) == 4
