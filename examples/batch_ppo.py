"""Self-play PPO on `BatchEnv` in one file, to copy and change. One network plays every seat.

python examples/batch_ppo.py --minutes 2
python evaluate.py examples/batch_ppo.py:BatchPPOAgent --against random
"""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import tyro
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.distributions import Categorical

from hearts_env import BatchEnv, View, encode, observation_layout, seat_credit
from hearts_env.batch import Step

MODEL = Path(os.environ.get("BATCH_PPO_MODEL", "runs/batch_ppo.safetensors"))
RULES = "standard"
GAMES, STEPS, MINIBATCH = 128, 128, 1024
LEARNING_RATE, CLIP, ENTROPY_BONUS, GAE_LAMBDA = 1e-3, 0.2, 0.02, 0.8
REWARD_SCALE = 13  # The queen's points. It keeps the critic's targets near 1.


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        size = observation_layout(RULES).size
        self.trunk = nn.Sequential(nn.Linear(size, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU())
        self.actor, self.critic = nn.Linear(256, 54), nn.Linear(256, 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Categorical, Tensor]:
        hidden = self.trunk(observations)
        logits = self.actor(hidden).masked_fill(masks == 0, -1e9)
        return Categorical(logits=logits, validate_args=False), self.critic(hidden).squeeze(-1)


@torch.no_grad()
def collect(network: Network, batch: BatchEnv, step: Step) -> tuple[dict[str, Tensor], Step]:
    """A rollout whose tensors are `[STEPS, GAMES, ...]`, and the step to go on from."""
    columns = defaultdict(list)
    for _ in range(STEPS):
        # `torch.tensor` copies, as it must: the batch writes over its arrays at the next step.
        observations, masks, seats = map(torch.tensor, (step.observation, step.action_mask, step.seat))
        policy, values = network(observations, masks)
        actions = policy.sample()
        step = batch.step(actions.numpy())
        row = {"observations": observations, "masks": masks, "seats": seats, "values": values, "actions": actions}
        row |= {"log_probs": policy.log_prob(actions), "rewards": torch.tensor(step.rewards)}
        for name, tensor in (row | {"done": torch.tensor(step.done)}).items():
            columns[name].append(tensor)
    rollout = {name: torch.stack(tensors) for name, tensors in columns.items()}

    # A seat is often paid on another's turn. `seat_credit` follows each seat's own decisions.
    rewards = rollout["rewards"] / REWARD_SCALE
    credit = seat_credit(rollout["seats"], rewards, rollout["done"], rollout["values"], gae_lambda=GAE_LAMBDA)
    return rollout | {name: torch.from_numpy(array) for name, array in credit._asdict().items()}, step


def update(network: Network, optimiser: torch.optim.Optimizer, rollout: dict[str, Tensor]) -> None:
    rollout = {name: tensor.flatten(0, 1) for name, tensor in rollout.items()}
    usable = rollout["valid"].nonzero().squeeze(1)
    for rows in usable[torch.randperm(len(usable))].tensor_split(max(len(usable) // MINIBATCH, 1)):
        policy, values = network(rollout["observations"][rows], rollout["masks"][rows])
        ratio = (policy.log_prob(rollout["actions"][rows]) - rollout["log_probs"][rows]).exp()
        advantages = rollout["advantages"][rows]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
        value_loss = nn.functional.mse_loss(values, rollout["returns"][rows])
        optimiser.zero_grad()
        (0.5 * value_loss - gain - ENTROPY_BONUS * policy.entropy().mean()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()


def main(minutes: float = 2, out: Path = MODEL, seed: int = 0, threads: int = 1) -> None:
    """Train for so many minutes, and save the weights to `out`."""
    out.parent.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    torch.set_num_threads(threads)
    network, batch = Network(), BatchEnv(GAMES, rules=RULES, seed=seed)
    optimiser = torch.optim.Adam(network.parameters())
    step, hands, start = batch.reset(), 0, time.monotonic()
    while (left := 1 - (time.monotonic() - start) / (60 * minutes)) > 0:
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * left
        rollout, step = collect(network, batch, step)
        update(network, optimiser, rollout)
        hands += int(rollout["done"].sum())
        print(f"\r{hands:,} hands", end="", flush=True)
    save_file(network.state_dict(), out)
    print(f"\nSaved {out}.")


class BatchPPOAgent:
    """Plays the saved network's likeliest card. Set BATCH_PPO_MODEL to load it from another path."""

    def __init__(self, path: Path = MODEL) -> None:
        self.network = Network()
        self.network.load_state_dict(load_file(path))

    def act(self, view: View) -> int:
        return self.act_batch([view])[0]

    @torch.no_grad()
    def act_batch(self, views: Sequence[View]) -> list[int]:
        observations = torch.from_numpy(np.stack([encode(view) for view in views]))
        masks = torch.zeros(len(views), 54)
        for mask, view in zip(masks, views, strict=True):
            mask[list(view.legal_actions)] = 1
        return self.network(observations, masks)[0].mode.tolist()


if __name__ == "__main__":
    tyro.cli(main)
