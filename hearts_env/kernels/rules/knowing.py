"""Setting a table to what one seat knows."""

import numpy as np

from hearts_env.cards import ACTIONS
from hearts_env.kernels.intrinsics.bits import count
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.rules.bitboards import joined, only
from hearts_env.kernels.rules.moves import replay_plays
from hearts_env.kernels.rules.scoring import game_ends, moon_shooter, standings
from hearts_env.kernels.rules.table import (
    ENDED,
    NOBODY,
    PASSING,
    PLAYING,
    RUNNING,
    SCORED,
    TRUNCATED,
    seat_after,
)

MOST = 2**31 - 1  # Hands, or points.
MOST_ADJUSTED = 2**15 - 1
NONE = -MOST  # For a seat. NOBODY would let a −1 in the view pass.
REFUSED, WRITTEN, CHOOSING_A_CARD = range(3)


@kernel
def write_knowledge(tables: np.ndarray, packed: np.ndarray, numbers: np.ndarray) -> int:
    """Write the first table from a view's numbers, as `known_table` lists them. REFUSED if any is out of range."""
    table, rules = tables[0], packed[0]
    seat, turn, leader, shooter, dealer, pass_index, pass_offset, pick_count, hands_played = numbers[:9]
    phase, whole_game, truncated = numbers[9:12]
    totals, rest = next_list(numbers[12:])
    scores, rest = next_list(rest)
    adjustments, rest = next_list(rest)
    legal, rest = next_list(rest)
    hand, rest = next_list(rest)
    passed, rest = next_list(rest)
    received, rest = next_list(rest)
    leftovers, rest = next_list(rest)
    sound = 0 <= seat < rules.players and 0 <= dealer < rules.players and 0 <= hands_played <= MOST
    sound &= 0 <= pass_index < rules.cycle_length and rules.pass_offsets[pass_index] == pass_offset
    sound &= 0 <= pick_count <= (rules.players * rules.pass_count if pass_offset else 0)
    for someone in (turn, leader, shooter):
        sound &= someone == NONE or 0 <= someone < rules.players
    for points in (totals, scores):
        sound &= len(points) == rules.players and within(points, -MOST, MOST)
    sound &= len(adjustments) in (0, rules.players) and within(adjustments, -MOST_ADJUSTED, MOST_ADJUSTED)
    for cards in (hand, passed, received, leftovers):
        sound &= within(cards, 0, 51)
    if not sound or not within(legal, 0, ACTIONS - 1) or len(rest) != 1 + 2 * rest[0]:
        return REFUSED

    table.pass_index = pass_index
    if not replay_plays(tables, packed, rest[1] if rest[0] else max(leader, NOBODY), rest[1::2], rest[2::2]):
        return REFUSED
    table.whole_game, table.phase, table.turn = whole_game, phase, max(table.turn if turn == NONE else turn, 0)
    table.outcome = TRUNCATED if truncated else ENDED if phase == SCORED else RUNNING
    table.shooter, table.dealer = max(shooter, NOBODY), dealer
    table.pick_count, table.hands_played, table.legal = pick_count, hands_played, pile_of(legal)[0]
    for other in range(rules.players):
        table.totals[other], table.scores[other] = totals[other], scores[other]
    for other in range(len(adjustments)):
        table.adjustments[other] = adjustments[other]
    giver = seat_after(rules, seat, rules.players - pass_offset)
    table.hand[seat], table.hand_twice[seat] = pile_of(hand)
    table.passed[giver], table.passed_twice[giver] = pile_of(received)
    table.passed[seat], table.passed_twice[seat] = pile_of(passed)
    table.leftovers, table.leftovers_twice = pile_of(leftovers)

    passes, plays = phase == PASSING and table.play_count == 0, phase == PLAYING and leader != NONE
    spent = len(passed) if passes else count(table.played[seat]) + count(table.played_twice[seat])
    adds_up = len(hand) + spent == rules.hand_size and table.legal != 0 and table.legal & ~table.hand[seat] == 0
    return CHOOSING_A_CARD if turn == seat and (passes or plays) and adds_up else WRITTEN


@kernel
def moon_chooser(tables: np.ndarray, packed: np.ndarray) -> int:
    """At the first table, whose last card has been played; NOBODY if there is no choice to make."""
    return moon_shooter(tables[0], packed[0]) if packed[0].moon_is_chosen else NOBODY


@kernel
def totals_end_the_game(totals: np.ndarray, packed: np.ndarray) -> bool:
    _, sharing, worst = standings(totals, packed[0])
    return game_ends(packed[0], sharing, worst)


@helper
def next_list(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The list that follows its length, and all that follows the list."""
    return numbers[1 : 1 + numbers[0]], numbers[1 + numbers[0] :]


@helper
def within(numbers: np.ndarray, low: int, high: int) -> bool:
    inside = True
    for number in numbers:
        inside &= low <= number <= high
    return inside


@helper
def pile_of(cards: np.ndarray) -> tuple[int, int]:
    once = twice = 0
    for card in cards:
        once, twice = joined(once, twice, only(card), 0)
    return once, twice
