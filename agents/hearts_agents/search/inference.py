"""Inferring the hidden cards from the others' plays: a deal counts for more if the policy would make them in it."""

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.runtime import interrupts
from hearts_env import View
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.rules.bitboards import joined
from hearts_env.kernels.rules.dealing import clear_hand, start_play
from hearts_env.kernels.rules.legal import legal_actions
from hearts_env.tables import Tables

TEMPER = 0.45  # The belief has drawn on the same plays. Untempered, a few deals would get all the weight.
SLIPS = np.array([0.05, 1.0])  # Shares of random plays: a seat is much like the policy, or else a stranger.


def likely_deals(
    deals: Tables, view: View, policy: Player, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of at most so many deals, by systematic resampling, and log-weights that any two calls can share."""
    fits = TEMPER * log_likelihoods(deals, view, policy)
    bounds = np.exp(fits - fits.max()).cumsum()
    step = bounds[-1] / count
    rows, repeats = np.unique(bounds.searchsorted((rng.random() + np.arange(count)) * step), return_counts=True)
    return rows, np.log(repeats * step) + fits.max()


def log_likelihoods(deals: Tables, view: View, policy: Player) -> np.ndarray:
    """Of the other seats' plays so far, in each of these deals of the view's position."""
    tables, fits = deals.take(deals.rows), np.zeros((len(deals), view.rules.players, len(SLIPS)))
    _take_back_plays(deals.data, tables.data, tables.packed)
    for seat, card in view.plays:
        interrupts.check()
        if seat != view.seat:
            options = tables.masks(tables.rows).sum(axis=1, keepdims=True)
            free = np.flatnonzero(options > 1)
            chances = policy.probabilities_at(tables, free)[:, [card]]
            fits[free, seat] += np.log((1 - SLIPS) * chances + SLIPS / options[free])
        tables.step(tables.rows, np.full(len(tables), card))
    return np.logaddexp.reduce(fits, axis=2).sum(axis=1)


@kernel
def _take_back_plays(deals: np.ndarray, copies: np.ndarray, packed: np.ndarray) -> None:
    """Leave the copies at the opening lead."""
    rules = packed[0]
    for row in range(len(deals)):
        now, then = deals[row], copies[row]
        clear_hand(then, rules)
        then.pick_count = now.pick_count
        for seat in range(rules.players):
            then.passed[seat], then.passed_twice[seat] = now.passed[seat], now.passed_twice[seat]
            then.hand[seat], then.hand_twice[seat] = joined(
                now.hand[seat], now.hand_twice[seat], now.played[seat], now.played_twice[seat]
            )
        start_play(then, rules)
        then.legal = legal_actions(then, rules)
