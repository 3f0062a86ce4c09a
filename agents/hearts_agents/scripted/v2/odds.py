"""Who is likely to take the trick once a card is played to it, and what it will then hold."""

from typing import NamedTuple

from hearts_agents.scripted.counting import MOST_OUT, NONE_OF, Mind, may_hold, out
from hearts_agents.scripted.v2.reading import Reading, points_in_kitty
from hearts_agents.scripted.v2.standing import Standing, cost_of_points
from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import above, below, holds, joined, only, suit_of, whole_suit
from hearts_env.kernels.rules.legal import points_are_banned
from hearts_env.kernels.rules.scoring import points_in
from hearts_env.kernels.rules.table import NO_CARD, PackedRules, Table, seat_after

OVERTAKES = 0.22  # The chance that a seat does so when it could duck.
PLAYED_TO_A_VOID = 0.16  # Players make voids on purpose. This times the share of the suit gone is added to the chance.
# Factors on the odds of what the others add to the trick. It plays better for fearing the queen more than they say.
DISCARDS_A_HEART = 1.1
DISCARDS_THE_QUEEN = 5.6
DROPS_THE_QUEEN = 4.3
PARTNER_ADDS = 0.09


class Odds(NamedTuple):
    top: int  # The seat that holds the trick once the card is played.
    stays: float  # The chance that this seat takes it.
    partner: float  # The chance that its own side takes it from that seat.
    shooter: float  # The chance that a side that may yet shoot the moon does.
    points: float  # What it is likely to hold, without a queen that may yet fall on it.
    penalty: float
    queen_falls: float
    queen: float
    overtaken: float  # What to expect of it if a later seat takes it, in `cost_of_points`.


@helper
def top_after(table: Table, rules: PackedRules, card: int) -> tuple[int, int]:
    """The card that would be taking the trick, and its seat. If none would, the leader stands in."""
    trick, cancelled = joined(table.trick, table.cancelled, only(card), 0)
    top = highest(trick & ~cancelled & (table.led or whole_suit(suit_of(card))))
    for seat in range(rules.players):
        if top != NO_CARD and top == (card if seat == table.turn else table.trick_card[seat]):
            return top, seat
    return NO_CARD, table.leader


@helper
def has_none(table: Table, mind: Mind, seat: int, cards: int, holders: int) -> float:
    """The chance that a seat has none of these cards, which are of a suit that so many seats may hold."""
    if seat == mind.receiver and cards & mind.given:
        return 0.0
    return NONE_OF[holders, min(out(mind, cards & may_hold(table, mind, seat)), MOST_OUT - 1)]


@helper
def holders_of(table: Table, rules: PackedRules, mind: Mind, cards: int) -> int:
    holders = 0
    for step in range(1, rules.players):
        holders += may_hold(table, mind, seat_after(rules, table.turn, step)) & cards != 0
    return holders


@helper
def trick_odds(table: Table, rules: PackedRules, mind: Mind, reading: Reading, standing: Standing, card: int) -> Odds:
    top_card, top = top_after(table, rules, card)
    suit = table.led or whole_suit(suit_of(card))
    lower, higher = (0, suit) if top_card == NO_CARD else (below(top_card), above(top_card))
    penalty = table.penalty_at_stake + max(0, rules.points[card]) + points_in_kitty(table, rules, mind)
    bonus = table.bonus_at_stake + min(0, rules.points[card])
    stake, later = penalty + bonus, rules.players - 1 - table.trick_size
    stays, partner, queen_falls, overtaken, takers = 1.0 if top_card != NO_CARD else 0.0, 0.0, 0.0, 0.0, 1e-9
    shooter = 0.0
    holders = holders_of(table, rules, mind, suit) if later else 0
    queens = mind.queens & mind.unseen
    queen_share = 1 / max(1, holders_of(table, rules, mind, queens)) if later and queens else 0.0
    for step in range(1, later + 1):
        seat = seat_after(rules, table.turn, step)
        theirs = may_hold(table, mind, seat)
        no_lower, no_higher = has_none(table, mind, seat, lower, holders), has_none(table, mind, seat, higher, holders)
        overtakes = (1 - no_higher) * (no_lower + (1 - no_lower) * (1.0 if stake < 0 else OVERTAKES))
        stays, takers = stays * (1 - overtakes), takers + overtakes
        partner += overtakes * holds(reading.side, seat)
        shooter += overtakes * holds(reading.moon_side, seat)
        overtaken += overtakes * cost_of_points(table, rules, reading, standing, seat, stake)
        if top_card != NO_CARD and holds(theirs, top_card):  # Its twin would cancel it.
            stays *= 1 - 1 / holders
        if points_are_banned(table, rules):
            continue
        void = void_chance(rules, mind, seat, theirs, suit, no_lower * no_higher / max(1e-9, 1 - overtakes))
        adds = PARTNER_ADDS if holds(rules.team_mask[top], seat) else 1.0
        hearts = theirs & rules.penalty_cards & ~mind.queens
        penalty += adds * DISCARDS_A_HEART * void * reading.heart if hearts & ~suit else 0.0
        penalty += (1 - void) * mean_points(rules, hearts & lower)
        has_her = 1.0 if seat == mind.receiver and mind.given & queens else queen_share
        falls = DISCARDS_THE_QUEEN * void if theirs & queens & ~suit else 0.0
        queen_falls += adds * has_her * (falls + (DROPS_THE_QUEEN if theirs & queens & lower else 0.0))
    if table.trick_size == 0 and mind.unseen & higher and not mind.unseen & lower:
        stays = 0.0
    share = (1 - stays) / takers
    queen = reading.queens / max(1, out(mind, queens))
    return Odds(
        top, stays, share * partner, share * shooter, penalty + bonus, penalty, queen_falls, queen, share * overtaken
    )


@helper
def void_chance(rules: PackedRules, mind: Mind, seat: int, theirs: int, suit: int, by_the_odds: float) -> float:
    if not theirs & suit:
        return 1.0
    if seat == mind.receiver and mind.given & suit:
        return 0.0
    gone = count(suit & rules.in_play & ~mind.unseen & ~mind.hand) / 13
    return min(1.0, by_the_odds + PLAYED_TO_A_VOID * gone)


@helper
def mean_points(rules: PackedRules, cards: int) -> float:
    return points_in(rules, cards) / max(1, count(cards))
