"""RLlib's PPO in one seat, with its env runner and learner in this process. It never starts Ray.

python examples/rllib_ppo.py --iterations 20

To scale out, take `MaskedModule` and `make_config` to your own script, and call `config.build_algo().train()`.
"""

import os

os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # Ray reads this when it is imported.

from typing import Any, NoReturn

import numpy as np
import ray
import torch
import tyro
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import COMPONENT_RL_MODULE, Columns
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME
from torch import nn

REWARD_SCALE = 13  # The queen's points. It keeps the value head's outputs near 1.


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """Reads the dict itself. RLlib's `FlattenObservations` would mix the mask into the features, and train unmasked."""

    def setup(self) -> None:
        size = self.observation_space["observations"].shape[0]
        self.trunk = nn.Sequential(nn.Linear(size, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.actor, self.critic = nn.Linear(128, 54), nn.Linear(128, 1)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, torch.Tensor]:
        logits = self.actor(self.trunk(batch[Columns.OBS]["observations"]))
        # Not −inf: RLlib also runs the module on a finished game, whose mask is all zero.
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(batch[Columns.OBS]["action_mask"] == 0, -1e9)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return REWARD_SCALE * self.critic(self.trunk(batch[Columns.OBS]["observations"])).squeeze(-1)


def make_config(opponents: str, seed: int) -> PPOConfig:
    arguments = {"opponents": opponents, "observation_format": "rllib", "on_illegal": "raise"}
    return (
        PPOConfig()
        # With the module's name before the colon, each worker imports it and so registers the env.
        .environment("hearts_env:hearts_env/Hearts-v0", env_config=arguments, disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16, batch_mode="complete_episodes")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(lr=1e-3, gamma=1.0, lambda_=0.8, entropy_coeff=0.01, num_epochs=2, minibatch_size=256)
        .training(vf_loss_coeff=0.5 / REWARD_SCALE**2, vf_clip_param=float("inf"), use_kl_loss=False)
        .debugging(seed=seed)
    )


def refuse_to_start(*_: Any, **__: Any) -> NoReturn:
    raise RuntimeError("this example must not start Ray, which probes cloud metadata addresses")


def main(iterations: int = 20, hands: int = 128, opponents: str = "random", seed: int = 0) -> None:
    """Update after every so many hands."""
    ray.init = refuse_to_start
    config = make_config(opponents, seed)
    runner = SingleAgentEnvRunner(config=config)
    learner = config.build_learner(spaces=runner.get_spaces())
    steps = 0
    for iteration in range(1, iterations + 1):
        runner.set_state(learner.get_state(components=COMPONENT_RL_MODULE))
        episodes = runner.sample(num_episodes=hands)
        steps += sum(map(len, episodes))
        print(f"{iteration * hands} hands: mean reward {np.mean([episode.get_return() for episode in episodes]):+.2f}")
        learner.update(
            episodes=episodes,
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: steps},
            num_epochs=config.num_epochs,
            minibatch_size=config.minibatch_size,
            shuffle_batch_per_epoch=True,
        )
    runner.stop()


if __name__ == "__main__":
    tyro.cli(main)
