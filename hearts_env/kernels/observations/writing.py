"""Writing observations of any kind, masks and states."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from hearts_env.kernels.intrinsics.stores import write_actions
from hearts_env.kernels.jit import OPTIONS, kernel
from hearts_env.kernels.observations.features.observation import write_features
from hearts_env.kernels.observations.summary import write_compact, write_pile, write_summary
from hearts_env.kernels.rules.table import PackedRules, Table, fetch_ahead, seat_after

FEATURES_PLACES = np.zeros(0, np.int8)  # Features are written in order, so they need none.


def write_observation(table: Table, rules: PackedRules, places: np.ndarray, seat: int, out: np.ndarray) -> None:
    """For compiled code alone. The types of `places` and `out` choose the kind, so only those in use are compiled."""


@overload(write_observation, jit_options=OPTIONS | {"forceinline": True}, strict=False)
def _write_observation(table: Any, rules: Any, places: Any, seat: Any, out: Any) -> Any:
    if not isinstance(places.dtype, types.Record):
        return lambda table, rules, places, seat, out: write_features(table, rules, seat, out)
    if out.dtype == types.uint8:
        return lambda table, rules, places, seat, out: write_compact(table, rules, places[0], seat, out)
    return lambda table, rules, places, seat, out: write_summary(table, rules, places[0], seat, out)


@kernel
def observe(
    tables: np.ndarray,
    packed: np.ndarray,
    places: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    size: int,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    """An observation takes the first `size` numbers of its row."""
    for i in range(len(rows)):
        table = tables[rows[i]]
        fetch_ahead(tables, rows, i)
        write_observation(table, packed[0], places, seats[i], observations[i][:size])
        write_actions(masks[i], 0, table.legal if seats[i] == table.turn else 0)


@kernel
def reveal(
    tables: np.ndarray,
    packed: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    start: int,
    leftovers: bool,
    states: np.ndarray,
) -> None:
    """From `start` on: the other seats' hands, then their passes, then the leftovers if asked for."""
    rules = packed[0]
    others = rules.players - 1
    for i in range(len(rows)):
        table, out = tables[rows[i]], states[i][start:]
        for step in range(others):
            other = seat_after(rules, seats[i], step + 1)
            write_pile(out, 52 * step, table.hand[other], table.hand_twice[other])
            write_pile(out, 52 * (others + step), table.passed[other], table.passed_twice[other])
        if leftovers:
            write_pile(out, 52 * 2 * others, table.leftovers, table.leftovers_twice)
