"""Neural fictitious self-play (Heinrich and Silver 2016, arXiv:1603.01121).

DQN learns a best response. The network, which is what a checkpoint holds, learns the average of all its past play.
"""

import copy

import torch
from torch import Tensor, nn

from hearts_agents.algorithms.dqn import DQN
from hearts_agents.algorithms.q_values import exploring
from hearts_agents.neural.network import Network
from hearts_agents.training.algorithm import Metrics
from hearts_agents.training.rollout.batch import Batch, Rollout
from hearts_agents.training.rollout.positions import Turns
from hearts_agents.training.rollout.replay import ReplayBuffer
from hearts_agents.training.settings.config import Config
from hearts_env.errors import number


class NFSP(DQN):
    """Neural fictitious self-play, with `DQN` as the best response. A checkpoint holds the average policy alone.

    In each hand, a seat plays the best response with chance `eta`, and otherwise the average policy. The default `eta`
    is far above the usual 0.1, as a lower one did worse in short runs. All seats share both networks and buffers,
    the reservoir samples hands and not single decisions, and one optimizer steps both networks at one rate.

    With a `temperature`, in units of reward, it is smooth fictitious play: the response is a softmax of the action
    values, and the average policy learns those probabilities in place of the moves that were drawn.
    """

    learns = "mixed_policy"

    def __init__(
        self,
        network: Network,
        config: Config,
        eta: float = 0.6,
        epsilon: float = 0.02,
        replay_hands: int = 2000,
        reservoir_hands: int = 50_000,
        tau: float = 1.0,
        double: bool = False,
        reservoir_chance: float = 0.0,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(network, config, epsilon, replay_hands, tau, double)
        self.eta, self.best_response = number("eta", eta, 0, 1), copy.deepcopy(network)
        self.temperature = number("temperature", temperature, 0, 100)
        least_chance = number("reservoir_chance", reservoir_chance, 0, 1)
        self.reservoir = ReplayBuffer(reservoir_hands, reservoir=True, least_chance=least_chance)

    @property
    def q_network(self) -> Network:
        return self.best_response

    def act(self, turns: Turns) -> Tensor:
        if self.temperature:
            turns.store(response=(smooth := (turns.logits(self.q_network) / self.temperature).softmax(1)))
        response = exploring(smooth, turns.masks, self.epsilon) if self.temperature else super().act(turns)
        return torch.where(turns.draws[:, None] < self.eta, response, turns.logits(self.network))

    def before_updates(self, rollout: Rollout) -> None:
        super().before_updates(rollout)
        self.reservoir.add(rollout, seats=rollout.draws < self.eta)

    def loss(self, batch: Batch) -> tuple[Tensor, Metrics]:
        loss, metrics = super().loss(batch)
        if not len(past := self.reservoir.sample(len(batch))):
            return loss, metrics
        targets = past.stored["response"] if self.temperature else past.actions
        imitation = nn.functional.cross_entropy(self.network.logits(past.observations, past.masks), targets)
        return loss + imitation, metrics | {"loss/policy": imitation}
