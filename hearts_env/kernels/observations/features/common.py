"""What the table's, the cards' and the critic's features share. A `Quad` holds four suits or four cards."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.intrinsics.indexing import index
from hearts_env.kernels.intrinsics.quads import Quad, either, gather, get_quad, put_quad, ratio
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import each_suit, whole_suit, without_lowest
from hearts_env.kernels.rules.table import NO_CARD, PackedRules, Table, seat_after

# For two holdings of seven ranks: how many of the second's cards lie under each of the first's, added up.
_RANKS = np.arange(128)[:, None] >> np.arange(7) & 1
_UNDER = (_RANKS @ (_RANKS.cumsum(axis=1) - _RANKS).T).astype(np.int8)


@inlined
def suit_heights(mine: int, theirs: int) -> Quad:
    """In each suit, the others' cards under each of one's own, added up."""
    own, others = mine >> 13 * each_suit(), theirs >> 13 * each_suit()
    own_low, own_high, low, high = own & 127, own >> 7 & 63, others & 127, others >> 7 & 63
    return count(own_high) * count(low) + gather(_UNDER, own_low << 7 | low) + gather(_UNDER, own_high << 7 | high)


@inlined
def suit_shape(mine: Quad, theirs: Quad, height: Quad) -> tuple[Quad, Quad, Quad, Quad, Quad, Quad]:
    """How safe a holding in one suit is, against the others' cards of that suit.

    The others' cards under its three lowest and over its highest, its sure winners, and its height in all.
    """
    over, winners = either(mine != 0, count(theirs >> highest(mine) + 1), 0), count(mine >> highest(theirs) + 1)
    rest = without_lowest(mine)
    first, second, third = (
        under_lowest(mine, theirs),
        under_lowest(rest, theirs),
        under_lowest(without_lowest(rest), theirs),
    )
    height = ratio(height, 2 * count(theirs) + 2)
    return ratio(first, 4), ratio(second, 5), ratio(third, 5), ratio(over, 4), ratio(winners, 2), height


@inlined
def under_lowest(mine: Quad, theirs: Quad) -> Quad:
    return either(mine != 0, count(theirs & ~mine & mine - 1), 0)


@inlined
def estimate_shares(table: Table, rules: PackedRules, observer: int, unplaced: int, shares: np.ndarray) -> None:
    """`shares[step, suit]`: roughly the chance that the seat `step` to the left holds a given unplaced card."""
    tricks_left, total = rules.hand_size - (table.play_count - table.trick_size) // rules.players, 1e-6
    for step in range(1, rules.players):
        other = index(seat_after(rules, observer, step))
        possible = unplaced & ~table.lacks[other]
        appetite = (tricks_left - (table.trick_card[other] != NO_CARD)) / (count(possible) + 1e-3)
        share = either(possible & whole_suit(each_suit()) != 0, appetite, 0.0)
        put_quad(shares, step, share)
        total += share
    for step in range(1, rules.players):
        put_quad(shares, step, get_quad(shares, step) / total)


@inlined
def chance_of_none(cards: Quad, sure: int, share: Quad) -> Quad:
    """The chance that a seat holds none of these cards of one suit, given those that it is `sure` to hold."""
    chance, factor = 1.0, 1.0 - share
    for bit in range(4):  # `factor ** count(cards)`.
        chance *= either(count(cards) & 1 << bit != 0, factor, 1.0)
        factor *= factor
    return either(cards & sure != 0, 0.0, chance)
