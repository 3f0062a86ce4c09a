"""Scoring a hand, ending a game, and the rewards."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.jit import helper, inlined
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
)
from hearts_env.kernels.rules.teams import pooled, same_team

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
    """Of the leftovers that this seat took, so private to it until the hand ends."""
    if rules.leftover_count == 0 or table.first_taker != seat:
        return 0
    return points_in(rules, table.leftovers & among) + points_in(rules, table.leftovers_twice & among)


@inlined
def points_taken(table: Table, rules: PackedRules, seat: int) -> tuple[int, int]:
    """The penalty and the bonus of the seat's team, with the leftovers."""
    penalty, bonus = pooled(rules, table.penalty, seat), pooled(rules, table.bonus, seat)
    if rules.leftover_count and same_team(rules, seat, table.first_taker):
        penalty += leftover_points(table, rules, table.first_taker, rules.penalty_cards)
        bonus += leftover_points(table, rules, table.first_taker, rules.bonus_cards)
    return penalty, bonus


@inlined
def moon_shooter(table: Table, rules: PackedRules) -> int:
    """After the last trick; NOBODY if there is no moon."""
    for seat in range(rules.players if rules.moon_counts else 0):
        penalty, bonus = points_taken(table, rules, seat)
        if penalty == rules.moon_points and (bonus == rules.bonus_points or not rules.moon_needs_bonus):
            return seat if rules.team_size == 1 else last_to_take_penalty(table)
    return NOBODY


@helper
def finish_hand(table: Table, rules: PackedRules) -> None:
    table.shooter = moon_shooter(table, rules)
    if table.shooter != NOBODY and rules.moon_is_chosen and table.whole_game:
        table.phase, table.turn = CHOOSING_MOON, table.shooter
    else:
        score_hand(table, rules, rules.moon_subtracts)


@helper
def last_to_take_penalty(table: Table) -> int:
    """If no trick had a penalty card, they were all among the leftovers."""
    return table.first_taker if table.last_to_take_penalty == NOBODY else table.last_to_take_penalty


@helper
def moon_worth(table: Table, rules: PackedRules, seat: int) -> int:
    """To the seat's team: double for a sun, for as long as it has taken every trick."""
    if not rules.sun:
        return rules.moon_points
    lost = 0
    for other in range(rules.players):
        lost += 0 if same_team(rules, seat, other) else table.tricks[other]
    return rules.moon_points * (1 if lost else 2)


@helper
def moon_score(table: Table, rules: PackedRules, seat: int, subtract: bool) -> int:
    worth = moon_worth(table, rules, table.shooter)
    if same_team(rules, seat, table.shooter):
        return -worth if subtract else 0
    return 0 if subtract else worth


@inlined
def hand_score(table: Table, rules: PackedRules, seat: int, subtract_moon: bool) -> int:
    penalty, bonus = points_taken(table, rules, seat)
    if table.shooter != NOBODY:
        return bonus + moon_score(table, rules, seat, subtract_moon)
    return bonus + penalty + (rules.no_trick_bonus if pooled(rules, table.tricks, seat) == 0 else 0)


@helper
def exact_total(rules: PackedRules, total: int) -> int:
    """What a total becomes after a hand. The new one is not looked up again."""
    for place in range(rules.exact_count):
        if rules.exact_totals[place, 0] == total:
            return rules.exact_totals[place, 1]
    return total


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
    return worst >= rules.target_score and not (rules.play_on and sharing > rules.team_size)


@helper
def after_moon(table: Table, rules: PackedRules, subtract: bool) -> tuple[int, int, int, int]:
    """As far as the shooter knows: its total, the other teams' lowest, how many seats share the lead, the highest."""
    # The leftovers of one deck are the cards that nobody played. Those of two are face down to all but their taker.
    kitty = points_in(rules, rules.bonus_cards & ~table.gone) if rules.kitty_size else 0
    unplayed = kitty if rules.decks == 1 else leftover_points(table, rules, table.shooter, rules.bonus_cards)
    own, rival, rivals, worst = 0, 1 << 40, 0, -(1 << 40)
    for seat in range(rules.players):
        bonus = pooled(rules, table.bonus, seat) + unplayed * same_team(rules, seat, table.first_taker)
        total = exact_total(rules, table.totals[seat] + bonus + moon_score(table, rules, seat, subtract))
        worst = max(worst, total)
        if same_team(rules, seat, table.shooter):
            own = total
        else:
            rivals, rival = 1 if total < rival else rivals + (total == rival), min(rival, total)
    return own, rival, rules.team_size * (own <= rival) + rivals * (rival <= own), worst


@helper
def score_hand(table: Table, rules: PackedRules, subtract_moon: bool) -> None:
    for seat in range(rules.players):
        score = hand_score(table, rules, seat, subtract_moon)
        if rules.exact_count:
            landed = table.totals[seat] + score
            table.adjustments[seat] = exact_total(rules, landed) - landed
            score += table.adjustments[seat]
        table.scores[seat] = score
        table.totals[seat] += score
    table.phase = SCORED
    table.hands_played += 1
    _, sharing, worst = standings(table.totals, rules)
    if not table.whole_game or game_ends(rules, sharing, worst):
        table.outcome = ENDED
    elif table.hands_played >= rules.max_hands:
        table.outcome = TRUNCATED


@inlined
def points_showing(table: Table, rules: PackedRules, seat: int) -> int:
    """Face up in the tricks of the seat's team."""
    return pooled(rules, table.penalty, seat) + pooled(rules, table.bonus, seat)


@helper
def pay(table: Table, rules: PackedRules, reward: int, rewards: np.ndarray) -> None:
    """Add to `rewards`, by seat, what the last action has earned."""
    scored = table.phase == SCORED
    if reward == TRICK or (reward == POINTS and scored):
        for seat in range(rules.players):
            owed = table.scores[seat] if scored else points_showing(table, rules, seat)
            rewards[seat] += table.paid[seat] - owed
            table.paid[seat] = owed
    elif reward == MARGIN and scored:
        everyone = 0
        for seat in range(rules.players):
            everyone += table.scores[seat]
        for seat in range(rules.players):
            own = table.scores[seat]
            rewards[seat] += (everyone - rules.team_size * own) / (rules.players - rules.team_size) - own
    elif reward == WIN and table.outcome != RUNNING:
        best, sharing, _ = standings(table.totals, rules)
        for seat in range(rules.players):
            if table.totals[seat] == best:
                rewards[seat] += 1 / sharing
