"""Legal cards that amount to the same move."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import highest, lowest
from hearts_env.kernels.intrinsics.indexing import index
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.rules.bitboards import below, holds, only, without_lowest
from hearts_env.kernels.rules.table import PASSING, PackedRules, Table, fetch_ahead

ILLEGAL = -1


@helper
def next_equal(table: Table, rules: PackedRules, card: int) -> int:
    """The next live card down in the suit, as a bitboard, if it would be as good as this legal card; or else 0."""
    lower = highest((rules.in_play & ~table.gone | table.trick) & below(card))
    opens = (table.phase == PASSING) & holds(rules.opening_cards, lower & 63)
    points = rules.points[index(min(card, 51))]  # The moon's actions come here too, and have no lower card.
    same = (lower >= 0) & (rules.points[index(max(lower, 0))] == points)
    return (same & (not opens) & (rules.decks == 1)) << (lower & 63)


@helper
def equals_of(table: Table, rules: PackedRules, cards: int) -> int:
    """The highest of these legal cards, with the others that are as good: no live card lies between them."""
    equals, card = 0, only(highest(cards))
    while card & cards:
        equals, card = equals | card, next_equal(table, rules, lowest(card))
    return equals


@kernel
def group_actions(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> None:
    """For each legal action, write the highest that equals it. The other places are left as they are."""
    for i in range(len(rows)):
        table = tables[rows[i]]
        fetch_ahead(tables, rows, i)
        rest = table.legal
        while rest:
            best, equals = highest(rest), equals_of(table, packed[0], rest)
            rest &= ~equals
            while equals:
                groups[i, lowest(equals)], equals = best, without_lowest(equals)
