"""`neural/odds.py`, for one decision at a time. A `Quad` holds the four suits."""

import numpy as np

from hearts_env.cards import QUEEN_OF_SPADES, SPADES
from hearts_env.kernels.intrinsics.indexing import append, index, on_the_stack
from hearts_env.kernels.intrinsics.quads import Quad, gather, get_quad, put_quad
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.rules.bitboards import each_suit
from hearts_env.rules import MAX_PLAYERS

TABLE_ODDS, SEAT_ODDS = 13, 4  # For each choice, and for each choice and other seat.
QUEEN = QUEEN_OF_SPADES % 13
SURE = 0.9999  # Of a card's place, at most, so that there is a logarithm.
# Places in the "features" observation: among a suit's facts, among a choice's, and among the table's.
HAND, UNSEEN, RANK, LOWEST, LEADS, OVERTAKES, TRICK_SIZES = 4, 17, 8, 21, 36, 37, 3


@inlined
def odds_size(others: int) -> int:
    return TABLE_ODDS + SEAT_ODDS * others


@inlined
def exp(power: Quad) -> Quad:
    """Of numbers up to zero, to six digits."""
    small = max(power, -64.0) / 128
    result = 1 + small * (1 + small * (1 / 2 + small * (1 / 6 + small / 24)))
    for _ in range(7):
        result *= result
    return result


@helper
def write_odds(
    holders: np.ndarray,
    suits: np.ndarray,
    block: np.ndarray,
    cards: np.ndarray,
    card_suits: np.ndarray,
    shape: tuple[int, int, int, int],
    out: np.ndarray,
) -> None:
    """`holders` has the belief's logits for each suit, and `cards` where each choice's facts start in `block`.

    `shape` has the spacing of `holders` and of `suits`, the other players, and those of them who are still to play.
    """
    holders_size, suit_size, others, to_play = shape
    holds = on_the_stack((MAX_PLAYERS, 13, 4), np.float64)
    lower, higher = on_the_stack((MAX_PLAYERS, 13, 4), np.float64), on_the_stack((MAX_PLAYERS, 13, 4), np.float64)
    least = on_the_stack((2, 2, 4), np.float64)
    logits, facts = holders_size * each_suit(), suit_size * each_suit()
    for rank in range(13):
        peak, total = -1e30, 0.0
        for step in range(others):
            peak = max(peak, gather(holders, logits + 13 * step + rank))
        for step in range(others):
            weight = exp(gather(holders, logits + 13 * step + rank) - peak)
            put_quad(holds, 13 * step + rank, weight)
            total += weight
        share = gather(suits, facts + UNSEEN + rank) / total
        for step in range(others):
            put_quad(holds, 13 * step + rank, get_quad(holds, 13 * step + rank) * share)
    for step in range(others):
        none_lower = none_higher = 1.0
        for rank in range(13):
            put_quad(lower, 13 * step + rank, none_lower)
            put_quad(higher, 13 * step + 12 - rank, none_higher)
            none_lower *= 1 - SURE * get_quad(holds, 13 * step + rank)
            none_higher *= 1 - SURE * get_quad(holds, 13 * step + 12 - rank)

    stuck = next_stuck = master = next_master = 1.0  # Of each suit's lowest card, and of its second lowest.
    for rank in range(13):
        holds_up = unbeatable = 1.0
        for step in range(others):
            none_higher = get_quad(higher, 13 * step + rank)
            holds_up *= 1 - get_quad(lower, 13 * step + rank) * (1 - none_higher)
            unbeatable *= none_higher
        absent = 1 - gather(suits, facts + HAND + rank)
        stuck, next_stuck = min(stuck, holds_up + absent), min(next_stuck, max(stuck, holds_up + absent))
        master, next_master = min(master, unbeatable + absent), min(next_master, max(master, unbeatable + absent))
    put_quad(least, 0, stuck)
    put_quad(least, 1, next_stuck)
    put_quad(least, 2, master)
    put_quad(least, 3, next_master)

    for choice in range(len(cards)):
        card, at = block[cards[choice] :], choice * odds_size(others)
        suit, rank = index(card_suits[choice] % 4), index(int(5 * card[RANK] + 6.5))
        takes = wins = tops = np.float64(card[LEADS] + card[OVERTAKES])
        if_led = unbeaten = 1.0
        lands = discards = 0.0
        for seat in range(others):
            step = index(seat)
            low, high = lower[step, rank, suit], higher[step, rank, suit]
            void, forced = low * high, low * (1 - high)
            drops = void if suit != SPADES else 1.0 if rank > QUEEN else lower[step, QUEEN, SPADES]
            queen, waits = holds[step, QUEEN, SPADES] * drops, tops * (seat < to_play)
            append(out, at + TABLE_ODDS + SEAT_ODDS * seat, (void, forced, high, queen))
            takes, wins = takes * (1 - waits * forced), wins * (1 - waits * (1 - high))
            lands, discards = lands + waits * queen, discards + waits * void
            if_led, unbeaten = if_led * (1 - forced), unbeaten * high
        here, masters = least[0, int(card[LOWEST]), suit], least[1, int(card[LOWEST]), suit]
        elsewhere, exits = 1.0, 4.0
        for step in range(1, 4):
            other = index((card_suits[choice] + step) % 4)
            elsewhere, masters = elsewhere * least[0, 0, other], masters * least[1, 0, other]
            exits -= least[0, 0, other]
        at = append(out, at, (takes, wins, lands, 2 * takes * lands, takes * discards))
        no_exit = here * elsewhere
        append(out, at, (here, elsewhere, no_exit, takes * no_exit, (exits - here) / 2, masters, if_led, unbeaten))
