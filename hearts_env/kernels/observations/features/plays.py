"""What a seat's plays hint about the rest of its hand."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import count
from hearts_env.kernels.intrinsics.indexing import index, put
from hearts_env.kernels.intrinsics.quads import Quad, either, gather, get_quad, put_quad, ratio
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import each_suit, holds, only, suit_of, whole_suit
from hearts_env.kernels.rules.table import NO_CARD, PackedRules, Table
from hearts_env.rules import MAX_PLAYERS

LED, DISCARDED, BOLD_TAKES, LOW_DISCARDS = range(4)  # `sums[seat, suit]` has these.
# `latest` has these for each seat and suit. A follow has the card that was then taking the trick in its second byte.
ANY_PLAY, FOLLOW, LATEST = range(3)


def _hints() -> np.ndarray:
    """What a play adds to the sums, by its card, its kind (lead, discard, duck, overtake), and whether it costs."""
    hints, height, penalty = np.zeros((52, 4, 2, 4)), (np.arange(52)[:, None] % 13 - 6) * 0.08, np.arange(2)
    lead, discard, _, overtake = hints.swapaxes(0, 1)
    lead[..., LED] = discard[..., DISCARDED] = 0.5
    lead[..., BOLD_TAKES], overtake[..., BOLD_TAKES] = height, height * penalty
    discard[..., LOW_DISCARDS] = -(height + 0.5 * penalty)
    return hints


_HINTS = _hints()


@inlined
def read_plays(table: Table, rules: PackedRules, sums: np.ndarray, latest: np.ndarray) -> None:
    for seat in range(rules.players):
        for suit in range(4):
            put_quad(sums, 4 * seat + suit, 0.0)
        for row in range(LATEST):
            put_quad(latest, MAX_PLAYERS * row + seat, NO_CARD)
    for first in range(0, table.play_count, rules.players):
        top, seat = card_and_seat(table, first)
        led = suit_of(top)
        note_play(rules, top, 4 * seat + led, 0, sums, latest)
        for play in range(first + 1, min(first + rules.players, table.play_count)):
            card, seat = card_and_seat(table, play)
            suit = suit_of(card)
            follows = suit == led
            # A discard goes to ANY_PLAY, to be overwritten. A branch would often be mispredicted.
            put(latest, 4 * (MAX_PLAYERS * follows + seat) + suit, card | top << 8)
            kind, top = 1 + follows + (follows & (card >= top)), max(top, card * follows)
            note_play(rules, card, 4 * seat + suit, kind, sums, latest)


@inlined
def card_and_seat(table: Table, play: int) -> tuple[int, int]:
    return int(np.int64(table.play_cards[index(play)])), int(np.int64(table.play_seats[index(play)]))


@inlined
def note_play(rules: PackedRules, card: int, place: int, kind: int, sums: np.ndarray, latest: np.ndarray) -> None:
    put(latest, place, card)
    hint = get_quad(_HINTS, 8 * card + 2 * kind + holds(rules.penalty_cards, card))
    put_quad(sums, place, get_quad(sums, place) + hint)


@inlined
def hints_by_suit(seat: int, unseen: int, sums: np.ndarray, latest: np.ndarray) -> tuple[Quad, Quad, Quad, Quad]:
    """The unseen cards that its last follow skipped, its leads, its discards, and the height of its last card."""
    theirs, places = unseen & whole_suit(each_suit()), 4 * each_suit()
    last, follow = get_quad(latest, MAX_PLAYERS * ANY_PLAY + seat), get_quad(latest, MAX_PLAYERS * FOLLOW + seat)
    height = ratio(either(last == NO_CARD, 0, 1 + count(theirs & only(last & 63) - 1)), 1 + count(theirs))
    card, top = follow & 63, follow >> 8 & 63
    under = theirs & only(top) - 1
    # A player who ducks tends to use the highest card that does. One who overtakes often has nothing lower.
    overtook = (card >= top) & (follow != NO_CARD)
    skipped = count(either(overtook, under, under >> card >> 1))
    hint = ratio(skipped * either(overtook, 3, 4), either(overtook, -10, 10))
    return hint, gather(sums[index(seat)], places + LED), gather(sums[index(seat)], places + DISCARDED), height
