"""What training and play ask of any network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hearts_agents.neural.choices import Choices
from hearts_env import Rules
from hearts_env.tables import Tables

Rater = Callable[[Choices], np.ndarray]


class Judgement(NamedTuple):
    logits: Tensor  # One for each choice.
    values: Tensor  # One for each decision.
    side_loss: Tensor  # Summed over the decisions, for whatever else the network learns.


class Policy(nn.Module, ABC):
    """Reading is apart from scoring, so that the cost of each can be measured."""

    merges_equals: bool
    reads_totals: bool

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def read(self, choices: Choices, to_learn: bool = False) -> tuple[Tensor, ...]:
        """The network's inputs. Hidden cards are among them only when it is to learn."""

    @abstractmethod
    def score(self, *inputs: Tensor) -> Tensor:
        """A logit for each choice."""

    @abstractmethod
    def judge(self, *inputs: Tensor) -> Judgement:
        """As `score`, for inputs that were read to learn."""

    def fits(self, rules: Rules) -> bool:
        """Whether it can read these rules, given that their players and decks are its own."""
        return True

    def choices(self, tables: Tables, rows: np.ndarray) -> Choices:
        return Choices.at(tables, rows, self.merges_equals)

    def frozen(self) -> Rater:
        """The quickest way to `logits`, which holds only until the weights change."""
        return self.logits

    def logits(self, choices: Choices) -> np.ndarray:
        with torch.inference_mode():
            return self.score(*self.read(choices)).float().cpu().numpy()

    def tensors(self, *arrays: np.ndarray) -> tuple[Tensor, ...]:
        device = self.device
        return tuple(torch.from_numpy(array).to(device) for array in arrays)
