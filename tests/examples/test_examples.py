"""Each example trains briefly while the env saves its games. What the learner stored must match those records.

Reading a record replays every move through the rules. The libraries are imported inside the tests, so that this file
is collected without them.
"""

import functools
import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import hearts_agents
import hearts_env
from adapters.seat_helpers import ENV_ID, margin
from hearts_env.records import read_games

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.examples, pytest.mark.filterwarnings("error:an illegal action")]


@pytest.fixture(autouse=True)
def record(tmp_path, monkeypatch):
    path = tmp_path / "games.jsonl"
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setitem(gymnasium.spec(ENV_ID).kwargs, "record", path)
    monkeypatch.setattr(hearts_env, "env", functools.partial(hearts_env.env, record=path))
    return path


@pytest.fixture
def without_ray(monkeypatch):
    ray = importlib.import_module("ray")
    assert not importlib.import_module("ray._private.auto_init_hook").enable_auto_connect
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("something tried to start Ray"))
    yield
    assert not ray.is_initialized()


def spy(monkeypatch, owner, name, look):
    """Show `look` the arguments of each call, before it is made."""
    original = getattr(owner, name)

    def spied(*arguments, **keywords):
        look(*arguments, **keywords)
        return original(*arguments, **keywords)

    monkeypatch.setattr(owner, name, spied)


def learners_margins(record):
    return [margin(game, game.players.index("learner")) for game in read_games(record)]


def assert_legal(masks, actions):
    masks, actions = np.asarray(masks).reshape(-1, 54), np.asarray(actions).reshape(-1).astype(int)
    assert masks[np.arange(len(actions)), actions].all()
    assert masks.sum(axis=1).max() <= 13


def assert_same_rewards(stored, recorded):
    stored, recorded = (np.sort([reward for reward in rewards if abs(reward) > 1e-3]) for rewards in (stored, recorded))
    assert len(recorded) > 10
    np.testing.assert_allclose(stored, recorded, atol=1e-3)


def test_maskable_ppo(monkeypatch, record, tmp_path):
    example, stored, recorded = importlib.import_module("maskable_ppo"), [], []

    def look(model):
        buffer = model.rollout_buffer
        assert_legal(buffer.action_masks, buffer.actions)
        starts = np.vstack([buffer.episode_starts, model._last_episode_starts])
        for rewards, begins in zip(buffer.rewards.T * example.REWARD_SCALE, starts.T, strict=True):
            stored.extend(episode.sum() for episode in np.split(rewards, np.flatnonzero(begins))[1:-1])
        recorded.extend(-game.totals[game.players.index("learner")] for game in read_games(record))

    spy(monkeypatch, example.MaskablePPO, "train", look)
    model = example.main(minutes=1e-4, out=tmp_path / "model.zip")  # One rollout.
    assert_same_rewards(stored, recorded)
    # The saved model plays as its network does when that is made a checkpoint, equal cards and all.
    checkpoint = hearts_agents.save_checkpoint(model.policy.mlp_extractor.network, tmp_path / "model.safetensors")
    batch, agent = hearts_env.BatchEnv(200, seed=0), example.MaskablePPOAgent(tmp_path / "model.zip")
    batch.reset()
    assert (hearts_agents.BatchAgent(agent).act(batch) == hearts_agents.BatchAgent(checkpoint).act(batch)).all()


def test_maskable_ppos_agent_still_plays_an_mlp_on_the_summary(tmp_path):
    example = importlib.import_module("maskable_ppo")
    example.MaskablePPO("MlpPolicy", example.HeartsVecEnv(2)).save(tmp_path / "old.zip")
    agent = example.MaskablePPOAgent(tmp_path / "old.zip")
    assert hearts_agents.evaluate(agent, ["random"], deals=2).results[0].hands == 12


@pytest.mark.parametrize("shape", ["dict", "flat"])
def test_sb3_accepts_the_env(shape):
    from stable_baselines3.common.env_checker import check_env

    with pytest.warns(UserWarning, match="forfeits"):  # It plays unmasked.
        check_env(gymnasium.make(ENV_ID, observation_format=shape).unwrapped)


@pytest.mark.parametrize(
    ("method", "shape", "policy"), [("fork", "dict", "MultiInputPolicy"), ("spawn", "flat", "MlpPolicy")]
)
def test_maskable_ppo_in_subprocesses_with_a_change_of_opponents(record, method, shape, policy):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    arguments = {"observation_format": shape, "on_illegal": "raise", "record": record}
    envs = make_vec_env(
        f"hearts_env:{ENV_ID}",
        2,
        env_kwargs=arguments,
        vec_env_cls=SubprocVecEnv,
        vec_env_kwargs={"start_method": method},
    )
    try:
        model = MaskablePPO(policy, envs, n_steps=128, n_epochs=1, seed=0)
        envs.env_method("set_opponents", "ducker")
        model.learn(256)
    finally:
        envs.close()
    assert_same_rewards(model.rollout_buffer.rewards.ravel(), learners_margins(record))
    assert {name for game in read_games(record) for name in game.players} == {"learner", "ducker"}


def test_torchrl(monkeypatch, record, without_ray):
    example, minibatches = importlib.import_module("torchrl_ppo"), []
    spy(monkeypatch, example.ClipPPOLoss, "forward", lambda loss, decisions: minibatches.append(decisions.clone()))
    example.main(iterations=2, hands=2)
    for decisions in minibatches:
        assert_legal(decisions["action_mask"], decisions["action"])
    # Each decision's target is its own seat's margin, and every seat makes a quarter of a hand's decisions.
    targets = np.concatenate([decisions["value_target"].ravel() for decisions in minibatches]) * example.REWARD_SCALE
    recorded = [
        margin(game, seat)
        for game in read_games(record)
        for seat in range(4)
        for _ in range(len(game.hands[0].actions) // 4)
    ]
    assert_same_rewards(targets, recorded)


def test_tianshou(monkeypatch, record, without_ray):
    example, rewards = importlib.import_module("tianshou_ppo"), []

    def look(ppo, buffer, **_):
        batch, _ = buffer.sample(0)
        assert_legal(batch.obs.mask, batch.act)
        rewards.extend(batch.rew)

    spy(monkeypatch, example.PPO, "update", look)
    example.main(iterations=2, hands=24)
    assert_same_rewards(rewards, learners_margins(record))


def test_rllib(monkeypatch, record, without_ray):
    from ray.rllib.core.learner import Learner

    example, rewards, weights = importlib.import_module("rllib_ppo"), [], []

    def look(learner, episodes, **_):
        for episode in episodes:
            assert episode.is_terminated
            assert_legal(episode.get_observations()["action_mask"][:-1], episode.get_actions())
            rewards.append(episode.get_rewards().sum())

    spy(monkeypatch, Learner, "update", look)
    spy(
        monkeypatch,
        example.SingleAgentEnvRunner,
        "sample",
        lambda runner, **_: weights.append(runner.module.actor.bias.tolist()),
    )
    example.main(iterations=2, hands=16)
    assert weights[0] != weights[1]
    assert_same_rewards(rewards, learners_margins(record))


def test_own_agent():
    command = [sys.executable, "evaluate.py", "examples/own_agent.py:LowCard", "--against", "random", "--deals", "60"]
    printed = subprocess.run([*command, "--json"], cwd=ROOT, capture_output=True, check=True).stdout
    (result,) = json.loads(printed)["results"]
    assert result["margin"] > result["ci95"]


def test_the_manuals_code_runs(without_ray):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/integrations.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)
    assert len(names["decisions"]) in (52, 64)
    assert names["state"].is_terminal()
