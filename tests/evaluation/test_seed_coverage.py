"""Intervals across seeds, on simulated runs whose true mean is known. docs/compare.md has the figures."""

import numpy as np
import pytest
from scipy import stats

from hearts_agents.evaluation.stats.across_seeds import aligned, estimate_difference, estimate_mean, share_of_pairs_won
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds

TRIALS, DEALS = 3000, 200
MARGINS = Bounds(-13, 13)
SPREADS = (0, 0.3, 1.5)  # Of the runs' true margins. The deals alone leave a standard error of about 0.15.


def luck_of_deals(rng):
    return rng.gamma(4, 0.75, DEALS) - 3  # Skewed, with a deviation of 1.5.


def runs(rng, count, spread, luck):
    """Each run also meets each deal in its own way, with the heavy tails that moons give."""
    return rng.normal(0, spread, (count, 1)) + luck + rng.laplace(0, 1.6, (count, DEALS))


def held(estimates, interval="ci95", truth=0):
    return round(float(np.mean([abs(each.mean - truth) <= getattr(each, interval) for each in estimates])), 3)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
def test_a_mean_is_covered(seeds):
    rng = np.random.default_rng(seeds)
    trials = [[estimate_mean(runs(rng, seeds, s, luck_of_deals(rng)), MARGINS) for _ in range(TRIALS)] for s in SPREADS]
    shares, deals_alone = [held(each) for each in trials], [held(each, "deals_ci95") for each in trials]
    print(shares, "by the deals alone:", deals_alone)
    assert min(shares) >= 0.93
    assert shares[-1] == pytest.approx(0.95, abs=0.02)  # Where the seeds matter most, it is no wider than it must be.
    assert deals_alone[-1] < 0.6


@pytest.mark.slow
@pytest.mark.parametrize(("seeds", "others"), [(2, 2), (3, 3), (5, 5), (10, 10), (2, 10)])
def test_a_difference_is_covered(seeds, others):
    rng = np.random.default_rng([seeds, others])

    def trial(spread, other_spread):
        luck = luck_of_deals(rng)
        return estimate_difference(runs(rng, seeds, spread, luck), runs(rng, others, other_spread, luck), MARGINS)

    spreads = [*zip(SPREADS, SPREADS, strict=True), (SPREADS[2], SPREADS[1])]
    shares = [held(trial(*pair) for _ in range(TRIALS)) for pair in spreads]
    print(shares)
    assert min(shares) >= 0.93
    assert shares[-1] <= 0.975


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize("games", [2, 10, 100])
def test_a_win_rate_near_zero_is_covered(seeds, games):
    """Each run wins from 1% to 5% of its games, if its seed is to be covered."""
    rng, spread = np.random.default_rng([seeds, games]), 0.02 * (seeds > 1)
    tables = (rng.random((seeds, games)) < 0.03 + rng.uniform(-spread, spread, (seeds, 1)) for _ in range(1000))
    share = held((estimate_mean(table.astype(float), SHARES) for table in tables), truth=0.03)
    print(share)
    assert share >= 0.93


def test_a_percentile_bootstrap_of_three_seeds_would_not_do():
    rng, count = np.random.default_rng(0), 0
    by_run, by_deal = (rng.multinomial(size, [1 / size] * size, 500) / size for size in (3, DEALS))
    for _ in range(TRIALS):
        means = (by_run @ runs(rng, 3, SPREADS[-1], luck_of_deals(rng)) * by_deal).sum(axis=1)
        low, high = np.quantile(means, [0.025, 0.975])
        count += low <= 0 <= high
    print(count / TRIALS)
    assert count < 0.85 * TRIALS


def test_without_the_luck_of_deals_it_is_students_and_welchs_test():
    one, other = np.array([1.0, 2.5, 2.0]), np.array([0.2, 0.1, 0.9])
    tables = [np.tile(each[:, None], 10_000) for each in (one, other)]
    alone, gap = estimate_mean(tables[0], MARGINS), estimate_difference(*tables, MARGINS)
    assert alone.mean + alone.ci95 == pytest.approx(stats.ttest_1samp(one, 0).confidence_interval().high)
    welch = stats.ttest_ind(one, other, equal_var=False)
    assert gap.mean - gap.ci95 == pytest.approx(welch.confidence_interval().low)
    assert gap.chance_above_zero == pytest.approx(1 - welch.pvalue / 2)
    assert estimate_difference(*tables[::-1], MARGINS).chance_above_zero == pytest.approx(welch.pvalue / 2)


def test_luck_that_two_methods_share_cancels():
    table = np.tile(np.random.default_rng(0).normal(0, 4, 1000), (3, 1))
    gap = estimate_difference(table + 0.1, table, MARGINS)
    assert 0 < gap.ci95 < gap.mean < estimate_mean(table, MARGINS).ci95
    assert estimate_difference(table, table, MARGINS).chance_above_zero == 0.5


def test_a_tied_pair_shares_a_half():
    assert share_of_pairs_won(np.array([[1.0], [3.0]]), np.array([[1.0], [2.0]])) == (0.5 + 0 + 1 + 1) / 4


def test_runs_are_interpolated_and_never_extrapolated():
    places = [np.array([0, 10, 30]), np.array([5, 25])]
    scores = [np.array([[0.0], [1.0], [5.0]]), np.array([[2.0], [6.0]])]
    found = {place: table.ravel().tolist() for place, table in aligned(places, scores)}
    assert found == {5: [0.5, 2], 10: [1, 3], 25: [4, 6]}
    assert not list(aligned([np.array([0, 4]), places[1]], [scores[1], scores[1]]))
