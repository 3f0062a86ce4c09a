"""The parts of the built-in network that read the table."""

import torch
from torch import Tensor, nn

from hearts_env import Rules
from hearts_env.kernels.observations.features.suits import suit_size
from hearts_env.kernels.observations.features.table import table_size, totals_size


class TableReader(nn.Module):
    """One layer reads each suit, so that what it learns of one serves all four. The next reads the whole table."""

    def __init__(self, rules: Rules, width: int, suit_width: int) -> None:
        super().__init__()
        self.suit = nn.Linear(suit_size(rules.players, rules.decks), suit_width)
        self.suits = nn.Linear(4 * suit_width, width, bias=False)
        self.table = nn.Linear(totals_size(rules.players) + table_size(rules.players), width)
        with torch.no_grad():
            for layer in (self.suits, self.table):  # As large as if they were one layer.
                layer.weight *= (layer.in_features / (self.suits.in_features + self.table.in_features)) ** 0.5
            # Single hands never reach these weights, so a later tuning on whole games starts from the same play.
            self.table.weight[:, : totals_size(rules.players)] = 0

    def forward(self, suits: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
        """`[decisions × 4, suit_width]` and `[decisions, width]`. A `table` without its totals reads as level."""
        suits = self.suit(suits.flatten(0, 1)).relu_()
        embedding = nn.functional.linear(table, self.table.weight[:, -table.shape[1] :], self.table.bias)
        return suits, embedding.addmm_(
            suits.view(table.shape[0], self.suits.in_features), self.suits.weight.T.to(suits)
        ).relu_()


class Belief(nn.Module):
    """Where the hidden cards lie. It shares no weights with the policy, which plays worse if it has to learn this."""

    plain_adam = True  # It learns from too few decisions to be worth SOAP's rotations.

    def __init__(self, rules: Rules, width: int, suit_width: int) -> None:
        super().__init__()
        self.reader = TableReader(rules, width, suit_width)
        self.context = nn.Linear(width, width)
        self.suit = nn.Linear(suit_width, width, bias=False)
        self.holders = nn.Linear(width, (rules.players - 1) * 13)

    def forward(self, suits: Tensor, table: Tensor) -> Tensor:
        """`[decisions, players − 1, 52]`: the log-probability that an unseen card is with each seat to the left."""
        suits, embedding = self.reader(suits, table)
        mixed = (self.suit(suits).unflatten(0, (-1, 4)) + self.context(embedding)[:, None]).relu_()
        return self.holders(mixed).unflatten(2, (-1, 13)).transpose(1, 2).flatten(2).log_softmax(1)
