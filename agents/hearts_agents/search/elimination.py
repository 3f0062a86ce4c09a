"""Successive elimination: ever larger rounds of play-outs, after which the choices that are clearly behind drop out."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.search import play_outs
from hearts_env import BatchEnv
from hearts_env.cards import ACTIONS

# These two are in points, over the root of the budget, since the noise of the values falls with that.
PRIOR_WEIGHT = 2.5  # For each unit of the policy's log-probability.
NEGLIGIBLE = 8.0  # A choice that cannot be better by more drops out.
LEAST_BUDGET, LEAST_CHANCE = 625, 1e-4  # Less of either moves the prior no further.
USUAL_BUDGET = 700
CLEARLY_BEHIND = 2.0, 1.2  # Standard errors, after the first round and after the others. A larger budget asks for more.
FEWEST_DEALS, MOST_DEALS = 12, 2048  # In a round, where the budget allows.
CRITIC_UNTIL = (
    0.5  # Of the cards played. Later a whole play-out costs little more, and it finds what the critic missed.
)
TEMPER = 0.5  # The belief has drawn on the same plays. Untempered, a few deals would get all the weight.
MARGIN_SHARE = 0.2  # In a whole game, so that the margin still counts once the game is decided.
POINTS_FOR_LOG_ODDS = 15.0  # In a close game to 100, that makes a point worth about 1% of the win.
LEAST_DOUBT = 0.02  # So that one lucky play-out in a decided game is not worth any number of points.


class Ranking(NamedTuple):
    """Each is `[games, 54]`, by choice."""

    values: np.ndarray  # Margins, or NaN. One that dropped out is as far from the leader's as it was then.
    logits: np.ndarray  # Of the improved policy: 0 for the best choice, and minus infinity for one that is not wanted.


def chances_at(batch: BatchEnv, rows: np.ndarray, policy: Player) -> np.ndarray:
    """`[rows, 54]`: the policy's probability of each choice."""
    groups, chances = batch.action_groups(rows), np.zeros((len(rows), ACTIONS))
    np.add.at(chances, (np.arange(len(rows))[:, None], groups), policy.probabilities_at(batch, rows) * (groups >= 0))
    return chances


