import numpy as np
import pytest

from hearts_agents.search.elimination import compare


def compared(margins, weights=None, prior=(0, 0, 0), chances=None, negligible=0):
    """How far each choice is behind, and which go on."""
    results = np.array([[margins]] if chances is None else [[margins], [chances]], float)
    _, behind, close = compare(
        results, np.array([weights or [1.0] * len(margins)]), np.array([prior], float), 1, 1.5, negligible
    )
    return behind[0].tolist(), close[0].tolist()


def test_only_a_choice_that_is_behind_by_more_than_its_noise_drops_out():
    assert compared([[0, -1, 9], [0, -1, -13], [0, -1, 2], [0, -1, -4]]) == ([0, 1, 1.5], [True, False, True])


def test_a_choice_that_can_gain_too_little_drops_out():
    margins = [[0, -0.3, -9], [0, 0.2, 8], [0, -0.2, -8], [0, 0.1, 7]]
    assert [compared(margins, negligible=least)[1][1] for least in (0, 0.3)] == [True, False]


def test_a_deal_counts_by_its_weight():
    for weight, leader in ((0.1, 0), (10, 2)):
        assert compared([[0, -1, -9], [0, -1, 3]], [1, weight])[0][leader] == 0


def test_one_deal_with_nearly_all_the_weight_drops_nothing():
    behind, close = compared([[0, 5, -5], [0, 0, 0], [0, 0, 0]], [1, 1e-20, 0])
    assert (behind[1], close) == (0, [True] * 3)


def test_the_prior_settles_choices_that_play_out_alike_at_once():
    assert compared([[1, 1, 1], [-7, -7, -7]], prior=(-0.2, -0.1, -3))[1] == [False, True, False]


def test_a_choice_that_has_dropped_out_never_leads():
    assert compared([[-5, -6, 0], [-5, -6, 0]], prior=(0, 0, -np.inf)) == ([0, 1, np.inf], [True, False, False])


def test_a_last_chance_of_winning_is_worth_more_points_than_one_in_a_close_game():
    for best, points in ((0.25, 1.6), (0.02, 15)):
        assert compared([[0, 0]], prior=(0, 0), chances=[[best - 0.02, best]])[0] == pytest.approx([points, 0])
