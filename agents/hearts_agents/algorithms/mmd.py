"""Magnetic mirror descent (Sokota et al. 2023, arXiv:2206.05825), in its deep form on top of PPO.

One KL pulls the policy towards the magnet, and the mirror step's keeps it near the policy that acted.
"""

import copy

import torch
from torch import Tensor

from hearts_agents.algorithms.ppo import PPO
from hearts_agents.algorithms.q_values import exploring
from hearts_agents.neural.network import Network
from hearts_agents.training.algorithm import Metrics, move_towards
from hearts_agents.training.rollout.batch import Batch
from hearts_agents.training.rollout.positions import Turns
from hearts_agents.training.settings.config import Config
from hearts_env.errors import number


class MMD(PPO):
    """Magnetic mirror descent: `PPO`, clipping included, plus a reverse KL penalty towards the policy that acted.

    The magnet's temperature is the entropy bonus, which falls linearly, while `kl_weight` stays the same. The magnet is
    the uniform policy unless `magnet_rate` is above 0. Then it is a copy of the network, whose weights move that share
    of the way to the learner's after each batch; for a table of logits, that is the paper's moving magnet.

    With `epsilon`, that share of the learner's moves are uniform, so that it also learns where its policy never leads.
    The ratio corrects for its own such move, if `clip` is wide, but not for the other seats'.
    """

    learns = "mixed_policy"

    def __init__(
        self,
        network: Network,
        config: Config,
        kl_weight: float = 0.05,
        magnet_rate: float = 0.0,
        epsilon: float = 0.0,
    ) -> None:
        super().__init__(network, config)
        self.kl_weight, self.magnet_rate = (
            number("kl_weight", kl_weight, 0, 100),
            number("magnet_rate", magnet_rate, 0, 1),
        )
        self.epsilon = number("epsilon", epsilon, 0, 1)
        self.magnet = copy.deepcopy(network).requires_grad_(False) if magnet_rate else None

    def act(self, turns: Turns) -> Tensor:
        logits = super().act(turns)
        return exploring(logits.softmax(1), turns.masks, self.epsilon) if self.epsilon else logits

    def regulariser(self, batch: Batch, log_policy: Tensor) -> tuple[Tensor, Metrics]:
        pull, metrics = super().regulariser(batch, log_policy)
        policy = log_policy.softmax(1)
        if self.magnet is not None:  # The KL is the cross-entropy less the entropy.
            with torch.no_grad():
                log_magnet = self.magnet.logits(batch.observations, batch.masks).log_softmax(1)
            pull = pull - metrics["schedule/entropy_bonus"] * batch.mean((policy * log_magnet).sum(1))
        reverse_kl = batch.mean((policy * (log_policy - batch.logits.log_softmax(1))).sum(1))
        return pull + self.kl_weight * reverse_kl, metrics | {"policy/reverse_kl": reverse_kl}

    def after_updates(self, metrics: dict[str, float]) -> None:
        if self.magnet is not None:
            move_towards(self.magnet, self.network, self.magnet_rate)
