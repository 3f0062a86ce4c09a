"""The records that kernels work on: one table's state, and the rules as plain numbers."""

import functools
from typing import Any, TypeAlias, cast

import numpy as np

from hearts_env.cards import to_bitboards
from hearts_env.kernels.intrinsics.cpu_cache import prefetch
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import below, joined, taken_out
from hearts_env.rules import MAX_CYCLE, MAX_EXACT_TOTALS, MAX_PLAYERS, Rules

Table: TypeAlias = Any  # A record of dtype TABLE.
PackedRules: TypeAlias = Any  # A record of dtype RULES.

MAX_CARDS = 104
DEAR_POINTS = 5  # What makes a card as feared as Q♠, as K♠ and A♠ are in Black Maria.
NOBODY = -1
NO_CARD = -1
PASSING, PLAYING, CHOOSING_MOON, SCORED = range(4)
RUNNING, ENDED, TRUNCATED = range(3)

_PER_SEAT = (MAX_PLAYERS,)
# What nearly every move or observation touches comes first, so that it takes few cache lines.
# Private are `legal`, `hand`, `passed`, `leftovers`, their `_twice`, `pick_cards`, `deck` and the two streams. Of those
# a player may read `legal` on its turn, its own `hand` and `passed`, and what the helpers below give.
TABLE = np.dtype(
    [
        ("phase", np.int64),
        ("turn", np.int64),
        ("outcome", np.int64),  # RUNNING, ENDED or TRUNCATED.
        ("legal", np.int64),
        ("dealer", np.int64),
        ("pass_offset", np.int64),
        ("pick_count", np.int64),  # Cards picked for the pass so far, by all seats.
        ("play_count", np.int64),
        ("leader", np.int64),
        ("led", np.int64),  # All cards of the suit led; none before the lead.
        ("trick_size", np.int64),
        ("trick", np.int64),
        ("cancelled", np.int64),  # The cards that are in the trick twice.
        ("penalty_at_stake", np.int64),  # In the trick and the waiting cards.
        ("bonus_at_stake", np.int64),
        ("gone", np.int64),  # Every card played in this hand.
        ("hearts_broken", np.int64),
        ("first_taker", np.int64),
        ("trick_card", np.int8, _PER_SEAT),
        ("tricks", np.int8, _PER_SEAT),
        ("voids", np.int8, _PER_SEAT),  # A bit for each suit that a play has shown the seat to be out of.
        ("penalty", np.int16, _PER_SEAT),  # Taken in tricks, so without the leftovers.
        ("bonus", np.int16, _PER_SEAT),
        ("last_to_take_penalty", np.int8),
        ("hand", np.int64, _PER_SEAT),
        ("played", np.int64, _PER_SEAT),
        ("lacks", np.int64, _PER_SEAT),  # The cards that a seat's plays prove it does not hold.
        ("passed", np.int64, _PER_SEAT),
        ("totals", np.int64, _PER_SEAT),
        ("play_cards", np.int8, (MAX_CARDS,)),
        ("play_seats", np.int8, (MAX_CARDS,)),
        ("pick_cards", np.int8, (MAX_CARDS,)),
        # For two decks, and for leftovers.
        ("waiting", np.int64),  # The cards of tricks that nobody took.
        ("waiting_twice", np.int64),
        ("gone_twice", np.int64),
        ("leftovers", np.int64),
        ("leftovers_twice", np.int64),
        ("hand_twice", np.int64, _PER_SEAT),
        ("passed_twice", np.int64, _PER_SEAT),
        ("played_twice", np.int64, _PER_SEAT),
        # Mostly for the ends of hands.
        ("rng", np.uint64, (1,)),  # For players' random choices, which must not disturb the deals.
        ("deal_stream", np.uint64, (1,)),
        ("whole_game", np.int64),
        ("hands_played", np.int64),
        ("pass_index", np.int64),  # The place in the cycle of offsets.
        ("shooter", np.int64),
        ("moon_action", np.int64),  # The shooter's choice, if one was asked for.
        ("paid", np.int16, _PER_SEAT),  # What the trick reward has charged in this hand.
        ("scores", np.int32, _PER_SEAT),  # What the last finished hand added to each total.
        ("adjustments", np.int16, _PER_SEAT),  # The part of that which came from landing on an exact total.
        ("deck", np.int8, (MAX_CARDS,)),  # Where a deal is shuffled.
    ],
    align=True,
)

