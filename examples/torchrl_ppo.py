"""Self-play PPO with TorchRL on the PettingZoo env. One network plays every seat.

python examples/torchrl_ppo.py --iterations 20
"""

import torch
import tyro
from tensordict import TensorDict, TensorDictBase
from tensordict.nn import InteractionType, TensorDictModule
from torch import nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss

import hearts_env

FEATURES = ("observation", "observation")
REWARD_SCALE = 13  # The queen's points. It keeps the critic's targets near 1.


def make_networks(size: int) -> tuple[ProbabilisticActor, ValueOperator]:
    def network(outputs: int) -> MLP:
        return MLP(size, outputs, num_cells=[128, 128], activation_class=nn.ReLU)

    actor = ProbabilisticActor(
        TensorDictModule(network(54), in_keys=[FEATURES], out_keys=["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        default_interaction_type=InteractionType.RANDOM,
        return_log_prob=True,
    )
    return actor, ValueOperator(network(1), in_keys=[FEATURES])


@torch.no_grad()
def collect(env: PettingZooWrapper, actor: ProbabilisticActor, critic: ValueOperator, hands: int) -> TensorDictBase:
    """One row for each decision of so many hands, with the advantage and value target of the seat that made it."""

    def policy(step: TensorDictBase) -> TensorDictBase:
        actor(step["seats"])
        return step

    # Every seat has a row at every step, and "mask" marks the one that acts. All are paid on the hand's last step,
    # so credit comes first: keeping only the acting rows before that would lose three of the four rewards.
    rollout = torch.cat([env.rollout(10_000, policy) for _ in range(hands)])
    acting = rollout["seats", "mask"]
    decisions = critic(rollout["seats"][acting])
    credit = hearts_env.seat_credit(
        seats=acting.int().argmax(dim=1, keepdim=True),
        rewards=rollout["next", "seats", "reward"].mT / REWARD_SCALE,
        done=rollout["next", "done"],
        values=decisions["state_value"],
        gae_lambda=1.0,
    )
    return decisions.update(TensorDict(advantage=credit.advantages, value_target=credit.returns))


def main(iterations: int = 20, hands: int = 16, seed: int = 0) -> None:
    """Update after every so many hands."""
    torch.manual_seed(seed)
    game = hearts_env.env()
    env = PettingZooWrapper(game, group_map={"seats": game.possible_agents}, use_mask=True, seed=seed)
    actor, critic = make_networks(game.layout.size)
    objective = ClipPPOLoss(actor, critic, entropy_coeff=0.02, normalize_advantage=True)
    optimiser = torch.optim.Adam(objective.parameters(), lr=1e-3)
    for iteration in range(1, iterations + 1):
        decisions = collect(env, actor, critic, hands)
        for rows in torch.randperm(len(decisions)).tensor_split(4):
            losses = objective(decisions[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()
        print(f"{iteration * hands} hands: critic loss {losses['loss_critic']:.3f}, entropy {losses['entropy']:.3f}")


if __name__ == "__main__":
    tyro.cli(main)
