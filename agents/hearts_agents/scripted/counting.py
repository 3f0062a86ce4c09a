"""What a seat can work out from its own cards and those played, and what may then become of a trick."""

from typing import NamedTuple

import numpy as np

from hearts_env.kernels.intrinsics.bits import count, lowest
from hearts_env.kernels.intrinsics.indexing import index, loop_index
from hearts_env.kernels.intrinsics.quads import Quad, any_of, either, gather
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import above, below, holds, suit_of, whole_suit, without_lowest
from hearts_env.kernels.rules.legal import points_are_banned
from hearts_env.kernels.rules.table import (
    NOBODY,
    PackedRules,
    Table,
    doubles,
    passed_and_unplayed,
    seat_after,
    unseen_by,
)
from hearts_env.kernels.rules.tricks import top_card
from hearts_env.rules import MAX_PLAYERS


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


# What it expects of another seat: two chances, and the points in a discard.
TAKES_A_CLEAN_TRICK = 0.15
PASSED_TO_A_VOID = 0.1
DISCARDED_POINTS = 1.4
# Factors on the odds of being given a card. It plays better for fearing the queen more than the odds say.
DISCARDS_THE_QUEEN = 3.0
DROPS_THE_QUEEN = 3.5
DROPS_THE_BONUS = 0.15

MOST_OUT = 27  # More than a suit has, in two decks.
# The chance that one of so many holders has none of so many cards. Whole numbers make it the same on any machine.
NONE_OF = np.array(
    [[max(n - 1, 0) ** cards / max(n, 1) ** cards for cards in range(MOST_OUT)] for n in range(MAX_PLAYERS)]
)


@inlined
def prospects(table: Table, rules: PackedRules, mind: Mind, card: Quad, points: Quad) -> tuple[Quad, Quad, Quad]:
    """The chance that the card takes the trick, and the penalty and the bonus that the trick would then hold."""
    leads, suit = table.trick_size == 0, whole_suit(suit_of(card))
    tops = leads | holds(table.led & ~table.trick, card) & (card >= top_card(table))
    at_stake = 1.0 * (table.penalty_at_stake + max(points, 0))
    chance, penalty, bonus = either(tops, 1.0, 0.0), at_stake, 1.0 * (table.bonus_at_stake + min(points, 0))
    if table.trick_size == rules.players - 1 or not any_of(tops):
        return chance, penalty, bonus

    holders = 0
    for step in range(1, rules.players):
        holders += may_hold(table, mind, seat_after(rules, table.turn, step)) & suit != 0
    share = 1 / max(holders, 1)  # The chance that one of them holds a given card of the suit.
    no_lower = gather(NONE_OF, holders * MOST_OUT + out(mind, below(card)))
    no_higher = gather(NONE_OF, holders * MOST_OUT + out(mind, above(card)))
    willing = either(penalty + bonus < 0, 1.0, either(penalty != 0, 0.0, TAKES_A_CLEAN_TRICK))
    not_overtaken = 1 - (1 - no_higher) * (no_lower + (1 - no_lower) * willing)
    for step in range(1, rules.players - table.trick_size):
        theirs = may_hold(table, mind, seat_after(rules, table.turn, step))
        chance *= either(theirs & above(card) != 0, not_overtaken, 1.0)
        if rules.decks == 2:  # Its twin would cancel it.
            chance *= either(holds(theirs, card), 1 - share, 1.0)
        if rules.bonus_cards:
            bonus += DROPS_THE_BONUS * share * points_among(rules, theirs & below(card), rules.bonus_cards)
        if not points_are_banned(table, rules):
            void = either(theirs & suit != 0, min(1.0, no_lower * no_higher + PASSED_TO_A_VOID), 1.0)
            penalty += void * discarded_points(rules, mind, theirs & ~suit)
            penalty += DROPS_THE_QUEEN * share * points_among(rules, theirs & below(card), rules.dear_cards)
            penalty += either(theirs & suit & rules.penalty_cards & ~mind.queens != 0, 1 - void, 0.0)
    must_be_overtaken = leads & (mind.unseen & above(card) != 0) & (mind.unseen & below(card) == 0)
    return either(must_be_overtaken, 0.0, chance), either(tops, penalty, at_stake), bonus


@inlined
def discarded_points(rules: PackedRules, mind: Mind, theirs: Quad) -> Quad:
    """What a void seat that may hold these cards is likely to throw."""
    queens = DISCARDS_THE_QUEEN * points_among(rules, theirs, rules.dear_cards) / (rules.players - 1)
    return queens + either(theirs & rules.penalty_cards & ~mind.queens != 0, DISCARDED_POINTS, 0.0)
