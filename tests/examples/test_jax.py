"""On a CPU, JAX takes an aligned array without copying it, and computes after the call has returned."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from env.test_kept_arrays import assert_kept_arrays_stay
from hearts_env import BatchEnv

pytestmark = pytest.mark.examples


def test_jax_arrays_keep_a_step():
    import jax

    observation = BatchEnv(130, seed=0).reset().observation
    assert jax.device_put(observation).unsafe_buffer_pointer() == observation.ctypes.data
    for hold in (jax.device_put, jax.numpy.asarray, jax.numpy.from_dlpack):
        assert_kept_arrays_stay(hold)


def test_a_jitted_function_reads_the_step_that_it_was_given():
    import jax

    weights = np.random.default_rng(0).normal(size=(481, 481)).astype(np.float32)
    slow = jax.jit(lambda seen: ((seen @ weights @ weights).sum(), seen.sum(axis=1)))
    batch, results = BatchEnv(1024, seed=0), []
    batch.reset()
    for _ in range(20):
        observation = batch.step(batch.sample_actions()).observation
        results.append((slow(observation)[1], observation.sum(axis=1)))
    for computed, expected in results:
        np.testing.assert_allclose(computed, expected, atol=1e-3)


def test_a_jax_learner_learns_to_beat_random_play(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    example = importlib.import_module("jax_ppo")
    for name, value in {"STEPS": 18, "MINIBATCHES": 2, "WIDTH": 64}.items():
        monkeypatch.setattr(example, name, value)
    agent, batch, margin = example.train(60, rules="mini"), BatchEnv(6000, "mini", seed=0, restart=False), 0.0
    step = batch.reset()
    while not step.done.all():
        log_policy = np.asarray(example.forward(agent.layers, step.observation, step.action_mask)[0])
        assert agent.act(batch.view(0)) == log_policy[0].argmax()
        step = batch.step(np.where(step.seat == 0, batch.draw_actions(np.exp(log_policy)), batch.sample_actions()))
        margin += step.rewards[:, 0].mean()
    assert margin > 0.35  # Untrained, it draws evenly and makes 0.
