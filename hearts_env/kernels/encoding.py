"""Writing observations, masks and states. `layout` gives the place where each named slice starts."""

from typing import Any, TypeAlias

import numpy as np

from hearts_env.kernels.bits import lowest, suit_of, without_lowest
from hearts_env.kernels.jit import helper, inlined, kernel
from hearts_env.kernels.stores import prefetch, put, write_actions, write_plane, write_suits
from hearts_env.kernels.table import (
    NO_CARD,
    NOBODY,
    PackedRules,
    Table,
    fetch_ahead,
    leftovers_seen_by,
    received_by,
    seat_after,
    seat_from,
)

Places: TypeAlias = Any  # A record of dtype PLACES.

ABSENT = -1
BYTES_AHEAD = 2496  # Of the next observation, to fetch while this one is written: all of a four-player summary.
_SLICES = [
    "hand",
    "passed",
    "received",
    "played",
    "trick",
    "phase",
    "pass_offset",
    "dealer",
    "leader",
    "voids",
    "hearts_broken",
    "penalty",
    "bonus",
    "tricks",
    "totals",
    "waiting",
    "leftovers",
    "first_taker",
    "plays",
]
PLACES = np.dtype([(name, np.int64) for name in _SLICES])


@helper
def write_pairs(out: np.ndarray, start: int, twice: int) -> None:
    while twice:
        put(out, start + lowest(twice), 2)
        twice = without_lowest(twice)


@helper
def write_pile(out: np.ndarray, start: int, once: int, twice: int) -> None:
    write_plane(out, start, once)
    write_pairs(out, start, twice)


@inlined
def write_observation(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    write_plane(out, places.hand, table.hand[seat])
    write_plane(out, places.passed, table.passed[seat])
    write_plane(out, places.received, received_by(table, rules, seat)[0])
    for step in range(rules.players):
        write_plane(out, places.played + 52 * step, table.played[seat_after(rules, seat, step)])

    for place in range(places.trick, len(out)):
        put(out, place, 0)
    put(out, places.phase + table.phase, 1)
    put(out, places.pass_offset + table.pass_offset, 1)
    put(out, places.dealer + seat_from(rules, seat, table.dealer), 1)
    put(out, places.leader + seat_from(rules, seat, max(table.leader, 0)), table.leader != NOBODY)
    put(out, places.hearts_broken, table.hearts_broken)
    for step in range(rules.players):
        other = np.uint64(seat_after(rules, seat, step))
        card = table.trick_card[other]
        put(out, places.trick + 52 * step + max(card, 0), card != NO_CARD)
        write_suits(out, places.voids + 4 * step, table.voids[other])
        put(out, places.penalty + step, np.float32(table.penalty[other]) * rules.per_penalty)
        put(out, places.bonus + step, np.float32(-table.bonus[other]) * rules.per_bonus)
        put(out, places.tricks + step, np.float32(table.tricks[other]) * rules.per_trick)
        put(out, places.totals + step, np.float32(table.totals[other]) * rules.per_total)
    if rules.decks == 2:
        write_second_deck(table, rules, places, seat, out)
    if places.plays != ABSENT:
        write_plays(table, rules, places, seat, out)


@helper
def write_second_deck(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    write_pairs(out, places.hand, table.hand_twice[seat])
    write_pairs(out, places.passed, table.passed_twice[seat])
    write_pairs(out, places.received, received_by(table, rules, seat)[1])
    for step in range(rules.players):
        write_pairs(out, places.played + 52 * step, table.played_twice[seat_after(rules, seat, step)])
    write_pile(out, places.waiting, table.waiting, table.waiting_twice)
    once, twice = leftovers_seen_by(table, seat)
    write_pile(out, places.leftovers, once, twice)
    if table.first_taker != NOBODY:
        put(out, places.first_taker + seat_from(rules, seat, table.first_taker), 1)


@helper
def write_plays(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    for play in range(table.play_count):
        start, card = places.plays + play * (4 + 13 + rules.players), table.play_cards[play]
        put(out, start + suit_of(card), 1)
        put(out, start + 4 + card - 13 * suit_of(card), 1)
        put(out, start + 4 + 13 + seat_from(rules, seat, table.play_seats[play]), 1)


@kernel
def observe(
    tables: np.ndarray,
    packed: np.ndarray,
    places: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    for i in range(len(rows)):
        table = tables[rows[i]]
        fetch_ahead(tables, rows, i)
        prefetch(observations, (i + 1) * observations.shape[1], BYTES_AHEAD)
        write_observation(table, packed[0], places[0], seats[i], observations[i])
        write_actions(masks[i], 0, table.legal if seats[i] == table.turn else 0)


@kernel
def reveal(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, seats: np.ndarray, hidden: np.ndarray) -> None:
    """The other seats' hands, then their passes, then the leftovers if there are two decks."""
    rules = packed[0]
    others = rules.players - 1
    for i in range(len(rows)):
        table, out = tables[rows[i]], hidden[i]
        for step in range(others):
            other = seat_after(rules, seats[i], step + 1)
            write_pile(out, 52 * step, table.hand[other], table.hand_twice[other])
            write_pile(out, 52 * (others + step), table.passed[other], table.passed_twice[other])
        if rules.decks == 2:
            write_pile(out, 52 * 2 * others, table.leftovers, table.leftovers_twice)
