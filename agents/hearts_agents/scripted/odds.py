"""What may become of a trick once a card is led to it, or follows suit."""

import numpy as np

from hearts_agents.scripted.counting import Mind, may_hold, out, points_among
from hearts_env.kernels.intrinsics.quads import Quad, any_of, either, gather
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import above, below, holds, suit_of, whole_suit
from hearts_env.kernels.rules.legal import points_are_banned
from hearts_env.kernels.rules.table import PackedRules, Table, seat_after
from hearts_env.kernels.rules.tricks import top_card
from hearts_env.rules import MAX_PLAYERS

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