TABLE_BYTES = TABLE.itemsize
BUSY_BYTES = cast(Any, TABLE).fields["pick_cards"][1] + 12  # With one deck, and the usual pass.

_NUMBERS = [
    "players",
    "decks",
    "hand_size",
    "deck_size",
    "pass_count",
    "cycle_length",
    "target_score",
    "max_hands",
    "no_trick_bonus",
    "moon_points",
    "bonus_points",
    "in_play",
    "in_play_twice",
    "penalty_cards",
    "bonus_cards",
    "dear_cards",
    "opening_card",
    "opening_cards",  # The clubs that may be the lowest one dealt.
    "moon_cards",
    "unpassable",
    "leftover_count",
    "kitty_size",  # The leftovers of one deck.
    "team_size",
    "exact_count",
]
_SWITCHES = [
    "moon_counts",
    "moon_is_chosen",
    "moon_subtracts",
    "must_break_hearts",
    "points_on_first_trick",
    "lead_hearts_instead_of_queen",
    "led_queen_breaks",
    "discarded_queen_breaks",
    "dealer_left_leads",
    "any_club_leads",
    "play_on",
    "moon_needs_bonus",
    "sun",
]
RULES = np.dtype(
    [(field, np.int64) for field in _NUMBERS]
    + [(field, np.bool_) for field in _SWITCHES]
    + [(field, np.float32) for field in ("per_penalty", "per_bonus", "per_trick", "per_total")]
    + [("points", np.int8, (52,)), ("deck", np.int8, (MAX_CARDS,)), ("team_mask", np.int64, _PER_SEAT)]
    + [("pass_offsets", np.int8, (MAX_CYCLE,)), ("exact_totals", np.int16, (MAX_EXACT_TOTALS, 2))],
    align=True,
)


@functools.lru_cache(maxsize=256)
def pack_rules(rules: Rules) -> np.ndarray:
    """The rules as an array of one record, so that one compilation serves every variant."""
    packed = np.zeros(1, RULES)
    in_play, in_play_twice = to_bitboards(rules.deck)
    penalty_cards = to_bitboards(card for card in rules.deck if rules.points[card] > 0)[0]
    bonus_cards = to_bitboards(card for card in rules.deck if rules.points[card] < 0)[0]
    kitty_size = rules.leftover_count if rules.decks == 1 else 0
    derived = {
        "deck_size": len(rules.deck),
        "cycle_length": len(rules.pass_offsets),
        "bonus_points": sum(min(rules.points[card], 0) for card in rules.deck),
        "in_play": in_play,
        "in_play_twice": in_play_twice,
        "penalty_cards": penalty_cards,
        "bonus_cards": bonus_cards,
        "dear_cards": to_bitboards(card for card in rules.deck if rules.points[card] >= DEAR_POINTS)[0],
        "opening_card": rules.deck[0],
        "opening_cards": to_bitboards(rules.deck[: 1 + kitty_size])[0],
        "moon_cards": penalty_cards | bonus_cards * rules.moon_needs_bonus,
        "unpassable": to_bitboards(map(int, rules.unpassable))[0] & in_play,
        "kitty_size": kitty_size,
        "exact_count": len(rules.exact_totals),
        "moon_counts": rules.moon != "off" and rules.moon_points > 0,
        "moon_is_chosen": rules.moon == "choose",
        "moon_subtracts": rules.moon == "subtract",
        "led_queen_breaks": rules.queen_breaks_hearts == "always",
        "discarded_queen_breaks": rules.queen_breaks_hearts != "never",
        "dealer_left_leads": rules.opening_lead == "dealer_left",
        "any_club_leads": rules.opening_lead == "any_club",
        "play_on": rules.ties == "play_on",
    }
    for field in (*_NUMBERS, *_SWITCHES, "points"):
        packed[field] = derived[field] if field in derived else getattr(rules, field)
    packed["per_penalty"], packed["per_bonus"] = 1 / max(rules.moon_points, 1), 1 / max(-derived["bonus_points"], 1)
    packed["per_trick"], packed["per_total"] = 1 / rules.hand_size, 1 / rules.target_score
    packed["deck"][0, : len(rules.deck)] = rules.deck
    packed["pass_offsets"][0, : len(rules.pass_offsets)] = rules.pass_offsets
    for team in rules.team_seats:
        packed["team_mask"][0, list(team)] = sum(1 << seat for seat in team)
    for place, pair in enumerate(rules.exact_totals.items()):
        packed["exact_totals"][0, place] = pair
    return packed


