"""Reading the learner's results off the tables. NumPy would make a pass over all of them for each field."""

import numpy as np

from hearts_env.kernels.intrinsics.indexing import loop_index
from hearts_env.kernels.intrinsics.stores import write_actions
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.rules.chance import draw_card
from hearts_env.kernels.rules.table import ENDED, TRUNCATED


@kernel
def collect_outcomes(
    tables: np.ndarray,
    paid: np.ndarray,
    seats: np.ndarray,
    forfeited: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> None:
    for row in range(len(tables)):
        outcome = tables[row].outcome
        rewards[row], terminated[row] = paid[row, seats[row]], (outcome == ENDED) | forfeited[row]
        truncated[row] = outcome == TRUNCATED


@kernel
def finish_observing(
    tables: np.ndarray, rows: np.ndarray, forfeited: np.ndarray, masks: np.ndarray, totals: np.ndarray
) -> None:
    """Write the totals, and empty the masks of forfeited games."""
    for i in range(len(rows)):
        for seat in range(totals.shape[1]):
            totals[i, seat] = tables[rows[i]].totals[loop_index(seat)]
        if forfeited[i]:
            write_actions(masks[i], 0, 0)


@kernel
def draw_legal_actions(tables: np.ndarray, stream: np.ndarray, actions: np.ndarray) -> None:
    """A finished game has no action, and gets 0."""
    for row in range(len(tables)):
        actions[row] = draw_card(stream, tables[row].legal or 1)
