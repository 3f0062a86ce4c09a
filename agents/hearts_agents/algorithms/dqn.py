"""Deep Q-learning (Mnih et al. 2015) with a dueling network, over each seat's own decisions."""

import copy

import torch
from torch import Tensor

from hearts_agents.algorithms.q_values import chosen, epsilon_greedy, q_values
from hearts_agents.neural.network import Learns, Network
from hearts_agents.training.algorithm import Algorithm, Metrics, move_towards
from hearts_agents.training.rollout.batch import Batch, Rollout
from hearts_agents.training.rollout.positions import Turns
from hearts_agents.training.rollout.replay import ReplayBuffer
from hearts_agents.training.settings.config import Config
from hearts_env.errors import number, switch


class DQN(Algorithm):
    """Deep Q-learning, with a dueling network that sees no hidden card.

    `epochs` is the replay ratio. After each rollout's updates, the target moves `tau` of the way to the network. Unlike
    the paper, it clips neither errors nor rewards, and keeps `epsilon` constant. A network with no value of its own
    gives its logits as the action values.
    """

    learns: Learns = "action_values"

    def __init__(
        self,
        network: Network,
        config: Config,
        epsilon: float = 0.1,
        replay_hands: int = 5000,
        tau: float = 1.0,
        double: bool = False,
    ) -> None:
        super().__init__(network, config)
        self.epsilon, self.tau = number("epsilon", epsilon, 0, 1), number("tau", tau, 0, 1)
        self.double_q = switch("double", double)  # Not `double`, which is a method of every module.
        self.target, self.replay = copy.deepcopy(network).requires_grad_(False), ReplayBuffer(replay_hands)

    @property
    def q_network(self) -> Network:
        return self.network

    def act(self, turns: Turns) -> Tensor:
        return epsilon_greedy(turns.logits(self.q_network), turns.masks, self.epsilon)

    def before_updates(self, rollout: Rollout) -> None:
        self.replay.add(rollout)

    def sample(self, rollout: Rollout, part: int, parts: int) -> Batch:
        return self.replay.sample(-(-len(rollout) // parts))

    def loss(self, batch: Batch) -> tuple[Tensor, Metrics]:
        with torch.no_grad():
            next_q = q_values(self.target, batch.next)
            ranking = self.q_network.logits(batch.next.observations, batch.next.masks) if self.double_q else next_q
            future = chosen(next_q, ranking.argmax(1)) * ~batch.terminal
        td_error = batch.rewards + self.config.gamma * future - chosen(q_values(self.q_network, batch), batch.actions)
        loss = td_error.square().mean()
        return loss, {"loss/value": loss}

    def after_updates(self, metrics: dict[str, float]) -> None:
        move_towards(self.target, self.q_network, self.tau)
