"""Deep Monte Carlo (Zha et al. 2021, arXiv:2106.06135): action values regressed on the returns of ε-greedy play."""

from torch import Tensor

from hearts_agents.algorithms.q_values import chosen, epsilon_greedy, q_values
from hearts_agents.neural.network import Network
from hearts_agents.training.algorithm import Algorithm, Metrics
from hearts_agents.training.rollout.batch import Batch
from hearts_agents.training.rollout.positions import Turns
from hearts_agents.training.settings.config import Config
from hearts_env.errors import number


class DMC(Algorithm):
    """Deep Monte Carlo, which fits action values to the returns of epsilon-greedy play.

    DouZero has a network for each position, an LSTM over the history, asynchronous actors and one reward at the end.
    Here one dueling network reads no history, playing and learning take turns, and the return is of the tricks to come.
    """

    learns = "action_values"

    def __init__(self, network: Network, config: Config, epsilon: float = 0.1) -> None:
        super().__init__(network, config)
        self.epsilon = number("epsilon", epsilon, 0, 1)

    def act(self, turns: Turns) -> Tensor:
        return epsilon_greedy(turns.logits(self.network), turns.masks, self.epsilon)

    def loss(self, batch: Batch) -> tuple[Tensor, Metrics]:
        loss = (chosen(q_values(self.network, batch), batch.actions) - batch.returns).square().mean()
        return loss, {"loss/value": loss}
