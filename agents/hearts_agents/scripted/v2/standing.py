"""Reading the totals: what points do to the chance of winning the game, according to who takes them."""

import math
from typing import NamedTuple

from hearts_agents.scripted.v2.endings import is_lost
from hearts_agents.scripted.v2.reading import Reading, running_total
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import holds
from hearts_env.kernels.rules.scoring import after_moon, exact_total, game_ends
from hearts_env.kernels.rules.table import PackedRules, Table
from hearts_env.kernels.rules.teams import same_team

# How far it trusts the chance of winning over the plain count of points.
TRUST_FOR_ITS_OWN = 0.5
TRUST_FOR_A_RIVAL = 0.7
# How far the gaps between totals may yet move, as a variance in moons.
DOUBT_IN_THIS_HAND = 0.25
DOUBT_IN_THE_NEXT = 0.2
DOUBT_PER_MOON_OF_ROOM = 0.7
LEAST_DOUBT = 0.01
TO_THE_LAST_PLACE = 0.25  # The share of the points left that the highest total is expected to take.
HALF_SETTLED = 6.0  # With so many hearts left, a total has an even chance of staying as it is.
# In moons.
GREATEST_COST = 1.0
LEAD_TO_ADD = 0.05


class Standing(NamedTuple):
    """By the totals, with the points taken so far in this hand."""

    chance: float  # Of winning.
    per_point: float  # What a point of its own takes from that.
    rivals: int  # The other sides.
    worst: int  # The highest total.
    lost: bool


@helper
def read_totals(table: Table, rules: PackedRules, reading: Reading) -> Standing:
    rivals = rules.players // rules.team_size - 1
    if not table.whole_game:
        return Standing(1 / (rivals + 1), 0.0, rivals, 0, False)
    worst = running_total(table, rules, 0)
    for seat in range(1, rules.players):
        worst = max(worst, running_total(table, rules, seat))
    chance = chance_to_win(table, rules, reading, table.turn, 0.0, 0.0)
    per_point = max(1e-12, chance - chance_to_win(table, rules, reading, table.turn, 0.0, 1.0))
    return Standing(chance, per_point, rivals, worst, is_lost(table, rules, reading, table.turn, 0))


@helper
def cost_of_points(
    table: Table, rules: PackedRules, reading: Reading, standing: Standing, taker: int, points: float
) -> float:
    """In points of its own. Somebody must take them, so points for the average rival cost nothing."""
    ours = holds(reading.side, taker)
    plain = points if ours else 0.0
    if not points or not (table.whole_game or rules.exact_count):
        return plain
    if not table.whole_game:
        before = likely_total(table, rules, reading, taker, taker, 0.0, 1.0 * reading.left)
        after = likely_total(table, rules, reading, taker, taker, points, max(0.0, reading.left - max(0.0, points)))
        return after - before if ours else (before + points - after) / standing.rivals
    fall = (standing.chance - chance_to_win(table, rules, reading, taker, points, 0.0)) / standing.per_point
    change, limit = (standing.rivals * fall + points) / (standing.rivals + 1) - plain, GREATEST_COST * stakes(rules)
    return plain + (TRUST_FOR_ITS_OWN if ours else TRUST_FOR_A_RIVAL) * max(-limit, min(limit, change))


@helper
def loses_the_game(
    table: Table, rules: PackedRules, reading: Reading, standing: Standing, taker: int, points: int
) -> bool:
    """Whether a game that is still open is lost once this seat takes these points."""
    near = standing.worst + max(0, points) >= rules.target_score or rules.exact_count > 0
    return table.whole_game != 0 and near and not standing.lost and is_lost(table, rules, reading, taker, points)


@helper
def chance_to_win(
    table: Table, rules: PackedRules, reading: Reading, taker: int, points: float, handicap: float
) -> float:
    """If a seat takes these points. The nearer the end, the more a gap counts."""
    left, worst = max(0.0, reading.left - max(0.0, points)), -1e18
    for seat in range(rules.players):
        worst = max(worst, likely_total(table, rules, reading, seat, taker, points, left))
    own = likely_total(table, rules, reading, table.turn, taker, points, left) + handicap
    spread, against = doubt(rules, worst, left), 0.0
    for seat in range(rules.players):
        if not holds(reading.side, seat):
            against += odds_against((own - likely_total(table, rules, reading, seat, taker, points, left)) / spread)
    return 1 / (1 + against / rules.team_size)


@helper
def odds_against(behind: float) -> float:
    """Near zero it is exp(2 × behind), but it has long tails, and a square root is the same on any machine."""
    root = abs(behind) + math.sqrt(1 + behind * behind)
    return root * root if behind > 0 else 1 / (root * root)


@helper
def likely_total(
    table: Table, rules: PackedRules, reading: Reading, seat: int, taker: int, points: float, left: float
) -> float:
    """The fewer points are left, the likelier a total is to stay on a key of `exact_totals`."""
    total = running_total(table, rules, seat) + (points if same_team(rules, seat, taker) else 0.0)
    if not rules.exact_count:
        return total
    whole = math.floor(total + 0.5)
    return total + (exact_total(rules, whole) - whole) / (1 + left / (HALF_SETTLED * reading.heart))


@helper
def doubt(rules: PackedRules, worst: float, left: float) -> float:
    """How many points a gap may yet move by, given the highest total and the points left in this hand."""
    room, expected = max(0.0, rules.target_score - worst), TO_THE_LAST_PLACE * left
    goes_on = room / (room + expected) if room else 0.0
    later = goes_on * (DOUBT_IN_THE_NEXT + DOUBT_PER_MOON_OF_ROOM * room / stakes(rules))
    return stakes(rules) * math.sqrt(LEAST_DOUBT + DOUBT_IN_THIS_HAND * left / stakes(rules) + later)


@helper
def stakes(rules: PackedRules) -> int:
    return max(1, rules.moon_points)


@helper
def moon_choice(table: Table, rules: PackedRules) -> int:
    """Win if it can, and never lose. Otherwise hurry the end when ahead, and put it off when behind."""
    return SUBTRACT_MOON if outlook(table, rules, True) > outlook(table, rules, False) else ADD_MOON


@helper
def outlook(table: Table, rules: PackedRules, subtract: bool) -> float:
    own, rival, sharing, worst = after_moon(table, rules, subtract)
    if game_ends(rules, sharing, worst):
        return 1e18 / sharing if own <= rival else -1e18
    return (rival - own - LEAD_TO_ADD * stakes(rules)) / doubt(rules, 1.0 * worst, 0.0)
