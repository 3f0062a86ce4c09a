"""Leading, following and discarding: the burden that a card sheds, less what its trick is likely to cost."""

from hearts_agents.scripted.counting import Mind
from hearts_agents.scripted.leading import flushes_safely
from hearts_agents.scripted.moon import is_a_stopper
from hearts_agents.scripted.v2.burden import IN_PLAY, relief
from hearts_agents.scripted.v2.moons import moon_at_stake
from hearts_agents.scripted.v2.odds import Odds
from hearts_agents.scripted.v2.reading import Reading
from hearts_agents.scripted.v2.standing import Standing, cost_of_points
from hearts_env.kernels.intrinsics.bits import count, lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import holds, suit_of, whole_suit
from hearts_env.kernels.rules.table import PackedRules, Table
from hearts_env.kernels.rules.teams import pooled

RELIEF_BY_LEADING = 0.62
DUMP = 0.19  # A share of the card's points.
# Having the lead.
THE_LEAD = 0.44  # In hearts.
NO_TRICKS = 0.73  # A share of the bonus for taking none.
# Leads, as shares of a queen's points.
FLUSH = 0.23
DRAW_OWN_GUARDS = 0.06
KEEP_THE_STOPPER = 0.29  # A share of the alarm about a moon.


@helper
def urge_to_play(
    table: Table,
    rules: PackedRules,
    mind: Mind,
    reading: Reading,
    standing: Standing,
    alarm: float,
    card: int,
    odds: Odds,
) -> float:
    urge = relief(rules, mind, reading, card, IN_PLAY)
    if table.trick_size == 0:
        urge = RELIEF_BY_LEADING * urge + merit_of_lead(mind, reading, card)
    elif not holds(table.led, card) and not holds(reading.side, odds.top):
        urge += DUMP * rules.points[card]
    urge -= cost_of_trick(table, rules, reading, standing, odds)
    if odds.top == table.turn:
        urge -= odds.stays * cost_of_the_lead(table, rules, mind, reading)
    if alarm:
        elsewhere = 1 - odds.stays * holds(reading.moon_side, odds.top) - odds.shooter
        stopped = elsewhere * moon_at_stake(table, rules, reading, lowest(reading.moon_side), odds)
        urge += alarm * (stopped - KEEP_THE_STOPPER * is_a_stopper(mind, card))
    return urge


@helper
def cost_of_trick(table: Table, rules: PackedRules, reading: Reading, standing: Standing, odds: Odds) -> float:
    cost = cost_of_points(table, rules, reading, standing, odds.top, odds.points)
    if odds.queen_falls:
        with_her = cost_of_points(table, rules, reading, standing, odds.top, odds.points + odds.queen)
        cost += odds.queen_falls * (with_her - cost)
    return odds.stays * cost + odds.overtaken


@helper
def cost_of_the_lead(table: Table, rules: PackedRules, mind: Mind, reading: Reading) -> float:
    cost = THE_LEAD * reading.heart
    if rules.no_trick_bonus and not pooled(rules, table.tricks, table.turn):
        cost -= NO_TRICKS * rules.no_trick_bonus * (1 - (count(mind.hand) - 1) / rules.hand_size)
    return cost


@helper
def merit_of_lead(mind: Mind, reading: Reading, card: int) -> float:
    """Drive out a rival's queen, and keep the guards of its own."""
    suit = whole_suit(suit_of(card))
    if not mind.queens & suit:
        return 0.0
    if not flushes_safely(mind, suit):
        return -DRAW_OWN_GUARDS * (reading.queens + reading.own_queens)
    partner_has_her = mind.given & mind.queens & suit and holds(reading.side, mind.receiver)
    return 0.0 if partner_has_her else FLUSH * reading.queens
