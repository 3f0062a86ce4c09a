"""What a seat makes of the table before it looks at any one card. A side is a team, or a seat that has none."""

from typing import NamedTuple

from hearts_agents.scripted.counting import Mind, survey
from hearts_env.kernels.intrinsics.bits import count
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import ALL_CARDS, ALL_HEARTS, only, taken_out
from hearts_env.kernels.rules.scoring import leftover_points, points_in, points_showing
from hearts_env.kernels.rules.table import NOBODY, PackedRules, Table
from hearts_env.kernels.rules.teams import same_team


class Reading(NamedTuple):
    side: int  # A bit for each of its seats.
    heart: float  # What the usual penalty card costs. Most weights are in these, so that they suit any card values.
    hearts: float  # The points still to be played, less the queens'.
    queens: float  # The points of the queens that it has not seen.
    own_queens: float
    left: int  # The penalty points that no side has been seen to take.
    moon_side: int  # The seats that may yet shoot the moon: all of them, one side, or none.


@helper
def read_mind(table: Table, rules: PackedRules) -> Mind:
    """However dear a heart is, it is no queen: its suit has others that cost nearly as much."""
    mind = survey(table, rules)
    return with_hand(mind, mind.hand, mind.hand_twice, mind.queens & ~ALL_HEARTS)


@helper
def with_hand(mind: Mind, hand: int, twice: int, queens: int) -> Mind:
    return Mind(hand, twice, mind.unseen, mind.unseen_twice, queens, mind.receiver, mind.given, mind.taker, mind.takers)


@helper
def without(mind: Mind, card: int) -> Mind:
    hand, twice = taken_out(mind.hand, mind.hand_twice, only(card), 0)
    return with_hand(mind, hand, twice, mind.queens & (hand | mind.unseen))


@helper
def read_table(table: Table, rules: PackedRules, mind: Mind) -> Reading:
    small = rules.penalty_cards & (ALL_HEARTS | ~rules.dear_cards)
    heart = points_in(rules, small) / count(small) if small else 1.0
    queens = points_in(rules, mind.unseen & mind.queens) + points_in(rules, mind.unseen_twice & mind.queens)
    own_queens = points_in(rules, mind.hand & mind.queens) + points_in(rules, mind.hand_twice & mind.queens)
    left, moon_side = rules.moon_points, (1 << rules.players) - 1 if rules.moon_counts else 0
    for seat in range(rules.players):
        penalty, bonus = seen_taken(table, rules, seat)
        left -= penalty
        if penalty or (bonus and rules.moon_needs_bonus):
            moon_side &= rules.team_mask[seat]
    hearts = left - table.penalty_at_stake - queens - own_queens
    return Reading(rules.team_mask[table.turn], heart, 1.0 * hearts, 1.0 * queens, 1.0 * own_queens, left, moon_side)


@helper
def seen_taken(table: Table, rules: PackedRules, seat: int) -> tuple[int, int]:
    """The penalty and the bonus in a seat's tricks. Leftovers count only for the seat to act, which saw its own."""
    penalty = leftover_points(table, rules, seat, rules.penalty_cards) if seat == table.turn else 0
    bonus = leftover_points(table, rules, seat, rules.bonus_cards) if seat == table.turn else 0
    return table.penalty[seat] + penalty, table.bonus[seat] + bonus


@helper
def running_total(table: Table, rules: PackedRules, seat: int) -> int:
    """With the points of this hand, as far as the seat to act has seen them."""
    seen = rules.leftover_count > 0 and same_team(rules, seat, table.turn)
    leftovers = leftover_points(table, rules, table.turn, ALL_CARDS) if seen else 0
    return table.totals[seat] + points_showing(table, rules, seat) + leftovers


@helper
def points_in_kitty(table: Table, rules: PackedRules, mind: Mind) -> float:
    """The penalty to expect in the leftovers, if they go with this trick."""
    if table.first_taker != NOBODY or not rules.leftover_count:
        return 0.0
    theirs = points_in(rules, mind.unseen & ~mind.given) + points_in(rules, mind.unseen_twice)
    return rules.leftover_count * theirs / max(1, count(mind.unseen & ~mind.given) + count(mind.unseen_twice))
