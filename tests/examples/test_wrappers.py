"""The wrappers and tools that people stack on the envs, on the real libraries.

They are imported inside the tests, so that this file is collected without them.
"""

import gymnasium
import numpy as np
import pytest
import torch
from pettingzoo.utils import wrappers

from adapters.seat_helpers import ENV_ID, make_vec, margin
from hearts_env import Rules, env, parallel_env
from hearts_env.records import read_games

pytestmark = [pytest.mark.examples, pytest.mark.filterwarnings("error:an illegal action")]


def play_by_the_mask_in_info(wrapped):
    """Returns what each seat was paid, and the last observation."""
    paid = dict.fromkeys(wrapped.possible_agents, 0.0)
    if hasattr(wrapped.unwrapped, "agent_iter"):
        wrapped.reset(seed=0)
        for agent in wrapped.agent_iter():
            observation, reward, terminated, _, info = wrapped.last()
            assert observation in wrapped.observation_space(agent)
            paid[agent] += reward
            wrapped.step(None if terminated else info["action_mask"].argmax())
        return list(paid.values()), observation
    _, infos = wrapped.reset(seed=0)
    while wrapped.agents:
        seen, rewards, _, _, infos = wrapped.step({agent: infos[agent]["action_mask"].argmax() for agent in infos})
        assert all(seen[agent] in wrapped.observation_space(agent) for agent in seen)
        paid = {agent: paid[agent] + rewards[agent] for agent in paid}
    return list(paid.values()), seen["player_0"]


def assert_plays_a_hand(wrapped, size):
    paid, observation = play_by_the_mask_in_info(wrapped)
    assert wrapped.unwrapped.game.done
    assert paid == pytest.approx([margin(wrapped.unwrapped.game, seat) for seat in range(4)], abs=1e-4)
    assert observation.shape == (size,)


@pytest.mark.parametrize("make", [env, parallel_env])
def test_supersuits_observation_wrappers(make):
    import supersuit

    padded = supersuit.pad_action_space_v0(supersuit.pad_observations_v0(make(observation_format="flat")))
    assert_plays_a_hand(supersuit.frame_stack_v1(supersuit.dtype_v0(padded, np.float64), 3), 3 * 481)


def test_pettingzoos_wrappers():
    aec = wrappers.TerminateIllegalWrapper(env(observation_format="flat"), -27)
    aec = wrappers.AgentIndicatorV1(wrappers.PadObservationsV1(wrappers.FrameStackV3(aec, 2)))
    assert_plays_a_hand(wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(aec)), 2 * 481 + 4)
    parallel = wrappers.PadObservationsParallelV1(wrappers.FrameStackV3(parallel_env(observation_format="flat"), 2))
    assert_plays_a_hand(wrappers.AgentIndicatorParallelV1(parallel), 2 * 481 + 4)


@pytest.mark.parametrize("processes", [0, 2])
def test_supersuits_tables_get_deals_of_their_own(processes):
    import supersuit

    tables = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(parallel_env()), 4, processes)
    try:
        observations, ended = tables.reset()[0], 0
        for _ in range(70):  # Into each table's second hand.
            assert len({table.tobytes() for table in observations["observation"].reshape(4, -1)}) == 4
            observations, _, terminated, _, _ = tables.step(observations["action_mask"].argmax(axis=1))
            ended += int(terminated.sum())
        assert ended == 16
        np.testing.assert_equal(tables.reset(seed=3)[0], tables.reset(seed=3)[0])
    finally:
        tables.close()


def test_supersuits_copies_of_the_gymnasium_env_get_deals_of_their_own():
    import supersuit

    observations, _ = supersuit.gym_vec_env_v0(gymnasium.make(ENV_ID, seat=0), 4).reset()
    assert len({row.tobytes() for row in observations["observation"]}) == 4


@pytest.mark.filterwarnings("ignore:`.*` is (set to None|not provided)")
def test_minari_records_house_rules_and_recovers_the_env(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    house = Rules(target_score=50, card_points={"JD": -10})
    collector = minari.DataCollector(gymnasium.make(ENV_ID, rules=house.to_dict(), opponents="random"))
    observation, terminated = collector.reset(seed=4)[0], False
    while not terminated:
        observation, _, terminated, _, _ = collector.step(observation["action_mask"].argmax())
    collector.create_dataset("hearts/lowest-v0")

    dataset = minari.load_dataset("hearts/lowest-v0", download=False)
    (episode,), recovered = dataset.iterate_episodes(), dataset.recover_environment()
    assert recovered.unwrapped.rules == house
    recovered.reset(seed=4)
    steps = [recovered.step(action) for action in episode.actions]
    np.testing.assert_array_equal([step[0]["observation"] for step in steps], episode.observations["observation"][1:])
    assert [step[1] for step in steps] == episode.rewards.tolist()


@pytest.mark.parametrize("mode", ["NextStep", "Disabled"])
def test_numpy_to_torch(mode, tmp_path):
    from gymnasium.wrappers.vector import NumpyToTorch

    envs = NumpyToTorch(make_vec(3, autoreset_mode=mode, seat=0, record=tmp_path / "games.jsonl"))
    observations, paid = envs.reset(seed=0)[0], []
    for _ in range(40):
        observations, rewards, terminated, _, _ = envs.step(observations["action_mask"].argmax(dim=1))
        paid += rewards[terminated].tolist()
        if mode == "Disabled" and terminated.any():
            observations, _ = envs.reset(options={"reset_mask": terminated})
    assert len(paid) >= 6
    assert paid == pytest.approx([margin(game, 0) for game in read_games(tmp_path / "games.jsonl")], abs=1e-4)


@pytest.mark.parametrize(("mode", "shape"), [("Disabled", "dict"), ("SameStep", "flat")])
def test_torchrls_gym_wrapper(mode, shape, tmp_path, recwarn):
    from tensordict.nn import TensorDictModule
    from torchrl.envs import GymWrapper

    native = make_vec(3, autoreset_mode=mode, observation_format=shape, seat=0, record=tmp_path / "games.jsonl")
    envs = GymWrapper(native, categorical_action_encoding=True)
    # With same-step restarts, TorchRL has just tried unmasked actions to learn the infos' shapes.
    assert any("forfeits" in str(warning.message) for warning in recwarn) == (mode == "SameStep")
    envs.set_seed(0)
    lowest = TensorDictModule(lambda mask: mask.argmax(dim=-1), ["action_mask"], ["action"])
    rollout = envs.rollout(40, lowest, break_when_any_done=False)
    after = rollout["next"].permute(1, 0)  # By step, as the games were saved.
    ends = after[after["done"].squeeze(-1)]
    saved = list(read_games(tmp_path / "games.jsonl"))
    assert len(saved) >= 6
    assert ends["reward"].flatten().tolist() == pytest.approx([margin(game, 0) for game in saved], abs=1e-4)
    # The last observation is the finished hand's, not the next one's.
    assert torch.all(ends["observation"][:, native.layout.slices["played"]].sum(dim=1) == 52)
