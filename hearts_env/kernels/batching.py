"""The environments' steps: move, restart and observe each table while it is in the cache."""

from typing import Any

import numpy as np

from hearts_env.kernels.intrinsics.atomics import atomic_add, atomic_load
from hearts_env.kernels.intrinsics.cpu_cache import (
    LINE_BYTES,
    finish_streaming,
    prefetch,
    prefetch_from_memory,
    stream_line,
)
from hearts_env.kernels.intrinsics.indexing import arguments_do_not_overlap, index, loop_index, put
from hearts_env.kernels.intrinsics.stores import write_actions
from hearts_env.kernels.jit import helper, inlined, kernel
from hearts_env.kernels.observations.writing import write_observation
from hearts_env.kernels.rules.chance import draw_card, draw_share
from hearts_env.kernels.rules.dealing import deal, next_hand, open_game
from hearts_env.kernels.rules.moves import is_legal, move, take_action
from hearts_env.kernels.rules.scoring import TRICK
from hearts_env.kernels.rules.table import (
    BUSY_BYTES,
    CHOOSING_MOON,
    ENDED,
    RUNNING,
    SCORED,
    TABLE_BYTES,
    TRUNCATED,
    PackedRules,
    Table,
)
from hearts_env.rules import MAX_PLAYERS

BLOCK = 128  # Games that a thread claims at a time.
STREAMED_BLOCK = 16 * BLOCK  # Each block that comes from main memory begins with a wait.
# What a batch keeps of a game's last scored hand, once its table has been dealt again.
HAND_END = np.dtype([("episodes", np.int64), ("shooter", np.int64), ("scores", np.int32, (MAX_PLAYERS,))])
PATIENCE = 100_000  # Looks at the counter while another thread ends its block. To sleep and be woken takes longer.


@kernel
def first_illegal(legal: np.ndarray, actions: np.ndarray) -> int:
    """A finished game takes any action."""
    allowed = 0
    for row in range(len(legal)):  # With no way out of it, this loop checks several at once.
        allowed += is_legal(legal[row], actions[row]) | (legal[row] == 0)
    for row in range(len(legal) if allowed < len(legal) else 0):
        if legal[row] and not is_legal(legal[row], actions[row]):
            return row
    return -1


@kernel
def draw_actions(legal: np.ndarray, stream: np.ndarray, actions: np.ndarray) -> None:
    arguments_do_not_overlap()
    for row in range(len(legal)):
        actions[row] = draw_card(stream, legal[row] or 1)


@kernel
def draw_by_chances(tables: np.ndarray, rows: np.ndarray, probabilities: np.ndarray, actions: np.ndarray) -> None:
    for i in range(len(rows)):
        remaining = draw_share(tables[rows[i]].rng)
        for action in range(probabilities.shape[1]):
            if probabilities[i, action] != 0 and remaining >= 0:  # If rounding leaves some over, the last takes it.
                actions[i] = action
                remaining -= probabilities[i, action]


@kernel
def list_playing(tables: np.ndarray, rows: np.ndarray, out: np.ndarray) -> int:
    count = 0
    for row in rows:
        out[count] = row
        count += tables[row].legal != 0
    return count


@kernel
def within(numbers: np.ndarray, limit: int) -> tuple[bool, bool]:
    """Whether all are from 0 up to the limit, and whether they rise."""
    inside = rising = True
    for i in range(len(numbers)):
        inside &= (numbers[i] >= 0) & (numbers[i] < limit)
        rising &= (i == 0) | (numbers[i] > numbers[max(i - 1, 0)])
    return inside, rising


@helper
def carry_on(
    table: Table, rules: PackedRules, restart: bool, cut_short: np.ndarray, ends: np.ndarray, row: int
) -> None:
    """After a scored hand, deal the next, of this game or a new one."""
    ends[row].shooter = table.shooter
    for seat in range(rules.players):
        ends[row].scores[seat] = table.scores[seat]
    if table.outcome != ENDED:
        next_hand(table, rules)
    leave_game(table, rules, restart, cut_short, ends, row)


@helper
def leave_game(
    table: Table, rules: PackedRules, restart: bool, cut_short: np.ndarray, ends: np.ndarray, row: int
) -> None:
    if table.outcome == TRUNCATED:
        cut_short[row] = table
    if restart and table.outcome != RUNNING:
        ends[row].episodes += 1
        open_game(table, rules)
        deal(table, rules)


@kernel
def settle_games(
    tables: np.ndarray,
    packed: np.ndarray,
    restart: bool,
    legal: np.ndarray,
    cut_short: np.ndarray,
    scored: np.ndarray,
    hand_ends: np.ndarray,
    done: np.ndarray,
    truncated: np.ndarray,
) -> None:
    """Catch up with `move`, as a step would have. `legal` is zero for a game that was over before."""
    for row in range(len(tables)):
        table = tables[row]
        scored[row] = table.phase == SCORED and (legal[row] != 0 or table.outcome == RUNNING)
        done[row], truncated[row] = table.outcome != RUNNING, table.outcome == TRUNCATED
        if scored[row]:
            carry_on(table, packed[0], restart, cut_short, hand_ends, row)
        else:
            leave_game(table, packed[0], restart, cut_short, hand_ends, row)
        legal[row] = table.legal


