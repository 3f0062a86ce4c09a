"""Drawing hidden cards. A slot is one hidden card's place, and `holders[slot]` is a seat or LEFTOVERS."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import count, lowest, nth_card
from hearts_env.kernels.intrinsics.indexing import on_the_stack
from hearts_env.kernels.jit import helper, inlined, kernel
from hearts_env.kernels.rules.bitboards import holds, joined, only, taken_out
from hearts_env.kernels.rules.chance import draw, draw_share
from hearts_env.kernels.rules.legal import legal_actions, legal_picks
from hearts_env.kernels.rules.table import (
    MAX_CARDS,
    NOBODY,
    PASSING,
    PackedRules,
    Table,
    leftovers_seen_by,
    passed_and_unplayed,
    seat_after,
)
from hearts_env.rules import MAX_PLAYERS

LEFTOVERS = -1
TRADES_PER_CARD = 12  # Between one sample and the next: enough for them to be as good as independent.
BURN_IN = 10


@helper
def keep_what_is_known(table: Table, rules: PackedRules, seat: int) -> None:
    """Empty the piles that the seat cannot see, but for the cards that it is sure of."""
    giver = seat if table.phase == PASSING else seat_after(rules, seat, rules.players - table.pass_offset)
    for other in range(rules.players):
        if other != seat:
            table.hand[other] = table.hand_twice[other] = 0
        if other != seat and other != giver:
            table.passed[other] = table.passed_twice[other] = 0
    table.leftovers, table.leftovers_twice = leftovers_seen_by(table, seat)
    for place in range(MAX_CARDS):
        table.deck[place] = table.pick_cards[place] = 0
    if table.phase == PASSING:
        return
    receiver, (once, twice) = seat_after(rules, seat, table.pass_offset), passed_and_unplayed(table, rules, seat)
    if receiver != seat:
        table.hand[receiver], table.hand_twice[receiver] = once, twice
    opener = table.play_seats[0] if table.play_count else table.leader
    if not rules.dealer_left_leads and not rules.leftover_count and opener != NOBODY and opener != seat:
        table.hand[opener] |= only(rules.opening_card) & ~(table.hand[seat] | once | table.gone)


@kernel
def open_slots(
    tables: np.ndarray, packed: np.ndarray, seat: int, weights: np.ndarray, slots: np.ndarray
) -> tuple[int, bool]:
    """Hide the first table's cards from the seat, list their holders and then them in `slots`, and zero what cannot be.

    Return how many they are, and whether the seat knows more than where single cards can lie. With a kitty, the opener
    has the lowest club dealt, whichever that is. And a seat passes an unpassable card only if it keeps nothing else.
    """
    table, rules, passing = tables[0], packed[0], tables[0].phase == PASSING
    keep_what_is_known(table, rules, seat)
    once, twice = taken_out(rules.in_play, rules.in_play_twice, table.leftovers, table.leftovers_twice)
    shows_lowest = table.play_count > 0 and not rules.dealer_left_leads and not rules.any_club_leads
    undealt, filled, hidden = only(table.play_cards[0]) - 1 if shows_lowest else 0, 0, 0
    for holder in range(rules.players):
        more, more_twice = (table.passed, table.passed_twice) if passing else (table.played, table.played_twice)
        held, held_twice = joined(table.hand[holder], table.hand_twice[holder], more[holder], more_twice[holder])
        once, twice = taken_out(once, twice, held, held_twice)
        for _ in range(rules.hand_size - count(held) - count(held_twice)):
            slots[0, filled], filled = holder, filled + 1
        for card in range(52):
            weights[holder, card] *= not holds(table.lacks[holder] | undealt, card)
    while once:
        slots[1, hidden], slots[0, hidden] = lowest(once), slots[0, hidden] if hidden < filled else LEFTOVERS
        (once, twice), hidden = taken_out(once, twice, once & -once, 0), hidden + 1
    club_unseen = rules.leftover_count > 0 and not rules.dealer_left_leads and not shows_lowest
    forced = table.pick_count > 0 and count(rules.unpassable) * rules.decks > rules.hand_size - rules.pass_count
    return hidden, not passing and table.leader != NOBODY and (club_unseen or forced)


@kernel
def mix(
    cards: np.ndarray, holders: np.ndarray, weights: np.ndarray, rng: np.ndarray, ring: np.ndarray, samples: np.ndarray
) -> None:
    """From one possible placing, draw others in proportion to the product of `weights[holder, card]`, by Metropolis.

    A trade moves cards round a ring of slots. Voids can leave no swap possible, so some rings are longer than two.
    """
    for sample in range(-BURN_IN, len(samples)):
        for _ in range(TRADES_PER_CARD * len(cards)):
            trade(cards, holders, weights, rng, ring)
        for slot in range(len(cards) if sample >= 0 else 0):
            samples[sample, slot] = cards[slot]


@inlined
def trade(cards: np.ndarray, holders: np.ndarray, weights: np.ndarray, rng: np.ndarray, ring: np.ndarray) -> None:
    if draw(rng, 4):  # Most trades are swaps, which need no loops.
        one, other = draw(rng, len(cards)), draw(rng, len(cards))
        before = weights[holders[one], cards[one]] * weights[holders[other], cards[other]]
        after = weights[holders[one], cards[other]] * weights[holders[other], cards[one]]
        if after >= before or before * draw_share(rng) < after:
            cards[one], cards[other] = cards[other], cards[one]
    else:
        trade_round(cards, holders, weights, rng, ring, 2 + draw(rng, len(ring) - 1))


@kernel
def mix_without_flaws(
    tables: np.ndarray,
    packed: np.ndarray,
    cards: np.ndarray,
    holders: np.ndarray,
    weights: np.ndarray,
    rng: np.ndarray,
    ring: np.ndarray,
    samples: np.ndarray,
) -> bool:
    """`mix`, where the view proves things of several cards at once. A trade that adds a flaw is taken back.

    The first table holds every card that has no slot. Returns whether the last placing is flawless; all after such a
    one are too.
    """
    kept = on_the_stack((MAX_CARDS,), np.int64)
    flaws = flaws_in(tables[0], packed[0], cards, holders)
    for sample in range(-BURN_IN, len(samples)):
        for _ in range(TRADES_PER_CARD * len(cards)):
            for slot in range(len(cards)):
                kept[slot] = cards[slot]
            trade(cards, holders, weights, rng, ring)
            now = flaws_in(tables[0], packed[0], cards, holders)
            for slot in range(len(cards) if now > flaws else 0):
                cards[slot] = kept[slot]
            flaws = min(flaws, now)
        for slot in range(len(cards) if sample >= 0 else 0):
            samples[sample, slot] = cards[slot]
    return flaws == 0


@helper
def flaws_in(table: Table, rules: PackedRules, cards: np.ndarray, holders: np.ndarray) -> int:
    """How many cards lie where the opening lead, or a pass that was forced, rules them out."""
    held, stuck = on_the_stack((MAX_PLAYERS,), np.int64), on_the_stack((MAX_PLAYERS,), np.int64)
    for seat in range(rules.players):
        once, twice = joined(table.hand[seat], table.hand_twice[seat], table.played[seat], table.played_twice[seat])
        held[seat], stuck[seat] = once, count(once & rules.unpassable) + count(twice & rules.unpassable)
    for slot in range(len(cards)):
        if holders[slot] != LEFTOVERS:
            held[holders[slot]] |= only(cards[slot])
            stuck[holders[slot]] += holds(rules.unpassable, cards[slot])
    flaws, opener = 0, held[table.play_seats[0] if table.play_count else table.leader]
    for seat in range(rules.players):
        if rules.kitty_size and not rules.dealer_left_leads:
            flaws += count(held[seat] & (opener & -opener) - 1)
        if table.pick_count and forced_picks(table, rules, seat, stuck):  # Then all that it kept is unpassable too.
            giver = seat_after(rules, seat, rules.players - table.pass_offset)
            flaws += rules.hand_size - rules.pass_count - stuck[seat] + forced_picks(table, rules, giver, stuck)
    return flaws


@helper
def forced_picks(table: Table, rules: PackedRules, giver: int, stuck: np.ndarray) -> int:
    """The unpassable cards in a pass. Of an unseen one, the fewest that leave its receiver with `stuck` of them."""
    if table.passed[giver]:
        return count(table.passed[giver] & rules.unpassable) + count(table.passed_twice[giver] & rules.unpassable)
    return max(stuck[seat_after(rules, giver, table.pass_offset)] - rules.hand_size + rules.pass_count, 0)


@helper
def trade_round(
    cards: np.ndarray, holders: np.ndarray, weights: np.ndarray, rng: np.ndarray, ring: np.ndarray, length: int
) -> None:
    before = after = 1.0
    for place in range(length):
        ring[place] = draw(rng, len(cards))
        for earlier in range(place):
            after *= ring[earlier] != ring[place]
    for place in range(length):
        slot, source = ring[place], ring[place + 1 if place + 1 < length else 0]
        before *= weights[holders[slot], cards[slot]]
        after *= weights[holders[slot], cards[source]]
    if before * draw_share(rng) < after:
        first = cards[ring[0]]
        for place in range(length - 1):
            cards[ring[place]] = cards[ring[place + 1]]
        cards[ring[length - 1]] = first


@helper
def invent_pass(table: Table, rules: PackedRules, giver: int, cards: int) -> None:
    """From the giver's hand during the pass. Later, any cards that the receiver holds or has played."""
    seat = giver if table.phase == PASSING else seat_after(rules, giver, table.pass_offset)
    once, twice = joined(table.hand[seat], table.hand_twice[seat], table.played[seat], table.played_twice[seat])
    for _ in range(cards):
        free = legal_picks(rules, once)
        place = draw(table.rng, count(free) + count(twice & free))
        card = only(nth_card(free, place) if place < count(free) else nth_card(twice & free, place - count(free)))
        once, twice = taken_out(once, twice, card, 0)
        table.passed[giver], table.passed_twice[giver] = joined(table.passed[giver], table.passed_twice[giver], card, 0)
    if table.phase == PASSING:
        table.hand[seat], table.hand_twice[seat] = once, twice


