"""Spotting a moon, shooting one, and the moon choice."""

from hearts_agents.scripted.counting import Mind, held, out, sole_taker
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.kernels.bits import above, highest, holds, only, suit_of, whole_suit
from hearts_env.kernels.jit import helper
from hearts_env.kernels.scoring import hand_score
from hearts_env.kernels.table import NOBODY, PASSING, PackedRules, Table
from hearts_env.kernels.tricks import top_card

ALARM = 0.2
LOSERS_TO_SHOOT = 0.25


@helper
def moon_threat(table: Table, rules: PackedRules) -> int:
    taker, takers = sole_taker(table, rules)
    alarming = rules.moon_counts and takers == 1 and table.penalty[taker] >= ALARM * rules.moon_points
    return taker if alarming and taker != table.turn else NOBODY


@helper
def losers(rules: PackedRules, mind: Mind) -> int:
    found = 0
    for index in range(4):
        suit = whole_suit(index)
        cards, lost = mind.hand & suit, 0
        for _ in range(min(held(mind, suit), out(mind, suit) // (rules.players - 1) + 1)):
            if cards:
                card = highest(cards)
                cards ^= only(card)
                if out(mind, above(card)) > lost:
                    lost += 1
                    found += 3 if rules.points[card] > 0 else 1
    return found


@helper
def goes_for_moon(table: Table, rules: PackedRules, mind: Mind) -> bool:
    taker, takers = sole_taker(table, rules)
    if not rules.moon_counts or takers > 1 or (takers == 1 and taker != table.turn):
        return False
    return losers(rules, mind) <= LOSERS_TO_SHOOT * rules.hand_size + (2 if table.phase == PASSING else 0)


@helper
def urge_to_shoot(table: Table, rules: PackedRules, mind: Mind, card: int) -> float:
    higher, penalty = out(mind, above(card)), rules.points[card] > 0
    if table.phase == PASSING:
        return higher * (2.0 if penalty else 1.0) - held(mind, whole_suit(suit_of(card)))
    if table.trick_size == 0:
        return (0.0 if higher else 20.0) - (higher + 10 if penalty else higher)
    if holds(table.led, card) and card > top_card(table):
        last = table.trick_size == rules.players - 1
        return 20.0 - card % 13 if last else 20.0 + card % 13
    return -(card % 13) - (20.0 if penalty else 0.0)


@helper
def moon_choice(table: Table, rules: PackedRules) -> int:
    """Add, unless that ends the game with somebody else ahead."""
    own = table.totals[table.turn] + hand_score(table, rules, table.turn, False)
    ends, behind = False, False
    for seat in range(rules.players):
        total = table.totals[seat] + hand_score(table, rules, seat, False)
        ends |= total >= rules.target_score
        behind |= total < own
    return SUBTRACT_MOON if ends and behind else ADD_MOON
