"""Starting games and hands, and the pass."""

import numpy as np

from hearts_env.kernels.intrinsics.indexing import index, on_the_stack
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import joined, only, taken_out
from hearts_env.kernels.rules.chance import draw
from hearts_env.kernels.rules.legal import legal_actions
from hearts_env.kernels.rules.table import NO_CARD, NOBODY, PASSING, PLAYING, RUNNING, PackedRules, Table, seat_after


@helper
def open_game(table: Table, rules: PackedRules) -> None:
    """Everything up to the first deal, so that a caller can set any of it."""
    table.outcome = RUNNING
    table.hands_played = 0
    table.dealer = draw(table.deal_stream, rules.players)
    table.pass_index = 0 if table.whole_game else draw(table.deal_stream, rules.cycle_length)
    for seat in range(rules.players):
        table.totals[seat] = table.scores[seat] = table.adjustments[seat] = 0
    shuffle(table, rules)


@helper
def next_hand(table: Table, rules: PackedRules) -> None:
    table.dealer = seat_after(rules, table.dealer, 1)
    table.pass_index = (table.pass_index + 1) % rules.cycle_length
    shuffle(table, rules)
    deal(table, rules)


@helper
def shuffle(table: Table, rules: PackedRules) -> None:
    stream = on_the_stack((1,), np.uint64)  # Which can stay in a register.
    stream[0] = table.deal_stream[0]
    for place in range(rules.deck_size):
        other = index(draw(stream, place + 1))
        table.deck[place] = table.deck[other]
        table.deck[other] = rules.deck[place]
    table.deal_stream[0] = stream[0]


@helper
def clear_hand(table: Table, rules: PackedRules) -> None:
    table.pass_offset = rules.pass_offsets[table.pass_index]
    table.pick_count = table.play_count = table.trick_size = table.hearts_broken = table.moon_action = 0
    table.led = table.trick = table.cancelled = table.waiting = table.waiting_twice = table.gone = table.gone_twice = 0
    table.penalty_at_stake = table.bonus_at_stake = 0
    table.leader = table.first_taker = table.last_to_take_penalty = table.shooter = NOBODY
    for seat in range(rules.players):
        table.passed[seat] = table.passed_twice[seat] = table.played[seat] = table.played_twice[seat] = 0
        table.lacks[seat] = table.tricks[seat] = table.penalty[seat] = table.bonus[seat] = table.paid[seat] = 0
        table.trick_card[seat], table.voids[seat] = NO_CARD, 0


@helper
def pile(table: Table, start: int, stop: int) -> tuple[int, int]:
    once = twice = 0
    for place in range(start, stop):
        once, twice = joined(once, twice, only(table.deck[index(place)]), 0)
    return once, twice


@helper
def deal(table: Table, rules: PackedRules) -> None:
    """Start a hand from `table.deck`: seat 0's cards come first, and the leftovers last."""
    clear_hand(table, rules)
    for seat in range(rules.players):
        table.hand[seat], table.hand_twice[seat] = pile(table, seat * rules.hand_size, (seat + 1) * rules.hand_size)
    table.leftovers, table.leftovers_twice = pile(table, rules.players * rules.hand_size, rules.deck_size)
    table.phase, table.turn = PASSING, 0
    if table.pass_offset == 0 or rules.pass_count == 0:
        start_play(table, rules)
    table.legal = legal_actions(table, rules)


@helper
def take_from_hand(table: Table, rules: PackedRules, card: int) -> None:
    seat = index(table.turn)
    if rules.decks == 1:
        table.hand[seat] &= ~only(card)
    else:
        table.hand[seat], table.hand_twice[seat] = taken_out(table.hand[seat], table.hand_twice[seat], only(card), 0)


@helper
def pick_for_pass(table: Table, rules: PackedRules, card: int) -> None:
    seat = index(table.turn)
    take_from_hand(table, rules, card)
    if rules.decks == 2:
        table.passed_twice[seat] |= table.passed[seat] & only(card)
    table.passed[seat] |= only(card)
    table.pick_cards[index(table.pick_count)] = card
    table.pick_count += 1
    if table.pick_count == rules.players * rules.pass_count:
        exchange(table, rules)
        start_play(table, rules)
    elif table.pick_count == (table.turn + 1) * rules.pass_count:
        table.turn += 1


@helper
def exchange(table: Table, rules: PackedRules) -> None:
    for giver in range(rules.players):
        seat = seat_after(rules, giver, table.pass_offset)
        table.hand[seat], table.hand_twice[seat] = joined(
            table.hand[seat], table.hand_twice[seat], table.passed[giver], table.passed_twice[giver]
        )


@helper
def start_play(table: Table, rules: PackedRules) -> None:
    table.leader = seat_after(rules, table.dealer, 1)
    if not rules.dealer_left_leads:
        dealt = rules.opening_cards & ~table.leftovers if rules.kitty_size else rules.opening_cards
        for seat in range(rules.players):
            if table.hand[seat] & dealt & -dealt:
                table.leader = seat
    table.phase, table.turn = PLAYING, table.leader
