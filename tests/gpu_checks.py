"""What must hold with the network on a GPU. `make test-slow` uses a stand-in, and `make test-gpu` CUDA."""

import copy

import torch
from torch import nn

import hearts_agents
from hearts_agents.runtime.ranks import Ranks
from hearts_agents.training.settings.code import Code
from hearts_agents.training.settings.config import checked_config
from hearts_agents.training.trainer import open_trainer
from hearts_env import BatchEnv
from training_kit import SHORT, TINY, same_weights

SIZES = {name: TINY[name] for name in TINY.keys() - SHORT.keys()}
ON_THE_GPU = SHORT | {"device": "cuda", "threads": 2, "quiet": True, "snapshot_hands": 1, "batch_hands": 16}
# The stand-in's time goes by the rounds of moves, so a hand has three tricks.
ON_THE_GPU["rule_changes"] = {"removed": [card for card in range(52) if card % 13 < 10], "pass_count": 1}
MOST_WAITS = 300


class Plain(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.layer = nn.Linear(size, 55)

    def forward(self, observations):
        out = self.layer(observations)
        return out[:, :54], out[:, 54]


class Recurrent(Plain):
    def initial_memory(self, rows):
        return torch.zeros(rows, 55)

    def forward(self, observations, masks, memory):
        out = (self.layer(observations) + memory).tanh()
        return out[:, :54], out[:, 54], out


class Compared(hearts_agents.PPO):
    """Holds each batch against positions that are played again, and against a copy of the network on the CPU."""

    def loss(self, batch):
        assert not batch.observations.is_cpu
        going_on = ~batch.terminal
        for held, again in zip(batch.inputs, batch.next.inputs, strict=True):
            assert held is None or torch.equal(held[batch.next_rows[going_on]], again[going_on])
        answers = []
        for device in (self.network.device, "cpu"):
            network = copy.deepcopy(self.network).to(device)
            logits, values = network(*(each if each is None else each.to(device) for each in batch.inputs))
            (logits.log_softmax(1).gather(1, batch.actions[:, None].to(device)).mean() + values.mean()).backward()
            gradients = [each.grad.cpu() for each in network.parameters() if each.grad is not None]
            answers.append([logits.cpu(), values.cpu(), *gradients])
        torch.testing.assert_close(*answers, rtol=1e-3, atol=1e-4)
        torch.testing.assert_close([batch.logits.cpu(), batch.values.cpu()], answers[1][:2], rtol=1e-3, atol=1e-4)
        loss, metrics = super().loss(batch)
        return loss, metrics | {"compared": len(batch)}


def the_gpu_holds_what_was_played_and_computes_as_the_cpu_does(folder):
    for name, network in {"built-in": SIZES, "own": {"network": Plain}}.items():
        settings = ON_THE_GPU | network | {"algorithm": Compared, "minibatch": 4096, "keep_fraction": 0.5}
        settings["rule_changes"] = {}  # Full hands, so that every feature is compared.
        curves = hearts_agents.read_curves(hearts_agents.train(**settings, hands=16, out=folder / name))
        assert curves["value"][curves["name"] == "compared"].min() > 400


def the_baselines_train_and_a_run_moves_between_devices(folder):
    """NFSP is also DQN, and has the most to save."""
    for algorithm, devices in {"mmd": ["cuda"], "dmc": ["cuda"], "nfsp": ["cuda", "cpu", "cuda"]}.items():
        settings = ON_THE_GPU | SIZES | {"algorithm": algorithm, "out": folder / algorithm, "snapshot_hands": 10_000}
        for stage, device in enumerate(devices, 1):
            run = hearts_agents.train(**settings | {"device": device}, hands=16 * stage, resume=stage > 1)
        assert [int(path.stem) for path in sorted(run.glob("checkpoints/*"))] == [16, 32, 48][: len(devices)]


def whole_games_any_rules_and_double_dqn_train(folder):
    kinds = {
        "games": {"episode": "game", "reward": "win", "endgame_share": 0.5},
        "any_rules": {"random_rules": 1},
        "double": {"algorithm": "dqn", "algorithm_options": {"double": True}},
    }
    for name, kind in kinds.items():
        settings = ON_THE_GPU | SIZES | kind | {"batch_hands": 4, "checkpoint_seconds": 0, "snapshot_hands": 10_000}
        run = hearts_agents.train(**settings, hands=8, out=folder / name)
        assert not same_weights(*run.glob("checkpoints/*"))


def a_recurrent_network_learns_from_search_in_whole_games(folder):
    own = {"network": Recurrent, "rules": "mini", "rule_changes": {}}
    for name, kind in {"memory": {"episode": "game"}, "search": {"algorithm": "expert_iteration"}}.items():
        settings = ON_THE_GPU | own | kind | {"batch_hands": 4, "checkpoint_seconds": 0}
        run = hearts_agents.train(**settings, hands=8, out=folder / name)
        assert not same_weights(*run.glob("checkpoints/*"), own["network"])


class Tuned(hearts_agents.PPO):
    def __init__(self, network, config):
        super().__init__(network, config)
        self.log_weight = torch.zeros(())
        self.tuner = torch.optim.Adam([self.log_weight], lr=0.1)

    def regulariser(self, batch, log_policy):
        penalty, metrics = super().regulariser(batch, log_policy)
        return penalty * self.log_weight.exp(), metrics

    def after_updates(self, metrics):
        self.log_weight.grad = torch.ones_like(self.log_weight)
        self.tuner.step()
        return {"log_weight": self.log_weight}


def a_run_repeats_and_resumes_exactly_with_an_optimiser_of_its_own(folder):
    settings = ON_THE_GPU | SIZES | {"algorithm": Tuned, "hands": 8, "batch_hands": 4}
    whole = hearts_agents.train(**settings, out=folder / "whole")
    hearts_agents.train(**settings, out=folder / "parts", callback=lambda *_: True)
    assert same_weights(hearts_agents.train(**settings, out=folder / "parts", resume=True), whole)
    curves = hearts_agents.read_curves(folder / "parts")
    assert curves["value"][curves["name"] == "log_weight"].round(3).tolist() == [-0.1, -0.2]


def the_networks_gradient_uses_nothing_that_cuda_adds_up_in_any_order():
    """`torch.use_deterministic_algorithms` lists these."""
    device, step = Ranks().device("cuda"), BatchEnv(4, observation="features", seed=0).reset()
    outputs = hearts_agents.CardNetwork(**SIZES).to(device)(torch.tensor(step.observation).to(device))
    waiting, names = [each.grad_fn for each in outputs], set()
    while waiting:
        names.add((node := waiting.pop()).name())
        waiting += [before for before, _ in node.next_functions if before]
    assert "IndexBackward0" in names
    assert not names & {"IndexSelectBackward0", "GatherBackward0", "RepeatInterleaveBackward0"}


def a_default_batch_seldom_waits_for_the_gpu(waits_in):
    """The first batch has the most steps that refresh SOAP's bases, and the second a snapshot at its tables."""
    config = checked_config(SIZES | {"device": "cuda", "hands": 10**6, "threads": 2, "snapshot_hands": 1})
    with open_trainer(config, Code({}), Ranks()) as trainer:
        waits = [waits_in(trainer.iterate) for _ in range(2)]
    print(f"blocking transfers in the first two batches: {waits}")
    assert 50 < min(waits) <= max(waits) < MOST_WAITS  # Each round of moves must be read.
