"""Tianshou's PPO in one seat. Its stock actors ignore masks, so this one applies the mask itself.

python examples/tianshou_ppo.py --iterations 20
"""

from typing import Any

import gymnasium
import torch
import tyro
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import MLP
from tianshou.utils.torch_utils import policy_within_training_step

import hearts_env

GAMES = 16
FEATURES = hearts_env.observation_layout("standard").size


class MaskedActor(MLP):
    def __init__(self) -> None:
        super().__init__(input_dim=FEATURES, output_dim=54, hidden_sizes=[128, 128])

    def forward(self, observation: Batch, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        return super().forward(observation.obs).masked_fill(torch.as_tensor(observation.mask) == 0, -1e9), state


class Critic(MLP):
    def __init__(self) -> None:
        super().__init__(input_dim=FEATURES, output_dim=1, hidden_sizes=[128, 128])

    def forward(self, observation: Batch) -> torch.Tensor:
        return super().forward(observation.obs)


def make_env(opponents: str) -> gymnasium.Env:
    return gymnasium.make(
        "hearts_env/Hearts-v0", opponents=opponents, observation_format="tianshou", on_illegal="raise"
    )


def main(iterations: int = 20, hands: int = 128, opponents: str = "random", seed: int = 0) -> None:
    """Update after every so many hands."""
    torch.manual_seed(seed)
    envs = DummyVectorEnv([lambda: make_env(opponents)] * GAMES)
    envs.seed(seed)
    policy = DiscreteActorPolicy(actor=MaskedActor(), action_space=envs.action_space[0])
    optimiser = AdamOptimizerFactory(lr=1e-3)
    ppo = PPO(policy=policy, critic=Critic(), optim=optimiser, gamma=1.0, gae_lambda=0.8, return_scaling=True)
    collector = Collector(ppo, envs, VectorReplayBuffer(32 * max(hands, GAMES), GAMES))
    for iteration in range(1, iterations + 1):
        collector.reset()  # Also empties the buffer, which `collect` would keep.
        with policy_within_training_step(policy):
            played = collector.collect(n_episode=hands)
            ppo.update(collector.buffer, batch_size=256, repeat=2)
        print(f"{iteration * hands} hands: mean reward {played.returns.mean():+.2f}")


if __name__ == "__main__":
    tyro.cli(main)
