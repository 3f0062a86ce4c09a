"""`heuristic` picks its pass."""

from hearts_agents.scripted.counting import Mind, held, out
from hearts_env.kernels.bits import below, holds, suit_of, whole_suit
from hearts_env.kernels.jit import helper
from hearts_env.kernels.table import PackedRules, Table

PASS_HIGH_PENALTY_CARD = 0.2
PASS_COVER = 0.1
PASS_VOID = 0.3
PASS_SHORT = 0.3
PASS_GUARDS = 1.2


@helper
def urge_to_pass(table: Table, rules: PackedRules, mind: Mind, card: int) -> float:
    suit, points = whole_suit(suit_of(card)), rules.points[card]
    height = card % 13 / 12
    if rules.bonus_cards & suit & ~below(card) & (1 << card) or rules.bonus_cards & below(card):
        return -2.0 + points
    heavy = mind.heavy & suit
    if heavy:
        low = suit & (heavy & -heavy) - 1
        guarded = held(mind, low) >= PASS_GUARDS * rules.hand_size / 4
        if holds(low, card) or guarded:
            return height - 2
        return 2 + points + height
    picks_left = (table.turn + 1) * rules.pass_count - table.pick_count
    urge = height - PASS_COVER * held(mind, below(card)) + PASS_SHORT / held(mind, suit)
    if held(mind, suit) <= picks_left and not points and out(mind, suit):
        urge += PASS_VOID
    return urge + (PASS_HIGH_PENALTY_CARD * height if points else 0.0)
