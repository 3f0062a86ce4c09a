"""Clone an agent from its own decisions, and save the clone as a checkpoint to play or to fine-tune.

python examples/behaviour_cloning.py
hearts evaluate runs/clone.safetensors --against heuristic
hearts train expert_polish --init runs/clone.safetensors --minutes 3
"""

from pathlib import Path

import numpy as np
import torch
import tyro
from torch import Tensor, nn

from hearts_agents import CardNetwork, generate, save_checkpoint

RULES = "standard"
ROUND, MINIBATCH, LEARNING_RATE = 20_000, 256, 3e-3
VALUE_SCALE = 13  # Points for each unit of the critic's value, as in `hearts train`.


def demonstrations(teacher: str, seed: int) -> list[Tensor]:
    """Observations, masks, actions and returns. Fresh ones are cheap, so none is kept for a second epoch."""
    data = generate(teacher, ROUND, observation="features", rules=RULES, seed=seed)
    margins = np.zeros((data.game[-1] + 1, data.seat.max() + 1), np.float32)
    np.add.at(margins, (data.game, data.seat), data.reward)
    useful = data.action_mask.sum(axis=1) > 1  # A forced move teaches nothing.
    columns = data.observation, data.action_mask, data.action, margins[data.game, data.seat] / VALUE_SCALE
    return [torch.from_numpy(column[useful]) for column in columns]


def main(
    teacher: str = "expert",
    decisions: int = 1_000_000,
    out: Path = Path("runs/clone.safetensors"),
    seed: int = 0,
    threads: int = 1,
) -> None:
    """Learn from about so many decisions of the teacher, which is any agent spec, and save a checkpoint to `out`."""
    torch.manual_seed(seed)
    torch.set_num_threads(threads)
    network, rounds = CardNetwork(RULES), max(round(decisions / ROUND), 1)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for number, round_seed in enumerate(np.random.default_rng(seed).integers(2**63, size=rounds).tolist()):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - number / rounds)
        observations, masks, actions, returns = demonstrations(teacher, round_seed)
        for rows in torch.randperm(len(actions)).tensor_split(len(actions) // MINIBATCH):
            logits, values = network(observations[rows], masks[rows])
            # Equal cards share one probability, so it makes no difference which of them the teacher played.
            policy_loss = nn.functional.cross_entropy(logits, actions[rows])
            value_loss = nn.functional.mse_loss(values, returns[rows])  # So that fine-tuning starts with a critic.
            optimiser.zero_grad()
            (policy_loss + 0.5 * value_loss).backward()
            optimiser.step()
        print(f"\r{(number + 1) * ROUND:,} decisions, cross-entropy {policy_loss.item():.2f}", end="", flush=True)
    save_checkpoint(network, out, value_scale=VALUE_SCALE)
    print(f"\nSaved {out}.")


if __name__ == "__main__":
    tyro.cli(main)
