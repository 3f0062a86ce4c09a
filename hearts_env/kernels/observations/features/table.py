"""The rest of the table as the observer knows it: the totals, the seats and the moment."""

import numpy as np

from hearts_env.cards import QUEEN_OF_SPADES, SPADES
from hearts_env.kernels.intrinsics.bits import count
from hearts_env.kernels.intrinsics.indexing import append, index, on_the_stack
from hearts_env.kernels.intrinsics.quads import Quad, append_to_each, either, gather, get_quad, greatest, put_quad, quad
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.observations.features.moons import may_shoot, write_moon_outlook
from hearts_env.kernels.observations.features.plays import BOLD_TAKES, LOW_DISCARDS
from hearts_env.kernels.rules.bitboards import ALL_HEARTS, THE_QUEEN, above, below, holds
from hearts_env.kernels.rules.scoring import leftover_points
from hearts_env.kernels.rules.table import NO_CARD, NOBODY, PASSING, PackedRules, Table, kitty_known_to, received_by
from hearts_env.kernels.rules.teams import partners_of
from hearts_env.kernels.rules.tricks import top_card
from hearts_env.rules import MAX_PLAYERS

HIGH_SPADES = 3 << QUEEN_OF_SPADES + 1


def totals_size(players: int) -> int:
    return 3 * players + 3


def table_size(players: int) -> int:
    return 9 * players + 4 * (players - 1) + 33


@inlined
def four_seats(rules: PackedRules, observer: int, first: int) -> tuple[Quad, Quad]:
    """Steps to the observer's left from `first` on, and their seats. The last is repeated to fill the quad."""
    step = min(first + quad(0, 1, 2, 3), rules.players - 1)
    return step, observer + step - either(observer + step >= rules.players, rules.players, 0)


@inlined
def write_totals(table: Table, rules: PackedRules, observer: int, out: np.ndarray) -> int:
    mine, best, worst = table.totals[observer], 1 << 40, -(1 << 40)
    per_hand, team = 1 / max(rules.moon_points, 1), rules.team_mask[index(observer)]
    for first in range(0, rules.players, 4):
        step, seat = four_seats(rules, observer, first)
        total = gather(table.totals, seat)
        nearness = max(0.0, min(2.0, 1 - (rules.target_score - total) * per_hand))
        leads = max(-2.0, min(2.0, (total - mine) * per_hand))
        append_to_each(out, 3 * step, 0, (max(-1.0, min(2.0, total * rules.per_total)), leads, nearness))
        best, worst = min(best, -greatest(-either(holds(team, seat), best, total))), max(worst, greatest(total))
    lead = max(-2.0, min(2.0, (best - mine) * per_hand))
    may_end = worst + rules.moon_points * (1 + rules.sun) >= rules.target_score
    return append(out, 3 * rules.players, (lead, mine < best, may_end))


@inlined
def pooled_by_seat(rules: PackedRules, values: np.ndarray, seat: Quad) -> Quad:
    if rules.team_size == 1:
        return gather(values, seat)
    teams, total = gather(rules.team_mask, seat), seat * 0
    for other in range(rules.players):
        total += either(holds(teams, other), values[other], 0)
    return total


