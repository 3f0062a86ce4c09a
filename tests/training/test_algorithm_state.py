"""What an algorithm holds comes back when its run is resumed, or is refused while there is nothing to lose."""

import copy
import dataclasses
import datetime
import enum
import itertools
import random
import threading
from collections import Counter, defaultdict, deque
from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch import nn

import hearts_agents
from hearts_agents import PPO
from hearts_env import BatchEnv, HeartsError
from training_kit import same_weights, train


class Note(NamedTuple):
    entropy: float
    returns: torch.Tensor


@dataclasses.dataclass(slots=True)
class Tally:
    total: float = 0.0


class Phase(enum.Enum):
    EARLY, LATE = 1, 2


class Generators:
    def __init__(self):
        self.new, self.old = np.random.Generator(np.random.Philox(0)), np.random.RandomState(0)
        self.plain, self.torchs = random.Random(0), torch.Generator().manual_seed(0)

    def draw(self, count):
        drawn = self.new.random(count)[-1] + self.old.rand() + self.plain.random()
        return drawn + torch.rand(1, generator=self.torchs).item()


class Hoarder(PPO):
    """Each thing that it holds has a part in its loss."""

    def __init__(self, network, config):
        super().__init__(network, config)
        self.log_alpha, self.judge, self.head = torch.zeros(1, requires_grad=True), nn.Linear(1, 1), nn.LazyLinear(1)
        self.optimisers = {"own": torch.optim.Adam([self.log_alpha, *self.judge.parameters()], lr=0.1)}
        self.schedule = torch.optim.lr_scheduler.MultiStepLR(self.optimisers["own"], [1, 3], 0.5)
        self.generators, self.notes, self.tallies = Generators(), deque(maxlen=3), [Tally()] * 2
        self.seen, self.by_seat, self.phase = Counter(), defaultdict(lambda: defaultdict(float)), Phase.EARLY
        self.growing, self.snapshots, self.dropout = torch.zeros(1), [], nn.Dropout(0.0)
        self.teacher, self.scale = hearts_agents.BatchAgent("random", seed=0), np.float32(1)
        self.best, self.weigh, self.games = network.state_dict(), self.lightly, BatchEnv(2, seed=0)
        self.began, self.olds = datetime.datetime.now(), deque([copy.deepcopy(network).eval()])
        self.games.reset()

    def lightly(self):
        return 0.01

    def heavily(self):
        return 0.02

    def loss(self, batch):
        loss, metrics = super().loss(batch)
        self.optimisers["own"].zero_grad()
        (self.judge(batch.returns[:, None]).square().mean() + self.log_alpha.exp()).backward()
        self.optimisers["own"].step()
        self.notes.append(Note(metrics["policy/entropy"].item(), batch.returns[:2]))
        self.seen[len(batch) % 2, "rows"] += 1
        self.by_seat[0][len(batch) % 3] += 0.1
        self.games.step(self.games.sample_actions())
        parts = [
            *(self.generators.draw(len(batch)), self.teacher.act(self.games)[0], self.phase.value, self.scale),
            *(self.log_alpha.item(), self.judge.bias.item(), self.growing.sum().item(), self.dropout.p),
            *(note.entropy + note.returns.sum().item() for note in self.notes),
            *(max(self.seen.values()), max(self.by_seat[0].values()), *(tally.total for tally in self.tallies)),
            *(each.value.bias.item() for each in self.snapshots),
            *(self.best["value.bias"].item(), np.random.rand(), random.random()),  # noqa: NPY002
        ]
        fitted = (self.head(batch.observations)[:, 0] - batch.returns).square().mean()
        return loss + fitted + self.weigh() * float(sum(parts)) * metrics["policy/entropy"], metrics

    def after_updates(self, metrics):
        self.schedule.step()
        self.tallies[1:] = [Tally(self.tallies[1].total + 1), *self.tallies[1:]]
        self.growing, self.phase, self.scale = torch.cat([self.growing, torch.rand(1)]), Phase.LATE, self.scale * 2
        self.snapshots.append(copy.deepcopy(self.network).requires_grad_(False))
        self.dropout.p += 0.1
        if not self.progress:
            self.best, self.weigh, self.where = copy.deepcopy(self.best), self.heavily, self.network.device


