"""The built-in network's inputs for some decisions, as arrays."""

import math
from typing import NamedTuple, Self

import numpy as np

from hearts_agents.neural.choices import Choices
from hearts_agents.neural.compiled.products import TILE
from hearts_agents.neural.features.cards import CARD_SIZE
from hearts_agents.neural.features.choices import describe
from hearts_agents.neural.features.hidden import describe_hidden, hidden_size
from hearts_agents.neural.features.suits import NOTES, suit_size
from hearts_agents.neural.features.table import table_size
from hearts_env import Rules


class Seen(NamedTuple):
    """What the seats to act know."""

    suits: np.ndarray  # [decisions, 4, suit size].
    situations: np.ndarray  # [decisions, table size].
    cards: np.ndarray  # [choices, CARD_SIZE].
    card_suits: np.ndarray  # [choices], each one's place among all the decisions' suits.

    @classmethod
    def blank(cls, rules: Rules, decisions: int, choices: int) -> Self:
        suits = _with_slack(decisions, 4, suit_size(rules.players, rules.decks))
        situations = _with_slack(decisions, table_size(rules.players))
        return cls(suits, situations, _with_slack(choices, CARD_SIZE), np.empty(choices, np.int64))

    @classmethod
    def of(cls, choices: Choices, reads_totals: bool) -> Self:
        return cls.blank(choices.tables.rules, len(choices.rows), len(choices.equals)).fill(choices, reads_totals)

    def fill(self, choices: Choices, reads_totals: bool) -> Self:
        tables, players = choices.tables, choices.tables.rules.players
        scratch = np.empty((players, 4)), np.empty((players, 4, NOTES))
        describe(
            tables.data, tables.packed, choices.rows, reads_totals, choices.starts, choices.equals, *scratch, *self
        )
        return self


class Hidden(NamedTuple):
    """What they do not know, which is for learning alone."""

    facts: np.ndarray  # [decisions, hidden size], for the critic.
    hands: np.ndarray  # [decisions, players − 1], the bitboards of the seats to the left.

    @classmethod
    def blank(cls, rules: Rules, decisions: int) -> Self:
        facts = np.empty((decisions, hidden_size(rules.players)), np.float32)
        return cls(facts, np.empty((decisions, rules.players - 1), np.int64))

    def fill(self, choices: Choices) -> Self:
        describe_hidden(choices.tables.data, choices.tables.packed, choices.rows, *self)
        return self


def _with_slack(*shape: int) -> np.ndarray:
    """The kernel that plays reads whole tiles, so it may look past the end."""
    return np.ndarray(shape, np.float32, np.empty(math.prod(shape) + TILE, np.float32))
