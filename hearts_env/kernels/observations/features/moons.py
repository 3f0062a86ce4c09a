"""Who may be shooting the moon, and what a card does about it. Self-play learns defence last, so it gets help."""

import numpy as np

from hearts_env.cards import HEARTS
from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.intrinsics.indexing import append, index
from hearts_env.kernels.intrinsics.quads import Quad, either, sum_of
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import above, each_suit, holds, only, suit_of, whole_suit
from hearts_env.kernels.rules.table import NO_CARD, NOBODY, PackedRules, Table
from hearts_env.kernels.rules.tricks import top_card, top_seat

ANYBODY = -2


@inlined
def may_shoot(table: Table, rules: PackedRules) -> int:
    """The one seat with penalty points; ANYBODY before there are any; NOBODY once two seats have some."""
    shooter = ANYBODY if rules.moon_counts else NOBODY
    for seat in range(rules.players):
        if table.penalty[seat]:
            shooter = seat if shooter == ANYBODY else NOBODY
    return shooter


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
    shooter = may_shoot(table, rules)
    alive, threat = shooter in (ANYBODY, observer), shooter >= 0 and shooter != observer
    total, hearts = all_losers(table.hand[observer], unseen)
    at = append(out, at, (alive, alive * 2 / (1 + total), alive * (hearts == 0), total * 0.15, hearts * 0.3))
    rival = max(shooter, 0)
    at = append(out, at, (threat, threat * 2 * table.penalty[rival] * rules.per_penalty))
    return append(out, at, (threat and top_seat(table, rules) == rival, threat and table.trick_card[rival] == NO_CARD))


@inlined
def moon_effect(table: Table, rules: PackedRules, card: Quad, unseen: int, tops: Quad, takes: Quad) -> tuple[Quad, ...]:
    """`takes` is the chance that nobody can beat the card."""
    shooter = may_shoot(table, rules)
    alive, threat = (shooter == ANYBODY) | (shooter == table.turn), (shooter >= 0) & (shooter != table.turn)
    rivals_card = table.trick_card[index(max(shooter, 0))]
    rival_has_played = threat & (rivals_card != NO_CARD)
    rival_wins = rival_has_played & (rivals_card == top_card(table))
    cards = whole_suit(suit_of(card))
    mine, theirs = table.hand[index(table.turn)] & cards, unseen & cards
    penalty = holds(rules.penalty_cards, card)
    dear = penalty | (table.penalty_at_stake > 0)
    stops = either(rival_has_played & (tops | (not rival_wins)) & dear, 1.0, (threat & dear) * takes)
    feeds = penalty & ~tops & ((shooter == ANYBODY) | rival_wins)
    last_stopper = ((shooter == ANYBODY) | threat) & ~tops & (mine & above(card) == 0)
    spent = either(last_stopper, count(theirs & ~above(card)), 0) / (count(theirs) + 1)
    mended = losers(mine, theirs) - losers(mine & ~only(card), theirs)
    defence = stops, feeds, spent, spent * (suit_of(card) == HEARTS), threat * takes
    return *defence, alive * takes, (alive & dear) * (1 - takes), either(alive, max(mended, -2), 0) * 0.5
