"""Rate each card that is worth a thought, and take the best."""

from hearts_agents.scripted.counting import Mind
from hearts_agents.scripted.heuristic import TIE_BREAK
from hearts_agents.scripted.v2.moons import goes_for_the_moon, moon_alarm, urge_to_pass_for_a_moon, urge_to_shoot
from hearts_agents.scripted.v2.odds import Odds, top_after, trick_odds
from hearts_agents.scripted.v2.passing import urge_to_pass
from hearts_agents.scripted.v2.playing import urge_to_play
from hearts_agents.scripted.v2.reading import Reading, read_mind, read_table
from hearts_agents.scripted.v2.standing import (
    Standing,
    cost_of_points,
    loses_the_game,
    moon_choice,
    read_totals,
    stakes,
)
from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import ALL_HEARTS, holds, only, rank_of, without_lowest
from hearts_env.kernels.rules.table import CHOOSING_MOON, PASSING, PackedRules, Table
from hearts_env.kernels.rules.teams import partners_of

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
