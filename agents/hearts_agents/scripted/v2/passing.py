"""Picking the pass, a card at a time."""

from hearts_agents.scripted.counting import Mind, under_the_queens
from hearts_agents.scripted.v2.burden import IN_THE_PASS, burden
from hearts_agents.scripted.v2.reading import Reading, without
from hearts_agents.scripted.v2.standing import Standing, cost_of_a_point
from hearts_env.kernels.intrinsics.bits import highest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import ALL_CLUBS, below, holds, rank_of, suit_of, whole_suit
from hearts_env.kernels.rules.table import NO_CARD, PackedRules, Table

A_CLUB = 0.35  # In hearts. With none, it can discard on the first trick.
# What a card costs its receiver.
HIGH_CARD_GIVEN = 1.5  # In hearts.
QUEEN_GIVEN = 0.2  # Shares of a queen's points.
CATCHER_GIVEN = 0.1


@helper
def urge_to_pass(
    table: Table, rules: PackedRules, mind: Mind, reading: Reading, standing: Standing, card: int
) -> float:
    """The most relief for each pick, if this card goes alone or with the next below it."""
    suit, picks_left = whole_suit(suit_of(card)), (table.turn + 1) * rules.pass_count - table.pick_count
    gain, best = burden(rules, mind, reading, suit, IN_THE_PASS), -1e9
    for picks in range(1, picks_left + 1):
        gain += side_effects(table, rules, mind, reading, standing, card)
        mind = without(mind, card)
        best = max(best, (gain - burden(rules, mind, reading, suit, IN_THE_PASS)) / picks)
        card = card if holds(mind.hand, card) else highest(table.legal & below(card))
        if card == NO_CARD:
            break
    return best


@helper
def side_effects(
    table: Table, rules: PackedRules, mind: Mind, reading: Reading, standing: Standing, card: int
) -> float:
    """What else is gained by passing a card. It spares a partner, and is hardest on the leader."""
    suit, gain, harm = whole_suit(suit_of(card)), 0.0, HIGH_CARD_GIVEN * reading.heart * (rank_of(card) - 6) / 6
    if holds(mind.queens, card):
        harm = QUEEN_GIVEN * rules.points[card]
    elif mind.queens & suit:
        harm = 0.0 if holds(under_the_queens(mind, suit), card) else CATCHER_GIVEN * reading.queens
    elif suit == ALL_CLUBS and not rules.dealer_left_leads:
        gain = reading.heart * A_CLUB
    return gain - harm * cost_of_a_point(table, rules, reading, standing, mind.receiver)
