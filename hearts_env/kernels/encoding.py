"""Writing observations, masks and states. `layout` gives the place where each named slice starts."""

from typing import Any, TypeAlias

import numpy as np

from hearts_env.kernels.bits import lowest, suit_of, without_lowest
from hearts_env.kernels.jit import helper, inlined, kernel
from hearts_env.kernels.stores import put, write_actions, write_face, write_marks, write_plane, write_suits
from hearts_env.kernels.table import (
    NOBODY,
    PASSING,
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
FACE = 4 + 13  # A card as a one-hot suit and a one-hot rank.
_FACES = np.array([1 << card // 13 | 16 << card % 13 if card < 52 else 0 for card in range(256)], np.int32)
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
def wrapped(seat: int, players: int) -> Any:
    """A seat that may have gone once round the table. It is unsigned, which spares a test at each use as an index."""
    return np.uint64(seat - players if seat >= players else seat)


@inlined
def write_summary(table: Table, rules: PackedRules, places: Places, seat: int, players: int, out: np.ndarray) -> None:
    """Writes each number about once, in order. `players` is apart from the rules so that it can be a constant."""
    write_plane(out, places.hand, table.hand[np.uint64(seat)])
    write_plane(out, places.passed, table.passed[np.uint64(seat)])
    giver = wrapped(seat + players - table.pass_offset, players)
    write_plane(out, places.received, table.passed[giver] * (table.phase != PASSING))
    for step in range(players):
        write_plane(out, places.played + 52 * step, table.played[wrapped(seat + step, players)])
    for step in range(players):
        card = np.uint8(table.trick_card[wrapped(seat + step, players)])
        write_face(out, places.trick + FACE * step, _FACES[card])

    dealer = np.int64(wrapped(table.dealer + players - seat, players))
    leader = np.int64(wrapped(max(table.leader, 0) + players - seat, players))
    seats = 1 << table.pass_offset | 1 << players + dealer | (table.leader != NOBODY) << 2 * players + leader
    write_marks(out, places.phase, 1 << table.phase | seats << 4)  # It may run over into what is written next.
    put(out, places.hearts_broken, table.hearts_broken)
    for step in range(players):
        other = wrapped(seat + step, players)
        write_suits(out, places.voids + 4 * step, table.voids[other])
        put(out, places.penalty + step, np.float32(table.penalty[other]) * rules.per_penalty)
        put(out, places.bonus + step, np.float32(-table.bonus[other]) * rules.per_bonus)
        put(out, places.tricks + step, np.float32(table.tricks[other]) * rules.per_trick)
        put(out, places.totals + step, np.float32(table.totals[other]) * rules.per_total)


@inlined
def write_observation(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    if rules.players == 4:  # The usual table gets its loops unrolled.
        write_summary(table, rules, places, seat, 4, out)
    else:
        write_summary(table, rules, places, seat, rules.players, out)
    if rules.decks == 2 or places.plays != ABSENT:
        write_extras(table, rules, places, seat, out)


@helper
def write_extras(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    for place in range(places.totals + rules.players, len(out)):
        put(out, place, 0)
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
        start, card = places.plays + play * (FACE + rules.players), table.play_cards[play]
        put(out, start + suit_of(card), 1)
        put(out, start + 4 + card - 13 * suit_of(card), 1)
        put(out, start + FACE + seat_from(rules, seat, table.play_seats[play]), 1)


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
