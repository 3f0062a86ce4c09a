"""The built-in network: a trunk reads the table, and one small scorer, shared by all cards, rates each legal one."""

import numpy as np
import torch
from torch import Tensor, nn

from hearts_agents.neural.choices import Choices
from hearts_agents.neural.features.cards import CARD_SIZE, MOON_FACTS
from hearts_agents.neural.features.choices import describe
from hearts_agents.neural.features.hidden import describe_hidden, describe_holders, hidden_size
from hearts_agents.neural.features.table import NOTES, standings_size, table_size
from hearts_agents.neural.policy import Judgement, Policy
from hearts_env import Rules

BELIEF_STRIDE = 16  # Neighbouring decisions hide much the same cards, so the belief learns from one in so many.


class CardNetwork(Policy):
    merges_equals = True

    def __init__(self, rules: Rules, reads_totals: bool, width: int, depth: int, card_width: int) -> None:
        super().__init__()
        self.reads_totals = reads_totals
        self.table = nn.Linear(table_size(rules.players, rules.decks), width)
        self.trunk = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.context = nn.Linear(width, card_width)
        self.card = nn.Linear(CARD_SIZE, card_width, bias=False)
        self.scorer = nn.Linear(card_width, card_width // 2)
        self.logit = nn.Linear(card_width // 2, 1, bias=False)
        self.critic_table = nn.Linear(width, width)
        self.critic_hidden = nn.Linear(hidden_size(rules.players), width, bias=False)
        self.critic = nn.Linear(width, width // 2)
        self.value = nn.Linear(width // 2, 1)
        self.belief_table = nn.Linear(self.table.in_features, width)
        self.belief = nn.Linear(width, (rules.players - 1) * 52)
        with torch.no_grad():
            self.logit.weight *= 0.1
            # Single hands never reach these weights, so a later tuning on whole games starts from the same play.
            self.card.weight[:, :MOON_FACTS] = 0
            for layer in (self.table, self.belief_table):
                layer.weight[:, : standings_size(rules.players)] = 0

    def read(self, choices: Choices, to_learn: bool = False) -> tuple[Tensor, ...]:
        tables, rows, players = choices.tables, choices.rows, choices.tables.rules.players
        situations = np.empty((len(rows), self.table.in_features), np.float32)
        cards = np.empty((len(choices.equals), CARD_SIZE), np.float32)
        scratch = np.empty((players, 4)), np.empty((players, 4, NOTES))
        describe(
            tables.data,
            tables.packed,
            rows,
            self.reads_totals,
            choices.starts,
            choices.equals,
            *scratch,
            situations,
            cards,
        )
        if not to_learn:
            return self.tensors(situations, cards, choices.owners)
        hidden = np.empty((len(rows), hidden_size(players)), np.float32)
        describe_hidden(tables.data, tables.packed, rows, hidden)
        sampled = rows[::BELIEF_STRIDE].copy()
        holders = np.empty((len(sampled), players - 1, 52), np.float32)
        describe_holders(tables.data, tables.packed, sampled, holders)
        return self.tensors(situations, cards, choices.owners, hidden, holders)

    def score(self, *inputs: Tensor) -> Tensor:
        situations, cards, owners = inputs
        return self._rate(self._grasp(situations), cards, owners)

    def judge(self, *inputs: Tensor) -> Judgement:
        situations, cards, owners, hidden, holders = inputs
        grasp = self._grasp(situations)
        critic = self.critic_table(grasp).addmm_(hidden, self.critic_hidden.weight.T).relu_()
        values = self.value(self.critic(critic).relu_()).squeeze(1)
        misplaced = -(self.believe(situations[::BELIEF_STRIDE]) * holders).sum()
        return Judgement(self._rate(grasp, cards, owners), values, misplaced * (BELIEF_STRIDE / 52))

    def believe(self, situations: Tensor) -> Tensor:
        """`[decisions, players − 1, 52]`: the log-probability that an unseen card is with each seat to the left."""
        return self.belief(self.belief_table(situations).relu_()).unflatten(1, (-1, 52)).log_softmax(1)

    def _grasp(self, situations: Tensor) -> Tensor:
        grasp = self.table(situations).relu_()
        for layer in self.trunk:
            grasp = grasp + layer(grasp).relu_()
        return grasp

    def _rate(self, grasp: Tensor, cards: Tensor, owners: Tensor) -> Tensor:
        mixed = self.context(grasp).index_select(0, owners).addmm_(cards, self.card.weight.T).relu_()
        return self.logit(self.scorer(mixed).relu_()).squeeze(1)
