"""Listing the choices at many tables, and picking one. With `merge`, the highest of equal cards stands for them all."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.intrinsics.stores import write_actions
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.rules.bitboards import only
from hearts_env.kernels.rules.chance import draw_card, draw_share
from hearts_env.kernels.rules.equal_cards import equals_of
from hearts_env.kernels.rules.table import PackedRules, Table, fetch_ahead


@helper
def choices_at(table: Table, rules: PackedRules, merge: bool) -> int:
    choices, rest = 0 if merge else table.legal, table.legal if merge else 0
    while rest:
        choices |= only(highest(rest))
        rest &= ~equals_of(table, rules, rest)
    return choices


@helper
def actions_of(table: Table, rules: PackedRules, merge: bool, choice: int) -> int:
    return equals_of(table, rules, table.legal & 2 * only(choice) - 1) if merge else only(choice)


@helper
def best_of(choices: int, logits: np.ndarray) -> int:
    """The highest action among those that tie. Whatever the logits hold, it is one of the choices."""
    best = highest(choices)
    while choices:
        best = highest(choices) if logits[highest(choices)] > logits[best] else best
        choices ^= only(highest(choices))
    return best


@helper
def total_weight(choices: int, logits: np.ndarray, peak: float, temperature: float) -> float:
    total = 0.0
    while choices:
        total += np.exp((logits[highest(choices)] - peak) / temperature)
        choices ^= only(highest(choices))
    return total


@kernel
def mask_choices(
    tables: np.ndarray, packed: np.ndarray, rows: np.ndarray, merge: bool, masks: np.ndarray, counts: np.ndarray
) -> None:
    for i in range(len(rows)):
        fetch_ahead(tables, rows, i)
        choices = choices_at(tables[rows[i]], packed[0], merge)
        write_actions(masks[i], 0, choices)
        counts[i] = count(choices)


@kernel
def mask_logits(masks: np.ndarray, logits: np.ndarray, least: float, out: np.ndarray) -> None:
    floor = np.float32(least)
    for i in range(len(masks)):
        for action in range(masks.shape[1]):
            logit = logits[i, action]
            out[i, action] = floor if (masks[i, action] == 0) | (logit < floor) else logit


@kernel
def pick(
    tables: np.ndarray,
    packed: np.ndarray,
    rows: np.ndarray,
    merge: bool,
    logits: np.ndarray,
    explore: bool,
    actions: np.ndarray,
    picked: np.ndarray,
    log_probabilities: np.ndarray,
) -> None:
    """Take each decision's best choice or, to explore, draw one."""
    for i in range(len(rows)):
        table = tables[rows[i]]
        rest = choices_at(table, packed[0], merge)
        actions[i] = picked[i] = best_of(rest, logits[i])
        if explore:
            peak = logits[i, picked[i]]
            total = total_weight(rest, logits[i], peak, 1.0)
            remaining = total * draw_share(table.rng)
            while rest and remaining >= 0:
                picked[i] = highest(rest)
                remaining -= np.exp(logits[i, picked[i]] - peak)
                rest ^= only(picked[i])
            log_probabilities[i] = logits[i, picked[i]] - peak - np.log(total)
            # Always the highest would teach the others a false tell.
            actions[i] = draw_card(table.rng, actions_of(table, packed[0], merge, picked[i]))


@kernel
def share_out(
    tables: np.ndarray,
    packed: np.ndarray,
    rows: np.ndarray,
    merge: bool,
    logits: np.ndarray,
    temperature: float,
    probabilities: np.ndarray,
) -> None:
    for i in range(len(rows)):
        table = tables[rows[i]]
        rest = choices_at(table, packed[0], merge)
        peak = logits[i, best_of(rest, logits[i])]
        total = total_weight(rest, logits[i], peak, temperature)
        while rest:
            choice = highest(rest)
            equals, rest = actions_of(table, packed[0], merge, choice), rest ^ only(choice)
            share = np.exp((logits[i, choice] - peak) / temperature) / total / count(equals)
            while equals:
                probabilities[i, highest(equals)] = share
                equals ^= only(highest(equals))
