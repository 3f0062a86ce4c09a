"""Listing the choices at many tables, describing them, and picking one.

Choices lie end to end: those of decision `i` are `starts[i]` to `starts[i + 1]`. Each is a bitboard of equal actions.
"""

import numpy as np

from hearts_agents.neural.features.cards import CARD_SIZE, equals_of, write_card, write_moon_choice
from hearts_agents.neural.features.common import estimate_shares
from hearts_agents.neural.features.moons import may_shoot
from hearts_agents.neural.features.suits import read_plays, write_suit
from hearts_agents.neural.features.table import write_table
from hearts_env.kernels.bits import draw, draw_card, highest, only, suit_of
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.table import CHOOSING_MOON, fetch_ahead, passed_and_unplayed, unseen_by
from hearts_env.kernels.tricks import top_seat

RESOLUTION = 1 << 30


@kernel
def list_choices(
    tables: np.ndarray,
    packed: np.ndarray,
    rows: np.ndarray,
    merge: bool,
    starts: np.ndarray,
    equals: np.ndarray,
    owners: np.ndarray,
) -> int:
    """Return how many choices there are in all."""
    listed = 0
    for i in range(len(rows)):
        table = tables[rows[i]]
        fetch_ahead(tables, rows, i)
        starts[i], rest = listed, table.legal
        while rest:
            equals[listed] = equals_of(table, packed[0], rest) if merge else only(highest(rest))
            owners[listed] = i
            rest &= ~equals[listed]
            listed += 1
    starts[len(rows)] = listed
    return listed


@kernel
def describe(
    tables: np.ndarray,
    packed: np.ndarray,
    rows: np.ndarray,
    reads_totals: bool,
    starts: np.ndarray,
    equals: np.ndarray,
    shares: np.ndarray,
    notes: np.ndarray,
    suits: np.ndarray,
    situations: np.ndarray,
    cards: np.ndarray,
    card_suits: np.ndarray,
) -> None:
    """Fill the last four. `card_suits` is each choice's place among all the decisions' suits, laid end to end.

    `shares` [players, 4] and `notes` [players, 4, NOTES] are scratch space.
    """
    rules = packed[0]
    for i in range(len(rows)):
        table = tables[rows[i]]
        fetch_ahead(tables, rows, i)
        unseen, twice = unseen_by(table, rules, table.turn)
        passed = passed_and_unplayed(table, rules, table.turn)[0]
        estimate_shares(table, rules, unseen & ~passed, shares)
        read_plays(table, rules, unseen, notes)
        for suit in range(4):
            written = write_suit(table, rules, suit, unseen, twice, passed, shares, notes, suits[i, suit])
            assert written == suits.shape[2]
        written = write_table(table, rules, reads_totals, unseen, passed, shares, notes, situations[i])
        assert written == situations.shape[1]
        shooter, winning = may_shoot(table, rules), top_seat(table, rules)
        for choice in range(starts[i], starts[i + 1]):
            card_suits[choice] = 4 * i + suit_of(highest(equals[choice])) % 4  # A moon choice has none, so any will do.
            if table.phase == CHOOSING_MOON:
                written = write_moon_choice(table, rules, highest(equals[choice]), cards[choice])
            else:
                written = write_card(
                    table, rules, equals[choice], unseen, twice, passed, shares, shooter, winning, cards[choice]
                )
            assert written == CARD_SIZE


@kernel
def pick(
    tables: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    equals: np.ndarray,
    logits: np.ndarray,
    explore: bool,
    actions: np.ndarray,
    picked: np.ndarray,
    log_probabilities: np.ndarray,
) -> None:
    """Take each decision's best choice or, to explore, draw one. Whatever the logits hold, the action is legal."""
    for i in range(len(rows)):
        first, stop = starts[i], starts[i + 1]
        best = first
        for choice in range(first, stop):
            if logits[choice] > logits[best]:
                best = choice
        if explore:
            luck, peak, total = tables[rows[i]].luck, logits[best], 0.0
            for choice in range(first, stop):
                total += np.exp(logits[choice] - peak)
            remaining = total * draw(luck, RESOLUTION) / RESOLUTION
            for choice in range(first, stop):
                remaining -= np.exp(logits[choice] - peak)
                if remaining < 0:
                    best = choice
                    break
            log_probabilities[i] = logits[best] - peak - np.log(total)
            actions[i] = draw_card(luck, equals[best])  # Always the highest would teach the others a false tell.
        else:
            actions[i] = highest(equals[best])
        picked[i] = best - first
