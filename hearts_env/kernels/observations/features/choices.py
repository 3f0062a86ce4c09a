"""The facts about each choice of the seat to act."""

import numpy as np

from hearts_env.cards import ACTIONS, ADD_MOON, QUEEN_OF_SPADES, SPADES
from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.intrinsics.indexing import append, index, loop_index, on_the_stack, put
from hearts_env.kernels.intrinsics.quads import (
    Quad,
    any_of,
    append_to_each,
    either,
    gather,
    get_quad,
    quad,
    ratio,
    take,
)
from hearts_env.kernels.intrinsics.stores import write_actions
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.observations.features.common import chance_of_none, suit_shape
from hearts_env.kernels.observations.features.moons import moon_effect
from hearts_env.kernels.rules.bitboards import ALL_CARDS, THE_QUEEN, above, below, holds, only, suit_of, whole_suit
from hearts_env.kernels.rules.equal_cards import next_equal
from hearts_env.kernels.rules.legal import MOON_CHOICES
from hearts_env.kernels.rules.scoring import after_moon, game_ends
from hearts_env.kernels.rules.table import CHOOSING_MOON, PLAYING, PackedRules, Table, doubles, seat_after
from hearts_env.kernels.rules.teams import partners_in_trick, partners_of
from hearts_env.kernels.rules.tricks import top_card

MOON_FACTS = 4
CHOICE_SIZE = 64


@helper
def write_moon_choice(table: Table, rules: PackedRules, action: int, out: np.ndarray, at: int) -> None:
    mine, best, _, worst = after_moon(table, rules, action != ADD_MOON)
    ends = game_ends(rules, 1, worst)  # This layout takes no notice of a tie that plays on.
    adds = action == ADD_MOON
    append(out, at, (adds, adds and mine < best, ends and mine <= best, ends and mine > best))


@inlined
def team_effect(table: Table, rules: PackedRules, tops: Quad, points: Quad) -> tuple[Quad, Quad, Quad, Quad]:
    """That a card leaves a partner winning, or overtakes one; the points that it gives; that a partner comes after.

    In the pass, the last is that the card goes to one. A card has no use for a moon's columns, so these take them.
    """
    winning, to_play = partners_in_trick(table, rules, table.turn)
    receives = holds(partners_of(rules, table.turn), seat_after(rules, table.turn, table.pass_offset))
    leaves, comes_after = winning & ~tops, to_play if table.phase == PLAYING else receives
    return leaves, winning & tops, either(leaves, points * 5.0 * rules.per_penalty, 0.0), comes_after


@inlined
def trick_odds(
    table: Table, rules: PackedRules, card: Quad, tops: Quad, unseen: int, passed: int, shares: np.ndarray
) -> tuple[Quad, Quad, Quad, Quad, Quad]:
    """Where a card tops the trick, the rough chances for the seats still to play.

    That none is forced over it, that none can beat it, that one discards, that the queen lands, that she is forced out.
    """
    holds_up = unbeatable = all_follow = either(tops, 1.0, 0.0)
    queen_lands = queen_forced = 0.0
    suit = suit_of(card)
    for step in range(1, rules.players - table.trick_size if any_of(tops) else 0):
        sure = passed if step == table.pass_offset else 0
        possible, share = unseen & ~passed | sure, take(get_quad(shares, step), suit)
        none_lower = chance_of_none(possible & below(card), sure, share)
        none_higher = chance_of_none(possible & above(card), sure, share)
        holds_up *= 1 - none_lower * (1 - none_higher)
        unbeatable *= none_higher
        all_follow *= 1 - none_lower * none_higher
        has_queen = max(shares[index(step), SPADES] * holds(possible, QUEEN_OF_SPADES), holds(sure, QUEEN_OF_SPADES))
        catches = card > QUEEN_OF_SPADES
        queen_lands += either(suit != SPADES, has_queen * none_lower * none_higher, either(catches, has_queen, 0.0))
        unguarded = chance_of_none(possible & below(QUEEN_OF_SPADES), sure, share)
        queen_forced += either((suit == SPADES) & ~catches, has_queen * unguarded, 0.0)
    discards = either(tops, 1 - all_follow, 0.0)
    return holds_up, unbeatable, discards, either(tops, queen_lands, 0.0), either(tops, queen_forced, 0.0)


