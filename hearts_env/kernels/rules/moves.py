"""One action at one table, and the kernels that start and move any chosen tables."""

import numpy as np

from hearts_env.cards import ACTIONS, SUBTRACT_MOON
from hearts_env.kernels.jit import helper, inlined, kernel
from hearts_env.kernels.rules.bitboards import holds
from hearts_env.kernels.rules.dealing import clear_hand, deal, next_hand, open_game, pick_for_pass
from hearts_env.kernels.rules.legal import legal_actions
from hearts_env.kernels.rules.scoring import TRICK, finish_hand, pay, score_hand
from hearts_env.kernels.rules.table import ENDED, MAX_CARDS, PASSING, PLAYING, SCORED, PackedRules, Table, fetch_ahead
from hearts_env.kernels.rules.tricks import all_cards_played, play_card
from hearts_env.rules import MAX_PLAYERS

UNSET = -1
# What a caller has fixed about a game's first hand.
OPENING = np.dtype(
    [
        ("dealer", np.int64),
        ("pass_index", np.int64),
        ("totals", np.int64, (MAX_PLAYERS,)),
        ("deck", np.int8, (MAX_CARDS,)),
    ],
    align=True,
)


@inlined
def move(table: Table, rules: PackedRules, action: int) -> None:
    """Apply a legal action. A finished hand stays on the table, SCORED, until the next is dealt."""
    if table.phase == PLAYING:
        play_card(table, rules, action)
        if all_cards_played(table, rules):
            finish_hand(table, rules)
    elif table.phase == PASSING:
        pick_for_pass(table, rules, action)
    else:
        table.moon_action = action
        score_hand(table, rules, action == SUBTRACT_MOON)
    table.legal = legal_actions(table, rules)


@inlined
def take_action(table: Table, rules: PackedRules, action: int, reward: int, rewards: np.ndarray) -> None:
    """Move, and add to `rewards` what that pays."""
    move(table, rules, action)
    if table.phase == SCORED or (reward == TRICK and table.trick_size == 0):
        pay(table, rules, reward, rewards)


@helper
def is_legal(legal: int, action: int) -> bool:
    return (action >= 0) & (action < ACTIONS) & holds(legal, action & 63)


@kernel
def start_games(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, openings: np.ndarray) -> None:
    """`openings` has a record for each row, or none at all."""
    rules = packed[0]
    for i in range(len(rows)):
        table = tables[rows[i]]
        open_game(table, rules)
        if len(openings):
            opening = openings[i]
            if opening.dealer != UNSET:
                table.dealer = opening.dealer
            if opening.pass_index != UNSET:
                table.pass_index = opening.pass_index
            if opening.deck[0] != UNSET:
                for place in range(rules.deck_size):
                    table.deck[place] = opening.deck[place]
            for seat in range(rules.players):
                table.totals[seat] = opening.totals[seat]
        deal(table, rules)


@kernel
def deal_next_hands(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        if tables[row].phase == SCORED and tables[row].outcome != ENDED:
            next_hand(tables[row], packed[0])


@kernel
def take_actions(
    tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, actions: np.ndarray, reward: int, rewards: np.ndarray
) -> int:
    """Move each of the distinct rows and return −1, or move none and return the place of an illegal action."""
    for i in range(len(rows)):
        if not is_legal(tables[rows[i]].legal, actions[i]):
            return i
    for i in range(len(rows)):
        fetch_ahead(tables, rows, i)
        take_action(tables[rows[i]], packed[0], actions[i], reward, rewards[rows[i]])
    return -1


@kernel
def replay_plays(tables: np.ndarray, packed: np.ndarray, leader: int, seats: np.ndarray, cards: np.ndarray) -> bool:
    """Rebuild the first table's public record of a hand. False at a play that is out of turn or cannot be."""
    table, rules = tables[0], packed[0]
    clear_hand(table, rules)
    table.leader = table.turn = leader
    for i in range(len(cards)):
        seat, card = seats[i], cards[i]
        if seat != table.turn or not 0 <= seat < rules.players or not 0 <= card < 52 or all_cards_played(table, rules):
            return False
        play_card(table, rules, card)
    return True


@kernel
def refresh_legal(tables: np.ndarray, packed: np.ndarray) -> None:
    """For tables whose hands were set from outside."""
    for row in range(len(tables)):
        tables[row].legal = legal_actions(tables[row], packed[0])