@helper
def list_pass(table: Table, rules: PackedRules, giver: int) -> None:
    once, twice, place = table.passed[giver], table.passed_twice[giver], giver * rules.pass_count
    while once:
        card = lowest(legal_picks(rules, once))
        table.pick_cards[place], place = card, place + 1
        once, twice = taken_out(once, twice, only(card), 0)


@kernel
def place_cards(
    known: np.ndarray,
    packed: np.ndarray,
    holders: np.ndarray,
    samples: np.ndarray,
    streams: np.ndarray,
    tables: np.ndarray,
) -> None:
    """Make each table a copy of the known one, filled with a sample."""
    rules = packed[0]
    for row in range(len(tables)):
        tables[row] = known[0]
        table = tables[row]
        table.deal_stream[0], table.rng[0] = streams[row, 0], streams[row, 1]
        for slot in range(len(holders)):
            seat, card = holders[slot], only(samples[row, slot])
            if seat == LEFTOVERS:
                table.leftovers, table.leftovers_twice = joined(table.leftovers, table.leftovers_twice, card, 0)
            else:
                table.hand[seat], table.hand_twice[seat] = joined(table.hand[seat], table.hand_twice[seat], card, 0)
        for giver in range(rules.players):
            if table.passed[giver] == 0:
                invent_pass(table, rules, giver, min(table.pick_count - giver * rules.pass_count, rules.pass_count))
            list_pass(table, rules, giver)
        table.legal = legal_actions(table, rules)
