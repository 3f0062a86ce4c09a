"""Who plays with whom. Without teams each seat is a team of one, so these hold under any rules."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.intrinsics.indexing import index
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import holds, without_lowest
from hearts_env.kernels.rules.table import NO_CARD, NOBODY, PackedRules, Table
from hearts_env.kernels.rules.tricks import top_card


@helper
def same_team(rules: PackedRules, seat: int, other: int) -> bool:
    """`other` may be NOBODY."""
    return seat == other if rules.team_size == 1 else other != NOBODY and holds(rules.team_mask[index(seat)], other)


@helper
def partners_of(rules: PackedRules, seat: int) -> int:
    """A bit for each other seat of its team."""
    return 0 if rules.team_size == 1 else rules.team_mask[index(seat)] & ~(1 << seat)


@inlined
def pooled(rules: PackedRules, values: np.ndarray, seat: int) -> int:
    """The sum of a table's field over the seat's team."""
    total, partners = np.int64(values[index(seat)]), partners_of(rules, seat)
    while partners:
        total, partners = total + values[index(lowest(partners))], without_lowest(partners)
    return total  # type: ignore[return-value]


@inlined
def team_in_trick(table: Table, rules: PackedRules, seat: int) -> tuple[bool, bool]:
    """Whether the seat's team is winning the trick, and whether one of it has yet to play."""
    card = table.trick_card[index(seat)]
    winning, to_play = partners_in_trick(table, rules, seat)
    return winning | (card == top_card(table)) & (card != NO_CARD), to_play | (card == NO_CARD)


@inlined
def partners_in_trick(table: Table, rules: PackedRules, seat: int) -> tuple[bool, bool]:
    """As `team_in_trick`, without the seat itself."""
    winning, to_play, partners = False, False, partners_of(rules, seat)
    while partners:
        card, partners = table.trick_card[index(lowest(partners))], without_lowest(partners)
        winning |= (card == top_card(table)) & (card != NO_CARD)
        to_play |= card == NO_CARD
    return winning, to_play
