"""Action masking for whole games: the last seat to a trick is spared the cards that lose the game on the spot.

A policy that has learned never to take Q♠ does not explore it, so it cannot learn the rare times when it must.
"""

import numpy as np

from hearts_agents.scripted.v2.reading import Reading, read_mind, read_table, running_total
from hearts_agents.scripted.v2.standing import outlook
from hearts_env import BatchEnv
from hearts_env.kernels.intrinsics.bits import highest, lowest
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.rules.bitboards import holds, joined, only
from hearts_env.kernels.rules.table import NO_CARD, NOBODY, PLAYING, PackedRules, Table


def without_certain_losses(batch: BatchEnv, rows: np.ndarray) -> tuple[BatchEnv, np.ndarray]:
    """The batch and rows to choose at: copies with fewer legal cards, if any card is ruled out."""
    losing = np.zeros(len(rows), np.int64)
    _find_losing_cards(batch.data, batch.packed, rows, losing)
    if not losing.any():
        return batch, rows
    copies = batch.take(rows)
    copies.data["legal"] &= ~losing
    return copies, copies.rows


@kernel
def _find_losing_cards(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, losing: np.ndarray) -> None:
    rules = packed[0]
    for place in range(len(rows)):
        table = tables[rows[place]]
        if table.phase != PLAYING or table.trick_size != rules.players - 1:
            continue
        reading, rest, cards = read_table(table, rules, read_mind(table, rules)), table.legal, 0
        while rest:
            card = highest(rest)
            rest ^= only(card)
            taker = _taker(table, rules, card)
            points = table.penalty_at_stake + table.bonus_at_stake + rules.points[card]
            if taker != NOBODY and not _keeps_own_moon(reading.side & reading.moon_side, taker, points):
                cards |= only(card) * _is_lost(table, rules, reading, taker, points)
        losing[place] = cards * (cards != table.legal)


@helper
def _is_lost(table: Table, rules: PackedRules, reading: Reading, taker: int, points: int) -> bool:
    """The game must end, and the points that are left are too few to bring every rival level."""
    ends, own, rival = outlook(table, rules, reading, taker, points)
    needed = 0
    for seat in range(rules.players):
        if seat == lowest(rules.team_mask[seat]) and not holds(reading.side, seat):
            needed += max(0, own - running_total(table, rules, seat) - points * holds(rules.team_mask[seat], taker))
    can_jump = rules.exact_count > 0  # Then one point may be worth many.
    return ends and (own > rival or (not can_jump and needed > max(0, reading.left - max(0, points))))


@helper
def _taker(table: Table, rules: PackedRules, card: int) -> int:
    trick, cancelled = joined(table.trick, table.cancelled, only(card), 0)
    top = highest(trick & ~cancelled & table.led)
    for seat in range(rules.players):
        if top != NO_CARD and top == (card if seat == table.turn else table.trick_card[seat]):
            return seat
    return NOBODY


@helper
def _keeps_own_moon(shooters: int, taker: int, points: int) -> bool:
    return shooters != 0 and (points == 0 or holds(shooters, taker))