def rank(
    batch: BatchEnv,
    rows: np.ndarray,
    policy: Player,
    chances: np.ndarray,
    beliefs: np.ndarray | None,
    wanted: np.ndarray,
    budgets: np.ndarray,
    seeds: Sequence[int],
    infer: bool,
) -> Ranking:
    """Spend up to each game's budget of play-outs on its wanted choices. With `infer`, weigh deals by the plays so far.

    The first round is a cheap sieve, which weighs no deal and asks any critic at once. Later ones look ever further.
    """
    noise = np.maximum(budgets, LEAST_BUDGET)[:, None] ** -0.5
    patience = np.maximum(budgets / USUAL_BUDGET, 1)[:, None] ** 0.25
    prior = np.where(wanted, PRIOR_WEIGHT * noise * np.log(np.maximum(chances, LEAST_CHANCE)), -np.inf)
    behind, gaps, leading = prior.max(axis=1, keepdims=True) - prior, np.zeros(prior.shape), np.full(len(rows), np.nan)
    alive, left, games = wanted.copy(), budgets.copy(), np.flatnonzero(wanted.sum(axis=1) > 1)
    critic = batch.episode == "hand" and policy.has_critic(batch.rules)
    unit = (batch.rules.moon_points or 26) / (26 * batch.rules.decks)
    results = weights = np.zeros(0)
    for number in itertools.count():
        size = min(FEWEST_DEALS * 2**number * (2 if number else 3) // 3, MOST_DEALS)
        deals = np.minimum(size, left[games] // alive[games].sum(axis=1)).clip(min=number == 0)
        going = (alive[games].sum(axis=1) > 1) & (deals >= (FEWEST_DEALS // 2 if number else 0))
        games, deals = games[going], deals[going]
        if not len(games):
            break
        racing, drawn = alive[games], deals * (2 if infer and number else 1)
        left[games] -= deals * racing.sum(axis=1)
        own_seeds = [seeds[game] << 16 | number for game in games]
        own_beliefs = None if beliefs is None else beliefs[games]
        worlds = play_outs.sample_deals(batch, rows[games], drawn.max(), policy, own_beliefs, own_seeds)
        weighed = (np.arange(drawn.max()) < drawn[:, None]).astype(float)
        if infer and number:
            weighed = _resampled(worlds, weighed, deals, policy)
        depth = max(1 + (number > 0), 2 * number - 4)
        leaf = play_outs.by_critic(policy, depth, CRITIC_UNTIL) if critic else play_outs.played_out(policy)
        found = play_outs.outcomes(worlds, ((weighed > 0)[:, :, None] & racing[:, None]).reshape(-1, ACTIONS), leaf)
        found = found.reshape(len(found), *weighed.shape, ACTIONS)
        if number:  # Each deal of the sieve counts as an average one of the second round.
            earlier = weights[going] * ((weighed.sum(axis=1) / drawn)[:, None] if number == 1 else 1)
            found, weighed = np.concatenate([results[:, going], found], axis=2), np.hstack([earlier, weighed])
        results, weights = found, weighed
        limits = CLEARLY_BEHIND[number > 0] * patience[games], NEGLIGIBLE * noise[games]
        means, lags, close = compare(results, weights, np.where(racing, prior[games], -np.inf), unit, *limits)
        leading[games] = means[np.arange(len(games)), lags.argmin(axis=1)]
        gaps[games] = np.where(racing, leading[games, None] - means, gaps[games])
        behind[games], alive[games] = np.where(racing, lags, behind[games]), close
    return Ranking(np.where(wanted, leading[:, None] - gaps, np.nan), -behind / (PRIOR_WEIGHT * noise))


def _resampled(worlds: BatchEnv, drawn: np.ndarray, kept: np.ndarray, policy: Player) -> np.ndarray:
    """Systematic resampling: `[games, deals]` weights that any rounds can share, of which at most `kept` are not 0."""
    weights = np.zeros(drawn.shape)
    weights[drawn > 0] = np.exp(TEMPER * play_outs.log_likelihoods(worlds, np.flatnonzero(drawn), policy))
    bounds = weights.cumsum(axis=1)
    step, offset = bounds[:, -1:] / kept[:, None], worlds.player_streams(slice(None, None, drawn.shape[1])) % 999 + 0.5
    return np.diff(np.floor(bounds / step + offset[:, None] / 1000), prepend=0) * step


def compare(
    results: np.ndarray, weights: np.ndarray, prior: np.ndarray, unit: float, sigmas: Any, negligible: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each choice's mean margin, how far it is behind, and whether it may yet be the best by more than `negligible`."""
    weights, racing = weights / weights.sum(axis=1, keepdims=True), prior > -np.inf

    def mean(by_deal: np.ndarray) -> np.ndarray:
        return np.einsum("gd,gda->ga", weights, by_deal)

    worth = results[0] / unit
    if len(results) > 1:  # Points move the log-odds of winning, so a last small chance is worth many of them.
        best = (mean(results[1]) * racing).max(axis=1)[:, None, None]
        worth = MARGIN_SHARE * worth + results[1] * POINTS_FOR_LOG_ODDS / np.maximum(best * (1 - best), LEAST_DOUBT)
    scores = mean(worth) + prior
    gaps = np.take_along_axis(worth, scores.argmax(axis=1)[:, None, None], axis=2) - worth
    behind, effective = scores.max(axis=1, keepdims=True) - scores, 1 / np.square(weights).sum(axis=1, keepdims=True)
    errors = np.sqrt(mean(np.square(gaps - mean(gaps)[:, None])) / np.maximum(effective - 1, 1))
    close = (behind == 0) | (behind + negligible < sigmas * errors)
    return mean(results[0]), behind, racing & (close | (effective < 2))  # Fewer deals show nothing of the spread.
