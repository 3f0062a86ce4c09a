"""The arguments and methods of Gymnasium's own vector envs, with `SyncVectorEnv` as the reference."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from adapters.seat_helpers import ENV_ID, make, make_vec
from hearts_env import HeartsError, IllegalActionError, Rules

SEEDS = [7, 8, 9]


def ours_and_theirs(mode, **arguments):
    arguments = {"seat": 1, "opponents": "random"} | arguments
    theirs = gymnasium.make_vec(ENV_ID, 3, "sync", {"autoreset_mode": mode}, **arguments)
    return make_vec(3, autoreset_mode=mode, **arguments), theirs


def run(envs, steps=40):
    """The lowest legal action, but for one forfeit. Without autoreset, finished games are reset by mask."""
    results, mode = [envs.reset(seed=SEEDS)], envs.metadata["autoreset_mode"]
    for step in range(steps):
        actions = np.argmax(envs.unwrapped.call("action_masks"), axis=1)
        if step == 2 and mode is not AutoresetMode.SAME_STEP:  # There ours shows `illegal` outside `final_info` too.
            actions[1] = 53
        results.append(envs.step(actions))
        over = results[-1][2] | results[-1][3]
        if over.any() and mode is AutoresetMode.DISABLED:
            results.append(envs.reset(options={"reset_mask": over}))
    return results


@pytest.mark.filterwarnings("ignore:an illegal action")
@pytest.mark.parametrize("limit", [None, 5, 13])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_every_autoreset_mode_and_step_limit_equals_gymnasiums(mode, limit):
    ours, theirs = (run(wrappers.DictInfoToList(envs)) for envs in ours_and_theirs(mode, max_episode_steps=limit))
    np.testing.assert_equal(ours, theirs)
    assert any(step[3].any() for step in ours if len(step) == 5) == (limit is not None)


@pytest.mark.filterwarnings("ignore:an illegal action", "ignore:overflow", "ignore:.*precision lowered")
@pytest.mark.parametrize(
    ("shape", "wrap"),
    [
        ("flat", wrappers.NormalizeObservation),
        ("flat", lambda envs: wrappers.DtypeObservation(envs, np.float64)),
        ("flat", lambda envs: wrappers.RescaleObservation(envs, -1.0, 1.0)),
        ("dict", wrappers.FlattenObservation),
        ("dict", lambda envs: wrappers.FilterObservation(envs, ["observation"])),
    ],
)
def test_observation_wrappers_work_with_next_step_restarts(shape, wrap):
    pair = ours_and_theirs(AutoresetMode.NEXT_STEP, observation_format=shape)
    ours, theirs = ([step[:-1] for step in run(wrap(envs), 20)] for envs in pair)
    np.testing.assert_equal(ours, theirs)


def test_a_finished_game_ignores_its_action_until_it_has_restarted():
    envs = make_vec(4, autoreset_mode="next-step", on_illegal="raise")
    envs.reset(seed=0, options=[{"pass_offset": offset} for offset in (0, 1, 1, 1)])
    for _ in range(13):
        terminated = envs.step(envs.sample_actions())[2]
    actions = envs.sample_actions()
    assert (terminated.tolist(), actions[0], envs.action_masks()[0].any()) == ([True, False, False, False], 0, False)
    with pytest.raises(IllegalActionError, match=r"game 2: .* has no moon"):
        envs.step([-1, actions[1], 53, actions[3]])
    _, rewards, terminated, _, infos = envs.step([-1, *actions[1:]])
    assert (rewards[0], terminated.any(), infos["action_mask"][0].any()) == (0, False, True)


def test_without_autoreset_a_finished_game_must_be_reset():
    envs, options = make_vec(2, autoreset_mode="Disabled", max_episode_steps=1), {"reset_mask": [True, False]}
    with pytest.raises(HeartsError, match=r"call reset\(\) first"):
        envs.reset(options=options)
    envs.reset(seed=0)
    envs.step(envs.sample_actions())
    assert envs.reset(options=options | {"seat": 3})[1]["seat"][0] == 3
    with pytest.raises(IllegalActionError, match="game 1 is over"):
        envs.step(envs.sample_actions())
    infos = envs.reset(options={"reset_mask": np.array([0, 1], np.int8), "seat": 2})[1]
    assert (infos["seat"].tolist(), infos["_seat"].tolist(), infos["_seat"].dtype) == ([3, 2], [False, True], bool)
    for mask in ([False, False], [1, 0], [True], None, [[True], False]):
        with pytest.raises(HeartsError, match="reset_mask must be 2 booleans"):
            envs.reset(options={"reset_mask": mask})


def test_arguments_survive_a_spec_and_belong_to_one_env():
    house = Rules(target_score=50, card_points={"JD": -10})
    arguments = {"autoreset_mode": "NextStep", "max_episode_steps": 9, "copy": False, "observation_mode": "same"}
    envs = gymnasium.make_vec(EnvSpec.from_json(make_vec(2, rules=house.to_dict(), **arguments).spec.to_json()))
    assert (envs.num_envs, envs.rules, envs.max_episode_steps) == (2, house, 9)
    assert envs.autoreset_mode is envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert make_vec(2).metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


@pytest.mark.parametrize(
    "arguments", [{"autoreset_mode": "late"}, {"max_episode_steps": 0}, {"observation_mode": "other"}]
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(HeartsError, match=next(iter(arguments))):
        make_vec(2, **arguments)


def test_call_and_attributes_answer_for_each_game():
    ours, theirs = ours_and_theirs(AutoresetMode.SAME_STEP, render_mode="ansi")
    for envs in (ours, theirs):
        envs.call("set_opponents", "ducker")
        envs.set_attr("level", [1, 2, 3])
        envs.reset(seed=SEEDS)
    for name in ("action_masks", "state", "render"):
        np.testing.assert_equal(ours.call(name), theirs.call(name))
    for name in ("view", "rules", "level", "render_mode", "observation_space", "action_space", "state_space"):
        assert ours.get_attr(name) == theirs.get_attr(name)
    assert ours.action_space == theirs.action_space
    assert ours.get_attr("game")[2].view(1) == ours.view(2)


def test_what_cannot_be_called_or_set_says_so():
    envs = make_vec(2)
    with pytest.raises(AttributeError, match="did you mean 'action_masks'"):
        envs.call("action_mask")
    with pytest.raises(HeartsError, match="own reset"):
        envs.call("reset")
    for name, values, cause in [
        ("opponents", "random", "use set_opponents"),
        ("rules", "omnibus", "fixed when the env is made"),
        ("render_mode", ["ansi", None], "share one render_mode"),
        ("level", [1, 2, 3], "each of 2 games"),
    ]:
        with pytest.raises(HeartsError, match=cause):
            envs.set_attr(name, values)


@pytest.mark.parametrize("rules", ["standard", "cancellation"])
def test_the_state_is_the_learners_observation_and_then_the_hidden_cards(rules):
    envs, single = make_vec(3, rules=rules), make(rules=rules)
    with pytest.raises(HeartsError, match=r"call reset\(\) first"):
        envs.state()
    observations, infos = envs.reset(seed=0)
    single.reset(seed=0)
    states, layout = envs.state(), envs.layout
    assert states in envs.state_space
    assert single.state() in single.state_space == envs.single_state_space
    np.testing.assert_array_equal(states[0], single.state())
    np.testing.assert_array_equal(states[:, : layout.size], observations["observation"])
    for state, game, seat in zip(states, envs.get_attr("game"), infos["seat"], strict=True):
        to_the_left = game.view((seat + 1) % envs.rules.players).hand
        assert state[layout.slices["hidden_hands"]][:52].tolist() == np.bincount(to_the_left, minlength=52).tolist()
