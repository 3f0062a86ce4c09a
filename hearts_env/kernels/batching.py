"""`BatchEnv`'s step: move, restart and observe each table while it is in the cache."""

import numpy as np

from hearts_env.kernels.bits import draw_card
from hearts_env.kernels.dealing import deal, next_hand, open_game
from hearts_env.kernels.encoding import write_observation
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.moves import is_legal, take_action
from hearts_env.kernels.stores import prefetch, write_actions
from hearts_env.kernels.table import BUSY_BYTES, ENDED, RUNNING, SCORED, TRUNCATED

HALF_BYTES = 960  # Of a four-player summary. Asking for all of the next one at once would stall the move.


@kernel
def first_illegal(legal: np.ndarray, actions: np.ndarray) -> int:
    for row in range(len(legal)):
        if not is_legal(legal[row], actions[row]):
            return row
    return -1


@kernel
def draw_actions(legal: np.ndarray, stream: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(legal)):
        actions[row] = draw_card(stream, legal[row])


@kernel
def step_games(
    start: int,
    stop: int,
    tables: np.ndarray,
    packed: np.ndarray,
    places: np.ndarray,
    reward: int,
    actions: np.ndarray,
    legal: np.ndarray,
    cut_short: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    seats: np.ndarray,
    rewards: np.ndarray,
    done: np.ndarray,
    truncated: np.ndarray,
) -> None:
    rules = packed[0]
    for row in range(np.uint64(start), np.uint64(stop)):  # Unsigned, which spares a test at each use as an index.
        table, following = tables[row], np.int64(row) + 1
        prefetch(tables, following + 1, BUSY_BYTES)
        prefetch(observations, following * observations.shape[1], HALF_BYTES)
        for seat in range(rules.players):
            rewards[row, seat] = 0
        take_action(table, rules, actions[row], reward, rewards[row])
        done[row], truncated[row] = table.outcome != RUNNING, table.outcome == TRUNCATED
        if table.phase == SCORED and table.outcome != ENDED:
            next_hand(table, rules)
        if table.outcome == TRUNCATED:
            cut_short[row] = table
        if table.outcome != RUNNING:
            open_game(table, rules)
            deal(table, rules)
        prefetch(observations, following * observations.shape[1] + HALF_BYTES // 4, HALF_BYTES)
        legal[row], seats[row] = table.legal, table.turn
        write_observation(table, rules, places[0], table.turn, observations[row])
        write_actions(masks[row], 0, table.legal)
