"""Many small experiments, each on a seed of its own, against the truth from one far larger."""

import pytest

from hearts_agents.evaluation import evaluate, tournament
from hearts_env import Rules

TRIALS = 400  # A true 95% then falls between 92% and 98% in all but one run of 200.


def coverage(intervals, truth):
    return sum(abs(value - truth) <= ci95 for value, ci95 in intervals) / len(intervals)


def figures(found):
    """Every interval that a tournament reports, by name."""
    ratings = {own.name: (own.rating, own.ci95) for own in found.standings}
    margins = {(own.name, r.opponent): (r.margin, r.ci95) for own in found.standings for r in own.results}
    return ratings | margins


def test_margins_and_ratings_cover_the_truth_95_times_in_100():
    agents = ["heuristic", "ducker", "random"]
    truth = figures(tournament(agents, deals=5000, seed=TRIALS, threads=1))
    trials = [figures(tournament(agents, deals=20, seed=seed, threads=1)) for seed in range(TRIALS)]
    covered = {name: coverage([trial[name] for trial in trials], value) for name, (value, _) in truth.items()}
    print(covered)
    assert covered == pytest.approx(dict.fromkeys(truth, 0.95), abs=0.035)
    assert sum(covered.values()) / len(covered) == pytest.approx(0.95, abs=0.02)


def test_equals_are_told_apart_5_times_in_100():
    trials = [tournament(["random", "random"], deals=12, seed=seed, threads=1) for seed in range(TRIALS)]
    told_apart = sum(not trial.standings[0].not_told_from for trial in trials) / TRIALS
    print(told_apart)
    assert told_apart == pytest.approx(0.05, abs=0.03)


def test_whole_games_cover_the_truth_95_times_in_100():
    def result(games, seed):
        return evaluate("heuristic", "ducker", rules=Rules(target_score=18), games=games, seed=seed, threads=1).results[
            0
        ]

    truth, trials = result(2000, TRIALS), [result(12, seed) for seed in range(TRIALS)]
    margins = coverage([(trial.margin, trial.ci95) for trial in trials], truth.margin)
    wins = coverage([(trial.game_win_rate, trial.game_win_ci95) for trial in trials], truth.game_win_rate)
    print(margins, wins)
    assert (margins, wins) == pytest.approx((0.95, 0.95), abs=0.035)
