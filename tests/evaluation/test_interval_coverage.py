"""How often intervals hold the truth. docs/evaluation.md has the figures.

A long match is the population, and each experiment draws its deals from that, so the truth is known exactly.
"""

import functools
import itertools

import numpy as np
import pytest
from scipy import stats

from hearts_agents.evaluation import compare, evaluate, tournament
from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.evaluation.matches.field import load_named
from hearts_agents.evaluation.matches.ledger import Ledger
from hearts_agents.evaluation.matches.match import Match
from hearts_agents.evaluation.matches.schedule import play_matches
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds, mean_and_ci95
from hearts_agents.evaluation.stats.measures import bounds_of, by_deal, margin_sums
from hearts_agents.evaluation.stats.standings import fit_ratings
from hearts_env import Rules

SIZES = (2, 3, 5, 10, 20, 50, 100, 300)
TRIALS = 3000  # A true 95% is then five standard errors above 93%.


@functools.cache
def played(agent, opponent, rules="standard", seating=None, episode="hand"):
    deals = Deals.checked(Rules.preset(rules), episode, seating, 0, 3000 if episode == "hand" else 600)
    match = Match.of(load_named(agent), load_named(opponent), deals)
    play_matches(ledger := Ledger([match]), threads=1)
    return ledger.finished()[match].tally, deals


def samples(population, size, trials=TRIALS):
    return np.random.default_rng(size).integers(population, size=(trials, size))


def coverage(sums, counts, bounds):
    """By size: that of our interval, and that of Student's."""
    truth, ours, students = sums.sum() / counts.sum(), [], []
    for size in SIZES:
        picks = samples(len(sums), size)
        means, ci95 = np.transpose([mean_and_ci95(sums[each], bounds, counts[each]) for each in picks])
        residuals = (sums[picks] - means[:, None] * counts[picks]) / counts[picks].mean(axis=1, keepdims=True)
        plain = stats.t.ppf(0.975, size - 1) * residuals.std(axis=1, ddof=1) / np.sqrt(size)
        assert ci95.min() > 0
        ours.append(np.mean(abs(means - truth) <= ci95))
        students.append(np.mean(abs(means - truth) <= plain))
    print(f"ours {np.round(ours, 3)}\nStudent's {np.round(students, 3)}")
    return np.array(ours), np.array(students)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("match", "alike"),
    [
        (("shooter", "heuristic"), True),
        (("shooter", "heuristic", "standard", "alone"), True),
        (("shooter", "heuristic", "partnership"), True),
        (("shooter", "heuristic", "spot"), True),
        (("heuristic", "ducker"), False),
        (("heuristic", "random"), False),
        (("shooter", "heuristic", "standard", None, "game"), False),
        (("shooter", "heuristic", "partnership", None, "game"), False),
        (("shooter", "heuristic", "spot", None, "game"), False),
    ],
)
def test_margins_are_covered_at_every_size(match, alike):
    tally, deals = played(*match)
    ours, students = coverage(margin_sums(tally, deals), tally.hands, bounds_of("margin", [tally], deals))
    assert ours.min() >= 0.93
    assert students.min() < 0.5 or not alike


@pytest.mark.slow
@pytest.mark.parametrize(
    "match",
    [
        ("heuristic", "random"),
        ("ducker", "heuristic", "standard", "alone"),
        ("shooter", "heuristic", "partnership", None),
    ],
)
def test_game_win_rates_are_covered_at_every_size(match):
    tally, deals = played(*match, episode="game")
    ours, students = coverage(by_deal("game_win_rate", tally, deals), np.ones(len(deals)), SHARES)
    assert ours.min() >= 0.93
    assert students.min() < 0.7


@pytest.mark.parametrize(("rare", "bounds"), [(1, SHARES), (26, Bounds(-26, 26))])
def test_a_score_that_is_all_or_nothing_is_covered_however_rare(rare, bounds):
    """Worked out exactly, with no sampling."""
    small = np.geomspace(1e-4, 0.5, 300)
    chances, least = np.concatenate([small, 1 - small]), 1
    for size in [*range(2, 101), 150, 200, 300, 500, 1000]:
        seen = np.arange(size + 1)[:, None]
        means, ci95 = np.transpose([mean_and_ci95(rare * row, bounds) for row in np.arange(size) < seen])
        held = abs(means[:, None] - rare * chances) <= ci95[:, None]
        least = min(least, (stats.binom.pmf(seen, size, chances) * held).sum(axis=0).min())
    print(least)
    assert least >= 0.935


@pytest.mark.slow
@pytest.mark.parametrize(("measure", "episode"), [("margin", "hand"), ("game_win_rate", "game")])
def test_ratings_and_their_gaps_are_covered(measure, episode):
    names, leads = ["heuristic", "shooter", "random"], {}
    for a, b in itertools.combinations(range(3), 2):
        tally, deals = played(names[a], names[b], episode=episode)
        leads[a, b] = by_deal(measure, tally, deals) - (0.5 if episode == "game" else 0)
        leads[b, a] = -leads[a, b]
    bounds = bounds_of(measure, [tally], deals)
    gap = -np.subtract(*fit_ratings(leads, bounds).ratings[:2])
    leads[0, 1], leads[1, 0] = leads[0, 1] + 1.5 * gap, leads[1, 0] - 1.5 * gap  # Now the first two are equals.
    truth = fit_ratings(leads, bounds).ratings
    assert truth[0] == pytest.approx(truth[1])
    for size in (3, 30, 300):
        picks = samples(len(deals), size, 2000)
        fits = [fit_ratings({pair: lead[each] for pair, lead in leads.items()}, bounds) for each in picks]
        held = np.mean([[*(abs(fit.ratings - truth) <= fit.ci95), not fit.told_apart[0, 1]] for fit in fits], axis=0)
        print(size, held)
        assert held.min() >= 0.93


@pytest.mark.parametrize("opponent", ["shooter", "ducker", "random"])
def test_hundreds_of_deals_get_students_interval(opponent):
    result = evaluate("heuristic", opponent, deals=500, threads=1).results[0]
    low, high = stats.ttest_1samp(result.deal_margins, 0).confidence_interval()
    assert 1 < result.ci95 / ((high - low) / 2) < 1.04


@pytest.mark.parametrize("amount", [{"deals": 3}, {"games": 2}])
def test_a_few_deals_give_no_verdict_on_agents_that_play_alike(amount):
    for seed in range(10):
        settings = {"rules": "partnership", "seed": seed, "threads": 1, **amount}
        found = tournament(["shooter", "heuristic"], cross_play=True, **settings)
        best, gap = found.standings[0], found.cross_play.gap
        assert (best.results[0].verdict, len(best.not_told_from)) == ("unclear", 1)
        assert min(best.ci95, gap.ci95, found.cross_play.self_play.ci95) > 0.1
        assert abs(gap.mean) < gap.ci95
        compared = compare({"a": "shooter", "b": "heuristic"}, **settings)
        assert min(each.ci95 for each in [*compared.scores, *compared.differences]) > 0.1
        assert 0.025 < compared.difference("a", "b", measure=compared.measures[0]).chance < 0.975
