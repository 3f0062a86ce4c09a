"""Going for a moon, alone or with a partner, and seeing a rival's coming."""

from hearts_agents.scripted.counting import Mind, held, out
from hearts_agents.scripted.moon import losers
from hearts_agents.scripted.v2.odds import Odds
from hearts_agents.scripted.v2.reading import Reading
from hearts_agents.scripted.v2.standing import Standing, moon_loses_the_game
from hearts_env.kernels.intrinsics.bits import count, highest, lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import ALL_HEARTS, above, holds, suit_of, whole_suit, without_lowest
from hearts_env.kernels.rules.scoring import moon_worth
from hearts_env.kernels.rules.table import PASSING, PackedRules, Table
from hearts_env.kernels.rules.teams import pooled

# A rival's moon. Each is a share of a moon's points.
ALARM_AT_POINTS = 0.17
ALARM_AT_HEARTS = 0.4
ALARM_AT_TRICKS = 0.79
ALARM_AT_A_TEAM = 0.26
CALM = 0.31
# Its own moon: it shoots while its losers are within the allowance.
LOSER_WITH_A_PARTNER = 0.37
ALLOWED = -1.1
ALLOWED_PER_CARD = 0.19
ALLOWED_PER_PICK = 1.1
ALLOWED_FOR_POINTS = 1.7
ALLOWED_FOR_HEARTS = 1.5
ALLOWED_FOR_A_PARTNER = 0.21
# How it then rates a card.
LOSING_POINTS = 5.8
KEEPING_THE_LEAD = 3.0
SHEDDING_A_LOW_CARD = 0.23
PASSING_A_HEART = 1.7
PASSING_FROM_LENGTH = 0.39


@helper
def moon_alarm(table: Table, rules: PackedRules, reading: Reading) -> float:
    """What it is worth for any other side to take a point, when one rival side alone has taken any."""
    if not reading.moon_side or reading.moon_side & reading.side:
        return 0.0
    rival = lowest(reading.moon_side)
    penalty, tricks = pooled(rules, table.penalty, rival), pooled(rules, table.tricks, rival)
    signs = ALARM_AT_POINTS * penalty / rules.moon_points + ALARM_AT_TRICKS * tricks / rules.hand_size
    signs += ALARM_AT_HEARTS * hearts_taken(table, rules) + (ALARM_AT_A_TEAM if rules.team_size > 1 else 0.0)
    return max(0.0, signs - CALM) * moon_worth(table, rules, rival)


@helper
def hearts_taken(table: Table, rules: PackedRules) -> float:
    return count(table.gone & ~table.trick & rules.penalty_cards) / count(rules.penalty_cards)


@helper
def goes_for_the_moon(table: Table, rules: PackedRules, mind: Mind, reading: Reading, standing: Standing) -> bool:
    if not reading.moon_side & reading.side or moon_loses_the_game(table, rules, reading, table.turn):
        return False
    if standing.lost:
        return True
    hand, unseen, allowed = mind.hand, mind.unseen, ALLOWED
    if table.phase == PASSING:  # Judged as dealt, so that all its picks serve one plan.
        hand, unseen = hand | mind.given, unseen & ~mind.given | mind.unseen_twice
        allowed += ALLOWED_PER_PICK * min(rules.pass_count, 3)
    taken = 1 - reading.left / rules.moon_points
    allowed += ALLOWED_FOR_POINTS * taken + ALLOWED_FOR_HEARTS * hearts_taken(table, rules)
    allowed += ALLOWED_PER_CARD * count(hand)
    weakness = losers(rules, hand, unseen)
    if rules.moon_needs_bonus:
        weakness += bonus_out_of_reach(rules, hand, unseen)
    if rules.team_size > 1:
        weakness *= LOSER_WITH_A_PARTNER
        allowed += ALLOWED_FOR_A_PARTNER
    return weakness <= allowed


@helper
def bonus_out_of_reach(rules: PackedRules, hand: int, unseen: int) -> float:
    """A bonus card that a moon needs is one more loser, unless the hand has the top of its suit."""
    cards, found = rules.bonus_cards & (hand | unseen), 0.0
    while cards:
        suit, cards = whole_suit(suit_of(lowest(cards))), without_lowest(cards)
        found += 1.0 if highest(hand & suit) > highest(unseen & suit) else 3.0
    return found


@helper
def moon_at_stake(table: Table, rules: PackedRules, reading: Reading, seat: int, odds: Odds) -> float:
    """How much of this seat's moon goes if its side loses the trick: all with a card that it needs, half of a sun."""
    needed = odds.penalty + (odds.penalty - odds.points if rules.moon_needs_bonus else 0.0)
    return max(min(1.0, needed / reading.heart), 1 - rules.moon_points / moon_worth(table, rules, seat))


@helper
def urge_to_shoot(table: Table, rules: PackedRules, mind: Mind, reading: Reading, card: int, odds: Odds) -> float:
    """Let no point go, hold the lead, and lose its losers while the tricks are clean."""
    ours = odds.stays * holds(reading.side, odds.top) + odds.partner
    points = min(1.0, moon_at_stake(table, rules, reading, table.turn, odds) + odds.queen_falls)
    return KEEPING_THE_LEAD * ours - LOSING_POINTS * (1 - ours) * points + SHEDDING_A_LOW_CARD * out(mind, above(card))


@helper
def urge_to_pass_for_a_moon(mind: Mind, card: int) -> float:
    urge = out(mind, above(card)) * (1 + PASSING_A_HEART * holds(ALL_HEARTS, card))
    return urge - PASSING_FROM_LENGTH * held(mind, whole_suit(suit_of(card)))
