"""Learning from a sample of the decisions must change the gradient's noise, and not its mean."""

import numpy as np
import pytest
import torch

from gpu_checks import Plain
from hearts_agents import PPO
from hearts_agents.algorithms.ppo import priority_sample
from hearts_agents.training.settings.config import checked_config
from hearts_env import HeartsError
from training_kit import first_batch


@pytest.mark.parametrize("fraction", [0.3, 0.6, 1])
def test_each_rows_weight_is_one_on_average(fraction):
    torch.manual_seed(0)
    priorities, total = torch.tensor([1, 1, 2, 2, 3, 3, 5, 8, 13, 1000.0]), torch.zeros(10)
    for _ in range(4000):
        rows, weights = priority_sample(priorities, fraction)
        assert len(rows) == round(10 * fraction)
        total[rows] += weights
    assert (total / 4000).tolist() == pytest.approx([1] * 10, abs=0.25 if fraction < 1 else 0)


def test_the_filtered_gradient_is_the_whole_ones_on_average(tmp_path):
    batch, network, _ = first_batch(tmp_path, network=Plain)

    def gradient(fraction):
        loss, _ = PPO(network, checked_config({"keep_fraction": fraction})).loss(batch)
        return torch.cat([each.flatten() for each in torch.autograd.grad(loss, list(network.parameters()))])

    torch.manual_seed(0)
    whole, sampled = gradient(1), torch.stack([gradient(0.3) for _ in range(200)])
    assert (sampled - whole).norm(dim=1).mean() > 0.16 * whole.norm()  # No single sample would pass the next check.
    assert (sampled.mean(0) - whole).norm() < 0.08 * whole.norm()


def test_bfloat16_rounds_the_gradient_and_no_more(tmp_path):
    batch, network, _ = first_batch(tmp_path)

    def gradient(precision):
        loss, _ = PPO(network, checked_config({"keep_fraction": 1, "precision": precision})).loss(batch)
        found = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)
        return torch.cat([each.flatten() for each in found])

    exact = gradient("float32")
    assert 1e-4 < (gradient("bfloat16") - exact).norm() / exact.norm() < 0.05


@pytest.mark.parametrize("settings", [{}, {"network": Plain}])
def test_a_batchs_values_are_those_of_the_critic_that_played(settings, tmp_path):
    batch, network, replay = first_batch(tmp_path, **settings)
    torch.testing.assert_close(batch.values, network(*batch.inputs)[1], atol=1e-5, rtol=1e-4)
    with pytest.raises(HeartsError, match="a replay buffer's batch has no values"):
        _ = replay.sample(4).values


def test_values_that_were_not_kept_are_refused(tmp_path):
    with pytest.raises(HeartsError, match="values_in_play"):
        _ = first_batch(tmp_path, keep_fraction=1)[0].values


@pytest.mark.parametrize("rows", [torch.tensor([9, 3, 3]), np.array([9, 3, 200]), slice(5, 20, 5)])
def test_taken_rows_hold_what_the_whole_batch_does(rows, tmp_path):
    batch = first_batch(tmp_path)[0]
    before, _, after = batch.take(rows), batch.states, batch.take(rows, torch.tensor([1.0, 1.0, 2.0]))
    for field in ("states", "masks", "actions", "seats", "logits", "values", "returns", "terminal"):
        for taken in (before, after):
            assert torch.equal(getattr(taken, field), getattr(batch, field)[rows]), field
    numbers = torch.tensor([0.0, 4.0, 8.0])
    assert (before.mean(numbers), after.mean(numbers)) == (4, 5)
    with pytest.raises(HeartsError, match="advantages needs whole hands"):
        after.advantages(numbers)
    with pytest.raises(HeartsError, match=r"mean needs numbers with one for each decision, \[3\], not \[3, 1\]"):
        after.mean(numbers[:, None])
