"""What the training tests share."""

import copy
import os
import subprocess
import sys
import time
from pathlib import Path

import torch

import hearts_agents
from hearts_agents.neural.checkpoint import load_checkpoint

ROOT = Path(__file__).parents[1]
SHORT = {"batch_hands": 32, "minibatch": 512, "threads": 1, "device": "cpu", "evaluations": 0, "final_deals": 0}
TINY = SHORT | {"width": 8, "suit_width": 4, "card_width": 8}  # For the built-in network.
OWN_NETWORK = """
import os
from pathlib import Path

import torch
from torch import nn

Path(__file__).with_suffix(".imported").touch()


class Net(nn.Module):
    def __init__(self, observation_size, hidden=8, sound_calls=10**9):
        super().__init__()
        self.body, self.head = nn.Linear(observation_size, hidden), nn.Linear(hidden, 55)
        self.sound_calls = sound_calls

    def forward(self, observations):
        self.sound_calls -= torch.is_grad_enabled()
        out = self.head(self.body(observations).tanh()) * (1 if self.sound_calls >= 0 else float("nan"))
        return out[:, :54], out[:, 54]


class Misshapen(Net):
    def forward(self, observations):
        return super().forward(observations)[0][:, :52], observations[:, 0]
"""


def tiny(**settings):
    return (SHORT if "network" in settings or "init" in settings else TINY) | settings


def train(out, **settings):
    return hearts_agents.train(**tiny(**settings), out=out, quiet=True)


def flags(**settings):
    words = []
    for key, value in tiny(**settings).items():
        words += [f"--{key}", *map(str, value if isinstance(value, list) else [value])]
    return words


def start(*arguments, launcher=(), **options):
    command = [sys.executable, *launcher, str(ROOT / "train.py"), *arguments]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
    return subprocess.Popen(command, env=environment, **options)


def finish(process, timeout=300):
    try:
        output = process.communicate(timeout=timeout)[0]
    except subprocess.TimeoutExpired:
        process.terminate()
        raise
    return process.returncode, output


def wait_until(condition, process, timeout=300):
    deadline = time.monotonic() + timeout
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline
        time.sleep(0.01)


def same_weights(first, second, network=None):
    one, other = (load_checkpoint(Path(path), network)[1].state_dict() for path in (first, second))
    return all(torch.equal(one[name], other[name]) for name in one)


def first_batch(tmp_path, **settings):
    """A run's first rollout as one batch, the network that played it, and a replay buffer that holds it."""
    seen = []

    class Spy(hearts_agents.PPO):
        def before_updates(self, rollout):
            replay = hearts_agents.ReplayBuffer(100)
            replay.add(rollout)
            seen.extend([rollout.part(0, 1), copy.deepcopy(self.network), replay])

    hearts_agents.train(**tiny(**settings), algorithm=Spy, hands=12, out=tmp_path / "run", quiet=True)
    return seen
