"""A network's logits read as action values, for the methods that learn those."""

import torch
from torch import Tensor

from hearts_agents.neural.network import Network
from hearts_agents.training.rollout.positions import Positions


def q_values(network: Network, positions: Positions) -> Tensor:
    """`[N, 54]`, as a dueling network gives them: the value, plus each logit less the mean of the legal ones.

    So the highest logit is the greedy move, which is how a checkpoint plays. No hidden card is read, so a
    network that has no value without them gives its logits as they are.
    """
    masks = positions.masks
    logits, values = network(positions.observations, masks)
    if not network.has_value:
        return logits
    return logits + (values - (logits * masks).sum(1) / masks.sum(1))[:, None]


def chosen(by_action: Tensor, actions: Tensor) -> Tensor:
    return by_action.gather(1, actions[:, None]).squeeze(1)


def exploring(policy: Tensor, masks: Tensor, epsilon: float) -> Tensor:
    """The logits of following these probabilities, or with chance `epsilon` taking any move."""
    return ((1 - epsilon) * policy + masks * (epsilon / masks.sum(1, keepdim=True))).clamp(min=1e-30).log()


def epsilon_greedy(logits: Tensor, masks: Tensor, epsilon: float) -> Tensor:
    return exploring(torch.zeros_like(logits).scatter(1, logits.argmax(1, keepdim=True), 1), masks, epsilon)
