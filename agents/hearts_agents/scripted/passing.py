"""Picking the pass, a card at a time. The weights are in ranks, so 12 is the gap from a two to an ace."""

from hearts_agents.scripted.counting import Mind, held, under_the_queens
from hearts_env.kernels.intrinsics.quads import Quad, either
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import above, below, holds, rank_of, suit_of, whole_suit
from hearts_env.kernels.rules.table import PackedRules, Table

GUARDS_PER_CARD = 0.3  # Of the cards dealt: four guards in a hand of thirteen.
FIRST = 100
LAST = -100
COVERED = 1.25
SHORT = 2.5
VOID = 2.0


@inlined
def urge_to_pass(table: Table, rules: PackedRules, mind: Mind, card: Quad, points: Quad) -> Quad:
    suit, rank = whole_suit(suit_of(card)), rank_of(card)
    guards = under_the_queens(mind, suit)
    unguarded = either(held(mind, guards) >= GUARDS_PER_CARD * rules.hand_size, LAST, FIRST)
    with_a_queen = rank + either(holds(guards, card), LAST, unguarded + points)
    length, picks_left = held(mind, suit), (table.turn + 1) * rules.pass_count - table.pick_count
    urge = rank - COVERED * held(mind, below(card)) + SHORT / length
    urge = either(
        mind.queens & suit != 0, with_a_queen, either((length <= picks_left) & (points == 0), urge + VOID, urge)
    )
    catches_the_bonus = (rules.bonus_cards & suit & ~above(card) != 0) & (points <= 0)  # Or is J♦ itself.
    return either(catches_the_bonus, 2 * LAST + points, urge)
