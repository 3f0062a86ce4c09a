"""The whole tree of a small game, in sequence form (von Stengel 1996).

A sequence is a seat's own choices so far, with what it knew at each. A policy is then a realization plan: for each
sequence, the chance that the seat makes all those choices. The value of a hand is linear in each seat's plan.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hearts_agents.runtime import interrupts
from hearts_agents.scripted import ScriptedAgent
from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.history import Transcripts
from hearts_env.rewards import margins

MAX_LEAVES, MAX_DEALS = 6_000_000, 2_000_000
AT_ONCE = 4096  # Tables.


class Nodes(NamedTuple):
    """Hands in progress, a row for each."""

    deals: np.ndarray  # Rows of the tree's `deals`.
    actions: np.ndarray  # [nodes, moves] int8, as in `Transcripts`.

    def take(self, rows: np.ndarray | slice) -> "Nodes":
        return Nodes(self.deals[rows], self.actions[rows])


class Sequences(NamedTuple):
    """All that the kernels need. Sequence 0 is the empty one, and an information state comes after its parent's."""

    seats: np.ndarray  # By information state; only those with a choice are listed.
    parents: np.ndarray  # The sequence that leads to each.
    starts: np.ndarray  # Its own sequences run from here to the next one's start.
    last: np.ndarray  # [leaves, players]: each seat's whole sequence.
    payoffs: np.ndarray  # [leaves, players]: margins, times the chance of the deal.


class Tree(NamedTuple):
    rules: Rules
    deals: Transcripts
    sequences: Sequences
    actions: np.ndarray  # The last of each sequence.
    keys: np.ndarray  # Each information state's, as `BatchEnv.information_states` gives it.
    examples: Nodes  # One for each information state.

    @property
    def owners(self) -> np.ndarray:
        """The information state of each sequence but the empty one."""
        return np.repeat(np.arange(len(self.keys), dtype=np.int32), np.diff(self.sequences.starts))


def positions(rules: Rules, deals: Transcripts, nodes: Nodes) -> Iterator[BatchEnv]:
    """The nodes, a batch at a time."""
    for first in range(0, len(nodes.deals), AT_ONCE):
        interrupts.check()
        part = nodes.take(slice(first, first + AT_ONCE))
        played = Transcripts(*(column[part.deals] for column in deals))._replace(actions=part.actions)
        yield BatchEnv.replay(played, rules, seed=first)


def first_seats(batch: BatchEnv) -> np.ndarray:
    """In hands just dealt: the seat that leads the first trick, or where a pass comes first, the dealer's left."""
    dealt = batch.transcripts()
    return np.where(dealt.picks(batch.rules) > 0, (dealt.dealers + 1) % batch.rules.players, batch.turns())


def count_deals(rules: Rules) -> int:
    """As if two decks had different backs."""
    return (
        math.perm(len(rules.deck), rules.players * rules.hand_size) // math.factorial(rules.hand_size) ** rules.players
    )


@functools.lru_cache(maxsize=64)
def count_leaves(rules: Rules) -> float:
    """Knuth's estimate: the mean, over random hands, of the product of the numbers of legal moves."""
    batch, ways = BatchEnv(1024, rules, seed=0), np.ones(1024)
    batch.start()
    ways *= (first_seats(batch) == 0) | (batch.transcripts().picks(rules) > 0) | (rules.opening_lead == "dealer_left")
    while len(rows := batch.playing()):
        ways[rows] *= batch.action_masks(rows).sum(axis=1)
        batch.move(batch.sample_actions()[rows], rows)
    return float(ways.mean()) * count_deals(rules) * len(set(rules.pass_offsets))


def is_small(rules: Rules) -> bool:
    return count_deals(rules) <= MAX_DEALS and count_leaves(rules) <= MAX_LEAVES


