"""The built-in network: a trunk reads the table, and one small scorer, shared by all cards, rates each legal one."""

import numpy as np
import torch
from torch import Tensor, nn

from hearts_agents.neural.architecture import Architecture
from hearts_agents.neural.belief import Belief
from hearts_agents.neural.choices import Choices
from hearts_agents.neural.description import Hidden, Seen
from hearts_agents.neural.features.cards import CARD_SIZE, MOON_FACTS
from hearts_agents.neural.features.hidden import hidden_size
from hearts_agents.neural.frozen import FrozenNetwork
from hearts_agents.neural.policy import Judgement, Policy, Rater
from hearts_agents.neural.reader import TableReader
from hearts_env import Rules

BELIEF_STRIDE = 16  # Neighbouring decisions hide much the same cards, so the belief learns from one in so many.


class CardScorer(nn.Module):
    """The table and the card's suit shift and scale what is known of the card. Without the scale it learns slower."""

    def __init__(self, width: int, suit_width: int, card_width: int) -> None:
        super().__init__()
        self.table_shift, self.table_scale = nn.Linear(width, card_width), nn.Linear(width, card_width)
        self.suit_shift, self.suit_scale = (nn.Linear(suit_width, card_width, bias=False) for _ in range(2))
        self.card, self.scaled_card = (nn.Linear(CARD_SIZE, card_width, bias=False) for _ in range(2))
        self.hidden = nn.Linear(card_width, card_width // 2)
        self.logit = nn.Linear(card_width // 2, 1, bias=False)
        with torch.no_grad():
            self.logit.weight *= 0.1
            # Single hands never reach these weights, so a later tuning on whole games starts with no bias.
            self.card.weight[:, :MOON_FACTS] = self.scaled_card.weight[:, :MOON_FACTS] = 0

    def forward(self, suits: Tensor, grasp: Tensor, cards: Tensor, card_suits: Tensor, owners: Tensor) -> Tensor:
        suits = suits.index_select(0, card_suits)
        shift = self.table_shift(grasp).index_select(0, owners).addmm_(suits, self.suit_shift.weight.T)
        scale = self.table_scale(grasp).index_select(0, owners).addmm_(suits, self.suit_scale.weight.T)
        mixed = shift.addmm_(cards, self.card.weight.T).addcmul_(scale, self.scaled_card(cards)).relu_()
        return self.logit(self.hidden(mixed).relu_()).squeeze(1)


class CardNetwork(Policy):
    merges_equals = True

    def __init__(self, rules: Rules, reads_totals: bool, shape: Architecture) -> None:
        super().__init__()
        self.reads_totals, width = reads_totals, shape.width
        self.reader = TableReader(rules, width, shape.suit_width)
        self.trunk = nn.ModuleList(nn.Linear(width, width) for _ in range(shape.depth - 1))
        self.scorer = CardScorer(width, shape.suit_width, shape.card_width)
        self.critic_table = nn.Linear(width, width)
        self.critic_hidden = nn.Linear(hidden_size(rules.players), width, bias=False)
        self.critic = nn.Linear(width, width // 2)
        self.value = nn.Linear(width // 2, 1)
        self.belief = Belief(rules, width, shape.suit_width)

    def frozen(self) -> Rater:
        return FrozenNetwork(self) if self.device.type == "cpu" else super().frozen()

    def read(self, choices: Choices, to_learn: bool = False) -> tuple[Tensor, ...]:
        seen = Seen.of(choices, self.reads_totals)
        if not to_learn:
            return self.tensors(*seen, choices.owners)
        return self.to_learn(seen, choices.owners, Hidden.blank(choices.tables.rules, len(choices.rows)).fill(choices))

    def to_learn(self, seen: Seen, owners: np.ndarray, hidden: Hidden) -> tuple[Tensor, ...]:
        hands = hidden.hands[::BELIEF_STRIDE, :, None].astype("<i8").view(np.uint8)
        holders = np.unpackbits(hands, axis=2, count=52, bitorder="little").astype(np.float32)
        return self.tensors(*seen, owners, hidden.facts, holders)

    def score(self, *inputs: Tensor) -> Tensor:
        suits, situations, *choices = inputs
        return self.scorer(*self._grasp(suits, situations), *choices)

    def judge(self, *inputs: Tensor) -> Judgement:
        suits, situations, *choices, hidden, holders = inputs
        read_suits, grasp = self._grasp(suits, situations)
        critic = self.critic_table(grasp).addmm_(hidden, self.critic_hidden.weight.T).relu_()
        values = self.value(self.critic(critic).relu_()).squeeze(1)
        misplaced = -(self.belief(suits[::BELIEF_STRIDE], situations[::BELIEF_STRIDE]) * holders).sum()
        return Judgement(self.scorer(read_suits, grasp, *choices), values, misplaced * (BELIEF_STRIDE / 52))

    def _grasp(self, suits: Tensor, situations: Tensor) -> tuple[Tensor, Tensor]:
        suits, grasp = self.reader(suits, situations)
        for layer in self.trunk:
            grasp = grasp + layer(grasp).relu_()
        return suits, grasp
