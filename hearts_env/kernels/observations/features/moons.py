"""Who may be shooting the moon, and what a card does about it. Self-play learns defence last, so it gets help."""

import numpy as np

from hearts_env.cards import HEARTS
from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.intrinsics.indexing import append, index
from hearts_env.kernels.intrinsics.quads import Quad, either, ratio, sum_of
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import above, each_suit, holds, only, suit_of, whole_suit
from hearts_env.kernels.rules.scoring import moon_worth
from hearts_env.kernels.rules.table import NOBODY, PackedRules, Table, kitty_known_to
from hearts_env.kernels.rules.teams import partners_in_trick, pooled, same_team, team_in_trick

ANYBODY = -2


@inlined
def may_shoot(table: Table, rules: PackedRules, kitty: int) -> int:
    """A seat of the one team with cards that a moon needs; ANYBODY before any has; NOBODY once two have.

    `kitty` is what the asker knows of the leftovers of one deck.
    """
    shooter = ANYBODY if rules.moon_counts else NOBODY
    if rules.team_size == 1 and not rules.moon_needs_bonus and not kitty:  # The usual case, which needs no branch.
        for seat in range(rules.players):
            if table.penalty[seat]:
                shooter = seat if shooter == ANYBODY else NOBODY
        return shooter
    for seat in range(rules.players if rules.moon_counts else 0):
        in_kitty = seat == table.first_taker and kitty & rules.moon_cards != 0
        if table.penalty[seat] or (rules.moon_needs_bonus and table.bonus[seat]) or in_kitty:
            shooter = seat if shooter == ANYBODY or same_team(rules, seat, shooter) else NOBODY
    return shooter


@inlined
def moon_sides(rules: PackedRules, seat: int, shooter: int) -> tuple[bool, bool]:
    """Whether the seat's team can still shoot, and whether another alone can."""
    ours = same_team(rules, seat, max(shooter, NOBODY))
    return (shooter == ANYBODY) | ours, (shooter >= 0) & (not ours)


@inlined
def moon_size(table: Table, rules: PackedRules, seat: int) -> int:
    """2 while the seat's team can still shoot the sun, or else 1."""
    return 2 if rules.sun and moon_worth(table, rules, seat) > rules.moon_points else 1


@inlined
def losers(mine: Quad, theirs: Quad) -> Quad:
    """Cards of one suit that could be beaten if it were led from the top, were the others' cards split about evenly."""
    winners = count(mine >> highest(theirs) + 1)
    return either(2 * winners < count(theirs), count(mine) - winners, 0)


@inlined
def all_losers(mine: int, theirs: int) -> tuple[int, int]:
    """In the whole hand, and in hearts."""
    cards = whole_suit(each_suit())
    by_suit = losers(mine & cards, theirs & cards)
    return sum_of(by_suit), sum_of(either(each_suit() == HEARTS, by_suit, 0))


@inlined
def write_moon_outlook(table: Table, rules: PackedRules, observer: int, unseen: int, out: np.ndarray, at: int) -> int:
    shooter = may_shoot(table, rules, kitty_known_to(table, rules, observer))
    alive, threat = moon_sides(rules, observer, shooter)
    total, hearts = all_losers(table.hand[observer], unseen)
    rival, prize = max(shooter, 0), alive * moon_size(table, rules, observer)
    at = append(out, at, (prize, alive * 2 / (1 + total), alive * (hearts == 0), total * 0.15, hearts * 0.3))
    danger, taken = threat * moon_size(table, rules, rival), pooled(rules, table.penalty, rival)
    winning, to_play = team_in_trick(table, rules, rival)
    return append(out, at, (danger, threat * 2 * taken * rules.per_penalty, threat & winning, threat & to_play))


@inlined
def moon_effect(table: Table, rules: PackedRules, card: Quad, unseen: int, tops: Quad, takes: Quad) -> tuple[Quad, ...]:
    """`takes` is the chance that nobody can beat the card."""
    shooter = may_shoot(table, rules, kitty_known_to(table, rules, table.turn))
    alive, threat = moon_sides(rules, table.turn, shooter)
    winning, to_play = team_in_trick(table, rules, max(shooter, 0))
    rival_has_played, rival_wins = threat & (not to_play), threat & winning
    cards = whole_suit(suit_of(card))
    mine, theirs = table.hand[index(table.turn)] & cards, unseen & cards
    needed = holds(rules.moon_cards, card)
    dear = needed | ((table.penalty_at_stake > 0) | rules.moon_needs_bonus & (table.bonus_at_stake < 0))
    stops = either(rival_has_played & (tops | (not rival_wins)) & dear, 1.0, (threat & dear) * takes)
    feeds = needed & ~tops & ((shooter == ANYBODY) & (not partners_in_trick(table, rules, table.turn)[0]) | rival_wins)
    last_stopper = ((shooter == ANYBODY) | threat) & ~tops & (mine & above(card) == 0)
    covered, room = either(last_stopper, count(theirs) - count(theirs & above(card)), 0), count(theirs) + 1
    spent = ratio(covered, room), ratio(either(suit_of(card) == HEARTS, covered, 0), room)
    mended = losers(mine, theirs) - losers(mine & ~only(card), theirs)
    defence = stops, feeds, *spent, threat * takes
    return *defence, alive * takes, (alive & dear) * (1 - takes), ratio(either(alive, max(mended, -2), 0), 2)
