"""Scoring a hand, ending a game, and the rewards."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import without_lowest
from hearts_env.kernels.rules.table import (
    CHOOSING_MOON,
    ENDED,
    NOBODY,
    RUNNING,
    SCORED,
    TRUNCATED,
    PackedRules,
    Table,
    leftovers_seen_by,
)

REWARDS = ("margin", "points", "trick", "win")
MARGIN, POINTS, TRICK, WIN = range(4)


@helper
def points_in(rules: PackedRules, cards: int) -> int:
    points = 0
    while cards:
        points += rules.points[lowest(cards)]
        cards = without_lowest(cards)
    return points


@helper
def leftover_points(table: Table, rules: PackedRules, seat: int, among: int) -> int:
    once, twice = leftovers_seen_by(table, seat) if rules.decks == 2 else (0, 0)
    return points_in(rules, once & among) + points_in(rules, twice & among)


@helper
def penalty_taken(table: Table, rules: PackedRules, seat: int) -> int:
    """With the leftovers, so private to that seat until the hand ends."""
    return table.penalty[seat] + leftover_points(table, rules, seat, rules.penalty_cards)


@helper
def finish_hand(table: Table, rules: PackedRules) -> None:
    for seat in range(rules.players):
        if rules.moon_counts and penalty_taken(table, rules, seat) == rules.moon_points:
            table.shooter = seat
    if table.shooter != NOBODY and rules.moon_is_chosen and table.whole_game:
        table.phase, table.turn = CHOOSING_MOON, table.shooter
    else:
        score_hand(table, rules, rules.moon_subtracts)


@helper
def hand_score(table: Table, rules: PackedRules, seat: int, subtract_moon: bool) -> int:
    bonus = table.bonus[seat] + leftover_points(table, rules, seat, rules.bonus_cards)
    if table.shooter == NOBODY:
        return bonus + penalty_taken(table, rules, seat) + (rules.no_trick_bonus if table.tricks[seat] == 0 else 0)
    if seat == table.shooter:
        return bonus - (rules.moon_points if subtract_moon else 0)
    return bonus + (0 if subtract_moon else rules.moon_points)


@helper
def standings(totals: np.ndarray, rules: PackedRules) -> tuple[int, int, int]:
    """The lowest total, how many seats share it, and the highest."""
    best, sharing, worst = totals[0], 0, totals[0]
    for seat in range(rules.players):
        if totals[seat] < best:
            best, sharing = totals[seat], 0
        sharing += totals[seat] == best
        worst = max(worst, totals[seat])
    return best, sharing, worst


@helper
def game_ends(rules: PackedRules, sharing: int, worst: int) -> bool:
    """Whether a hand ends the game, if so many seats then share the lowest total and `worst` is the highest."""
    return worst >= rules.target_score and not (rules.play_on and sharing > 1)


@helper
def after_moon(table: Table, rules: PackedRules, subtract: bool) -> tuple[int, int, int, int]:
    """As far as the shooter knows: its total, the others' lowest, how many seats share the lead, and the highest."""
    own = table.totals[table.shooter] + hand_score(table, rules, table.shooter, subtract)
    rival, rivals, worst = 1 << 40, 0, own
    for seat in range(rules.players):
        if seat != table.shooter:  # Another seat's leftovers are still face down.
            total = table.totals[seat] + table.bonus[seat] + (0 if subtract else rules.moon_points)
            rivals = 1 if total < rival else rivals + (total == rival)
            rival, worst = min(rival, total), max(worst, total)
    return own, rival, (own <= rival) + rivals * (rival <= own), worst


@helper
def score_hand(table: Table, rules: PackedRules, subtract_moon: bool) -> None:
    for seat in range(rules.players):
        table.scores[seat] = hand_score(table, rules, seat, subtract_moon)
        table.totals[seat] += table.scores[seat]
    table.phase = SCORED
    table.hands_played += 1
    _, sharing, worst = standings(table.totals, rules)
    if not table.whole_game or game_ends(rules, sharing, worst):
        table.outcome = ENDED
    elif table.hands_played >= rules.max_hands:
        table.outcome = TRUNCATED


@helper
def pay(table: Table, rules: PackedRules, reward: int, rewards: np.ndarray) -> None:
    """Add to `rewards`, by seat, what the last action has earned."""
    scored = table.phase == SCORED
    if reward == TRICK or (reward == POINTS and scored):
        for seat in range(rules.players):
            owed = table.scores[seat] if scored else table.penalty[seat] + table.bonus[seat]
            rewards[seat] += table.paid[seat] - owed
            table.paid[seat] = owed
    elif reward == MARGIN and scored:
        everyone = 0
        for seat in range(rules.players):
            everyone += table.scores[seat]
        for seat in range(rules.players):
            rewards[seat] += (everyone - table.scores[seat]) / (rules.players - 1) - table.scores[seat]
    elif reward == WIN and table.outcome != RUNNING:
        best, sharing, _ = standings(table.totals, rules)
        for seat in range(rules.players):
            if table.totals[seat] == best:
                rewards[seat] += 1 / sharing
