"""The compiled parts of sampling. A slot is one hidden card's place, and `holders[slot]` is a seat or LEFTOVERS."""

import numpy as np

from hearts_env.kernels.bits import count, draw, joined, nth_card, only, taken_out
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.table import PackedRules, Table, seat_after

LEFTOVERS = -1
TRADES_PER_CARD = 12  # Between one sample and the next: enough for them to be as good as independent.
BURN_IN = 10
RESOLUTION = 1 << 30


@kernel
def mix(
    cards: np.ndarray, holders: np.ndarray, weights: np.ndarray, luck: np.ndarray, ring: np.ndarray, samples: np.ndarray
) -> None:
    """From one possible placing, draw others in proportion to the product of `weights[holder, card]`, by Metropolis.

    A trade moves cards round a ring of slots. Voids can leave no swap possible, so some rings are longer than two.
    """
    slots = len(cards)
    for sample in range(-BURN_IN, len(samples)):
        for _ in range(TRADES_PER_CARD * slots):
            length = 2 if draw(luck, 4) else 2 + draw(luck, len(ring) - 1)
            before = after = 1.0
            for place in range(length):
                ring[place] = draw(luck, slots)
                for earlier in range(place):
                    after *= ring[earlier] != ring[place]
            for place in range(length):
                slot, source = ring[place], ring[place + 1 if place + 1 < length else 0]
                before *= weights[holders[slot], cards[slot]]
                after *= weights[holders[slot], cards[source]]
            if before * draw(luck, RESOLUTION) < after * RESOLUTION:
                first = cards[ring[0]]
                for place in range(length - 1):
                    cards[ring[place]] = cards[ring[place + 1]]
                cards[ring[length - 1]] = first
        for slot in range(slots if sample >= 0 else 0):
            samples[sample, slot] = cards[slot]


@helper
def invent_pass(table: Table, rules: PackedRules, giver: int) -> None:
    """Any cards that the receiver holds or has played could have been the pass."""
    seat = seat_after(rules, giver, table.pass_offset)
    once, twice = joined(table.hand[seat], table.hand_twice[seat], table.played[seat], table.played_twice[seat])
    for _ in range(rules.pass_count):
        card = only(nth_card(once, draw(table.luck, count(once))))
        once, twice = taken_out(once, twice, card, 0)
        table.passed[giver], table.passed_twice[giver] = joined(table.passed[giver], table.passed_twice[giver], card, 0)


@kernel
def place_cards(tables: np.ndarray, packed: np.ndarray, holders: np.ndarray, samples: np.ndarray) -> None:
    """Fill copies of a view's table, after the pass, with a sample each."""
    rules = packed[0]
    for row in range(len(tables)):
        table = tables[row]
        for slot in range(len(holders)):
            seat, card = holders[slot], only(samples[row, slot])
            if seat == LEFTOVERS:
                table.leftovers, table.leftovers_twice = joined(table.leftovers, table.leftovers_twice, card, 0)
            else:
                table.hand[seat], table.hand_twice[seat] = joined(table.hand[seat], table.hand_twice[seat], card, 0)
        for giver in range(rules.players if table.pass_offset else 0):
            if table.passed[giver] == 0:
                invent_pass(table, rules, giver)
