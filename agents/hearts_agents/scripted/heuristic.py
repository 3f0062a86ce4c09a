"""`heuristic` and `shooter`: rate each legal card, and take the best."""

from hearts_agents.scripted.counting import survey
from hearts_agents.scripted.danger import danger
from hearts_agents.scripted.following import prospects
from hearts_agents.scripted.moon import goes_for_moon, moon_threat, urge_to_shoot
from hearts_agents.scripted.passing import urge_to_pass
from hearts_env.kernels.bits import holds, lowest, suit_of, whole_suit, without_lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.table import NOBODY, PASSING, PackedRules, Table

THE_LEAD = 0.3
FLUSH = 1.0
DUMP = 0.3
STOP = 5.0


@helper
def best_card(table: Table, rules: PackedRules, may_shoot: bool) -> int:
    mind = survey(table, rules)
    shooting = may_shoot and goes_for_moon(table, rules, mind)
    threat = moon_threat(table, rules)
    cards, best, most = table.legal, lowest(table.legal), -1e9
    while cards:
        card = lowest(cards)
        cards = without_lowest(cards)
        if shooting:
            urge = urge_to_shoot(table, rules, mind, card)
        elif table.phase == PASSING:
            urge = urge_to_pass(table, rules, mind, card)
        else:
            urge = danger(rules, mind, card) + card % 13 / 100
            if table.trick_size and not holds(table.led, card):
                urge += DUMP * rules.points[card]
            else:
                chance, added = prospects(table, rules, mind, card)
                stake = table.penalty_at_stake + rules.points[card] + added
                if threat != NOBODY:
                    stake -= STOP * min(1.0, stake)
                urge -= chance * (stake + table.bonus_at_stake + THE_LEAD)
                heavy = mind.heavy & whole_suit(suit_of(card))
                if table.trick_size == 0 and heavy and mind.hand & whole_suit(suit_of(card)) < heavy & -heavy:
                    urge += FLUSH
        if urge > most:
            best, most = card, urge
    return best
