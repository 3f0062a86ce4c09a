"""Rate each card that is worth a thought by the burden that it sheds, less its likely cost, and take the best."""

from hearts_agents.scripted.counting import Mind, under_the_queens
from hearts_agents.scripted.heuristic import TIE_BREAK
from hearts_agents.scripted.moon import is_a_stopper
from hearts_agents.scripted.tactics import flushes_safely
from hearts_agents.scripted.v2.burden import IN_PLAY, IN_THE_PASS, burden, relief
from hearts_agents.scripted.v2.moons import (
    goes_for_the_moon,
    moon_alarm,
    moon_at_stake,
    urge_to_pass_for_a_moon,
    urge_to_shoot,
)
from hearts_agents.scripted.v2.odds import Odds, top_after, trick_odds
from hearts_agents.scripted.v2.reading import Reading, read_mind, read_table, without
from hearts_agents.scripted.v2.standing import (
    Standing,
    cost_of_a_point,
    cost_of_points,
    loses_the_game,
    moon_choice,
    read_totals,
    stakes,
)
from hearts_env.kernels.intrinsics.bits import count, highest, lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import (
    ALL_HEARTS,
    below,
    holds,
    only,
    rank_of,
    suit_of,
    whole_suit,
    without_lowest,
)
from hearts_env.kernels.rules.table import CHOOSING_MOON, NO_CARD, PASSING, PackedRules, Table
from hearts_env.kernels.rules.teams import partners_of, pooled

# What a card costs its receiver.
HIGH_CARD_GIVEN = 1.7  # In hearts.
QUEEN_GIVEN = 0.17  # Shares of a queen's points.
CATCHER_GIVEN = 0.09


@helper
def urge_to_pass(
    table: Table, rules: PackedRules, mind: Mind, reading: Reading, standing: Standing, card: int
) -> float:
    """The most relief for each pick, if this card goes alone or with the next below it."""
    suit, picks_left = whole_suit(suit_of(card)), (table.turn + 1) * rules.pass_count - table.pick_count
    gain, best = burden(rules, mind, reading, suit, IN_THE_PASS), -1e9
    care = cost_of_a_point(table, rules, reading, standing, mind.receiver)  # Spare a partner, and hurt the leader.
    for picks in range(1, picks_left + 1):
        gain -= care * harm_to_the_receiver(rules, mind, reading, card)
        mind = without(mind, card)
        best = max(best, (gain - burden(rules, mind, reading, suit, IN_THE_PASS)) / picks)
        card = card if holds(mind.hand, card) else highest(table.legal & below(card))
        if card == NO_CARD:
            break
    return best


@helper
def harm_to_the_receiver(rules: PackedRules, mind: Mind, reading: Reading, card: int) -> float:
    suit = whole_suit(suit_of(card))
    if holds(mind.queens, card):
        return QUEEN_GIVEN * rules.points[card]
    if mind.queens & suit:
        return 0.0 if holds(under_the_queens(mind, suit), card) else CATCHER_GIVEN * reading.queens
    return HIGH_CARD_GIVEN * reading.heart * (rank_of(card) - 6) / 6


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


# In moons, so that they outweigh any tactic.
LOSING_THE_GAME = 4.0
QUEEN_FOR_A_PARTNER = 1.0


@helper
def best_action(table: Table, rules: PackedRules) -> int:
    if table.phase == CHOOSING_MOON:
        return moon_choice(table, rules)
    mind = read_mind(table, rules)
    reading = read_table(table, rules, mind)
    standing = read_totals(table, rules, reading)
    shooting = goes_for_the_moon(table, rules, mind, reading, standing)
    alarm = moon_alarm(table, rules, reading)
    cards = ducks_of_a_queen(table, rules, reading, standing) or table.legal
    best, strongest = lowest(cards), -1e18
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        if table.phase != PASSING:
            odds = trick_odds(table, rules, mind, reading, standing, card)
            if shooting:
                urge = urge_to_shoot(table, rules, mind, reading, card, odds)
            else:
                urge = urge_to_play(table, rules, mind, reading, standing, alarm, card, odds)
            urge -= odds.stays * blunder(table, rules, mind, reading, standing, shooting, card, odds)
        elif shooting:
            urge = urge_to_pass_for_a_moon(mind, card)
        else:
            urge = urge_to_pass(table, rules, mind, reading, standing, card)
        urge += (-TIE_BREAK if shooting else TIE_BREAK) * rank_of(card)
        if urge > strongest:
            best, strongest = card, urge
    return best


@helper
def blunder(
    table: Table,
    rules: PackedRules,
    mind: Mind,
    reading: Reading,
    standing: Standing,
    shooting: bool,
    card: int,
    odds: Odds,
) -> float:
    """What it costs if the trick stays where this card leaves it, and so loses the game or gives a partner a queen."""
    points = table.penalty_at_stake + table.bonus_at_stake + rules.points[card]
    for_the_moon = shooting and holds(reading.side, odds.top) and reading.left < rules.moon_points
    if not for_the_moon and loses_the_game(table, rules, reading, standing, odds.top, points):
        return LOSING_THE_GAME * stakes(rules)
    to_a_partner = holds(mind.queens, card) and holds(partners_of(rules, table.turn), odds.top)
    return QUEEN_FOR_A_PARTNER * stakes(rules) if to_a_partner else 0.0


@helper
def ducks_of_a_queen(table: Table, rules: PackedRules, reading: Reading, standing: Standing) -> int:
    """The cards that leave a trick with a queen in it to another seat.

    No guess about the seats still to play is worth a queen. Only a moon, an exact total or the game can be.
    """
    stake = table.penalty_at_stake + table.bonus_at_stake
    if not table.trick_size or not (table.trick | table.waiting) & rules.dear_cards & ~ALL_HEARTS or stake <= 0:
        return 0
    if standing.lost and reading.moon_side & reading.side:
        return 0
    if rules.exact_count and cost_of_points(table, rules, reading, standing, table.turn, 1.0 * stake) < 0:
        return 0
    cards, ducks = table.legal, 0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        top, points = top_after(table, rules, card)[1], rules.points[card]
        last_points = table.penalty_at_stake + max(0, points) == reading.left
        settles_a_moon = last_points and (holds(reading.moon_side, top) or holds(reading.moon_side, table.turn))
        if not (
            top == table.turn or settles_a_moon or loses_the_game(table, rules, reading, standing, top, stake + points)
        ):
            ducks |= only(card)
    return ducks