@inlined
def stream_row(observations: np.ndarray, stage: np.ndarray, game: int) -> None:
    """The lines that this game completes. A few at a time drain while the next game moves."""
    size, slot, line = stage.shape[1], game & len(stage) - 1, LINE_BYTES // stage.itemsize
    for at in range(slot * size & -line, (slot + 1) * size & -line, line):
        stream_line(observations, (game - slot) * size + at, stage, at)


@kernel
def step_games(
    start: int,
    stop: int,
    tables: np.ndarray,
    packed: np.ndarray,
    places: np.ndarray,
    reward: int,
    restart: bool,
    actions: np.ndarray,
    legal: np.ndarray,
    cut_short: np.ndarray,
    scored: np.ndarray,
    hand_ends: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    seats: np.ndarray,
    rewards: np.ndarray,
    done: np.ndarray,
    truncated: np.ndarray,
    stage: np.ndarray,
) -> None:
    """`stage` is empty, or it has rows through which to stream the observations, as many as a cache line has numbers.

    So many rows, of any size, fill whole lines. `start` is a multiple of that.
    """
    arguments_do_not_overlap()
    rules = packed[0]
    streamed = stop - stop % len(stage) if len(stage) else 0
    for place in range(start * rules.players, stop * rules.players):
        put(rewards, place, 0)
    for game in range(start, stop):
        put(scored, game, False)
        put(done, game, False)
        put(truncated, game, False)
    for game in range(start, stop):
        row = loop_index(game)
        table = tables[row]
        if streamed:
            prefetch_from_memory(tables, int(np.int64(row)) + 6, TABLE_BYTES)
        else:
            prefetch(tables, int(np.int64(row)) + 3, BUSY_BYTES)
        waits = table.legal == 0
        # The usual table gets a copy of its own, with less to test.
        if not waits and rules.players == 4 and rules.decks == 1:  # noqa: SIM114
            take_action(table, rules, actions[row], reward, rewards[row])
        elif not waits:
            take_action(table, rules, actions[row], reward, rewards[row])
        if waits or table.phase == SCORED:
            scored[row], done[row], truncated[row] = not waits, table.outcome != RUNNING, table.outcome == TRUNCATED
            if not waits:
                carry_on(table, rules, restart, cut_short, hand_ends, game)
        legal[row], seats[row] = table.legal, table.turn
        out = stage[index(game & len(stage) - 1)] if game < streamed else observations[row]
        write_observation(table, rules, places, table.turn, out)
        write_actions(masks[row], 0, table.legal)
        if game < streamed:
            stream_row(observations, stage, game)
    if streamed:
        finish_streaming()


@kernel
def step_to_and_fro(
    games: int, arguments: tuple[Any, ...], stage: np.ndarray, steps: np.ndarray, out: tuple[Any, ...]
) -> None:
    """Step every game, beginning with those that the last step ended with: they are still in the cache."""
    size = STREAMED_BLOCK if len(stage) else BLOCK
    blocks = -(-games // size)
    steps[0] += 1
    for turn in range(blocks):
        block = blocks - 1 - turn if steps[0] % 2 else turn
        step_games(block * size, min((block + 1) * size, games), *arguments, *out, stage)  # type: ignore[call-arg]


@kernel
def step_blocks(
    thread: int, games: int, arguments: tuple[Any, ...], stage: np.ndarray, out: tuple[Any, ...], counters: np.ndarray
) -> bool:
    """Step blocks of games until none is left to claim. False if another thread is still busy with one.

    A thread begins with its own share, which its core may have cached, and then helps the others. The threads of one
    step share `counters`: the blocks claimed from each share, and last the games stepped. One that comes too late
    touches nothing else.
    """
    threads, blocks = len(counters) - 1, -(-games // BLOCK)
    for turn in range(threads):
        share = (thread + turn) % threads
        first, beyond = blocks * share // threads, blocks * (share + 1) // threads
        block = first + atomic_add(counters, share, 1)
        while block < beyond:
            start, stop = block * BLOCK, min((block + 1) * BLOCK, games)
            step_games(start, stop, *arguments, *out, stage)  # type: ignore[call-arg]
            atomic_add(counters, threads, stop - start)
            block = first + atomic_add(counters, share, 1)
    looks = 0
    while atomic_load(counters, threads) < games and looks < PATIENCE:
        looks += 1
    return looks < PATIENCE


DECLINED = -1


@kernel
def step_unpaid(
    tables: np.ndarray,
    packed: np.ndarray,
    places: np.ndarray,
    reward: int,
    action: int,
    observation: np.ndarray,
    mask: np.ndarray,
) -> int:
    """The AEC env's usual step, in one call: take the action, observe for the seat to act next, and return that seat.

    Or change nothing and return DECLINED, if the action is illegal or might pay a reward or end the hand.
    """
    table, rules = tables[0], packed[0]
    ends_trick = table.trick_size == rules.players - 1
    ends_hand = table.phase == CHOOSING_MOON or table.play_count == rules.players * rules.hand_size - 1
    if not is_legal(table.legal, action) or ends_hand or (ends_trick and reward == TRICK):
        return DECLINED
    move(table, rules, action)
    write_observation(table, rules, places, table.turn, observation)
    write_actions(mask, 0, table.legal)
    return table.turn
