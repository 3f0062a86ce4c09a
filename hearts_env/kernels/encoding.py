"""Writing observations, masks and states. `layout` gives the place where each named slice starts."""

from typing import Any, TypeAlias

import numpy as np

from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.kernels.bits import holds, lowest, suit_of, whole_suit, without_lowest, write_plane
from hearts_env.kernels.jit import helper, inlined, kernel
from hearts_env.kernels.table import (
    NO_CARD,
    NOBODY,
    PackedRules,
    Table,
    leftovers_seen_by,
    received_by,
    seat_after,
    seat_from,
)

Places: TypeAlias = Any  # A record of dtype PLACES.

ABSENT = -1
_SLICES = (
    "hand passed received played trick phase pass_offset dealer leader voids hearts_broken penalty bonus tricks totals "
    "waiting leftovers first_taker plays"
).split()
PLACES = np.dtype([(name, np.int64) for name in _SLICES])


@inlined
def write_pile(out: np.ndarray, start: int, once: int, twice: int) -> None:
    write_plane(out, start, once)
    while twice:
        out[start + lowest(twice)] = 2
        twice = without_lowest(twice)


@helper
def write_mask(mask: np.ndarray, legal: int) -> None:
    write_plane(mask, 0, legal)
    mask[ADD_MOON], mask[SUBTRACT_MOON] = holds(legal, ADD_MOON), holds(legal, SUBTRACT_MOON)


@helper
def write_observation(table: Table, rules: PackedRules, places: Places, seat: int, out: np.ndarray) -> None:
    two_decks = rules.decks == 2
    write_pile(out, places.hand, table.hand[seat], table.hand_twice[seat] if two_decks else 0)
    write_pile(out, places.passed, table.passed[seat], table.passed_twice[seat] if two_decks else 0)
    once, twice = received_by(table, rules, seat)
    write_pile(out, places.received, once, twice)
    for step in range(rules.players):
        other = seat_after(rules, seat, step)
        write_pile(out, places.played + 52 * step, table.played[other], table.played_twice[other] if two_decks else 0)

    sparse = out[places.trick :]
    for place in range(len(sparse)):
        sparse[place] = 0
    out[places.phase + table.phase] = 1
    out[places.pass_offset + table.pass_offset] = 1
    out[places.dealer + seat_from(rules, seat, table.dealer)] = 1
    if table.leader != NOBODY:
        out[places.leader + seat_from(rules, seat, table.leader)] = 1
    out[places.hearts_broken] = table.hearts_broken
    per_penalty, per_bonus = 1 / max(rules.moon_points, 1), 1 / max(-rules.bonus_points, 1)
    per_trick, per_total = 1 / rules.hand_size, 1 / rules.target_score
    for step in range(rules.players):
        other = seat_after(rules, seat, step)
        card = table.trick_card[other]
        out[places.trick + 52 * step + max(card, 0)] = card != NO_CARD
        for suit in range(4):
            out[places.voids + 4 * step + suit] = whole_suit(suit) & ~table.lacks[other] == 0
        out[places.penalty + step] = table.penalty[other] * per_penalty
        out[places.bonus + step] = -table.bonus[other] * per_bonus
        out[places.tricks + step] = table.tricks[other] * per_trick
        out[places.totals + step] = table.totals[other] * per_total

    if two_decks:
        write_pile(out, places.waiting, table.waiting, table.waiting_twice)
        once, twice = leftovers_seen_by(table, seat)
        write_pile(out, places.leftovers, once, twice)
        if table.first_taker != NOBODY:
            out[places.first_taker + seat_from(rules, seat, table.first_taker)] = 1
    if places.plays != ABSENT:
        for play in range(table.play_count):
            start, card = places.plays + play * (4 + 13 + rules.players), table.play_cards[play]
            out[start + suit_of(card)] = 1
            out[start + 4 + card - 13 * suit_of(card)] = 1
            out[start + 4 + 13 + seat_from(rules, seat, table.play_seats[play])] = 1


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
        write_observation(table, packed[0], places[0], seats[i], observations[i])
        write_mask(masks[i], table.legal if seats[i] == table.turn else 0)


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
