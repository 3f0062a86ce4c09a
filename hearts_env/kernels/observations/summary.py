"""The `"summary"`, `"history"` and `"compact"` observations. `places` has the starts of slices not written in order."""

from typing import Any, TypeAlias

import numpy as np

from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.intrinsics.indexing import put
from hearts_env.kernels.intrinsics.stores import (
    write_face,
    write_four,
    write_four_bytes,
    write_marks,
    write_plane,
    write_plane_of,
    write_sixteen,
    write_suits,
)
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import suit_of, without_lowest
from hearts_env.kernels.rules.table import (
    NOBODY,
    PASSING,
    PackedRules,
    Table,
    leftovers_seen_by,
    received_by,
    seat_after,
    seat_from,
)

Places: TypeAlias = Any  # A record of dtype PLACES.

ABSENT = -1
FACE = 4 + 13  # A card as a one-hot suit and a one-hot rank.
HIGH_BYTES = 5  # For each seat in `"compact"`: one more for its penalty, one for its bonus, three for its total.
_SLICES = ["hand", "passed", "received", "played", "totals", "waiting", "leftovers", "first_taker", "teams", "plays"]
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
def write_cards(table: Table, seat: int, players: int, out: np.ndarray) -> int:
    """All up to the points, in the layout's order. Given `players` as a constant, each place is one too."""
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
    return at + 1


@inlined
def write_points(table: Table, rules: PackedRules, seat: int, players: int, out: np.ndarray, at: int) -> None:
    for step in range(players):
        other = wrapped(seat + step, players)
        put(out, at + step, np.float32(table.penalty[other]) * rules.per_penalty)
        put(out, at + players + step, np.float32(-table.bonus[other]) * rules.per_bonus)
        put(out, at + 2 * players + step, np.float32(table.tricks[other]) * rules.per_trick)
        put(out, at + 3 * players + step, np.float32(table.totals[other]) * rules.per_total)


@inlined
def write_point_bytes(table: Table, seat: int, players: int, out: np.ndarray, at: int) -> None:
    """Each number's low byte takes its place in the summary, and the others go at the end."""
    for step in range(players):
        other, high = wrapped(seat + step, players), len(out) - HIGH_BYTES * players + step
        penalty, bonus, total = table.penalty[other], -table.bonus[other], table.totals[other]
        put(out, at + step, penalty & 255)
        put(out, at + players + step, bonus & 255)
        put(out, at + 2 * players + step, table.tricks[other])
        put(out, at + 3 * players + step, total & 255)
        put(out, high, penalty >> 8)
        put(out, high + players, bonus >> 8)
        for byte in range(1, 4):
            put(out, high + (1 + byte) * players, total >> 8 * byte & 255)


@inlined
def has_extras(places: Places) -> bool:
    """Whether any slice follows `totals`. ABSENT has every bit set, so one test does for all."""
    return places.leftovers & places.teams & places.plays != ABSENT


@inlined
def write_summary(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    if rules.players == 4:  # The usual table gets its loops unrolled.
        at = write_cards(table, seat, 4, out)  # Then as `write_points` does, for all seats at once.
        write_four(out, at, table.penalty, seat, rules.per_penalty)
        write_four(out, at + 4, table.bonus, seat, -rules.per_bonus)
        write_four(out, at + 8, table.tricks, seat, rules.per_trick)
        write_four(out, at + 12, table.totals, seat, rules.per_total)
    else:
        write_any_summary(table, rules, seat, out)
    if has_extras(places):
        write_extras(table, rules, places, seat, out)


@helper
def write_any_summary(table: Table, rules: PackedRules, seat: int, out: np.ndarray) -> None:
    write_points(table, rules, seat, rules.players, out, write_cards(table, seat, rules.players, out))


@inlined
def write_compact(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    if rules.players == 4 and not has_extras(places):
        at = write_cards(table, seat, 4, out)  # Then as `write_point_bytes` does, for all seats at once.
        write_four_bytes(out, at, table.penalty, seat, 1, 0)
        write_four_bytes(out, at + 4, table.bonus, seat, -1, 0)
        write_four_bytes(out, at + 8, table.tricks, seat, 1, 0)
        write_four_bytes(out, at + 12, table.totals, seat, 1, 0)
        write_four_bytes(out, at + 16, table.penalty, seat, 1, 1)
        write_four_bytes(out, at + 20, table.bonus, seat, -1, 1)
        write_four_bytes(out, at + 24, table.totals, seat, 1, 1)
        write_four_bytes(out, at + 28, table.totals, seat, 1, 2)
        write_four_bytes(out, at + 32, table.totals, seat, 1, 3)
    else:
        write_any_compact(table, rules, places, seat, out)


@helper
def write_any_compact(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    at = write_cards(table, seat, rules.players, out)
    if has_extras(places):
        write_extras(table, rules, places, seat, out)
    write_point_bytes(table, seat, rules.players, out, at)


@helper
def write_extras(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    after_the_piles = places.totals + rules.players if places.leftovers == ABSENT else places.first_taker
    for place in range(after_the_piles, len(out)):
        put(out, place, 0)
    if rules.decks == 2:
        write_second_deck(table, rules, places, seat, out)
    if places.leftovers != ABSENT:
        write_leftovers(table, rules, places, seat, out)
    if places.teams != ABSENT:
        write_teams(rules, places, seat, out)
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


@helper
def write_leftovers(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    once, twice = leftovers_seen_by(table, seat)
    write_pile(out, places.leftovers, once, twice)
    if table.first_taker != NOBODY:
        put(out, places.first_taker + seat_from(rules, seat, table.first_taker), 1)


@helper
def write_teams(rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    for row in range(rules.players):
        team = rules.team_mask[wrapped(seat + row, rules.players)]
        from_seat = (team | team << rules.players) >> seat
        for column in range(rules.players):
            put(out, places.teams + row * rules.players + column, from_seat >> column & 1)


@helper
def write_plays(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    for play in range(table.play_count):
        start, card = places.plays + play * (FACE + rules.players), table.play_cards[play]
        put(out, start + suit_of(card), 1)
        put(out, start + 4 + card - 13 * suit_of(card), 1)
        put(out, start + FACE + seat_from(rules, seat, table.play_seats[play]), 1)
