"""Each suit as the observer knows it. All four have the same facts, so that one layer can read them."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.intrinsics.indexing import index
from hearts_env.kernels.intrinsics.quads import Quad, append_to_each, get_quad, ratio
from hearts_env.kernels.intrinsics.stores import write_sixteen
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.observations.features.common import chance_of_none, suit_shape
from hearts_env.kernels.observations.features.plays import hints_by_suit
from hearts_env.kernels.rules.bitboards import ONE_SUIT, each_suit, holds, only, whole_suit
from hearts_env.kernels.rules.table import PackedRules, Table, doubles, kitty_known_to, received_by, seat_after


@inlined
def suit_size(players: int, decks: int) -> int:
    return 4 + 26 * decks + 18 + 7 * (players - 1)


@inlined
def write_suits(
    table: Table,
    rules: PackedRules,
    observer: int,
    unseen: int,
    unseen_twice: int,
    passed: int,
    heights: Quad,
    shares: np.ndarray,
    sums: np.ndarray,
    latest: np.ndarray,
    out: np.ndarray,
    start: int,
) -> int:
    hand, hand_twice = table.hand[observer], doubles(rules, table.hand_twice, observer)
    size = suit_size(rules.players, rules.decks)
    for one in range(4):  # Each of these writes runs over into what is written next.
        at, first = start + one * size, 13 * one
        ranks = only(one) | (hand >> first & ONE_SUIT) << 4 | unseen >> first << 17
        write_sixteen(out, at, ranks)
        write_sixteen(out, at + 16, ranks >> 16)
        if rules.decks == 2:
            write_sixteen(out, at + 30, hand_twice >> first)
            write_sixteen(out, at + 43, unseen_twice >> first)

    suit, rows = each_suit(), each_suit() * size
    cards = whole_suit(suit)
    mine, theirs, received = hand & cards, unseen & cards, received_by(table, rules, observer)[0]
    length = count(mine) + count(hand_twice & cards)
    lengths = ratio(3 * length, 10), length == 0, length == 1, length == 2, ratio(3 * count(theirs), 20), theirs == 0
    passes = pile_by_suit(received) + pile_by_suit(passed)
    at = append_to_each(out, rows, start + 4 + 26 * rules.decks, lengths + suit_shape(mine, theirs, heights) + passes)
    dear = rules.dear_cards & ~table.gone & ~kitty_known_to(table, rules, observer)
    at = append_to_each(out, rows, at, (table.led == cards, dear & cards != 0))
    for step in range(1, rules.players):
        seat = seat_after(rules, observer, step)
        sure = passed if step == table.pass_offset else 0
        void = chance_of_none(cards & (unseen & ~passed | sure), sure, get_quad(shares, step))
        known = holds(table.voids[index(seat)], suit), void, ratio(3 * count(table.played[index(seat)] & cards), 10)
        at = append_to_each(out, rows, at, known + hints_by_suit(seat, unseen, sums, latest))
    return start + 4 * size


@inlined
def pile_by_suit(pile: int) -> tuple[Quad, Quad]:
    """Its cards in each suit, and the highest."""
    ranks = pile >> 13 * each_suit() & ONE_SUIT
    return ratio(count(ranks), 2), ratio(highest(ranks) + 1, 13)
