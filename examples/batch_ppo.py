"""Self-play PPO on `BatchEnv` in one file, to copy and change. One `CardNetwork` plays every seat.

python examples/batch_ppo.py --minutes 5
hearts evaluate runs/batch_ppo.safetensors --against heuristic
"""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import tyro
from torch import Tensor, nn
from torch.distributions import Categorical

from hearts_agents import Agent, CardNetwork, load, save_checkpoint
from hearts_env import BatchEnv, HeartsError, View, seat_credit

MODEL = Path(os.environ.get("BATCH_PPO_MODEL", "runs/batch_ppo.safetensors"))
RULES = "standard"
GAMES, MINIBATCH = 256, 1024
LEARNING_RATE, CLIP, GAE_LAMBDA = 2e-3, 0.2, 0.8
FIRST_ENTROPY_BONUS, LAST_ENTROPY_BONUS = 0.06, 0.01
REWARD_SCALE = 13  # The queen's points. It keeps the critic's targets near 1.


@torch.no_grad()
def collect(network: CardNetwork, batch: BatchEnv) -> dict[str, Tensor]:
    """Play one hand in each game. Every tensor has a row for each decision that had more than one choice."""
    decisions, steps = defaultdict(list), []
    step = batch.reset()
    while not step.done.all():
        # Cards that amount to the same move are one choice, which the highest of them stands for.
        choices = batch.action_groups() == np.arange(54)
        deciding = choices.sum(axis=1) > 1  # A forced move teaches nothing, and needs no network.
        states, masks = torch.from_numpy(batch.state()[deciding]), torch.from_numpy(choices[deciding])
        # The policy reads the observation, with which a state begins. Only the critic sees the other hands.
        logits, values = network(states[:, : batch.layout.size], masks, states)
        policy = Categorical(logits=logits, validate_args=False)
        chosen = policy.sample()
        row = {"states": states, "masks": masks, "values": values, "actions": chosen}
        for name, tensor in (row | {"log_probs": policy.log_prob(chosen)}).items():
            decisions[name].append(tensor)

        actions, seats = choices.argmax(axis=1), np.where(deciding, step.seat, -1)
        actions[deciding] = chosen.numpy()
        step = batch.step(actions)
        steps.append((seats, step.rewards / REWARD_SCALE, step.done))
    rollout = {name: torch.cat(tensors) for name, tensors in decisions.items()}

    # A seat is often paid on another's turn. `seat_credit` follows each seat's own decisions, and skips seat −1.
    seats, rewards, done = map(np.stack, zip(*steps, strict=True))
    decided, value_grid = seats >= 0, np.zeros(seats.shape, np.float32)
    value_grid[decided] = rollout["values"].numpy()
    credit = seat_credit(seats, rewards, done, value_grid, gae_lambda=GAE_LAMBDA)
    return rollout | {name: torch.from_numpy(getattr(credit, name)[decided]) for name in ("advantages", "returns")}


def update(
    network: CardNetwork, optimiser: torch.optim.Optimizer, rollout: dict[str, Tensor], entropy_bonus: float
) -> None:
    """One epoch: fresh hands cost less than a second look at old ones."""
    size = len(rollout["actions"])
    for rows in torch.randperm(size).tensor_split(max(size // MINIBATCH, 1)):
        minibatch = {name: tensor.index_select(0, rows) for name, tensor in rollout.items()}
        states, advantages = minibatch["states"], minibatch["advantages"]
        observations = states[:, : network.layout.size]
        logits, values = network(observations, minibatch["masks"], states)
        policy = Categorical(logits=logits, validate_args=False)

        ratio = (policy.log_prob(minibatch["actions"]) - minibatch["log_probs"]).exp()
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        policy_loss = -torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
        value_loss = nn.functional.mse_loss(values, minibatch["returns"])
        belief_loss = network.auxiliary_loss(observations, states)  # For `search+`. It does not change the policy.

        optimiser.zero_grad()
        (policy_loss - entropy_bonus * policy.entropy().mean() + 0.5 * value_loss + belief_loss).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()


def main(minutes: float = 5, out: Path = MODEL, seed: int = 0, threads: int = 1) -> None:
    """Train for so many minutes, and save a checkpoint to `out`."""
    if out.exists():
        load_checkpoint(out)  # Only a checkpoint is written over, and it is better to hear so now.
    torch.manual_seed(seed)
    torch.set_num_threads(threads)
    network = CardNetwork(RULES)
    batch = BatchEnv(GAMES, rules=RULES, observation="features", seed=seed, restart=False)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    hands, left, start = 0, 1.0, time.monotonic()
    while left > 0:
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * left
        entropy_bonus = FIRST_ENTROPY_BONUS * left + LAST_ENTROPY_BONUS * (1 - left)
        update(network, optimiser, collect(network, batch), entropy_bonus)
        hands, left = hands + GAMES, 1 - (time.monotonic() - start) / (60 * minutes)
        print(f"\r{hands:,} hands", end="", flush=True)
    save_checkpoint(network, out, value_scale=REWARD_SCALE, hands=hands)
    print(f"\nSaved {out}.")


def load_checkpoint(path: Path) -> Agent:
    try:
        return load(path)
    except HeartsError as error:
        if not path.is_file():
            raise
        raise HeartsError(
            f"{error}. If it holds the MLP of an earlier batch_ppo.py, only that version of this file plays it; "
            "train again, with another --out"
        ) from None


class BatchPPOAgent:
    """The checkpoint at BATCH_PPO_MODEL, as a class. The path itself is an agent spec too, and a faster one."""

    def __init__(self, path: Path = MODEL) -> None:
        self.agent = load_checkpoint(Path(path))

    def act(self, view: View) -> int:
        return self.agent.act(view)

    def act_batch(self, views: Sequence[View]) -> list[int]:
        return [self.act(view) for view in views]


if __name__ == "__main__":
    tyro.cli(main)