@functools.lru_cache(maxsize=1)
def tree_of(rules: Rules) -> Tree:
    if not is_small(rules):
        raise HeartsError(
            f"these rules are too large to enumerate: they have {count_deals(rules):.2g} deals and about "
            f"{count_leaves(rules):.2g} ways to play a hand, and the limits are {MAX_DEALS:,} and {MAX_LEAVES:,}"
        )
    deals, chances = _all_deals(rules)
    nodes = Nodes(np.arange(len(chances), dtype=np.int32), deals.actions)
    last, sequences = np.zeros((len(chances), rules.players), np.int32), 1
    last_trick = deals.picks(rules) + rules.players * (rules.hand_size - 1)  # It offers no choice.
    states, actions, leaves = [], [np.zeros(1, np.int8)], []
    for move in range(last_trick.max() + 1):
        if (over := last_trick[nodes.deals] == move).any():
            ended = nodes.take(over)
            payoffs = np.concatenate([_margins(batch) for batch in positions(rules, deals, ended)])
            leaves.append((last[over], np.multiply(payoffs, chances[ended.deals, None], out=payoffs)))
            nodes, last = nodes.take(~over), last[~over]
        seats, keys, counts, legal = _decisions(rules, deals, nodes)
        choosing = np.flatnonzero(counts > 1)
        parents = last[choosing, seats[choosing]]
        # With the parent, since a seat also recalls the order in which it picked its pass.
        _, firsts, state_of = np.unique(keys[choosing] + parents.astype(np.uint64), True, True)
        examples, begins = choosing[firsts], counts.cumsum() - counts
        starts = sequences + counts[examples].cumsum() - counts[examples]
        states.append((seats[examples], parents[firsts], starts, keys[examples], *nodes.take(examples)))
        actions.append(legal[_ranges(begins[examples], counts[examples])])
        sequences += len(actions[-1])

        children = np.repeat(np.arange(len(counts)), counts)
        nodes, last, chosen = nodes.take(children), last[children], np.flatnonzero(counts[children] > 1)
        nodes.actions[:, move] = legal
        last[chosen, seats[children[chosen]]] = _ranges(starts[state_of], counts[choosing])
    seats, parents, starts, keys, *found = map(np.concatenate, zip(*states, strict=True))
    form = Sequences(seats, parents, np.append(starts, sequences), *map(np.concatenate, zip(*leaves, strict=True)))
    return Tree(rules, deals, form, np.concatenate(actions), keys, Nodes(*found))


def _all_deals(rules: Rules) -> tuple[Transcripts, np.ndarray]:
    """With their chances. The table's rotations are all alike, so seat 0 is always the first."""
    decks, size = np.array([rules.deck], np.int8), rules.hand_size
    for dealt in range(0, rules.players * size, size):
        rest = range(dealt, decks.shape[1])
        hands = itertools.combinations(rest, size)
        orders = [[*range(dealt), *hand, *(place for place in rest if place not in hand)] for hand in hands]
        decks = decks[:, orders].reshape(-1, decks.shape[1])
    decks, copies = np.unique(decks, axis=0, return_counts=True) if rules.decks > 1 else (decks, np.ones(len(decks)))
    offsets, indices, times = np.unique(rules.pass_offsets, return_index=True, return_counts=True)
    deals = Transcripts.blank(rules, len(decks) * len(offsets))
    deals.decks[:], deals.pass_indices[:] = np.tile(decks, (len(offsets), 1)), indices.repeat(len(decks))
    deals.dealers[:] = rules.players - 1
    everything = Nodes(np.arange(len(deals.decks)), deals.actions)
    kept = np.concatenate([first_seats(batch) == 0 for batch in positions(rules, deals, everything)])
    chances = copies * kept.reshape(len(offsets), -1)
    chances = chances / chances.sum(axis=1, keepdims=True) * (times / times.sum())[:, None]
    return Transcripts(*(column[kept] for column in deals)), chances.ravel()[kept]


def _decisions(rules: Rules, deals: Transcripts, nodes: Nodes) -> list[np.ndarray]:
    """Each node's seat, its key and its number of legal actions, and then all those actions."""
    parts = [(np.zeros(0, np.int8), np.zeros(0, np.uint64), np.zeros(0, np.int64), np.zeros(0, np.int8))]
    for batch in positions(rules, deals, nodes):
        rows, legal = batch.action_masks().nonzero()
        parts.append(
            (batch.turns().astype(np.int8), batch.information_states(), np.bincount(rows), legal.astype(np.int8))
        )
    return list(map(np.concatenate, zip(*parts, strict=True)))


def _margins(batch: BatchEnv) -> np.ndarray:
    ScriptedAgent("random").play_on(batch, batch.rows)
    return margins(batch.scores(), batch.rules)


def _ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """So many numbers from each start, one after the other."""
    return np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts)
