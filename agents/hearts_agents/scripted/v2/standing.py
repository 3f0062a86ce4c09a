"""Reading the totals: when a hand ends the game, who then wins, and so what points cost."""

import math
from typing import NamedTuple

import numpy as np

from hearts_agents.scripted.v2.reading import Reading, running_total
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import holds
from hearts_env.kernels.rules.scoring import after_moon, exact_total, game_ends, moon_worth
from hearts_env.kernels.rules.table import PackedRules, Table
from hearts_env.kernels.rules.teams import pooled, same_team


@helper
def is_lost(table: Table, rules: PackedRules, reading: Reading, taker: int, points: int) -> bool:
    """Whether, if a seat takes these points, only a moon can keep this hand from ending the game with a rival ahead."""
    ends, own, rival = outlook(table, rules, reading, taker, points)
    return ends and own > rival


@helper
def outlook(table: Table, rules: PackedRules, reading: Reading, taker: int, points: int) -> tuple[bool, int, int]:
    """Barring a moon: whether the game must end, the side's least total, and the most that its best rival can have."""
    left, bonus_left = max(0, reading.left - max(0, points)), rules.bonus_points - table.bonus_at_stake * (points != 0)
    for seat in range(rules.players):
        bonus_left -= table.bonus[seat]
    ends, own, rival = False, 0, 1 << 40
    for seat in range(rules.players):
        takes = same_team(rules, seat, taker)
        total = running_total(table, rules, seat) + points * takes
        no_tricks = pooled(rules, table.tricks, seat) == 0 and not (takes and points != 0)
        least, most = final_range(rules, total + bonus_left + rules.no_trick_bonus * no_tricks, total + left)
        ends |= least >= rules.target_score
        own, rival = (least, rival) if holds(reading.side, seat) else (own, min(rival, most))
    return ends, own, rival


@helper
def final_range(rules: PackedRules, low: int, high: int) -> tuple[int, int]:
    """The least and the most that a total between these can become, by `exact_totals`."""
    if low == high:
        return exact_total(rules, low), exact_total(rules, low)
    least, most = low, high
    for place in range(rules.exact_count):
        if low <= rules.exact_totals[place, 0] <= high:
            least, most = min(least, rules.exact_totals[place, 1]), max(most, rules.exact_totals[place, 1])
    return least, most


@helper
def moon_loses_the_game(table: Table, rules: PackedRules, reading: Reading, shooter: int) -> bool:
    """Whether this seat's moon would end the game with a rival ahead. With a choice, a shooter ends it only to win."""
    if not table.whole_game or rules.moon_subtracts:
        return False
    ends, own, best, worth = False, 0, 1 << 40, moon_worth(table, rules, shooter)
    for seat in range(rules.players):
        total = exact_total(rules, table.totals[seat] + (0 if same_team(rules, seat, shooter) else worth))
        ends, best = ends or total >= rules.target_score, min(best, total)
        own = total if holds(reading.side, seat) else own
    return ends and own > best and (not rules.moon_is_chosen or exact_total(rules, table.totals[shooter]) == best)


AIM = 0.89  # The most that a rival's point is worth, or costs, in points of its own.
HALF_AIM = 0.75  # It is worth half of that if the rival leads the mean rival by so many moons.
ENDING = 0.43  # In moons: what it costs to end the game when far behind, and what it gains when far ahead.
HALF_ENDING = 0.27  # It is half of that if the gap is this share of the points left.
HALF_SETTLED = 6.0  # With so many hearts left, a total has an even chance of staying as it is.


class Standing(NamedTuple):
    """By the totals, with the points taken so far in this hand."""

    rivals: int  # The other sides.
    mean_rival: float
    worst: int  # The highest total.
    ending: float  # What it costs if a rival reaches the target now. It is negative for the leader.
    lost: bool


@helper
def read_totals(table: Table, rules: PackedRules, reading: Reading) -> Standing:
    rivals = rules.players // rules.team_size - 1
    if not table.whole_game:
        return Standing(rivals, 0.0, 0, 0.0, False)
    theirs, best, worst = 0, 1 << 40, -(1 << 40)
    for seat in range(rules.players):
        total = running_total(table, rules, seat)
        worst = max(worst, total)
        if not holds(reading.side, seat):
            theirs, best = theirs + total, min(best, total)
    behind = running_total(table, rules, table.turn) - best if worst < rules.target_score else 0
    ending = ENDING * stakes(rules) * behind / (abs(behind) + HALF_ENDING * reading.left + 1)
    # A literal 0 would have it compiled twice.
    lost = is_lost(table, rules, reading, table.turn, np.int64(0))  # type: ignore[arg-type]
    return Standing(rivals, theirs / (rivals * rules.team_size), worst, ending, lost)


@helper
def cost_of_a_point(table: Table, rules: PackedRules, reading: Reading, standing: Standing, taker: int) -> float:
    """In points of its own. Somebody must take it, so it is free with the mean rival, and a gain with the leader."""
    if holds(reading.side, taker):
        return 1.0
    lead = standing.mean_rival - running_total(table, rules, taker) if table.whole_game else 0.0
    return -AIM * lead / (abs(lead) + HALF_AIM * stakes(rules))


@helper
def cost_of_points(
    table: Table, rules: PackedRules, reading: Reading, standing: Standing, taker: int, points: float
) -> float:
    """With the chance of landing on an exact total, and with the end of the game if they bring it."""
    total, jump = running_total(table, rules, taker), 0.0
    if rules.exact_count and points:
        jump = likely_jump(rules, reading, total + points, max(0.0, reading.left - max(0.0, points)))
        jump -= likely_jump(rules, reading, 1.0 * total, 1.0 * reading.left)
    cost = (points + jump) * cost_of_a_point(table, rules, reading, standing, taker)
    if holds(reading.side, taker):
        return cost
    return cost - jump / standing.rivals + (standing.ending if total + points + jump >= rules.target_score else 0.0)


@helper
def likely_jump(rules: PackedRules, reading: Reading, total: float, left: float) -> float:
    """The fewer points are left, the likelier a total is to stay on a key of `exact_totals`."""
    whole = math.floor(total + 0.5)
    return (exact_total(rules, whole) - whole) / (1 + left / (HALF_SETTLED * reading.heart))


@helper
def loses_the_game(
    table: Table, rules: PackedRules, reading: Reading, standing: Standing, taker: int, points: int
) -> bool:
    """Whether a game that is still open is lost once this seat takes these points."""
    near = standing.worst + max(0, points) >= rules.target_score or rules.exact_count > 0
    return table.whole_game != 0 and near and not standing.lost and is_lost(table, rules, reading, taker, points)


@helper
def stakes(rules: PackedRules) -> int:
    return max(1, rules.moon_points)


@helper
def moon_choice(table: Table, rules: PackedRules) -> int:
    """Win if it can, and never lose. Otherwise hurry the end when ahead, and put it off when behind."""
    best, brightest = ADD_MOON, -math.inf
    for choice in (ADD_MOON, SUBTRACT_MOON):
        own, rival, sharing, worst = after_moon(table, rules, choice == SUBTRACT_MOON)
        outlook = rival - own + (0.0 if choice == SUBTRACT_MOON else 0.5 if own <= rival else -0.5)
        if game_ends(rules, sharing, worst):
            outlook = 1e18 / sharing if own <= rival else -1e18
        if outlook > brightest:
            best, brightest = choice, outlook
    return best
