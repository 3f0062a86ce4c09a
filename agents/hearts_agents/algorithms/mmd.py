"""Magnetic mirror descent (Sokota et al. 2023, arXiv:2206.05825), in its deep form on top of PPO.

The magnet is the uniform policy, whose pull is the entropy bonus. The mirror step's KL keeps the policy near the one
that acted.
"""

from torch import Tensor

from hearts_agents.algorithms.ppo import PPO
from hearts_agents.neural.network import Network
from hearts_agents.training.algorithm import Metrics
from hearts_agents.training.rollout.batch import Batch
from hearts_agents.training.settings.config import Config
from hearts_env.errors import number


class MMD(PPO):
    """Magnetic mirror descent: `PPO`, clipping included, plus a reverse KL penalty towards the policy that acted.

    The magnet is the uniform policy, and does not move. Its temperature is the entropy bonus, which falls linearly,
    while `kl_weight` stays the same.
    """

    learns = "mixed_policy"

    def __init__(self, network: Network, config: Config, kl_weight: float = 0.05) -> None:
        super().__init__(network, config)
        self.kl_weight = number("kl_weight", kl_weight, 0, 100)

    def regulariser(self, batch: Batch, log_policy: Tensor) -> tuple[Tensor, Metrics]:
        magnet, metrics = super().regulariser(batch, log_policy)
        reverse_kl = batch.mean((log_policy.softmax(1) * (log_policy - batch.logits.log_softmax(1))).sum(1))
        return magnet + self.kl_weight * reverse_kl, metrics | {"policy/reverse_kl": reverse_kl}
