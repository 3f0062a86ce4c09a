"""The baselines' losses and exploration, against values worked out by hand."""

import math
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from hearts_agents import DMC, DQN, MMD
from hearts_agents.algorithms.q_values import epsilon_greedy
from hearts_agents.neural.network import ILLEGAL_LOGIT
from hearts_agents.training.settings.config import checked_config

MASKS = torch.tensor([[True, True, False]] * 2)
POSITIONS = {"observations": torch.zeros(2, 1), "masks": MASKS}


class Constant(nn.Module):
    """Its action values are 1 and 3 everywhere, and the third action is illegal."""

    has_value, is_stochastic = True, False

    def __init__(self):
        super().__init__()
        self.scores = nn.Parameter(torch.tensor([5.0, 7.0, 100.0]))

    def forward(self, observations, masks):
        return self.logits(observations, masks), torch.full((len(masks),), 2.0)

    def logits(self, observations, masks):
        return self.scores.masked_fill(~masks, ILLEGAL_LOGIT)


def test_epsilon_greedy_spreads_its_chance_over_the_legal_actions():
    chances = epsilon_greedy(Constant().logits(**POSITIONS), MASKS, 0.2).softmax(1)
    assert chances[0].tolist() == pytest.approx([0.1, 0.9, 0])


def test_dmc_regresses_the_chosen_value_on_the_return():
    batch = SimpleNamespace(**POSITIONS, actions=torch.tensor([0, 1]), returns=torch.tensor([2.0, 0.0]))
    assert DMC(Constant(), checked_config({})).loss(batch)[0].item() == pytest.approx((1 + 9) / 2)


@pytest.mark.parametrize(("double", "future"), [(False, 6), (True, -2)])
def test_dqn_bootstraps_from_the_target_unless_the_decision_is_the_last(double, future):
    dqn = DQN(Constant(), checked_config({"gamma": 0.5}), tau=0.25, double=double)
    dqn.target.scores[:2] = torch.tensor([9.0, 1.0])  # Values of 6 and −2: it prefers the other action.
    batch = SimpleNamespace(**POSITIONS, actions=torch.tensor([0, 1]), rewards=torch.tensor([1.0, -1.0]))
    batch.terminal, batch.next = torch.tensor([False, True]), SimpleNamespace(**POSITIONS)
    assert dqn.loss(batch)[0].item() == pytest.approx(((1 + 0.5 * future - 1) ** 2 + (-1 - 3) ** 2) / 2)
    dqn.after_updates({})
    assert dqn.target.scores.tolist() == pytest.approx([8, 2.5, 100])


def test_mmd_adds_the_reverse_kl_from_the_policy_that_acted():
    mmd = MMD(Constant(), checked_config({"entropy": 0.1}), kl_weight=2)
    acted = SimpleNamespace(logits=torch.tensor([[0, 0, ILLEGAL_LOGIT]]), mean=torch.mean)
    penalty, _ = mmd.regulariser(acted, torch.tensor([[math.log(3), 0, ILLEGAL_LOGIT]]).log_softmax(1))
    entropy = -0.75 * math.log(0.75) - 0.25 * math.log(0.25)
    assert penalty.item() == pytest.approx(2 * (0.75 * math.log(1.5) + 0.25 * math.log(0.5)) - 0.1 * entropy)
