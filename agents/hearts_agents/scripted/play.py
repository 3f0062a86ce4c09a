"""The kernels that let scripted players move."""

import numpy as np

from hearts_env.kernels.bits import count, draw_card, lowest
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.moves import take_action
from hearts_env.kernels.table import PackedRules, Table

STYLES = ("random",)
RANDOM = 0
UNSCRIPTED = -1
FORCED_ONLY = -2  # The kernel plays this seat only where it has no choice.


@helper
def choose(table: Table, rules: PackedRules, style: int) -> int:
    return draw_card(table.luck, table.legal)


@kernel
def choose_actions(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, style: int, actions: np.ndarray) -> None:
    for i in range(len(rows)):
        table = tables[rows[i]]
        actions[i] = lowest(table.legal) if count(table.legal) == 1 else choose(table, packed[0], style)


@kernel
def play_scripted(
    tables: np.ndarray,
    packed: np.ndarray,
    rows: np.ndarray,
    seating: np.ndarray,
    styles: np.ndarray,
    reward: int,
    rewards: np.ndarray,
) -> None:
    """Play on at each row until its hand is scored, or a seat must decide whose style is not a script."""
    rules = packed[0]
    for row in rows:
        table = tables[row]
        while table.legal:
            style, forced = styles[seating[row, table.turn]], count(table.legal) == 1
            if style == UNSCRIPTED or (style == FORCED_ONLY and not forced):
                break
            action = lowest(table.legal) if forced else choose(table, rules, style)
            take_action(table, rules, action, reward, rewards[row])
