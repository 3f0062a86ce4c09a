"""Inferring the hidden cards from the others' plays: a deal counts for more if the policy would make them in it."""

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.runtime import interrupts
from hearts_env import BatchEnv, View

TEMPER = 0.45  # The belief has drawn on the same plays. Untempered, a few deals would get all the weight.
SLIPS = np.array([0.05, 1.0])  # Shares of random plays: a seat is much like the policy, or else a stranger.


def likely_deals(
    deals: BatchEnv, view: View, policy: Player, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of at most so many deals, by systematic resampling, and log-weights that any two calls can share."""
    fits = TEMPER * log_likelihoods(deals, view, policy)
    bounds = np.exp(fits - fits.max()).cumsum()
    step = bounds[-1] / count
    rows, repeats = np.unique(bounds.searchsorted((rng.random() + np.arange(count)) * step), return_counts=True)
    return rows, np.log(repeats * step) + fits.max()


def log_likelihoods(deals: BatchEnv, view: View, policy: Player) -> np.ndarray:
    """Of the other seats' plays so far, in each of these deals of the view's position."""
    batch = BatchEnv.replay(deals.transcripts(), view.rules, view.episode, seed=0, moves=view.pick_count)
    fits = np.zeros((deals.games, view.rules.players, len(SLIPS)))
    for seat, card in view.plays:
        interrupts.check()
        if seat != view.seat:
            options = batch.action_masks().sum(axis=1, keepdims=True)
            free = np.flatnonzero(options > 1)
            chances = policy.probabilities_at(batch, free)[:, [card]]
            fits[free, seat] += np.log((1 - SLIPS) * chances + SLIPS / options[free])
        batch.move(np.full(batch.games, card))
    return np.logaddexp.reduce(fits, axis=2).sum(axis=1)
