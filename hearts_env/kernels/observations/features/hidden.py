"""Facts about every hand, face up, for a critic. They are in the state, and never in an observation."""

import numpy as np

from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.kernels.intrinsics.bits import count
from hearts_env.kernels.intrinsics.indexing import append
from hearts_env.kernels.intrinsics.quads import append_to_each
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.observations.features.common import suit_heights, suit_shape
from hearts_env.kernels.observations.features.moons import all_losers, may_shoot, moon_sides
from hearts_env.kernels.observations.features.table import HIGH_SPADES
from hearts_env.kernels.rules.bitboards import THE_QUEEN, above, below, each_suit, whole_suit
from hearts_env.kernels.rules.table import NO_CARD, PASSING, PackedRules, Table, fetch_ahead, seat_after
from hearts_env.kernels.rules.tricks import top_card

HAND_FACTS = 4 * 6 + 13


@helper
def coming_hand(table: Table, rules: PackedRules, seat: int) -> int:
    """A seat's cards, with those that are on their way to it."""
    giver = seat_after(rules, seat, rules.players - table.pass_offset)
    return table.hand[seat] | (table.passed[giver] if table.phase == PASSING else 0)


@kernel
def describe_hands(
    tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, seats: np.ndarray, states: np.ndarray
) -> None:
    """The facts go at the end of each state."""
    for i in range(len(rows)):
        fetch_ahead(tables, rows, i)
        write_hands(tables[rows[i]], packed[0], seats[i], states[i], states.shape[1] - packed[0].players * HAND_FACTS)


@helper
def write_hands(table: Table, rules: PackedRules, observer: int, out: np.ndarray, at: int) -> None:
    kitty = table.leftovers if rules.kitty_size else 0
    live, top = rules.in_play & ~(table.gone | kitty if rules.decks == 1 else table.gone_twice), top_card(table)
    shooter = may_shoot(table, rules, kitty)
    for step in range(rules.players):
        seat = seat_after(rules, observer, step)
        hand = coming_hand(table, rules, seat)
        cards = whole_suit(each_suit())
        first, second, _, over, _, height = suit_shape(
            hand & cards, live & ~hand & cards, suit_heights(hand, live & ~hand)
        )
        append_to_each(
            out, 6 * each_suit(), at, (count(hand & cards) * 0.3, hand & cards == 0, first, second, over, height)
        )
        at += 4 * 6
        queen, high, guards = hand & THE_QUEEN != 0, count(hand & HIGH_SPADES), count(hand & below(QUEEN_OF_SPADES))
        at = append(out, at, (queen, high, queen / (1 + guards), high * (live & THE_QUEEN != 0) / (1 + guards)))
        alive, (losers, heart_losers) = moon_sides(rules, seat, shooter)[0], all_losers(hand, live & ~hand)
        at = append(out, at, (alive * 2 / (1 + losers), alive * (heart_losers == 0), losers * 0.15))
        to_play = top >= 0 and table.trick_card[seat] == NO_CARD
        void = to_play and hand & table.led == 0
        must_top, can_top = to_play and not void and hand & below(top) == 0, to_play and hand & above(top) != 0
        yet_to_pass = table.phase == PASSING and seat > table.turn
        at = append(out, at, (hand & rules.bonus_cards != 0, void, void and queen, must_top, can_top, yet_to_pass))
