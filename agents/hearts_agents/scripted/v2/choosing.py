"""Rate each card that is worth a thought, and take the best."""

from hearts_agents.scripted.heuristic import TIE_BREAK
from hearts_agents.scripted.v2.moons import goes_for_the_moon, moon_alarm, urge_to_pass_for_a_moon, urge_to_shoot
from hearts_agents.scripted.v2.odds import top_after, trick_odds
from hearts_agents.scripted.v2.passing import urge_to_pass
from hearts_agents.scripted.v2.playing import urge_to_play
from hearts_agents.scripted.v2.reading import Reading, read_mind, read_table
from hearts_agents.scripted.v2.standing import Standing, loses_the_game, moon_choice, read_totals
from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import ALL_HEARTS, only, rank_of, without_lowest
from hearts_env.kernels.rules.table import CHOOSING_MOON, PASSING, PackedRules, Table


@helper
def best_action(table: Table, rules: PackedRules) -> int:
    if table.phase == CHOOSING_MOON:
        return moon_choice(table, rules)
    mind = read_mind(table, rules)
    reading = read_table(table, rules, mind)
    standing = read_totals(table, rules, reading)
    shooting = goes_for_the_moon(table, rules, mind, reading, standing)
    alarm = moon_alarm(table, rules, reading, standing)
    begun = shooting and reading.left < rules.moon_points
    cards = (0 if begun else ducks_of_a_queen(table, rules, reading, standing)) or table.legal
    best, strongest = lowest(cards), -1e18
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        if table.phase != PASSING:
            odds = trick_odds(table, rules, mind, reading, standing, card)
            if shooting:
                urge = urge_to_shoot(table, rules, mind, reading, card, odds)
            else:
                urge = urge_to_play(table, rules, mind, reading, standing, alarm, card, odds)
        elif shooting:
            urge = urge_to_pass_for_a_moon(rules, mind, card)
        else:
            urge = urge_to_pass(table, rules, mind, reading, standing, card)
        urge += (-TIE_BREAK if shooting else TIE_BREAK) * rank_of(card)
        if urge > strongest:
            best, strongest = card, urge
    return best


@helper
def ducks_of_a_queen(table: Table, rules: PackedRules, reading: Reading, standing: Standing) -> int:
    """The cards that leave a trick with a queen in it to another seat, without losing the game by that.

    No guess about the seats still to play is worth a queen. Nor is stopping a moon, which costs less than she does.
    """
    stake = table.penalty_at_stake + table.bonus_at_stake
    if not table.trick_size or not (table.trick | table.waiting) & rules.dear_cards & ~ALL_HEARTS or stake <= 0:
        return 0
    cards, ducks = table.legal, 0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        top = top_after(table, rules, card)[1]
        if top != table.turn and not loses_the_game(table, rules, reading, standing, top, stake + rules.points[card]):
            ducks |= only(card)
    return ducks
