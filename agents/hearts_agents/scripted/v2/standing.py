"""Reading the totals: what points mean for the game, according to who takes them."""

from typing import NamedTuple

from hearts_agents.scripted.v2.reading import Reading
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import ALL_CARDS, holds
from hearts_env.kernels.rules.scoring import after_moon, exact_total, game_ends, leftover_points, moon_worth, points_showing
from hearts_env.kernels.rules.table import PackedRules, Table
from hearts_env.kernels.rules.teams import pooled, same_team

AIM = 0.6
HASTE = 0.5
HALF_SETTLED = 6  # With so many hearts left, a total has an even chance of staying as it is.
# Each is a share of a moon's points.
CLOSE = 0.6  # A rival so far behind the best of them is half the threat.
DOUBT_AT_THE_END = 0.6
GREATEST_GAP = 1.0
CROWD = 0.1  # What each further rival adds to its deficit.
LOST = 2.0
LEAD_TO_ADD = 0.05


class Standing(NamedTuple):
    """The totals, with the points taken so far in this hand."""

    best: int  # Of its rivals'.
    worst: int  # Of all.
    threats: float  # The sum of `closeness` over its rivals.
    deficit: float  # How far it is behind those that matter.
    rivals: int
    lost: bool


@helper
def read_totals(table: Table, rules: PackedRules, reading: Reading) -> Standing:
    rivals = rules.players // rules.team_size - 1
    if not table.whole_game:
        return Standing(0, 0, 1.0, 0.0, rivals, False)
    own = running_total(table, rules, table.turn)
    best, worst = 1 << 40, own
    for seat in range(rules.players):
        if not holds(reading.side, seat):
            total = running_total(table, rules, seat)
            best, worst = min(best, total), max(worst, total)
    threats = pace = 0.0
    for seat in range(rules.players):
        if not holds(reading.side, seat):
            total = running_total(table, rules, seat)
            threat = closeness(rules, total - best) / rules.team_size
            threats, pace = threats + threat, pace + threat * total
    deficit = own - pace / threats + CROWD * stakes(rules) * (threats - 1)
    return Standing(best, worst, threats, deficit, rivals, is_lost(table, rules, reading, table.turn, 0))


@helper
def stakes(rules: PackedRules) -> int:
    return max(1, rules.moon_points)


@helper
def running_total(table: Table, rules: PackedRules, seat: int) -> int:
    seen = rules.leftover_count and same_team(rules, seat, table.turn)
    leftovers = leftover_points(table, rules, table.turn, ALL_CARDS) if seen else 0
    return table.totals[seat] + points_showing(table, rules, seat) + leftovers


@helper
def closeness(rules: PackedRules, behind: int) -> float:
    gap = behind / (CLOSE * stakes(rules))
    return 1 / (1 + gap * gap)


@helper
def doubt(rules: PackedRules, worst: float) -> float:
    """How far the totals may yet move. It shrinks as the highest nears the target."""
    return (max(0.0, rules.target_score - worst) / stakes(rules) + abs(DOUBT_AT_THE_END)) ** 0.5


@helper
def threat_of(table: Table, rules: PackedRules, standing: Standing, seat: int) -> float:
    """This rival's share of the risk of losing."""
    if not table.whole_game:
        return 1 / standing.rivals
    return closeness(rules, running_total(table, rules, seat) - standing.best) / standing.threats


@helper
def cost_of_points(
    table: Table, rules: PackedRules, reading: Reading, standing: Standing, taker: int, points: float
) -> float:
    """In points of its own. Somebody must take them, so points for the average rival cost nothing."""
    ours = holds(reading.side, taker)
    if not table.whole_game or not points:
        return points if ours else 0.0
    threat = -1.0 if ours else threat_of(table, rules, standing, taker)
    cost = points if ours else -AIM * (threat - 1 / standing.rivals) * points
    total = running_total(table, rules, taker)
    gap, worst = GREATEST_GAP * stakes(rules), max(1.0 * standing.worst, total + points)
    deficit = max(-gap, min(gap, standing.deficit - threat * points))
    cost += HASTE * deficit * (doubt(rules, 1.0 * standing.worst) / doubt(rules, worst) - 1)
    if rules.exact_count:
        whole = int(points)
        cost -= threat * (landing(rules, reading, total + whole, reading.left - whole))
        cost += threat * landing(rules, reading, total, reading.left)
    return cost + (LOST * stakes(rules) if loses_the_game(table, rules, reading, standing, taker, int(points)) else 0.0)


@helper
def landing(rules: PackedRules, reading: Reading, total: int, left: int) -> float:
    """What `exact_totals` is likely to add to a total. The more points are left, the less likely it is to stay put."""
    return (exact_total(rules, total) - total) / (1 + max(0, left) / (HALF_SETTLED * reading.heart))


@helper
def loses_the_game(
    table: Table, rules: PackedRules, reading: Reading, standing: Standing, taker: int, points: int
) -> bool:
    """Whether a game that is still open is lost once this seat takes these points."""
    near = standing.worst + points >= rules.target_score or standing.worst >= rules.target_score or rules.exact_count
    return table.whole_game and near and not standing.lost and is_lost(table, rules, reading, taker, points)


@helper
def is_lost(table: Table, rules: PackedRules, reading: Reading, taker: int, points: int) -> bool:
    """Whether, short of a moon, the game must then end with this hand, and with a rival ahead."""
    left, bonus_left = max(0, reading.left - max(0, points)), rules.bonus_points - table.bonus_at_stake * (points != 0)
    for seat in range(rules.players):
        bonus_left -= table.bonus[seat]
    ends, own, rival = False, 0, 1 << 40
    for seat in range(rules.players):
        takes = same_team(rules, seat, taker)
        total = running_total(table, rules, seat) + points * takes
        no_tricks = pooled(rules, table.tricks, seat) == 0 and not (takes and points)
        least, most = final_range(rules, total + bonus_left + rules.no_trick_bonus * no_tricks, total + left)
        ends |= least >= rules.target_score
        own, rival = (least, rival) if holds(reading.side, seat) else (own, min(rival, most))
    return ends and own > rival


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
def moon_loses_the_game(table: Table, rules: PackedRules, reading: Reading) -> bool:
    """Where a moon must be added, it can push one rival over the target and leave another ahead."""
    if not table.whole_game or rules.moon_is_chosen or rules.moon_subtracts:
        return False
    ends = behind = False
    for seat in range(rules.players):
        if not holds(reading.side, seat):
            total = exact_total(rules, table.totals[seat] + moon_worth(table, rules, table.turn))
            ends, behind = ends or total >= rules.target_score, behind or total < table.totals[table.turn]
    return ends and behind


@helper
def moon_choice(table: Table, rules: PackedRules) -> int:
    """Win if it can, and never lose. Otherwise hurry the end when ahead, and put it off when behind."""
    return SUBTRACT_MOON if outlook(table, rules, True) > outlook(table, rules, False) else ADD_MOON


@helper
def outlook(table: Table, rules: PackedRules, subtract: bool) -> float:
    own, rival, sharing, worst = after_moon(table, rules, subtract)
    if game_ends(rules, sharing, worst):
        return 1e9 if own <= rival else -1e9
    return (rival - own - LEAD_TO_ADD * stakes(rules)) / doubt(rules, 1.0 * worst)