@pytest.mark.parametrize("threads", [1, 2])
def test_all_the_usual_state_resumes_exactly(threads, tmp_path):
    settings = {"algorithm": Hoarder, "hands": 80, "batch_hands": 16, "minibatch": 256, "threads": threads}
    whole = train(tmp_path / "whole", **settings)
    for stop in (32, 48):
        run = train(tmp_path / "parts", **settings, resume=True, callback=lambda hands, _, stop=stop: hands == stop)
    assert not same_weights(run, whole)
    assert same_weights(train(run, **settings, resume=True), whole)
    train(run, **settings | {"hands": 96, "threads": 3}, resume=True)


@pytest.mark.parametrize(
    ("hook", "make", "message"),
    [
        ("__init__", threading.Lock, "Keeper.kept is a lock, which cannot be saved"),
        ("__init__", lambda: {"log": [itertools.count()]}, r"Keeper.kept\['log'\]\[0\] is a count, which cannot be"),
        ("__init__", lambda: [nn.Linear(1, 1)], "keeps layers in kept, a plain list"),
        ("__init__", lambda: [hearts_agents.ReplayBuffer(9)], "is a replay buffer in a plain container"),
        ("__init__", lambda: nn.LazyLinear(1), "never reached the lazy layer of kept.weight"),
        ("after_updates", lambda: nn.Linear(1, 1), "kept has become a Linear that the constructor did not make"),
        ("after_updates", lambda: lambda: 0, "kept has become a function that the constructor did not make"),
        ("after_updates", np.random.default_rng, "kept has become a Generator that the constructor did not make"),
    ],
)
def test_what_cannot_be_saved_is_refused_by_the_end_of_the_first_batch(hook, make, message, tmp_path):
    def keeping(self, *arguments):
        getattr(PPO, hook)(self, *arguments)
        self.kept = make()

    seen = []
    with pytest.raises(HeartsError, match=message):
        train(tmp_path / "run", algorithm=type("Keeper", (PPO,), {hook: keeping}), hands=10**6, callback=seen.append)
    assert not seen
    assert not (tmp_path / "run").exists()


def test_what_cannot_be_saved_later_costs_the_way_to_resume_and_no_training(tmp_path):
    class Averaging(PPO):
        def after_updates(self, metrics):
            if self.progress:
                self.average = torch.optim.swa_utils.AveragedModel(self.network)

    with pytest.warns(UserWarning, match="average has become a AveragedModel.*It trains on"):
        run = train(tmp_path / "run", algorithm=Averaging, hands=96)
    assert [path.stem for path in run.glob("checkpoints/*")] == ["000000000096"]
    with pytest.raises(HeartsError, match=r"average has become.*give --init"):
        train(run, algorithm=Averaging, hands=128, resume=True)


def test_a_programs_own_random_numbers_go_on_as_if_it_had_not_trained(tmp_path):
    random.seed(5)
    due = random.Random(5).random()
    train(tmp_path / "run", hands=8)
    assert random.random() == due


def test_a_layer_that_is_replaced_and_so_would_never_be_stepped_is_refused(tmp_path):
    class Resetting(PPO):
        def after_updates(self, metrics):
            self.network.value = nn.Linear(4, 1)

    with pytest.raises(
        HeartsError, match=r"Resetting.network.value.weight has a gradient, but the constructor did not"
    ):
        train(tmp_path / "run", algorithm=Resetting, hands=64)


def test_an_algorithm_may_compile_its_network(tmp_path):
    class Compiled(PPO):
        def __init__(self, network, config):
            super().__init__(torch.compile(network, backend="eager"), config)

    class Net(nn.Linear):
        def __init__(self, size):
            super().__init__(size, 55)

        def forward(self, observations):
            return super().forward(observations).split([54, 1], dim=1)

    plain = train(tmp_path / "plain", network=Net, hands=64)
    train(tmp_path / "run", algorithm=Compiled, network=Net, hands=64, callback=lambda *_: True)
    assert same_weights(train(tmp_path / "run", algorithm=Compiled, network=Net, resume=True), plain, Net)
