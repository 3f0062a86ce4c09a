"""Spotting another seat's moon, and the choice after one's own."""

from hearts_agents.scripted.counting import Mind, held, out
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.kernels.intrinsics.bits import count
from hearts_env.kernels.intrinsics.quads import Quad, either
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import above, below, holds
from hearts_env.kernels.rules.scoring import after_moon, game_ends
from hearts_env.kernels.rules.table import NO_CARD, PackedRules, Table
from hearts_env.kernels.rules.tricks import top_card

# Each is a share of a moon's points.
ALARM_AT_POINTS = 0.15
ALARM_AT_HEARTS = 0.55
ALARM_AT_TRICKS = 0.55
ALARM_AT_A_HIGH_LEAD = 0.05
CALM = 0.27
KEEP_THE_STOPPER = 0.4  # A share of the alarm.


@inlined
def moon_alarm(table: Table, rules: PackedRules, mind: Mind) -> float:
    """What it is worth to take a point now, when one other seat alone has taken any."""
    if not rules.moon_counts or mind.takers != 1 or mind.taker == table.turn:
        return 0.0
    taken = table.gone & ~table.trick & rules.penalty_cards
    signs = (
        ALARM_AT_POINTS * table.penalty[mind.taker] / rules.moon_points
        + ALARM_AT_HEARTS * count(taken) / count(rules.penalty_cards)
        + ALARM_AT_TRICKS * table.tricks[mind.taker] / rules.hand_size
    )
    card = table.trick_card[mind.taker]
    if card != NO_CARD and card != top_card(table):  # It has lost this trick, and with any point in it, the moon.
        signs = 0.0 if table.penalty_at_stake else signs
    elif card != NO_CARD and table.leader == mind.taker:
        signs += ALARM_AT_A_HIGH_LEAD * (card % 13) / 12
    return max(0.0, signs - CALM) * rules.moon_points


@inlined
def stopper_value(mind: Mind, card: Quad) -> Quad:
    """The share of the alarm that a card is worth keeping for."""
    return either(is_a_stopper(mind, card), KEEP_THE_STOPPER, 0.0)


@inlined
def is_a_stopper(mind: Mind, card: Quad) -> Quad:
    """Whether it is the hand's top card of its suit, and can still win a trick."""
    stops = (mind.hand & above(card) == 0) & (mind.unseen & below(card) != 0) & ~holds(mind.queens, card)
    return stops & (out(mind, above(card)) <= held(mind, below(card)))


@helper
def moon_choice(table: Table, rules: PackedRules) -> int:
    """Add, unless that ends the game with another seat ahead."""
    own, rival, sharing, worst = after_moon(table, rules, False)
    return SUBTRACT_MOON if game_ends(rules, sharing, worst) and rival < own else ADD_MOON
