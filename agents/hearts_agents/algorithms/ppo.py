"""Proximal policy optimisation (Schulman et al. 2017, arXiv:1707.06347), with GAE along each seat's own decisions."""

import math
from typing import Self

import torch
from torch import Tensor

from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.indexing import rounded_up
from hearts_agents.neural.network import Network
from hearts_agents.training.algorithm import Algorithm, Metrics
from hearts_agents.training.rollout.batch import Batch
from hearts_agents.training.settings.config import Config
from hearts_env import HeartsError

CRITIC_NEED = 0.05  # A move that was certain teaches the policy nothing, but the critic still learns from it.
LEAST_PRIORITY = 0.1  # Of the mean. It bounds the weight of a decision that is kept.
HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
BFLOAT16_ROWS = 256  # Fewer are too quick for the precision to matter.


class PPO(Algorithm):
    """Proximal policy optimization, with action masking, advantage filtering and a critic that sees all hands.

    It departs from the paper in these ways. Minibatches are whole hands, and are not reshuffled between epochs.
    Advantages are divided by their root mean square, but not centred. With `keep_fraction = 1` they come from the
    changing critic, in the update's own forward pass. The value loss is not clipped. The network learns in `eval` mode,
    so dropout is off, and batch norm's statistics move only once, after each batch.
    """

    has_critic = True

    def __init__(self, network: Network, config: Config) -> None:
        super().__init__(network, config)
        if config.keep_fraction < 1:
            self.values_in_play = True
        if network.is_stochastic:
            raise HeartsError(
                f"{network.label} draws random numbers in eval mode, so the policy that is scored is not the one that "
                "played; give dropout training=self.training"
            )

    def train(self, mode: bool = True) -> Self:
        """The ratio needs the policy as it played, so networks stay in `eval` mode, which turns dropout off."""
        super().train(mode)
        for module in self.modules():
            if isinstance(module, Network):
                module.eval()
        return self

    def loss(self, batch: Batch) -> tuple[Tensor, Metrics]:
        clip = self.config.clip
        if self.config.keep_fraction < 1:
            advantages = batch.advantages(batch.values)
            rows, weights = priority_sample(self.priorities(batch, advantages), self.config.keep_fraction)
            batch, advantages = batch.take(rows, weights), advantages[rows]
            logits, values = self._rate(batch)
            returns = batch.values + advantages
        else:  # From the critic as it is now, which spares a pass of it while the hands are played.
            logits, values = self._rate(batch)
            advantages = batch.advantages(values)
            returns = values.detach() + advantages
        log_policy = logits.log_softmax(1)
        advantages = advantages / (batch.mean(advantages.square()).sqrt() + 1e-6)

        log_ratio = log_policy.gather(1, batch.actions[:, None]).squeeze(1) - batch.log_probabilities
        ratio = log_ratio.exp()
        policy_loss = -batch.mean(torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages))
        value_loss = batch.mean((values - returns).square())
        penalty, metrics = self.regulariser(batch, log_policy)

        variance = batch.mean((returns - batch.mean(returns)).square())
        return policy_loss + self.config.value_weight * value_loss + penalty, metrics | {
            "loss/policy": policy_loss,
            "loss/value": value_loss,
            "policy/kl": batch.mean(ratio - 1 - log_ratio),
            "policy/clip_fraction": batch.mean(((ratio - 1).abs() > clip).float()),
            "policy/explained_variance": 1 - value_loss / variance.clamp(min=1e-9),
        }

    def _rate(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The network's logits and values, at the run's precision."""
        suited = HAS_BFLOAT16 and isinstance(self.network, CardNetwork) and self.network.device.type == "cpu"
        precision = self.config.precision
        if precision == "float32" or (precision == "auto" and not (suited and len(batch) >= BFLOAT16_ROWS)):
            return self.network(*batch.inputs)
        with torch.autocast(self.network.device.type, torch.bfloat16):
            logits, values = self.network(*batch.take(rounded_up(torch.arange(len(batch)))).inputs)
        return logits[: len(batch)], values[: len(batch)]

    def priorities(self, batch: Batch, advantages: Tensor) -> Tensor:
        """`[N]`: about how long each decision's gradient is. Drawing in proportion to that adds the least noise."""
        lengths = advantages.abs() * ((1 - batch.log_probabilities.exp()).square() + CRITIC_NEED).sqrt()
        return lengths.clamp(min=LEAST_PRIORITY * lengths.mean() + 1e-12)

    def regulariser(self, batch: Batch, log_policy: Tensor) -> tuple[Tensor, Metrics]:
        """What the loss gains for the policy's shape: here, minus the entropy bonus. `log_policy` is `[N, 54]`.

        The batch holds only the decisions that advantage filtering kept, so average with `batch.mean`.
        """
        bonus = self.config.entropy + self.progress * (self.config.final_entropy - self.config.entropy)
        entropy = -batch.mean((log_policy.softmax(1) * log_policy).sum(1))  # `exp` is slow on the masked logits.
        return -bonus * entropy, {"policy/entropy": entropy, "schedule/entropy_bonus": bonus}


def priority_sample(priorities: Tensor, fraction: float) -> tuple[Tensor, Tensor]:
    """That fraction of the rows, in order, and weights that leave any sum over them unbiased (Duffield et al. 2007)."""
    keys = priorities / (1 - torch.rand_like(priorities))
    kept = math.ceil(fraction * len(keys))
    ranked, rows = torch.cat([keys, keys.new_zeros(1)]).topk(kept + 1)  # The zero is the bar when all are kept.
    rows = rows[:-1].sort().values
    return rows, (ranked[-1] / priorities[rows]).clamp(min=1)
