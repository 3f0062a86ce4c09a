"""Writing observations, masks and states. `places` gives the starts of the slices that are not written in order."""

from typing import Any, TypeAlias

import numpy as np

from hearts_env.kernels.bits import lowest, suit_of, without_lowest
from hearts_env.kernels.jit import helper, inlined, kernel
from hearts_env.kernels.stores import (
    put,
    write_actions,
    write_face,
    write_four,
    write_marks,
    write_plane,
    write_plane_of,
    write_sixteen,
    write_suits,
)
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
_SLICES = ["hand", "passed", "received", "played", "totals", "waiting", "leftovers", "first_taker", "plays"]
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
    return np.uint64(seat & 3 if players == 4 else seat - players if seat >= players else seat)


@inlined
def write_by_seat(out: np.ndarray, at: int, values: np.ndarray, seat: int, players: int, scale: float) -> int:
    if players == 4:
        write_four(out, at, values, seat, scale)
    else:
        for step in range(players):
            put(out, at + step, np.float32(values[wrapped(seat + step, players)]) * scale + np.float32(0))
    return at + players


@inlined
def write_summary(table: Table, rules: PackedRules, seat: int, players: int, out: np.ndarray) -> None:
    """In the layout's order. `players` is apart from the rules so that it, and each place, can be a constant."""
    write_plane_of(out, 0, table.hand, seat)
    write_plane_of(out, 52, table.passed, seat)
    giver = wrapped(seat + players - table.pass_offset, players)
    write_plane(out, 2 * 52, table.passed[giver] & -np.int64(table.phase != PASSING))
    at = 3 * 52
    for step in range(players):
        write_plane_of(out, at + 52 * step, table.played, wrapped(seat + step, players))
    at += 52 * players
    voids = 0
    for step in range(players):
        write_face(out, at + FACE * step, table.trick_card[wrapped(seat + step, players)])
        voids |= int(np.uint8(table.voids[wrapped(seat + step, players)])) << 4 * step
    at += FACE * players

    dealer = np.int64(wrapped(table.dealer + players - seat, players))
    leader = np.int64(wrapped(max(table.leader, 0) + players - seat, players))
    seats = 1 << table.pass_offset | 1 << players + dealer | (table.leader != NOBODY) << 2 * players + leader
    marks = 1 << table.phase | seats << 4
    if players == 4:
        write_sixteen(out, at, marks)
        write_sixteen(out, at + 16, voids)
    else:
        write_marks(out, at, marks)  # It may run over into what is written next.
        for step in range(players):
            write_suits(out, at + 4 + 3 * players + 4 * step, voids >> 4 * step)
    at += 4 + 7 * players
    put(out, at, table.hearts_broken)
    at = write_by_seat(out, at + 1, table.penalty, seat, players, rules.per_penalty)
    at = write_by_seat(out, at, table.bonus, seat, players, -rules.per_bonus)
    at = write_by_seat(out, at, table.tricks, seat, players, rules.per_trick)
    write_by_seat(out, at, table.totals, seat, players, rules.per_total)


@inlined
def write_observation(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    if rules.players == 4:  # The usual table gets its loops unrolled.
        write_summary(table, rules, seat, 4, out)
    else:
        write_any_summary(table, rules, seat, out)
    if rules.decks == 2 or places.plays != ABSENT:
        write_extras(table, rules, places, seat, out)


@helper
def write_any_summary(table: Table, rules: PackedRules, seat: int, out: np.ndarray) -> None:
    write_summary(table, rules, seat, rules.players, out)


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
