"""Playing a card, and taking a trick."""

from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.kernels.intrinsics.bits import highest
from hearts_env.kernels.intrinsics.indexing import index, loop_index
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import (
    ALL_HEARTS,
    ALL_SPADES,
    holds,
    joined,
    only,
    suit_of,
    whole_suit,
    whole_suits_in,
)
from hearts_env.kernels.rules.dealing import take_from_hand
from hearts_env.kernels.rules.legal import proves_lacking
from hearts_env.kernels.rules.table import NO_CARD, NOBODY, PackedRules, Table, seat_after


@helper
def top_card(table: Table) -> int:
    """The card that is taking the trick; NO_CARD before the lead, or if all of the led suit is cancelled."""
    return highest(table.trick & ~table.cancelled & table.led)


@inlined
def top_seat(table: Table, rules: PackedRules) -> int:
    top, seat = top_card(table), NOBODY
    for other in range(rules.players):
        if table.trick_card[loop_index(other)] == top:
            seat = other
    return NOBODY if top == NO_CARD else seat


@helper
def all_cards_played(table: Table, rules: PackedRules) -> bool:
    return table.play_count == rules.players * rules.hand_size


@helper
def breaks_hearts(table: Table, rules: PackedRules, card: int) -> bool:
    if card == QUEEN_OF_SPADES:
        return rules.led_queen_breaks if table.led == ALL_SPADES else rules.discarded_queen_breaks
    return holds(ALL_HEARTS, card)


@inlined
def play_card(table: Table, rules: PackedRules, card: int) -> None:
    seat, play = index(table.turn), index(table.play_count)
    lacking = proves_lacking(table, rules, card)
    table.lacks[seat] |= lacking
    table.voids[seat] |= whole_suits_in(lacking)
    take_from_hand(table, rules, card)
    if rules.decks == 2:
        table.played_twice[seat] |= table.played[seat] & only(card)
        table.gone_twice |= table.gone & only(card)
    table.played[seat] |= only(card)
    table.gone |= only(card)
    table.play_cards[play], table.play_seats[play] = card, seat
    table.play_count += 1

    if table.trick_size == 0:
        table.led = whole_suit(suit_of(card))
    table.trick, table.cancelled = joined(table.trick, table.cancelled, only(card), 0)
    table.trick_card[seat] = card
    table.trick_size += 1
    table.hearts_broken |= breaks_hearts(table, rules, card)
    points = rules.points[index(card)]
    table.penalty_at_stake += points if points > 0 else 0
    table.bonus_at_stake += points if points < 0 else 0

    if table.trick_size == rules.players:
        finish_trick(table, rules)
    else:
        table.turn = seat_after(rules, table.turn, 1)


@inlined
def finish_trick(table: Table, rules: PackedRules) -> None:
    taker = top_seat(table, rules)
    if taker == NOBODY and all_cards_played(table, rules):
        taker = table.leader
    if taker == NOBODY:
        table.waiting, table.waiting_twice = joined(table.waiting, table.waiting_twice, table.trick, table.cancelled)
    else:
        table.tricks[index(taker)] += 1
        table.penalty[index(taker)] += table.penalty_at_stake
        table.bonus[index(taker)] += table.bonus_at_stake
        if rules.team_size > 1 and table.penalty_at_stake:
            table.last_to_take_penalty = taker
        table.penalty_at_stake = table.bonus_at_stake = 0
        if rules.decks == 2:
            table.waiting = table.waiting_twice = 0
        table.leader = taker
        if table.first_taker == NOBODY:
            table.first_taker = taker
    table.turn = table.leader
    table.led = table.trick = table.cancelled = table.trick_size = 0
    for seat in range(len(table.trick_card)):
        table.trick_card[seat] = NO_CARD
