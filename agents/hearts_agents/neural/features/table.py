"""The table as the seat to act knows it."""

import numpy as np

from hearts_agents.neural.features.common import append, chance_of_none, suit_shape
from hearts_agents.neural.features.moons import write_moon_outlook
from hearts_env.cards import QUEEN_OF_SPADES, SPADES
from hearts_env.kernels.bits import (
    ALL_HEARTS,
    THE_QUEEN,
    above,
    below,
    count,
    highest,
    holds,
    suit_of,
    whole_suit,
)
from hearts_env.kernels.jit import helper
from hearts_env.kernels.scoring import leftover_points
from hearts_env.kernels.stores import write_plane, write_suits
from hearts_env.kernels.table import PASSING, PackedRules, Table, received_by, seat_after, seat_from
from hearts_env.kernels.tricks import top_card, top_seat

HIGH_SPADES = 3 << QUEEN_OF_SPADES + 1
# What `read_plays` notes for each seat and suit.
SKIPPED, LED, DISCARDED, LAST_HEIGHT, BOLD_TAKES, LOW_DISCARDS, NOTES = range(7)


def standings_size(players: int) -> int:
    return 3 * players + 3


def table_size(players: int, decks: int) -> int:
    return standings_size(players) + 104 * decks + 4 * 16 + 9 * players + 32 * (players - 1) + 31


@helper
def write_standings(table: Table, rules: PackedRules, out: np.ndarray) -> int:
    mine, best, worst, at = table.totals[table.turn], 1 << 40, -(1 << 40), 0
    per_hand = 1 / max(rules.moon_points, 1)
    for step in range(rules.players):
        total = table.totals[seat_after(rules, table.turn, step)]
        nearness = 1 - (rules.target_score - total) * per_hand
        lead = max(-2.0, min(2.0, (total - mine) * per_hand))
        at = append(out, at, (max(-1.0, min(2.0, total * rules.per_total)), lead, max(0.0, min(2.0, nearness))))
        best, worst = min(best, total) if step else best, max(worst, total)
    lead = max(-2.0, min(2.0, (best - mine) * per_hand))
    return append(out, at, (lead, mine < best, worst + rules.moon_points >= rules.target_score))


@helper
def write_own_suits(table: Table, rules: PackedRules, unseen: int, sure: int, out: np.ndarray, at: int) -> int:
    received = received_by(table, rules, table.turn)[0]
    for suit in range(4):
        cards = whole_suit(suit)
        mine, theirs = table.hand[table.turn] & cards, unseen & cards
        length = count(mine) + count(table.hand_twice[table.turn] & cards)
        at = append(out, at, (length * 0.3, length == 0, length == 1, length == 2, count(theirs) * 0.15, theirs == 0))
        at = append(out, at, suit_shape(mine, theirs))
        highest_received = max(highest(received & cards) - 13 * suit + 1, 0)
        at = append(
            out,
            at,
            (table.led == cards, count(sure & cards) * 0.5, count(received & cards) * 0.5, highest_received / 13),
        )
    return at


@helper
def read_plays(table: Table, rules: PackedRules, unseen: int, notes: np.ndarray) -> None:
    """`notes[step, suit]`: what a seat's choices hint about the rest of its suit."""
    for step in range(rules.players):
        for suit in range(4):
            for note in range(NOTES):
                notes[step, suit, note] = 0
    top = place = 0
    for play in range(table.play_count):
        card = int(np.int64(table.play_cards[play]))
        step, suit = seat_from(rules, table.turn, table.play_seats[play]), suit_of(card)
        notes[step, suit, LAST_HEIGHT] = (1 + count(unseen & below(card))) / (1 + count(unseen & whole_suit(suit)))
        height = (card - 13 * suit - 6) * 0.08
        if place == 0:
            notes[step, suit, LED] += 0.5
            notes[step, suit, BOLD_TAKES] += height
            top = card
        elif suit != suit_of(top):
            notes[step, suit, DISCARDED] += 0.5
            notes[step, suit, LOW_DISCARDS] -= height + 0.5 * holds(rules.penalty_cards, card)
        elif card < top:  # A player who ducks tends to use the highest card that does.
            notes[step, suit, SKIPPED] = count(unseen & above(card) & below(top)) * 0.4
        else:  # One who overtakes often has nothing lower.
            notes[step, suit, SKIPPED] = count(unseen & below(top)) * -0.3
            notes[step, suit, BOLD_TAKES] += height * holds(rules.penalty_cards, card)
            top = card
        place = 0 if place + 1 == rules.players else place + 1


