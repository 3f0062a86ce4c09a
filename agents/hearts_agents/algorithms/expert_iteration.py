"""Expert iteration (Anthony et al. 2017, arXiv:1705.08439): search improves on the policy, which learns to match it."""

from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor

from hearts_agents.analysis import action_values
from hearts_agents.neural.network import Network
from hearts_agents.training.algorithm import Algorithm, Metrics
from hearts_agents.training.rollout.batch import Batch
from hearts_agents.training.rollout.positions import Turns
from hearts_agents.training.settings.config import Config
from hearts_env import HeartsError
from hearts_env.errors import number, one_of, whole_number

Leaf = Literal["critic", "play_out"]
POINTS_FOR_A_WIN = 52  # As the trainer's win reward weighs one on `standard`.


class ExpertIteration(Algorithm):
    """Expert iteration, with `action_values` as the expert, where the paper has a tree search.

    At each decision the network's policy is multiplied by the exponential of each choice's value over `temperature`, in
    points. The move is drawn from that, and the network learns it by cross-entropy. `forgetting` flattens the policy
    first, so that no choice is ruled out for good. The search expects the network in every seat, whoever sits there.
    """

    has_critic = True

    def __init__(
        self,
        network: Network,
        config: Config,
        deals: int = 1,
        temperature: float = 2.0,
        forgetting: float = 0.03,
        leaf: Leaf = "critic",
    ) -> None:
        super().__init__(network, config)
        if config.reward not in ("margin", "win"):
            raise HeartsError(f"expert iteration searches for the margin or the win, and the reward is {config.reward}")
        self.deals = whole_number("deals", deals, 1, 1000)
        self.leaf: Leaf = one_of("leaf", leaf, get_args(Leaf))
        self.temperature = number("temperature", temperature, 0.001, 1000)
        self.forgetting = number("forgetting", forgetting, 0, 1)
        if config.reward == "win" and self.leaf == "critic":
            raise HeartsError('a critic of wins cannot value a hand, so give expert iteration leaf="play_out"')

    def act(self, turns: Turns) -> Tensor:
        seed = np.random.randint(2**31)  # noqa: NPY002  The trainer seeds it.
        found = action_values(turns.fork(), policy=self.network, deals=self.deals, seed=seed, leaf=self.leaf)
        values = found.values
        if self.config.reward == "win" and found.win_chances is not None:
            values = POINTS_FOR_A_WIN * found.win_chances + self.config.margin_weight * values
        logits = turns.logits(self.network)
        improved = (1 - self.forgetting) * logits + torch.from_numpy(values).to(logits) / self.temperature
        improved = improved.where(turns.masks, logits)
        turns.store(policy=improved.softmax(1))
        return improved

    def loss(self, batch: Batch) -> tuple[Tensor, Metrics]:
        logits, values = self.network(*batch.inputs)
        log_policy = logits.log_softmax(1)
        policy_loss = -(batch.stored["policy"] * log_policy).sum(1).mean()
        value_loss = (values - values.detach() - batch.advantages(values)).square().mean()
        entropy = -(logits.softmax(1) * log_policy).sum(1).mean()
        metrics: Metrics = {"loss/policy": policy_loss, "loss/value": value_loss, "policy/entropy": entropy}
        return policy_loss + self.config.value_weight * value_loss, metrics
