"""Going for a moon, alone or with a partner, and seeing a rival's coming."""

from hearts_agents.scripted.counting import Mind, held, out
from hearts_agents.scripted.shooting import losers
from hearts_agents.scripted.v2.endings import moon_loses_the_game
from hearts_agents.scripted.v2.odds import Odds
from hearts_agents.scripted.v2.reading import Reading, without
from hearts_agents.scripted.v2.standing import Standing, cost_of_points
from hearts_env.kernels.intrinsics.bits import count, highest, lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import ALL_HEARTS, above, holds, rank_of, suit_of, whole_suit, without_lowest
from hearts_env.kernels.rules.scoring import moon_worth
from hearts_env.kernels.rules.table import PASSING, PackedRules, Table
from hearts_env.kernels.rules.teams import pooled
from hearts_env.kernels.rules.tricks import top_card

# A rival's moon. Each is a share of a moon's points.
ALARM_AT_POINTS = 0.15
ALARM_AT_HEARTS = 0.55
ALARM_AT_TRICKS = 0.55
ALARM_AT_A_HIGH_LEAD = 0.05
ALARM_AT_A_TEAM = 0.05
CALM = 0.27
# Shares of the alarm.
ALARM_AT_THE_LEADER = 0.5
ALARM_AT_THE_END = 1.0
# Its own moon: it shoots while its losers are within the allowance.
LOSING_HEART = 1.0
LOSER = 1.0
LOW_HEART = 0.5
NO_TOP_HEART = 0.5
LOSER_WITH_A_PARTNER = 0.5
ALLOWED = 0.1
ALLOWED_PER_CARD = 0.2
ALLOWED_PER_PICK = 1.0
ALLOWED_FOR_POINTS = 4.0
ALLOWED_FOR_HEARTS = 2.0
ALLOWED_FOR_HEIGHT = 2.0
ALLOWED_FOR_LENGTH = 0.2
ALLOWED_FOR_A_PARTNER = -2.5
ALLOWED_FOR_TEAM_POINTS = 1.0
ALLOWED_WHEN_BEHIND = 1.0
RISK_OF_FAILING = 1.0
# How it then rates a card.
LOSING_POINTS = 12.0
KEEPING_THE_LEAD = 3.0
BANKING_POINTS = 0.5
SHEDDING_A_LOSER = 1.0
SHEDDING_A_LOW_CARD = 0.2
KEEPING_LENGTH = 0.1
SHOWING_A_HEART = 0.5
PASSING_A_LOSER = 0.5
PASSING_A_HEART = 0.8
PASSING_FROM_LENGTH = 0.6


@helper
def moon_alarm(table: Table, rules: PackedRules, reading: Reading, standing: Standing) -> float:
    """What it is worth for any other side to take a point, when one rival side alone has taken any."""
    if not reading.moon_side or reading.moon_side & reading.side:
        return 0.0
    rival = lowest(reading.moon_side)
    penalty, tricks = pooled(rules, table.penalty, rival), pooled(rules, table.tricks, rival)
    signs = ALARM_AT_POINTS * penalty / rules.moon_points + ALARM_AT_TRICKS * tricks / rules.hand_size
    signs += ALARM_AT_HEARTS * hearts_taken(table, rules) + (ALARM_AT_A_TEAM if rules.team_size > 1 else 0.0)
    if table.trick_size and holds(reading.moon_side, table.leader):
        lead = table.trick_card[table.leader]
        signs += ALARM_AT_A_HIGH_LEAD * rank_of(lead) / 12 if lead == top_card(table) else 0.0
    threat = (
        -ALARM_AT_THE_LEADER * cost_of_points(table, rules, reading, standing, rival, reading.heart) / reading.heart
    )
    threat += ALARM_AT_THE_END if moon_loses_the_game(table, rules, reading, rival) else 0.0
    return max(0.0, signs - CALM) * moon_worth(table, rules, rival) * max(0.0, 1 + threat)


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
    allowed += ALLOWED_PER_CARD * count(hand) + ALLOWED_WHEN_BEHIND * (1 / (standing.rivals + 1) - standing.chance)
    failure = 0.7 * reading.left
    allowed -= (
        RISK_OF_FAILING
        * (cost_of_points(table, rules, reading, standing, table.turn, failure) - failure)
        / rules.moon_points
    )
    height, longest = shape(hand, unseen)
    allowed += ALLOWED_FOR_HEIGHT * (height - 0.7) + ALLOWED_FOR_LENGTH * (longest - 0.4 * count(hand))
    hearts, theirs = hand & ALL_HEARTS, unseen & ALL_HEARTS
    weakness = LOSING_HEART * losers(rules, hearts, unseen) + LOSER * losers(rules, hand & ~hearts, unseen)
    weakness += LOW_HEART if hearts and theirs & above(lowest(hearts)) else 0.0
    weakness += NO_TOP_HEART if highest(theirs) > highest(hearts) else 0.0
    if rules.moon_needs_bonus:
        weakness += bonus_out_of_reach(rules, hand, unseen)
    if rules.team_size > 1:
        weakness *= LOSER_WITH_A_PARTNER
        allowed += ALLOWED_FOR_A_PARTNER + ALLOWED_FOR_TEAM_POINTS * taken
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
def shape(hand: int, unseen: int) -> tuple[float, int]:
    """The mean share of its suit's unseen cards that a card beats, and the length of the longest suit."""
    height, longest, cards = 0.0, 0, hand
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        suit = whole_suit(suit_of(card))
        height += 1 - count(unseen & above(card)) / max(1, count(unseen & suit))
        longest = max(longest, count(hand & suit))
    return height / count(hand), longest


@helper
def urge_to_shoot(table: Table, rules: PackedRules, mind: Mind, reading: Reading, card: int, odds: Odds) -> float:
    """Let no point go, hold the lead, and lose its losers while the tricks are clean."""
    ours = odds.stays * holds(reading.side, odds.top) + odds.partner
    points = min(1.0, moon_at_stake(table, rules, reading, table.turn, odds) + odds.queen_falls)
    urge = ours * (KEEPING_THE_LEAD + BANKING_POINTS * points) - LOSING_POINTS * (1 - ours) * points
    urge += SHEDDING_A_LOSER * losers_shed(rules, mind, card) + SHEDDING_A_LOW_CARD * out(mind, above(card))
    return urge - KEEPING_LENGTH * held(mind, whole_suit(suit_of(card))) - SHOWING_A_HEART * (rules.points[card] > 0)


@helper
def urge_to_pass_for_a_moon(rules: PackedRules, mind: Mind, card: int) -> float:
    urge = out(mind, above(card)) * (1 + PASSING_A_HEART * holds(ALL_HEARTS, card))
    urge += PASSING_A_LOSER * losers_shed(rules, mind, card)
    return urge - PASSING_FROM_LENGTH * held(mind, whole_suit(suit_of(card)))


@helper
def losers_shed(rules: PackedRules, mind: Mind, card: int) -> float:
    suit = whole_suit(suit_of(card))
    return losers(rules, mind.hand & suit, mind.unseen) - losers(rules, without(mind, card).hand & suit, mind.unseen)