@helper
def write_seats(
    table: Table,
    rules: PackedRules,
    unseen: int,
    passed: int,
    shares: np.ndarray,
    notes: np.ndarray,
    out: np.ndarray,
    at: int,
) -> int:
    taken, winning = 0, top_seat(table, rules)
    for seat in range(rules.players):
        taken += table.penalty[seat]
    for step in range(rules.players):
        seat = seat_after(rules, table.turn, step)
        penalty = table.penalty[seat] + (0 if step else leftover_points(table, rules, seat, rules.penalty_cards))
        alone = rules.moon_counts and penalty > 0 and table.penalty[seat] == taken
        part = 2 * penalty * rules.per_penalty
        at = append(out, at, (part, penalty > 0, alone, alone * part, -table.bonus[seat] * rules.per_bonus))
        at = append(
            out, at, (table.tricks[seat] * 0.25, seat == winning, step == table.trick_size, step == table.pass_offset)
        )
        if step:
            sure = passed if step == table.pass_offset else 0
            queen = 1.0 if sure & THE_QUEEN else shares[step, SPADES] * holds(unseen & ~passed, QUEEN_OF_SPADES)
            at = append(out, at, (queen, holds(table.played[seat], QUEEN_OF_SPADES)))
            write_suits(out, at, table.voids[seat])
            at, bold_takes, low_discards = at + 4, 0.0, 0.0
            for suit in range(4):
                cards, note = whole_suit(suit), notes[step, suit]
                void = chance_of_none(cards & (unseen & ~passed | sure), sure, shares[step, suit])
                at = append(out, at, (void, count(table.played[seat] & cards) * 0.3, note[SKIPPED], note[LED]))
                at = append(out, at, (note[DISCARDED], note[LAST_HEIGHT]))
                bold_takes, low_discards = bold_takes + note[BOLD_TAKES], low_discards + note[LOW_DISCARDS]
            at = append(out, at, (bold_takes, low_discards))  # Both give a shooter away.
    return at


@helper
def write_moment(table: Table, rules: PackedRules, unseen: int, passed: int, out: np.ndarray, at: int) -> int:
    seat, passing, top = table.turn, table.phase == PASSING, top_card(table)
    hand, picks = table.hand[seat], table.pick_count - seat * rules.pass_count
    progress, unplayed = table.play_count / rules.deck_size, rules.penalty_cards & ~table.gone
    at = append(out, at, (passing, passing and picks == 0, passing and picks == rules.pass_count - 1))
    at = append(out, at, (2 * progress, progress > 0.6, not passing and table.play_count < rules.players))
    at = append(out, at, (table.hearts_broken, unplayed == rules.penalty_cards, count(unplayed & ALL_HEARTS) * 0.1))
    at = append(out, at, (table.trick & THE_QUEEN != 0, table.gone & THE_QUEEN != 0, passed & THE_QUEEN != 0))
    at = append(
        out, at, (count(hand & HIGH_SPADES), count(passed & HIGH_SPADES), count(hand & below(QUEEN_OF_SPADES)) * 0.3)
    )
    at = append(out, at, (received_by(table, rules, seat)[0] & THE_QUEEN != 0, passed & rules.bonus_cards != 0))
    at = append(out, at, (table.penalty_at_stake * 0.1, table.penalty_at_stake > 0, table.bonus_at_stake * 0.1))
    under, over = (count(unseen & below(top)), count(unseen & above(top))) if top >= 0 else (0, 0)
    return append(out, at, (under * 0.25, over * 0.25))


@helper
def write_table(
    table: Table,
    rules: PackedRules,
    reads_totals: bool,
    unseen: int,
    unseen_twice: int,
    passed: int,
    shares: np.ndarray,
    notes: np.ndarray,
    out: np.ndarray,
) -> int:
    at = write_standings(table, rules, out)
    if not reads_totals:
        for place in range(at):
            out[place] = 0
    write_plane(out, at, table.hand[table.turn])
    write_plane(out, at + 52, unseen)
    if rules.decks == 2:
        write_plane(out, at + 104, table.hand_twice[table.turn])
        write_plane(out, at + 156, unseen_twice)
    at = write_own_suits(table, rules, unseen, passed, out, at + 104 * rules.decks)
    read_plays(table, rules, unseen, notes)
    at = write_seats(table, rules, unseen, passed, shares, notes, out, at)
    at = write_moon_outlook(table, rules, unseen, out, at)
    return write_moment(table, rules, unseen, passed, out, at)
