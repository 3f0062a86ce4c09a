"""What a seat's plays hint about the rest of its hand."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import count
from hearts_env.kernels.intrinsics.indexing import index, put
from hearts_env.kernels.intrinsics.quads import Quad, either, gather, get_quad, put_quad
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import each_suit, holds, only, suit_of, whole_suit
from hearts_env.kernels.rules.table import NO_CARD, PackedRules, Table

LED, DISCARDED, BOLD_TAKES, LOW_DISCARDS = range(4)  # `sums[seat, suit]` has these.
# `latest[seat]` has these for each suit. A follow has the card that was then taking the trick in its second byte.
ANY_PLAY, FOLLOW, LATEST = range(3)


def _hints() -> np.ndarray:
    """What a play adds to the sums, by its kind (lead, discard, duck, overtake), whether it costs, and its rank."""
    hints, height, penalty = np.zeros((4, 2, 13, 4)), (np.arange(13) - 6) * 0.08, np.arange(2)[:, None]
    lead, discard, _, overtake = hints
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
            put_quad(latest, LATEST * seat + row, NO_CARD)
    top = led = next_lead = 0
    for play in range(table.play_count):
        card, seat = int(np.int64(table.play_cards[index(play)])), int(np.int64(table.play_seats[index(play)]))
        suit = suit_of(card)
        if play == next_lead:
            kind, top, led, next_lead = 0, card, suit, play + rules.players
        else:
            follows = suit == led
            # A discard goes to ANY_PLAY, to be overwritten. A branch would often be mispredicted.
            put(latest, 4 * (LATEST * seat + follows) + suit, card | top << 8)
            kind, top = 1 + follows + (follows & (card >= top)), max(top, card * follows)
        put(latest, 4 * LATEST * seat + suit, card)
        hint = get_quad(_HINTS, (2 * kind + holds(rules.penalty_cards, card) - suit) * 13 + card)
        put_quad(sums, 4 * seat + suit, get_quad(sums, 4 * seat + suit) + hint)


@inlined
def hints_by_suit(seat: int, unseen: int, sums: np.ndarray, latest: np.ndarray) -> tuple[Quad, Quad, Quad, Quad]:
    """The unseen cards that its last follow skipped, its leads, its discards, and the height of its last card."""
    theirs, places = unseen & whole_suit(each_suit()), 16 * seat + 4 * each_suit()
    last, follow = get_quad(latest, LATEST * seat + ANY_PLAY), get_quad(latest, LATEST * seat + FOLLOW)
    height = either(last == NO_CARD, 0.0, (1 + count(theirs & only(last & 63) - 1)) / (1 + count(theirs)))
    card, top = follow & 63, follow >> 8 & 63
    under = theirs & only(top) - 1
    # A player who ducks tends to use the highest card that does. One who overtakes often has nothing lower.
    skipped = either(card >= top, count(under) * -0.3, count(under >> card >> 1) * 0.4)
    return either(follow == NO_CARD, 0.0, skipped), gather(sums, places + LED), gather(sums, places + DISCARDED), height
