"""The kernel that lets scripted players move."""

import numpy as np
from numba.extending import register_jitable

from hearts_agents.scripted.ducker import duck
from hearts_agents.scripted.heuristic import best_card
from hearts_agents.scripted.moon import moon_choice
from hearts_agents.scripted.v2.choosing import best_action
from hearts_env import BatchEnv
from hearts_env.kernels.intrinsics.bits import count, lowest
from hearts_env.kernels.intrinsics.indexing import arguments_do_not_overlap
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.rules.chance import draw_card
from hearts_env.kernels.rules.moves import take_action
from hearts_env.kernels.rules.table import CHOOSING_MOON, PackedRules, Table, fetch_ahead

STYLES = ("random", "ducker", "heuristic", "shooter", "heuristic-v2")
RANDOM, DUCKER, HEURISTIC, SHOOTER, HEURISTIC_V2 = range(len(STYLES))
UNSCRIPTED = -1
FORCED_ONLY = -2  # The kernel plays this seat only where it has no choice.

_NO_ACTIONS, _NO_SEATING, _NO_REWARDS = np.zeros(0, np.int64), np.zeros((0, 0), np.int64), np.zeros((0, 0), np.float32)
_ALONE = [np.array([style], np.int64) for style in range(len(STYLES))]


@register_jitable(inline="always")  # As a helper, it would have all the tactics optimised once more.
def choose(table: Table, rules: PackedRules, style: int) -> int:
    if style == RANDOM:
        return draw_card(table.rng, table.legal)
    if table.phase == CHOOSING_MOON:
        return moon_choice(table, rules)
    return duck(table, rules) if style == DUCKER else best_card(table, rules, style == SHOOTER)


def choose_actions(tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, style: int, actions: np.ndarray) -> None:
    """Write what this style would do at each row, without doing it."""
    _move(tables, packed, rows, _NO_SEATING, _ALONE[style], 0, _NO_REWARDS, actions, style == HEURISTIC_V2 or None)


def play_scripted(batch: BatchEnv, rows: np.ndarray, seating: np.ndarray, styles: np.ndarray) -> None:
    """Play on at each row until its hand is scored, or a seat must decide whose style is not a script."""
    batch.moved, with_v2 = True, HEURISTIC_V2 in styles.tolist() or None
    _move(batch.data, batch.packed, rows, seating, styles, batch.reward, batch.rewards, _NO_ACTIONS, with_v2)


@kernel
def _move(
    tables: np.ndarray,
    packed: np.ndarray,
    rows: np.ndarray,
    seating: np.ndarray,
    styles: np.ndarray,
    reward: int,
    rewards: np.ndarray,
    actions: np.ndarray,
    with_v2: bool | None,
) -> None:
    """One kernel does both jobs, so that the tactics are compiled once. Given room for `actions`, it only chooses.

    Numba drops a branch that a `None` rules out, so `heuristic-v2` is compiled only for those who seat it.
    """
    arguments_do_not_overlap()
    rules, only_choose = packed[0], len(actions) > 0
    for i in range(len(rows)):
        row = rows[i]
        table = tables[row]
        fetch_ahead(tables, rows, i)
        while table.legal:
            style, forced = styles[0 if only_choose else seating[row, table.turn]], count(table.legal) == 1
            if style == UNSCRIPTED or (style == FORCED_ONLY and not forced):
                break
            if forced:
                action = lowest(table.legal)
            elif with_v2 is not None and style == HEURISTIC_V2:
                action = best_action(table, rules)
            else:
                action = choose(table, rules, style)
            if only_choose:
                actions[i] = action
                break
            take_action(table, rules, action, reward, rewards[row])
