"""In whole games, the games won decide."""

import pickle

import numpy as np
import pytest

from evaluation.test_tournament import Page, printed
from hearts_agents import compare, evaluate, load
from hearts_agents.evaluation import tournament
from hearts_env import Rules

# At five players, shooter's moons cost it points and win it games.
RIVALS, SETTINGS = ["heuristic", "shooter"], {"rules": "five_player", "games": 1000, "threads": 1}


@pytest.fixture(scope="module")
def found():
    return tournament(RIVALS, **SETTINGS)


def test_an_agent_that_gives_up_points_to_win_games_beats_its_opponent():
    evaluation = evaluate("shooter", "heuristic", **SETTINGS)
    (result,) = evaluation.results
    assert result.margin < -result.ci95
    assert (result.verdict, result.to_dict()["verdict"], result.equal_game_win_rate) == ("beats", "beats", 0.2)
    assert f"{100 * result.game_win_ci95:.1f} beats {result.margin:+.2f}" in " ".join(printed(evaluation).split())


def test_it_is_rated_first_in_every_output(found):
    best, other = found.standings
    assert (best.name, best.not_told_from, found.to_dict()["measure"]) == ("shooter", [], "game_win_rate")
    assert best.results[0].margin < other.results[0].margin
    assert best.rating - other.rating == pytest.approx((best.game_win_rate - other.game_win_rate) / 2)
    assert [row.split(",")[0] for row in found.to_csv().splitlines()] == ["agent", "shooter", "heuristic"]
    for text in (printed(found), " ".join(Page(found.to_html()).texts)):
        assert f"{100 * best.rating:+.2f} ± {100 * best.ci95:.2f}" in text
        assert "an equal's 20%" in text
        assert text.index("Games won") < text.index("Margins")


def test_a_comparison_leads_with_the_games_won():
    text = printed(compare({name: name for name in RIVALS}, **SETTINGS))
    assert text.index("Games won") < text.index("shooter − heuristic") < text.index("Margins")


@pytest.mark.parametrize(
    ("settings", "equal"),
    [
        ({}, 1 / 2),
        ({"seating": "alone"}, 1 / 4),
        ({"rules": "three_player"}, 1 / 3),
        ({"rules": Rules(max_hands=1)}, 1 / 2),  # Many ties.
        ({"rules": "partnership", "partner": "ducker"}, 1 / 2),
        ({"rules": Rules(players=6, leftovers="first_trick", teams=(0, 1, 2, 2, 0, 1), max_hands=1)}, 1 / 3),
    ],
)
def test_an_equal_wins_its_share_in_every_seating(settings, equal):
    class Ducker:  # Under another name, so that the tie is measured and not known.
        act = staticmethod(load("ducker").act)

    (result,) = evaluate("ducker", Ducker(), games=8, **settings).results
    assert (result.game_win_rate, result.equal_game_win_rate) == pytest.approx((equal, equal))
    assert result.verdict == "unclear"


def test_cross_play_goes_by_the_games_won():
    crossed = tournament(["heuristic", "ducker"], rules="partnership", games=20, cross_play=True).cross_play
    won = np.array([[cell.result.game_win_rate for cell in row] for row in crossed.matrix])
    assert (crossed.self_play.mean, crossed.cross_play.mean) == pytest.approx((won.trace() / 2, won[0, 1]))
    assert [crossed.gap.mean, crossed.matrix[0][1].gap.mean] == pytest.approx([won.trace() / 2 - won[0, 1]] * 2)


def test_a_pickle_from_before_games_decided_keeps_its_ratings_in_points(found):
    old = pickle.loads(pickle.dumps(found))
    del vars(old)["measure"]
    for own in old.standings:
        del vars(own.results[0])["equal_game_win_rate"]
    assert old.standings[0].results[0].verdict == "loses"
    for text in (printed(old), old.to_html()):
        assert "Ratings are in points a hand" in text
        assert text.index("Margins") < text.index("Games won")


def test_no_interval_is_wider_than_all_that_is_possible():
    results = [evaluate("heuristic", "ducker", games=2, seed=seed).results[0] for seed in range(8)]
    assert all(0.4 < own.game_win_ci95 <= max(own.game_win_rate, 1 - own.game_win_rate) for own in results)
