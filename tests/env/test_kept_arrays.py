"""Arrays that an environment has handed out never change."""

import copy

import numpy as np
import pytest
import torch

from adapters.seat_helpers import make, make_vec
from hearts_agents import BatchAgent
from hearts_env import BatchEnv, env, parallel_env

HOLDERS = {
    "array": lambda array: array,
    "slice": lambda array: array[1:][::2],
    "subclass": lambda array: array.view(np.recarray),
    "strides": lambda array: np.lib.stride_tricks.as_strided(array),
    "memoryview": memoryview,
    "bytes": lambda array: np.frombuffer(array, np.uint8),
    "from_numpy": lambda array: torch.from_numpy(array)[1:].detach(),
    "as_tensor": torch.as_tensor,
    "dlpack": torch.from_dlpack,
}


def every_kind_of_step(batch):
    yield batch.reset()
    for _ in range(2):
        for _ in range(8):
            yield batch.step(batch.sample_actions())
        yield batch.last()
        BatchAgent("heuristic").play_out(batch)
        yield batch.last()
    yield batch.reset()


def assert_kept_arrays_stay(hold, threads=1):
    """One field at a time, so that holding one cannot be what saves another."""
    for field in range(6):
        batch, kept = BatchEnv(130, reward="trick", seed=0, threads=threads), []
        for step in every_kind_of_step(batch):
            held = hold(step[field])
            kept.append((held, np.asarray(held).tobytes()))
        batch.close()
        assert len({before for _, before in kept}) > 1 or field == 5
        assert all(np.asarray(held).tobytes() == before for held, before in kept)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("holder", HOLDERS)
def test_whatever_shares_a_steps_memory_keeps_it(holder, threads):
    assert_kept_arrays_stay(HOLDERS[holder], threads)


def test_observations_that_nobody_holds_are_recycled():
    batch, places, taken = BatchEnv(64, seed=0), set(), []
    step = batch.reset()
    for _ in range(20):
        step = batch.step(batch.sample_actions())
        places.add(step.observation.ctypes.data)
        taken.append((step.rewards, np.empty_like(step.observation.base)))  # So that `malloc` cannot be the recycler.
    assert len(places) == 2


def test_a_change_to_an_arrays_flags_is_the_callers_own():
    batch = BatchEnv(4, seed=0)
    seen = batch.reset().observation
    seen.flags.writeable = False
    del seen
    assert batch.step(batch.sample_actions()).observation.flags.writeable


def aec_results(table):
    table.reset(seed=0)
    for _ in range(52):
        yield table.last(), table.state()
        table.step(table.game.legal_actions()[0])


def parallel_results(table):
    yield table.reset(seed=0)
    while table.agents:
        yield table.step(dict.fromkeys(table.agents, table.game.legal_actions()[0])), table.state()


def single_results(table):
    yield table.reset(seed=0)
    for _ in range(13):
        yield table.step(table.action_masks().argmax()), table.state(), table.action_masks()


def vector_results(tables):
    yield tables.reset(seed=0)
    for _ in range(20):
        *arrays, infos = tables.step(actions := tables.sample_actions())
        yield arrays, infos | {"final_obs": list(infos.get("final_obs", ()))}, actions, tables.state()


@pytest.mark.parametrize("shape", ["dict", "flat"])
@pytest.mark.parametrize(
    ("maker", "results"),
    [
        (env, aec_results),
        (parallel_env, parallel_results),
        (make, single_results),
        (lambda **options: make_vec(3, **options), vector_results),
        (lambda **options: make_vec(3, autoreset_mode="NextStep", **options), vector_results),
    ],
)
def test_the_other_environments_write_over_nothing(maker, results, shape):
    kept = [(result, copy.deepcopy(result)) for result in results(maker(observation_format=shape).unwrapped)]
    assert len(kept) > 13
    np.testing.assert_equal(*zip(*kept, strict=True))