@inlined
def write_seats(
    table: Table,
    rules: PackedRules,
    observer: int,
    unseen: int,
    passed: int,
    shares: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
    at: int,
) -> int:
    """Nine facts about each seat, and four more about each of the others.

    Points and tricks are those of the seat's team. A partner's would repeat the observer's, so they are zero instead,
    and "has points" is −1: that is how a seat knows its partners, with no more columns than it has without any.
    """
    partners, kitty = partners_of(rules, observer), kitty_known_to(table, rules, observer)
    taken, top, leftovers = 0, top_card(table), leftover_points(table, rules, observer, rules.penalty_cards)
    in_all = on_the_stack((MAX_PLAYERS, 4), np.float64)
    for one in range(rules.players):
        taken += table.penalty[one]
        clubs, diamonds = get_quad(sums, 4 * one), get_quad(sums, 4 * one + 1)
        put_quad(in_all, one, clubs + diamonds + get_quad(sums, 4 * one + 2) + get_quad(sums, 4 * one + 3))
    for first in range(0, rules.players, 4):
        step, seat = four_seats(rules, observer, first)
        rows, sure = max(13 * step - 4, 0), (step == table.pass_offset) & (passed & THE_QUEEN != 0)
        queen = either(sure, 1.0, gather(shares, 4 * max(step, 1) + SPADES) * holds(unseen & ~passed, QUEEN_OF_SPADES))
        tells = gather(in_all, 4 * seat + BOLD_TAKES), gather(in_all, 4 * seat + LOW_DISCARDS)  # Of a shooter.
        # The observer's are overwritten by the next seat's facts.
        append_to_each(out, rows, at + 9, (queen, gather(table.played, seat) & THE_QUEEN != 0, *tells))
        partner = holds(partners, seat)
        in_tricks = either(partner, 0, pooled_by_seat(rules, table.penalty, seat))
        bonus = either(partner, 0, pooled_by_seat(rules, table.bonus, seat))
        tricks = either(partner, 0, pooled_by_seat(rules, table.tricks, seat))
        penalty = in_tricks + either(step == 0, leftovers, 0)
        alone, part = rules.moon_counts & (penalty > 0) & (in_tricks == taken), 2 * penalty * rules.per_penalty
        if rules.moon_needs_bonus or kitty:
            alone &= may_shoot(table, rules, kitty) != NOBODY
        points = part, (penalty > 0) - partner, alone, alone * part, -bonus * rules.per_bonus
        winning = (gather(table.trick_card, seat) == top) & (top != NO_CARD)
        play = tricks * 0.25, winning, step == table.trick_size, step == table.pass_offset
        append_to_each(out, rows, at, points + play)
    return at + 13 * rules.players - 4


@inlined
def write_moment(
    table: Table, rules: PackedRules, seat: int, unseen: int, passed: int, out: np.ndarray, at: int
) -> int:
    passing, top = table.phase == PASSING, top_card(table)
    hand, picks = table.hand[seat], table.pick_count - seat * rules.pass_count
    gone = table.gone | kitty_known_to(table, rules, seat)
    progress, unplayed = table.play_count / rules.deck_size, rules.penalty_cards & ~gone
    at = append(out, at, (passing, passing and picks == 0, passing and picks == rules.pass_count - 1))
    at = append(out, at, (2 * progress, progress > 0.6, not passing and table.play_count < rules.players))
    at = append(out, at, (table.hearts_broken, unplayed == rules.penalty_cards, count(unplayed & ALL_HEARTS) * 0.1))
    at = append(out, at, (table.trick & THE_QUEEN != 0, gone & THE_QUEEN != 0, passed & THE_QUEEN != 0))
    at = append(
        out, at, (count(hand & HIGH_SPADES), count(passed & HIGH_SPADES), count(hand & below(QUEEN_OF_SPADES)) * 0.3)
    )
    at = append(out, at, (hand & THE_QUEEN != 0, unseen & ~passed & THE_QUEEN != 0))
    at = append(out, at, (received_by(table, rules, seat)[0] & THE_QUEEN != 0, passed & rules.bonus_cards != 0))
    at = append(out, at, (table.penalty_at_stake * 0.1, table.penalty_at_stake > 0, table.bonus_at_stake * 0.1))
    under, over = (count(unseen & below(top)), count(unseen & above(top))) if top >= 0 else (0, 0)
    return append(out, at, (under * 0.25, over * 0.25))


@inlined
def write_table(
    table: Table,
    rules: PackedRules,
    observer: int,
    unseen: int,
    passed: int,
    shares: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> int:
    at = write_totals(table, rules, observer, out)
    at = write_seats(table, rules, observer, unseen, passed, shares, sums, out, at)
    at = write_moon_outlook(table, rules, observer, unseen, out, at)
    return write_moment(table, rules, observer, unseen, passed, out, at)
