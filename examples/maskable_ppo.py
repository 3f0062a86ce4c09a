"""Train sb3-contrib's MaskablePPO on the native vector env, and seat the result as an agent.

python examples/maskable_ppo.py --minutes 2
python evaluate.py examples/maskable_ppo.py:MaskablePPOAgent --against random
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

import hearts_env

MODEL = Path(os.environ.get("MASKABLE_PPO_MODEL", "runs/maskable_ppo.zip"))
REWARD_SCALE = 13  # The queen's points. It keeps the critic's targets near 1.
LEARNING_RATE = 1e-3


class HeartsVecEnv(VecEnv):
    """Our vector env in SB3's own interface, which is not Gymnasium's. Far faster than `make_vec_env`."""

    def __init__(self, games: int, **arguments: Any) -> None:
        self.env: Any = gymnasium.make_vec("hearts_env/Hearts-v0", games, observation_format="flat", **arguments)
        super().__init__(games, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> np.ndarray:
        observations, _ = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
        observations, rewards, terminated, truncated, info = self.env.step(self.actions)
        infos: list[dict] = [{} for _ in range(self.num_envs)]
        for game in np.flatnonzero(terminated | truncated):
            infos[game] = {"terminal_observation": info["final_obs"][game], "TimeLimit.truncated": truncated[game]}
        return observations, rewards / REWARD_SCALE, terminated | truncated, infos

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> Any:
        return getattr(self.env, method_name)(*arguments, **keywords)  # `action_masks` has a row for each game.

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.env, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.env.close()


class Clock(BaseCallback):
    """Brings the learning rate and the entropy bonus down as time runs out, then stops."""

    def __init__(self, minutes: float) -> None:
        super().__init__()
        self.seconds, self.start, self.left = 60 * minutes, time.monotonic(), 1.0

    def _on_rollout_start(self) -> None:
        self.left = 1 - (time.monotonic() - self.start) / self.seconds if self.num_timesteps else 1.0
        self.model.lr_schedule = ConstantSchedule(LEARNING_RATE * self.left)
        self.model.ent_coef = 0.005 + 0.025 * self.left

    def _on_step(self) -> bool:
        return self.left > 0


def make_model(env: VecEnv, seed: int) -> MaskablePPO:
    return MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=32,
        batch_size=512,
        n_epochs=1,  # Fresh hands cost less than a second look at old ones.
        gamma=1.0,
        gae_lambda=0.8,
        policy_kwargs={"net_arch": {"pi": [256, 256], "vf": [128, 128]}, "activation_fn": torch.nn.ReLU},
        stats_window_size=5000,
        seed=seed,
        verbose=1,
    )


def main(
    minutes: float = 2, out: Path = MODEL, opponents: str = "heuristic", seed: int = 0, threads: int = 1
) -> MaskablePPO:
    """Train for so many minutes, and save the model to `out`."""
    out.parent.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(threads)
    torch.distributions.Distribution.set_default_validate_args(False)
    # Paid trick by trick, it learns much sooner than from the margin at the end of the hand.
    env = HeartsVecEnv(128, opponents=opponents, reward="trick", on_illegal="raise")
    model = make_model(VecMonitor(env), seed)
    model.learn(total_timesteps=2**62, callback=Clock(minutes), log_interval=100)
    model.save(out)
    print(f"Saved {out} after {model.num_timesteps:,} decisions.")
    return model


class MaskablePPOAgent:
    """Plays the saved model's likeliest card. Set MASKABLE_PPO_MODEL to load it from another path."""

    def __init__(self, path: Path = MODEL) -> None:
        self.model = MaskablePPO.load(path, device="cpu")

    def act(self, view: hearts_env.View) -> int:
        return self.act_batch([view])[0]

    def act_batch(self, views: Sequence[hearts_env.View]) -> list[int]:
        observations = np.stack([hearts_env.encode(view) for view in views])
        masks = np.zeros((len(views), 54), bool)
        for mask, view in zip(masks, views, strict=True):
            mask[list(view.legal_actions)] = True
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0].tolist()


if __name__ == "__main__":
    tyro.cli(main)
