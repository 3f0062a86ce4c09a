"""The whole observation, in its layout's order."""

import numpy as np

from hearts_env.kernels.intrinsics.cpu_cache import prefetch
from hearts_env.kernels.intrinsics.indexing import arguments_do_not_overlap, on_the_stack
from hearts_env.kernels.jit import helper, inlined
from hearts_env.kernels.observations.features.choices import write_choices
from hearts_env.kernels.observations.features.common import estimate_shares, suit_heights
from hearts_env.kernels.observations.features.plays import LATEST, read_plays
from hearts_env.kernels.observations.features.suits import write_suits
from hearts_env.kernels.observations.features.table import write_table
from hearts_env.kernels.rules.table import PackedRules, Table, passed_and_unplayed, unseen_by
from hearts_env.rules import MAX_PLAYERS


@helper
def write_features(table: Table, rules: PackedRules, seat: int, out: np.ndarray) -> None:
    arguments_do_not_overlap()
    if rules.players == 4 and rules.decks == 1:  # The usual table gets a copy of its own, with its loops unrolled.
        write_parts(table, rules, seat, out)
    else:
        write_any_parts(table, rules, seat, out)


@helper
def write_any_parts(table: Table, rules: PackedRules, seat: int, out: np.ndarray) -> None:
    arguments_do_not_overlap()
    write_parts(table, rules, seat, out)


@inlined
def ask_for_part(out: np.ndarray, part: int) -> None:
    """Of the next row. A batch's rows do not fit the cache, and asking for a whole one at once would stall."""
    prefetch(out, len(out) + 256 * part, 1024)


@inlined
def write_parts(table: Table, rules: PackedRules, seat: int, out: np.ndarray) -> None:
    shares, sums = on_the_stack((MAX_PLAYERS, 4), np.float64), on_the_stack((MAX_PLAYERS, 4, 4), np.float64)
    latest = on_the_stack((LATEST, MAX_PLAYERS, 4), np.int64)
    ask_for_part(out, 0)
    unseen, twice = unseen_by(table, rules, seat)
    passed, heights = passed_and_unplayed(table, rules, seat)[0], suit_heights(table.hand[seat], unseen)
    estimate_shares(table, rules, seat, unseen & ~passed, shares)
    ask_for_part(out, 1)
    read_plays(table, rules, sums, latest)
    ask_for_part(out, 2)
    at = write_table(table, rules, seat, unseen, passed, shares, sums, out)
    ask_for_part(out, 3)
    at = write_suits(table, rules, seat, unseen, twice, passed, heights, shares, sums, latest, out, at)
    ask_for_part(out, 4)
    write_choices(table, rules, seat, unseen, twice, passed, heights, shares, out[at:])
