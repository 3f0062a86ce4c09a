"""A user's own `nn.Module`, which reads the environment's observation."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hearts_agents.neural.choices import Choices
from hearts_agents.neural.policy import Judgement, Policy
from hearts_env import HeartsError, Rules, observation_layout
from hearts_env.cards import ACTIONS
from hearts_env.layout import Observation


class OwnNetwork(Policy):
    """Wraps `made(observation_size, **options)`, whose `forward(observations)` gives `(logits, values)`."""

    merges_equals = False

    def __init__(
        self, rules: Rules, reads_totals: bool, made: type, observation: Observation, options: dict[str, Any]
    ) -> None:
        super().__init__()
        self.reads_totals, self.observation = reads_totals, observation
        self.layout = observation_layout(rules, observation)
        if not issubclass(made, nn.Module):
            raise HeartsError(f"the network {made.__name__} is not a torch.nn.Module")
        try:
            self.module = made(self.layout.size, **options).eval()
            with torch.no_grad():
                logits, values = self.module(torch.zeros(2, self.layout.size))
            fits = logits.shape == (2, ACTIONS) and values.numel() == 2
        except Exception as error:
            raise HeartsError(
                f"the network {made.__name__} must be made as Class(observation_size, **network_options) and map "
                f"observations to (logits, values), but raised {type(error).__name__}: {error}"
            ) from error
        if not fits:
            raise HeartsError(
                f"the network {made.__name__} must return logits [batch, {ACTIONS}] and values [batch]; "
                f"for a batch of 2 it returned {list(logits.shape)} and {list(values.shape)}"
            )
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise HeartsError(f"the network {made.__name__} has no parameters to learn")

    def fits(self, rules: Rules) -> bool:
        return observation_layout(rules, self.observation).size == self.layout.size

    def read(self, choices: Choices, to_learn: bool = False) -> tuple[Tensor, ...]:
        tables, rows = choices.tables, choices.rows
        observations, _ = tables.observe(self.layout, rows, tables.data["turn"][rows])
        if not self.reads_totals:
            observations[:, self.layout.slices["totals"]] = 0
        actions = np.bitwise_count(choices.equals - 1)
        return self.tensors(observations, choices.owners * ACTIONS + actions)

    def score(self, *inputs: Tensor) -> Tensor:
        return self.judge(*inputs).logits

    def judge(self, *inputs: Tensor) -> Judgement:
        observations, places = inputs
        logits, values = self.module(observations)
        return Judgement(logits.flatten().index_select(0, places), values.flatten(), logits.new_zeros(()))
