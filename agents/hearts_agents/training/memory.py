"""What a lane keeps of the learner's decisions, between playing them and learning from them."""

import functools
from typing import NamedTuple

import numpy as np
from torch import Tensor

from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.choices import Choices
from hearts_agents.neural.description import Hidden, Seen
from hearts_agents.neural.frozen import FrozenNetwork
from hearts_agents.neural.policy import Policy, Rater
from hearts_agents.training.gathering import gather
from hearts_env import Rules
from hearts_env.kernels.table import TABLE
from hearts_env.tables import RAW_TABLE, Tables
from hearts_env.view import Episode

MOST_FEATURE_BYTES = 2**30  # For a whole batch, were no move forced.


class Recalled(NamedTuple):
    inputs: tuple[Tensor, ...]
    counts: np.ndarray  # Of each decision's choices.


class TableMemory:
    """Keeps each decision's table, and reads it again to learn. That suits any policy, and takes little room."""

    def __init__(self, policy: Policy, rules: Rules, episode: Episode, hands: int) -> None:
        self._policy, self._tables, self._kept = policy, Tables(1, rules, episode), 0
        self._tables.data = np.empty(most_decisions(rules, hands), TABLE)

    def begin(self) -> Rater:
        """Forget all. The rater keeps the decisions that it is given, numbered in their order."""
        self._kept = 0
        return functools.partial(self._keep, self._policy.frozen())

    def recall(self, decisions: np.ndarray) -> Recalled:
        choices = self._policy.choices(self._tables, decisions)
        return Recalled(self._policy.read(choices, to_learn=True), choices.counts)

    def _keep(self, rate: Rater, choices: Choices) -> np.ndarray:
        room = self._tables.data.view(RAW_TABLE)[self._kept :][: len(choices.rows)]
        choices.tables.data.view(RAW_TABLE).take(choices.rows, out=room, mode="clip")  # "raise" would copy twice.
        self._kept += len(choices.rows)
        return rate(choices)


class FeatureMemory:
    """Keeps the built-in network's inputs, which takes over twice the room and spares working them out again."""

    def __init__(self, network: CardNetwork, rules: Rules, hands: int) -> None:
        decisions = most_decisions(rules, hands)
        choices = hands * (rules.players * rules.hand_size * (2 * rules.pass_count + rules.hand_size + 1) // 2 + 2)
        self._network, self._kept = network, 0
        self._seen, self._hidden = Seen.blank(rules, decisions, choices), Hidden.blank(rules, decisions)
        self._starts = np.zeros(decisions + 1, np.int64)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self._seen, *self._hidden))

    def begin(self) -> Rater:
        self._kept = 0
        return functools.partial(self._keep, FrozenNetwork(self._network))

    def recall(self, decisions: np.ndarray) -> Recalled:
        seen, hidden, firsts = self._seen, self._hidden, self._starts[decisions]
        counts = self._starts[decisions + 1] - firsts
        owners = np.arange(len(decisions)).repeat(counts)
        choices = np.arange(len(owners)) + (firsts + counts - counts.cumsum())[owners]
        suits, situations, facts = (gather(kept, decisions) for kept in (seen.suits, seen.situations, hidden.facts))
        seen = Seen(suits, situations, gather(seen.cards, choices), 4 * owners + (seen.card_suits[choices] & 3))
        return Recalled(self._network.to_learn(seen, owners, Hidden(facts, hidden.hands[decisions])), counts)

    def _keep(self, frozen: FrozenNetwork, choices: Choices) -> np.ndarray:
        first, stop = self._kept, self._kept + len(choices.rows)
        self._starts[first : stop + 1] = self._starts[first] + choices.starts
        decisions, cards, self._kept = slice(first, stop), slice(self._starts[first], self._starts[stop]), stop
        suits, situations, card_facts, card_suits = self._seen
        seen = Seen(suits[decisions], situations[decisions], card_facts[cards], card_suits[cards])
        Hidden(self._hidden.facts[decisions], self._hidden.hands[decisions]).fill(choices)
        return frozen.rate(seen.fill(choices, self._network.reads_totals), choices.starts)


Memory = TableMemory | FeatureMemory


def most_decisions(rules: Rules, hands: int) -> int:
    return hands * rules.players * (rules.hand_size + rules.pass_count)


def memory_for(policy: Policy, rules: Rules, episode: Episode, hands: int, lanes: int) -> Memory:
    """For one of so many lanes, each of which plays that many hands."""
    if (
        isinstance(policy, CardNetwork)
        and policy.device.type == "cpu"
        and FeatureMemory(policy, rules, 1).nbytes * hands * lanes <= MOST_FEATURE_BYTES
    ):
        return FeatureMemory(policy, rules, hands)
    return TableMemory(policy, rules, episode, hands)
