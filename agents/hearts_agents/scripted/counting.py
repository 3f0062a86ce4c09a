"""What a seat can work out from its own cards and those played."""

from typing import NamedTuple

from hearts_env.kernels.intrinsics.bits import count, lowest
from hearts_env.kernels.intrinsics.indexing import index, loop_index
from hearts_env.kernels.intrinsics.quads import Quad, either
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import without_lowest
from hearts_env.kernels.rules.table import (
    NOBODY,
    PackedRules,
    Table,
    doubles,
    passed_and_unplayed,
    seat_after,
    unseen_by,
)


class Mind(NamedTuple):
    """What the seat to act has in mind. The tactics learn of hidden piles through this alone."""

    hand: int
    hand_twice: int
    unseen: int  # The cards that other seats may hold.
    unseen_twice: int
    queens: int  # The dear cards still to be played, from any hand. To the tactics each is a queen.
    receiver: int
    given: int  # The cards of the seat's pass that the receiver has yet to play.
    taker: int  # A seat that has taken penalty cards, or NOBODY.
    takers: int  # How many seats have.


@inlined
def survey(table: Table, rules: PackedRules) -> Mind:
    seat = table.turn
    hand, hand_twice = table.hand[seat], doubles(rules, table.hand_twice, seat)
    unseen, unseen_twice = unseen_by(table, rules, seat)
    queens = rules.dear_cards & (hand | unseen)
    taker, takers = NOBODY, 0
    for other in range(rules.players):
        took = table.penalty[loop_index(other)] != 0
        taker, takers = max(taker, (other + 1) * took - 1), takers + took
    receiver, given = seat_after(rules, seat, table.pass_offset), passed_and_unplayed(table, rules, seat)[0]
    return Mind(hand, hand_twice, unseen, unseen_twice, queens, receiver, given, taker, takers)


@helper
def held(mind: Mind, cards: Quad) -> Quad:
    """How many of these cards the seat holds."""
    return count(mind.hand & cards) + count(mind.hand_twice & cards)


@helper
def out(mind: Mind, cards: Quad) -> Quad:
    """How many of these cards are unseen."""
    return count(mind.unseen & cards) + count(mind.unseen_twice & cards)


@helper
def may_hold(table: Table, mind: Mind, seat: int) -> int:
    """The unseen cards that neither this seat's plays nor the pass rule out."""
    elsewhere = 0 if seat == mind.receiver else mind.given & ~mind.unseen_twice
    return mind.unseen & ~table.lacks[index(seat)] & ~elsewhere


@helper
def under_the_queens(mind: Mind, suit: Quad) -> Quad:
    """The cards of a suit that cannot catch a queen, and so guard those that can."""
    queens = mind.queens & suit
    return suit & (queens & -queens) - 1


@helper
def points_among(rules: PackedRules, cards: Quad, few: int) -> Quad:
    """The points in these cards, all of which are among the `few`. Those are the rules', so the loop is predictable."""
    points = 0
    while few:
        points += either(cards & few & -few != 0, rules.points[index(lowest(few))], 0)
        few = without_lowest(few)
    return points
