"""What a seed, or an environment pickled by the first release, plays out. Neither the digests nor the files change."""

import gzip
import hashlib
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from hearts_env import BatchEnv, Rules

PICKLED = Path(__file__).with_name("pickled_1")


def digest(arrays):
    return hashlib.sha256(b"".join(np.asarray(array, float).tobytes() for array in arrays)).hexdigest()[:12]


def batch_arrays(batch):
    for _ in range(230):
        actions = batch.sample_actions()
        yield from (actions, *batch.step(actions), batch.final_observations())


def vector_arrays(envs):
    for _ in range(60):
        observations, *outcome, infos = envs.step(envs.sample_actions())
        yield from (*observations.values(), *outcome, infos["seat"], infos["totals"], infos["action_mask"])
        for final in infos.get("final_obs", ()):
            yield from (final or {}).values()
        yield from infos.get("final_info", {}).values()


def aec_arrays(env):
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        yield from (*observation.values(), reward, int(agent[-1]))
        env.step(None if terminated or truncated else observation["action_mask"].argmax())


def single_arrays(env):
    for _ in range(60):
        observation, reward, terminated, _, info = env.step(env.action_masks().argmax())
        yield from (*observation.values(), reward, info["seat"])
        if terminated:
            env.reset()


def unpickled(name):
    return pickle.loads(gzip.decompress((PICKLED / f"{name}.pickle.gz").read_bytes()))


def seeded_arrays(preset):
    rules = Rules.preset(preset, max_hands=2)
    for arguments in [("hand", "margin", "summary"), ("game", "trick", "history")]:
        batch = BatchEnv(21, rules, *arguments)
        batch.reset(5)
        yield from batch_arrays(batch)
        keywords = dict(zip(("episode", "reward", "observation"), arguments, strict=True))
        envs = gymnasium.make_vec("hearts_env/Hearts-v0", 21, rules=rules, opponents="heuristic", **keywords)
        envs.reset(seed=5)
        yield from vector_arrays(envs)


SEEDED = {
    "standard": "510ca9a39958",
    "casual": "dde9a490a8f1",
    "three_player": "c8a3a8c41135",
    "five_player": "987371959c9f",
    "omnibus": "8896183422f2",
    "black_maria": "77032afd0d0a",
    "cancellation": "38a55fdc3362",
    "openspiel": "6708cac493c6",
}


@pytest.mark.parametrize("preset", SEEDED)
def test_a_seed_plays_out_as_it_always_has(preset):
    assert digest(seeded_arrays(preset)) == SEEDED[preset]


@pytest.mark.parametrize(
    ("name", "play", "expected"),
    [
        ("batch", batch_arrays, "561fe22bfcbf"),
        ("vector", vector_arrays, "168dd17b8105"),
        ("aec", aec_arrays, "dcad8cb50e2a"),
        ("single", single_arrays, "0c6df75ec381"),
    ],
)
def test_a_pickle_from_the_first_release_carries_on(name, play, expected):
    assert digest(play(unpickled(name))) == expected


def test_a_single_env_and_a_list_of_seeds_play_out_as_they_always_have():
    env = gymnasium.make("hearts_env/Hearts-v0", opponents="random").unwrapped
    envs = gymnasium.make_vec("hearts_env/Hearts-v0", 3, opponents="random")
    env.reset(seed=5)
    envs.reset(seed=[4, 0, 9])
    assert (digest(single_arrays(env)), digest(vector_arrays(envs))) == ("c3902c2a9897", "866ea388c1e2")


def parallel_arrays(env):
    while env.agents:
        observations = env.step(dict.fromkeys(env.agents, env.game.legal_actions()[0]))[0]
        yield from observations["player_0"].values()


@pytest.mark.parametrize(
    ("name", "play"),
    [("aec", aec_arrays), ("parallel", parallel_arrays), ("single", single_arrays), ("vector", vector_arrays)],
)
def test_a_pickle_that_the_first_release_never_reset_gets_deals_of_its_own(name, play):
    def played(seed):
        env = unpickled("never_reset")[name]
        env.reset(seed=seed)
        return digest(play(env))

    assert played(None) != played(None)
    assert played(5) == played(5)


def test_a_vector_env_from_the_first_release_has_todays_members():
    envs = unpickled("vector")
    assert envs.state() in envs.state_space
    assert envs.get_attr("autoreset_mode")[0] is gymnasium.vector.AutoresetMode.SAME_STEP
