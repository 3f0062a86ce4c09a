"""When a hand ends the game, and who then wins."""

from hearts_agents.scripted.v2.reading import Reading, running_total
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import holds
from hearts_env.kernels.rules.scoring import exact_total, moon_worth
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
