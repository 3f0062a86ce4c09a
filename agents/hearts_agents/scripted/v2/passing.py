"""Picking the pass, a card at a time."""

from hearts_agents.scripted.counting import Mind, under_the_queens
from hearts_agents.scripted.v2.burden import IN_THE_PASS, burden
from hearts_agents.scripted.v2.reading import Reading, without
from hearts_agents.scripted.v2.standing import Standing, cost_of_a_point
from hearts_env.kernels.intrinsics.bits import highest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import below, holds, rank_of, suit_of, whole_suit
from hearts_env.kernels.rules.table import NO_CARD, PackedRules, Table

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
