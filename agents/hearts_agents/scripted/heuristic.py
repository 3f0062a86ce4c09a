"""`heuristic` and `shooter`: rate each legal card by the tactics for the moment, and take the best."""

from hearts_agents.scripted.counting import prospects, survey
from hearts_agents.scripted.moon import goes_for_the_moon, moon_alarm, stopper_value, urge_to_shoot
from hearts_agents.scripted.tactics import danger, urge_to_discard, urge_to_follow, urge_to_lead, urge_to_pass
from hearts_env.kernels.intrinsics.bits import highest, lowest
from hearts_env.kernels.intrinsics.quads import Quad, either, gather, greatest, quad
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import rank_of, without_lowest
from hearts_env.kernels.rules.table import PASSING, PackedRules, Table

TIE_BREAK = 1e-3  # Of two cards that rate the same, it keeps the lower; for a moon, the higher.


@helper
def best_card(table: Table, rules: PackedRules, may_shoot: bool) -> int:
    if rules.players == 4 and rules.decks == 1 and not rules.bonus_cards and not may_shoot:
        return rate_cards(table, rules, may_shoot)  # The usual case gets a copy of its own, with its loops unrolled.
    return rate_cards(table, rules, may_shoot)


@inlined
def rate_cards(table: Table, rules: PackedRules, may_shoot: bool) -> int:
    """It rates four cards at a time, without a branch on any one of them. The lowest wins an exact tie."""
    mind, passing = survey(table, rules), table.phase == PASSING
    shooting = may_shoot and goes_for_the_moon(table, rules, mind)
    alarm = moon_alarm(table, rules, mind)
    cards, best, strongest = table.legal, lowest(table.legal), -1e9
    while cards:
        card, cards = lowest_four(cards)
        points = gather(rules.points, card)
        chance, penalty, bonus = (0.0, 0.0, 0.0) if passing else prospects(table, rules, mind, card, points)
        if shooting:
            urge = urge_to_shoot(table, rules, mind, card, chance, penalty)
        elif passing:
            urge = urge_to_pass(table, rules, mind, card, points)
        else:
            relief = danger(rules, mind, card, points) - (alarm * stopper_value(mind, card) if alarm else 0.0)
            stake = penalty + bonus - alarm * min(1.0, penalty)  # One point is enough to stop a moon.
            if table.trick_size == 0:
                urge = urge_to_lead(mind, card, relief, chance, stake)
            elif table.legal & table.led:
                urge = urge_to_follow(table, mind, card, relief, chance, stake)
            else:
                urge = urge_to_discard(table, rules, mind, points, relief, alarm)
        urge += (-TIE_BREAK if shooting else TIE_BREAK) * rank_of(card)
        best, strongest = either(urge > strongest, card, best), max(strongest, urge)
    return -greatest(either(strongest == greatest(strongest), -best, -64))


@inlined
def lowest_four(cards: int) -> tuple[Quad, int]:
    """With the cards that remain. If there are fewer, the highest is repeated."""
    top, second = highest(cards), without_lowest(cards)
    third = without_lowest(second)
    fourth = without_lowest(third)
    four = quad(lowest(cards), min(lowest(second), top), min(lowest(third), top), min(lowest(fourth), top))
    return four, without_lowest(fourth)
