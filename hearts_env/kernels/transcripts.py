"""From tables to their deals and actions, and back. A hand's `actions` are filled up with NO_CARD."""

from typing import Any

import numpy as np

from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.rules.bitboards import joined, taken_out
from hearts_env.kernels.rules.chance import scrambled
from hearts_env.kernels.rules.dealing import deal, pile
from hearts_env.kernels.rules.moves import is_legal, move
from hearts_env.kernels.rules.table import (
    NO_CARD,
    SCORED,
    PackedRules,
    Table,
    leftovers_seen_by,
    received_by,
    seat_from,
)


@helper
def list_cards(once: int, twice: int, cards: np.ndarray) -> None:
    for place in range(len(cards)):
        cards[place] = lowest(once) if once else NO_CARD
        once, twice = taken_out(once, twice, once & -once, 0)


@kernel
def transcribe(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, out: Any) -> None:
    """The deal is worked out from the piles, since a sampled table was never dealt."""
    rules, size = packed[0], packed[0].hand_size
    for i in range(len(rows)):
        table, scored = tables[rows[i]], tables[rows[i]].phase == SCORED
        for seat in range(rules.players):
            once, twice = joined(table.hand[seat], table.hand_twice[seat], table.played[seat], table.played_twice[seat])
            got, got_twice = received_by(table, rules, seat)
            once, twice = taken_out(once, twice, got, got_twice)
            once, twice = joined(once, twice, table.passed[seat], table.passed_twice[seat])
            list_cards(once, twice, out.decks[i, seat * size : (seat + 1) * size])
            out.totals[i, seat] = table.totals[seat] - table.scores[seat] * scored
        list_cards(table.leftovers, table.leftovers_twice, out.decks[i, rules.players * size :])
        out.dealers[i], out.pass_indices[i] = table.dealer, table.pass_index
        out.hands_played[i] = table.hands_played - scored
        for place in range(table.pick_count):
            out.actions[i, place] = table.pick_cards[place]
        for place in range(table.play_count):
            out.actions[i, table.pick_count + place] = table.play_cards[place]
        if table.moon_action:
            out.actions[i, table.pick_count + table.play_count] = table.moon_action


@helper
def deal_as_written(table: Table, rules: PackedRules, written: Any, hand: int) -> bool:
    table.dealer, table.pass_index = written.dealers[hand], written.pass_indices[hand]
    table.hands_played = written.hands_played[hand]
    sound = 0 <= table.dealer < rules.players and 0 <= table.pass_index < rules.cycle_length
    for place in range(rules.deck_size):
        table.deck[place] = written.decks[hand, place]
        sound &= 0 <= table.deck[place] < 52
    if not sound or pile(table, 0, rules.deck_size) != (rules.in_play, rules.in_play_twice):
        return False
    for seat in range(rules.players):
        table.totals[seat] = written.totals[hand, seat]
    deal(table, rules)
    return True


@kernel
def replay(tables: np.ndarray, packed: np.ndarray, written: Any, hands: np.ndarray, moves: np.ndarray) -> int:
    """Each blank table becomes a hand after so many moves. Return −1, or a hand that cannot have been played."""
    for i in range(len(hands)):
        follows = i > 0 and hands[i] == hands[i - 1] and moves[i] >= moves[i - 1]
        if follows:
            tables[i] = tables[i - 1]
        elif not deal_as_written(tables[i], packed[0], written, hands[i]):
            return hands[i]
        for place in range(moves[i - 1] if follows else 0, moves[i]):
            action = int(np.int64(written.actions[hands[i], place]))
            if action != NO_CARD and not is_legal(tables[i].legal, action):
                return hands[i]
            if action != NO_CARD:
                move(tables[i], packed[0], action)
    return -1


@kernel
def hash_knowledge(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> None:
    """The cards in order show who played them, once it is known who opened."""
    rules = packed[0]
    for i in range(len(rows)):
        table, key = tables[rows[i]], np.uint64(1)
        seat = table.turn
        dealer_matters = rules.dealer_left_leads or table.pass_offset != 0
        opener = table.play_seats[0] if table.play_count else seat
        places = seat_from(rules, seat, table.dealer) * dealer_matters, seat_from(rules, seat, opener)
        own = table.hand[seat], table.hand_twice[seat], table.passed[seat], table.passed_twice[seat]
        for fact in (
            table.pass_offset,
            *places,
            *own,
            *received_by(table, rules, seat),
            *leftovers_seen_by(table, seat),
        ):
            key = scrambled(key + np.uint64(fact)) + np.uint64(1)
        for place in range(table.play_count):
            key = scrambled(key + np.uint64(table.play_cards[place])) + np.uint64(1)
        keys[i] = key
