"""What a seat can work out from its own cards and those played. No other tactic reads a private pile."""

from typing import NamedTuple

from hearts_env.kernels.bits import count, lowest, only, without_lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.table import NOBODY, PackedRules, Table, passed_and_unplayed, seat_after, unseen_by

HEAVY = 5  # A card of this many points is treated as Q♠ is.


class Mind(NamedTuple):
    """What the seat to act has in mind."""

    hand: int
    hand_twice: int
    unseen: int  # The cards that other seats may hold.
    unseen_twice: int
    heavy: int  # The heavy cards that are still to be played.
    receiver: int
    given: int  # The cards that the receiver of the pass is sure to hold.
    picked: int  # The seat's pass, or as much of it as is picked.


@helper
def survey(table: Table, rules: PackedRules) -> Mind:
    seat = table.turn
    hand = table.hand[seat]
    unseen, unseen_twice = unseen_by(table, rules, seat)
    heavy, rest = 0, rules.penalty_cards & (hand | unseen)
    while rest:
        heavy |= only(lowest(rest)) if rules.points[lowest(rest)] >= HEAVY else 0
        rest = without_lowest(rest)
    receiver, given = seat_after(rules, seat, table.pass_offset), passed_and_unplayed(table, rules, seat)[0]
    return Mind(hand, table.hand_twice[seat], unseen, unseen_twice, heavy, receiver, given, table.passed[seat])


@helper
def held(mind: Mind, cards: int) -> int:
    """How many of these cards the seat holds."""
    return count(mind.hand & cards) + count(mind.hand_twice & cards)


@helper
def out(mind: Mind, cards: int) -> int:
    """How many of these cards are unseen."""
    return count(mind.unseen & cards) + count(mind.unseen_twice & cards)


@helper
def may_hold(table: Table, mind: Mind, seat: int) -> int:
    """The unseen cards that neither this seat's plays nor the pass rule out."""
    elsewhere = 0 if seat == mind.receiver else mind.given & ~mind.unseen_twice
    return mind.unseen & ~table.lacks[seat] & ~elsewhere


@helper
def sole_taker(table: Table, rules: PackedRules) -> tuple[int, int]:
    """A seat that has taken penalty cards, or NOBODY, and how many seats have."""
    taker, takers = NOBODY, 0
    for seat in range(rules.players):
        if table.penalty[seat]:
            taker, takers = seat, takers + 1
    return taker, takers
