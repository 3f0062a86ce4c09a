"""Spotting another seat's moon, going for one as `shooter` does, and the choice after it."""

from hearts_agents.scripted.counting import Mind, held, out
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.intrinsics.quads import Quad, either
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import above, below, holds, only, suit_of, whole_suit
from hearts_env.kernels.rules.scoring import after_moon, game_ends
from hearts_env.kernels.rules.table import NO_CARD, PASSING, PackedRules, Table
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


# A hand is dominant if it has few enough losers.
LOSING_HEART = 3.0
LOSERS_PER_CARD = 0.25
LOSERS_TO_PASS = 1.0
LOSERS_ONCE_COMMITTED = 5.0
# How it then rates a card.
PASS_A_HEART = 0.8
PASS_FROM_LENGTH = 0.6
LOSING_POINTS = 12.0
KEEPING_THE_LEAD = 5.0
SHEDDING_A_LOSER = 0.1
KEEPING_LENGTH = 0.1


@helper
def goes_for_the_moon(table: Table, rules: PackedRules, mind: Mind) -> bool:
    """It gives up once another seat has a point, or the hand stops being dominant."""
    if not rules.moon_counts or mind.takers > 1 or (mind.takers == 1 and mind.taker != table.turn):
        return False
    allowed = LOSERS_ONCE_COMMITTED * table.penalty[table.turn] / rules.moon_points
    hand, unseen = mind.hand, mind.unseen
    if table.phase == PASSING:  # Judged as dealt, so that all its picks serve one plan.
        hand, unseen = hand | mind.given, unseen & ~mind.given | mind.unseen_twice
        allowed += LOSERS_TO_PASS * min(rules.pass_count, 3)
    return losers(rules, hand, unseen) <= allowed + LOSERS_PER_CARD * count(hand)


@helper
def losers(rules: PackedRules, hand: int, unseen: int) -> float:
    """The tricks lost by leading each suit from the top until the others run out of it."""
    found = 0.0
    for index in range(4):
        cards, theirs = hand & whole_suit(index), unseen & whole_suit(index)
        rounds, lost = rules.decks * count(theirs) // (rules.players - 1) + 1, 0
        while cards and rounds:
            card = highest(cards)
            if rules.decks * count(theirs >> card) > lost or holds(theirs, card):  # An unseen twin may cancel it.
                lost += 1
                found += LOSING_HEART if rules.points[card] > 0 else 1.0
            cards, rounds = cards ^ only(card), rounds - 1
    return found


@inlined
def urge_to_shoot(table: Table, rules: PackedRules, mind: Mind, card: Quad, chance: Quad, penalty: Quad) -> Quad:
    """Pass and throw losers, hold the lead, and never let a point go."""
    higher, length = out(mind, above(card)), held(mind, whole_suit(suit_of(card)))
    if table.phase == PASSING:
        return higher * (1 + PASS_A_HEART * holds(rules.penalty_cards, card)) - PASS_FROM_LENGTH * length
    risk = (1 - chance) * min(1.0, penalty)
    return KEEPING_THE_LEAD * chance - LOSING_POINTS * risk + SHEDDING_A_LOSER * higher - KEEPING_LENGTH * length
