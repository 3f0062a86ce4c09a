"""The parts of the built-in network that read the table, the hidden cards and the choices."""

import torch
from torch import Tensor, nn

from hearts_agents.neural.indexing import may_look, rounded_up, take
from hearts_agents.neural.network import widened
from hearts_env import Rules
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE, MOON_FACTS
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


class CardScorer(nn.Module):
    """The table and the card's suit shift and scale what is known of the card. Without the scale it learns slower."""

    def __init__(self, width: int, suit_width: int, card_width: int, odds: int = 0) -> None:
        super().__init__()
        self.table_shift, self.table_scale = nn.Linear(width, card_width), nn.Linear(width, card_width)
        self.suit_shift, self.suit_scale = (nn.Linear(suit_width, card_width, bias=False) for _ in range(2))
        self.card, self.scaled_card = (nn.Linear(CHOICE_SIZE + odds, card_width, bias=False) for _ in range(2))
        self.hidden = nn.Linear(card_width, card_width // 2)
        self.logit = nn.Linear(card_width // 2, 1, bias=False)
        with torch.no_grad():
            self.logit.weight *= 0.1
            # Single hands never reach these weights, so a later tuning on whole games starts with no bias.
            self.card.weight[:, :MOON_FACTS] = self.scaled_card.weight[:, :MOON_FACTS] = 0

    def forward(self, suits: Tensor, embedding: Tensor, cards: Tensor, card_suits: Tensor) -> Tensor:
        """`[choices, card_width / 2]`, for `logit` to read."""
        if may_look(cards):  # Only about half of the suits have a choice in them. A GPU would wait to learn which.
            asked, places = card_suits.unique_consecutive(return_inverse=True)
            asked = rounded_up(asked)
        else:
            asked, places = torch.arange(suits.shape[0], device=suits.device), card_suits
        suits, owners = take(suits, asked), asked // 4

        def effect(of_table: nn.Linear, of_suit: nn.Linear) -> Tensor:
            by_suit = take(of_table(embedding), owners)
            return take(by_suit.addmm_(suits.to(by_suit), of_suit.weight.T.to(by_suit)), places)

        shift, scale = effect(self.table_shift, self.suit_shift), effect(self.table_scale, self.suit_scale)
        mixed = (
            shift.addmm_(cards.to(shift), self.card.weight.T.to(shift)).add_(scale * self.scaled_card(cards)).relu_()
        )
        return self.hidden(mixed).relu_()


class Belief(nn.Module):
    """Where the hidden cards lie. It shares no weights with the policy, which plays worse if it has to learn this."""

    plain_adam = True  # Unless the policy reads it, it learns from too few decisions to be worth SOAP's rotations.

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
        return widened(self.holders(mixed)).unflatten(2, (-1, 13)).transpose(1, 2).flatten(2).log_softmax(1)
