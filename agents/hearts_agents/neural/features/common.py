"""What the table's, the cards' and the critic's features share."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from hearts_env.kernels.bits import above, below, count, highest, lowest, whole_suit, without_lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.table import NO_CARD, PackedRules, Table, seat_after


@intrinsic
def append(typing: Any, out: Any, start: Any, values: Any) -> Any:
    """Write a tuple of numbers of any types from `out[start]` on, and return the place after them."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = builder.gep(context.make_array(out)(context, builder, args[0]).data, [args[1]])
        for place, kind in enumerate(values):
            value = context.cast(builder, builder.extract_value(args[2], place), kind, out.dtype)
            builder.store(value, builder.gep(target, [args[1].type(place)]))
        return builder.add(args[1], args[1].type(len(values)))

    return (types.int64(out, types.int64, values), build) if out.layout == "C" else None


@helper
def suit_shape(mine: int, theirs: int) -> tuple[float, float, float, float, float, float]:
    """How safe a holding in one suit is, against the others' cards of that suit.

    The others' cards under its three lowest and over its highest, its sure winners, and its height in all.
    """
    first = second = third = over = winners = height = place = 0
    if mine:
        over, winners = count(theirs & above(highest(mine))), count(mine >> highest(theirs) + 1)
    while mine:
        under = count(theirs & below(lowest(mine)))
        first += under if place == 0 else 0
        second += under if place == 1 else 0
        third += under if place == 2 else 0
        height += under
        mine, place = without_lowest(mine), place + 1
    return first * 0.25, second * 0.2, third * 0.2, over * 0.25, winners * 0.5, height * 0.5 / (count(theirs) + 1)


@helper
def cards_left(table: Table, rules: PackedRules, seat: int) -> int:
    rounds = (table.play_count - table.trick_size) // rules.players
    return rules.hand_size - rounds - (table.trick_card[seat] != NO_CARD)


@helper
def estimate_shares(table: Table, rules: PackedRules, unplaced: int, shares: np.ndarray) -> None:
    """`shares[step, suit]`: roughly the chance that the seat `step` to the left holds a given unplaced card."""
    for step in range(1, rules.players):
        other = seat_after(rules, table.turn, step)
        possible = unplaced & ~table.lacks[other]
        appetite = cards_left(table, rules, other) / (count(possible) + 1e-3)
        for suit in range(4):
            shares[step, suit] = appetite if possible & whole_suit(suit) else 0.0
    for suit in range(4):
        total = 1e-6
        for step in range(1, rules.players):
            total += shares[step, suit]
        for step in range(1, rules.players):
            shares[step, suit] /= total


@helper
def chance_of_none(cards: int, sure: int, share: float) -> float:
    """The chance that a seat holds none of these cards of one suit, given those that it is `sure` to hold."""
    return 0.0 if cards & sure else (1.0 - share) ** count(cards)
