"""What the trainer asks of a learning algorithm."""

from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from hearts_agents.neural.network import Learns, Network
from hearts_agents.training.rollout.batch import Batch, Rollout
from hearts_agents.training.rollout.positions import Turns
from hearts_agents.training.settings.config import Config
from hearts_env import BatchEnv

Metrics: TypeAlias = dict[str, Tensor | float]


class Algorithm(nn.Module):
    """A loss, some state, and a way to pick data. Only `loss` must be written; docs/algorithms.md has an example.

    Whatever it holds is saved, resumed and moved to the device, and its parameters that need a gradient are trained.
    The constructor's keywords after `network` and `config` are its `algorithm_options`. `sample` and `loss` run in
    `train` mode, and the other hooks in `eval` mode. To give a lazy layer its shape, or to see whether a setting is
    read, the trainer first calls the hooks of a second instance on a few hands.

    Attributes:
        network: What checkpoints and the league's snapshots are of. `network(*batch.inputs)` gives masked logits
            `[N, 54]` and values `[N]`, and `network.logits(observations, masks)` gives the logits alone.
        config: The run's settings, such as `config.gamma`.
        league_shares: How often each member of the league is seated. Change its numbers in `after_updates`.
        learns: What the logits stand for, and so how a checkpoint plays. It takes the best choice of a `"policy"` or
            of `"action_values"`, and samples from a `"mixed_policy"`.
    """

    learns: Learns = "policy"  # Or "mixed_policy", which is played by drawing from it, or "action_values".
    has_critic = False  # Whether the network's value comes to be the expected return.
    values_in_play = False  # Whether the critic rates each decision as it is made, for `batch.values`.

    def __init__(self, network: Network, config: Config) -> None:
        super().__init__()
        self.network, self.config = network, config
        self.league_shares = config.league_shares
        self.progress = 0.0  # Of the run, from 0 to 1, for schedules.

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Tensor) and not isinstance(value, nn.Parameter) and not hasattr(self, name):
            self.register_buffer(name, value)  # Or it would stay behind on the CPU.
        else:
            super().__setattr__(name, value)

    def start_hands(self, dealt: BatchEnv) -> BatchEnv:
        """Where the next hands start: the batch just dealt, perhaps moved on, or another with as many games."""
        return dealt

    def act(self, turns: Turns) -> Tensor:
        """`[N, 54]` logits, from which the learner's moves are drawn. The trainer masks them."""
        return turns.logits(self.network)

    def before_updates(self, rollout: Rollout) -> None:
        """Called when the hands have ended. `rollout.played` has their results."""

    def sample(self, rollout: Rollout, part: int, parts: int) -> Batch:
        """The data for one optimiser step. Each epoch has `parts` steps."""
        return rollout.part(part, parts)

    def loss(self, batch: Batch) -> tuple[Tensor, Metrics]:
        """The mean loss over the batch, and any numbers to plot."""
        raise NotImplementedError("an algorithm needs a method loss(batch)")

    def after_updates(self, metrics: dict[str, float]) -> Metrics | None:
        """Called after a rollout's last step, with the means of what `loss` gave, on every worker alike.

        It may return more numbers to plot.
        """
        return None


@torch.no_grad()
def move_towards(trailing: nn.Module, leading: nn.Module, share: float) -> None:
    """Polyak averaging."""
    for old, new in zip(trailing.state_dict().values(), leading.state_dict().values(), strict=True):
        old.copy_(old.lerp(new, share) if old.is_floating_point() else new)
