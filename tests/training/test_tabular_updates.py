"""With a table for a network, the losses' minima are the papers' updates."""

from types import SimpleNamespace

import pytest
import torch
from torch import nn

from hearts_agents import MMD, NFSP
from hearts_agents.training.settings.config import checked_config


class Table(nn.Module):
    """An observation is the number of a state."""

    has_value = is_stochastic = False

    def __init__(self, *rows):
        super().__init__()
        self.table = nn.Parameter(torch.tensor(rows, dtype=torch.float64))

    def forward(self, observations, masks=None):
        return self.table[observations], torch.zeros(len(observations))

    def logits(self, observations, masks):
        return self.table[observations]


def minimise(algorithm, batch):
    weights = [each for each in algorithm.parameters() if each.requires_grad]
    optimizer = torch.optim.LBFGS(weights, max_iter=200, tolerance_change=1e-14, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        (found := algorithm.loss(batch)[0]).backward()
        return found

    optimizer.step(loss)


@pytest.mark.parametrize("magnet_rate", [0, 0.25])
def test_mmd_takes_the_papers_closed_form_step(magnet_rate):
    """The next policy is in proportion to (policy × magnet^(αη) × exp(ηq))^(1 / (1 + αη))."""
    alpha, eta = 0.3, 0.5
    policy, magnet = torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7] if magnet_rate else [1 / 3] * 3]).double()
    q = torch.tensor([-1.0, 0.5, 2.0]).double()
    q /= (policy @ q.square()).sqrt()  # As PPO scales advantages.
    config = checked_config({"entropy": alpha, "keep_fraction": 1, "clip": 10})
    mmd = MMD(Table(magnet.log().tolist()), config, kl_weight=1 / eta, magnet_rate=magnet_rate)
    mmd.network.table.data[0], states = policy.log(), torch.zeros(3, dtype=torch.long)
    batch = SimpleNamespace(
        inputs=(states,), observations=states, masks=torch.ones(3, 3, dtype=torch.bool), actions=torch.arange(3)
    )
    batch.logits, batch.log_probabilities = policy.log().expand(3, 3), policy.log()
    batch.advantages, batch.mean = (
        lambda _: q,
        lambda each: policy @ each.double(),
    )  # Each action as often as it is played.
    minimise(mmd, batch)

    def normalised(weights):
        return pytest.approx((weights / weights.sum()).tolist(), abs=1e-4)

    stepped = (policy * magnet ** (alpha * eta) * (eta * q).exp()) ** (1 / (1 + alpha * eta))
    assert mmd.network.table[0].softmax(0).tolist() == normalised(stepped)
    if magnet_rate:
        mmd.after_updates({})
        assert mmd.magnet.table[0].softmax(0).tolist() == normalised(magnet ** (1 - magnet_rate) * stepped**magnet_rate)


def test_nfsp_fits_the_bellman_target_and_the_frequencies_of_its_best_responses():
    nfsp = NFSP(Table([0.0, 0.0], [1.0, 4.0]), checked_config({}), eta=0.25, epsilon=0)
    masks = torch.ones(4, 2, dtype=torch.bool)

    class Decisions(SimpleNamespace):
        def __len__(self):
            return 4

    first = {"observations": torch.zeros(4, dtype=torch.long), "masks": masks}
    nfsp.reservoir.sample = lambda _: Decisions(**first, actions=torch.tensor([0, 0, 0, 1]))
    batch = Decisions(**first, actions=torch.tensor([0, 0, 1, 1]), rewards=torch.tensor([1.0, 3.0, -1.0, -1.0]))
    batch.terminal = torch.tensor([True, True, False, True])
    batch.next = SimpleNamespace(observations=torch.ones(4, dtype=torch.long), masks=masks)
    minimise(nfsp, batch)
    assert nfsp.best_response.table[0].tolist() == pytest.approx([2, (3 - 1) / 2], abs=1e-4)
    assert nfsp.network.table[0].softmax(0).tolist() == pytest.approx([0.75, 0.25], abs=1e-4)

    turns = SimpleNamespace(
        draws=torch.tensor([0.2, 0.3]), masks=masks[:2], logits=lambda table: table.table[[0, 0]].float()
    )
    assert nfsp.act(turns).softmax(1)[:, 0].tolist() == pytest.approx([1, 0.75], abs=1e-4)

    stored, nfsp.temperature = {}, 0.5  # The action values differ by 1.
    turns.store, smooth = stored.update, torch.tensor(2.0).sigmoid().item()
    assert nfsp.act(turns).softmax(1)[0, 0].item() == pytest.approx(smooth, abs=1e-4)
    stored["response"] = stored["response"].detach().repeat(2, 1).double()
    nfsp.reservoir.sample = lambda _: Decisions(**first, stored=stored)
    minimise(nfsp, batch)
    assert nfsp.network.table[0].softmax(0)[0].item() == pytest.approx(smooth, abs=1e-4)
