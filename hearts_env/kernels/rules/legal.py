"""Which actions the rules allow, and what a play proves about the hand that it came from."""

from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.kernels.intrinsics.indexing import index
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import ALL_CARDS, ALL_CLUBS, ALL_HEARTS, THE_QUEEN, holds, only
from hearts_env.kernels.rules.table import CHOOSING_MOON, PASSING, PLAYING, RUNNING, PackedRules, Table

MOON_CHOICES = 1 << ADD_MOON | 1 << SUBTRACT_MOON


@helper
def must_follow(table: Table, rules: PackedRules, hand: int) -> int:
    """The cards that the player to act has to choose from, if it holds any. The opener has the lowest club dealt."""
    if table.play_count == 0 and not rules.dealer_left_leads:
        return ALL_CLUBS if rules.any_club_leads else hand & -hand & rules.opening_cards
    return table.led


@helper
def points_are_banned(table: Table, rules: PackedRules) -> bool:
    return table.play_count < rules.players and not rules.points_on_first_trick


@helper
def heart_leads_are_banned(table: Table, rules: PackedRules) -> bool:
    return table.trick_size == 0 and rules.must_break_hearts and not table.hearts_broken


@helper
def if_possible(cards: int, wanted: int) -> int:
    return cards & wanted if cards & wanted else cards


@helper
def legal_picks(rules: PackedRules, hand: int) -> int:
    return if_possible(hand, ~rules.unpassable)


@inlined
def legal_plays(table: Table, rules: PackedRules, hand: int) -> int:
    cards = if_possible(hand, must_follow(table, rules, hand))
    if points_are_banned(table, rules):
        cards = if_possible(cards, ~rules.penalty_cards)
    if heart_leads_are_banned(table, rules):
        spared_the_queen = rules.lead_hearts_instead_of_queen and cards & ~ALL_HEARTS == THE_QUEEN
        if not spared_the_queen:
            cards = if_possible(cards, ~ALL_HEARTS)
    return cards


@inlined
def legal_actions(table: Table, rules: PackedRules) -> int:
    if table.outcome != RUNNING:
        return 0
    if table.phase == PLAYING:
        return legal_plays(table, rules, table.hand[index(table.turn)])
    if table.phase == PASSING:
        return legal_picks(rules, table.hand[index(table.turn)])
    return MOON_CHOICES if table.phase == CHOOSING_MOON else 0


@inlined
def proves_lacking(table: Table, rules: PackedRules, card: int) -> int:
    """The cards that would have made this play illegal, had its player held one."""
    wanted = must_follow(table, rules, only(card))
    choice, lacking = (wanted, 0) if holds(wanted, card) else (ALL_CARDS, wanted)
    if points_are_banned(table, rules):
        if holds(rules.penalty_cards, card):
            lacking |= choice & ~rules.penalty_cards
        else:
            choice &= ~rules.penalty_cards
    if heart_leads_are_banned(table, rules) and holds(ALL_HEARTS, card):
        lacking |= choice & ~ALL_HEARTS & ~(THE_QUEEN if rules.lead_hearts_instead_of_queen else 0)
    return lacking