@inlined
def write_cards(
    table: Table,
    rules: PackedRules,
    equals: Quad,
    unseen: int,
    unseen_twice: int,
    passed: int,
    heights: Quad,
    shares: np.ndarray,
    out: np.ndarray,
    rows: Quad,
) -> None:
    """Four choices, each a group of equal cards."""
    seat, card = index(table.turn), highest(equals) & 63  # The mask lets LLVM use short products.
    suit, points, hand_twice = suit_of(card), gather(rules.points, card), doubles(rules, table.hand_twice, seat)
    cards, lower, higher = whole_suit(suit), below(card) & ~equals, above(card)
    mine, theirs = table.hand[seat] & cards, unseen & cards
    length = count(mine) + count(hand_twice & cards)
    under = count(theirs & lower) + count(unseen_twice & lower)
    over = count(theirs & higher) + count(unseen_twice & higher)

    at = append_to_each(out, rows, 0, (0, 0, 0, 0, suit == 0, suit == 1, suit == 2, suit == 3))  # A moon's come first.
    face = ratio(card - 13 * suit - 6, 5), points > 1, points < 0, ratio(count(equals) - 1, 2)
    others = ratio(under, 4), under == 0, under <= 2, ratio(over, 4), over == 0, over == 1, theirs == 0
    around = ratio(count(mine & lower), 2.5), ratio(count(mine & higher), 2.5)
    own = *around, mine & lower == 0, mine & higher == 0, length == 1
    at = append_to_each(out, rows, at, face + others + own)
    shape = suit_shape(mine & ~only(card), theirs, take(heights, suit) - count(theirs & below(card)))
    dear = (rules.penalty_cards & THE_QUEEN | rules.bonus_cards) & cards
    near = dear & theirs & lower != 0, dear & theirs & higher != 0, dear & mine & higher != 0

    playing = table.phase == PLAYING
    leads, follows = playing & (table.trick_size == 0), holds(table.led, card)
    cancels = holds(table.trick, card)
    tops = leads | follows & (card > top_card(table)) & ~cancels
    kind = leads, tops & (not leads), follows & ~tops, (playing & (not leads)) & ~follows
    given = count(passed & lower), count(passed & higher)
    at = append_to_each(out, rows, at, (length == 2, *given, *shape, *near, *kind))

    stake = table.penalty_at_stake + table.bonus_at_stake + points
    odds = trick_odds(table, rules, card, tops, unseen, passed, shares)
    voids = 0
    for step in range(1, rules.players):
        voids += table.voids[loop_index(seat_after(rules, table.turn, step))] >> suit & 1
    takes, lands = odds[0], odds[3]
    costs = takes * stake * 0.2, takes * (stake > 0), takes * odds[2], 2 * takes * lands
    outcome = tops & (table.trick_size == rules.players - 1), playing & ~tops & (points > 0)
    moon = moon_effect(table, rules, card, unseen, tops, odds[1])
    opens, twin = (not playing) & (card == rules.opening_card), cancels | holds(hand_twice, card)
    oddities = opens, holds(unseen, card), twin, cancels
    append_to_each(out, rows, at, (ratio(voids, 2), *odds, *costs, *outcome, *moon, *oddities))
    if rules.team_size > 1:  # Last, since a branch amid the rest slows them.
        append_to_each(out, rows, 0, team_effect(table, rules, tops, points))


@inlined
def write_choices(
    table: Table,
    rules: PackedRules,
    seat: int,
    unseen: int,
    unseen_twice: int,
    passed: int,
    heights: Quad,
    shares: np.ndarray,
    out: np.ndarray,
) -> None:
    """The number of each action's choice, then the choices from the highest down, then zeros."""
    groups = on_the_stack((ACTIONS,), np.int64)
    write_actions(out, 0, 0)
    moon, room = table.phase == CHOOSING_MOON, (len(out) - ACTIONS) // CHOICE_SIZE
    rest = table.legal & (MOON_CHOICES if moon else ALL_CARDS) if seat == table.turn else 0
    choices = equal = group = 0
    while rest:
        action = highest(rest)
        new = equal != only(action)
        if choices + new > room:  # A view that was made by hand may claim more.
            break
        choices, group = choices + new, group * (not new) | only(action)
        put(groups, choices - 1, group)
        put(out, action, choices)
        rest, equal = rest ^ only(action), next_equal(table, rules, action)

    for place in range(ACTIONS + CHOICE_SIZE * (0 if moon else choices), len(out)):
        put(out, place, 0)
    for choice in range(choices if moon else 0):
        write_moon_choice(table, rules, highest(groups[choice]), out, ACTIONS + CHOICE_SIZE * choice)
    for first in range(0, 0 if moon else choices, 4):
        four = min(first + quad(0, 1, 2, 3), choices - 1)  # The last is repeated to fill the quad.
        rows = ACTIONS + CHOICE_SIZE * four
        write_cards(table, rules, gather(groups, four), unseen, unseen_twice, passed, heights, shares, out, rows)