@helper
def fetch_ahead(tables: np.ndarray, rows: np.ndarray, i: int) -> None:
    """Start loading a table soon after `rows[i]`. Many do not fit the cache, and the wait would outlast a move."""
    prefetch(tables, rows[min(i + 2, len(rows) - 1)], BUSY_BYTES)


@helper
def seat_after(rules: PackedRules, seat: int, steps: int) -> int:
    """The seat so many places to the left, for 0 to `players` steps."""
    seat += steps
    return seat - rules.players if seat >= rules.players else seat


@helper
def seat_from(rules: PackedRules, observer: int, seat: int) -> int:
    """How many places to the observer's left a seat is."""
    return seat_after(rules, seat, rules.players - observer)


@helper
def doubles(rules: PackedRules, piles: np.ndarray, seat: int) -> int:
    """A seat's entry in a `_twice` field. With one deck that is zero, and not worth a cache line."""
    return piles[seat] if rules.decks == 2 else 0


@helper
def received_by(table: Table, rules: PackedRules, seat: int) -> tuple[int, int]:
    if table.phase == PASSING:
        return 0, 0
    giver = seat_after(rules, seat, rules.players - table.pass_offset)
    return table.passed[giver], doubles(rules, table.passed_twice, giver)


@helper
def leftovers_seen_by(table: Table, seat: int) -> tuple[int, int]:
    return (table.leftovers, table.leftovers_twice) if table.first_taker == seat else (0, 0)


@helper
def kitty_known_to(table: Table, rules: PackedRules, seat: int) -> int:
    """With one deck, the leftovers that the seat has taken, or that the lead of the lowest club has shown to all."""
    if rules.kitty_size == 0:
        return 0
    if table.first_taker == seat and table.leftovers:  # A position that was typed in may leave them out.
        return table.leftovers
    shown = table.play_count > 0 and not rules.dealer_left_leads and not rules.any_club_leads
    return rules.in_play & below(table.play_cards[0]) if shown else 0


@helper
def unseen_by(table: Table, rules: PackedRules, seat: int) -> tuple[int, int]:
    """The cards that may be in other hands, those that the seat passed among them."""
    if rules.decks == 1:
        return rules.in_play & ~table.gone & ~table.hand[seat] & ~kitty_known_to(table, rules, seat), 0
    once, twice = joined(table.gone, table.gone_twice, table.hand[seat], table.hand_twice[seat])
    seen, seen_twice = leftovers_seen_by(table, seat)
    once, twice = joined(once, twice, seen, seen_twice)
    return taken_out(rules.in_play, rules.in_play_twice, once, twice)


@helper
def passed_and_unplayed(table: Table, rules: PackedRules, seat: int) -> tuple[int, int]:
    """The cards from the seat's pass that their receiver is sure to hold."""
    receiver = seat_after(rules, seat, table.pass_offset)
    passed_twice, played_twice = doubles(rules, table.passed_twice, seat), doubles(rules, table.played_twice, receiver)
    return taken_out(table.passed[seat], passed_twice, table.played[receiver], played_twice)
