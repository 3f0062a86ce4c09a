import numpy as np

from hearts_agents.search.elimination import SuccessiveElimination


def raced(worth, log_weights=None, prior_logits=(0, 0, 0)):
    race = SuccessiveElimination(np.array([10, 20, 30]), np.array(prior_logits, float))
    race.add(np.array(worth), np.zeros_like(worth), np.array(log_weights or [0] * len(worth)))
    return race


def test_only_a_choice_that_is_behind_by_more_than_its_noise_drops_out():
    race = raced([[0, -1, 9], [0, -1, -13], [0, -1, 2], [0, -1, -4]])
    assert (race.leader, race.actions.tolist()) == (10, [10, 30])


def test_a_later_round_adds_to_the_earlier_ones_by_its_weight():
    for log_weight, leader in ((-2, 10), (2, 30)):
        race = raced([[0, -1, 9], [0, -1, -13], [0, -1, 2], [0, -1, -4]])
        race.add(np.array([[0.0, 3], [0, 4]]), np.zeros((2, 2)), np.full(2, log_weight))
        assert race.leader == leader


def test_one_deal_with_nearly_all_the_weight_drops_nothing():
    race = raced([[0, 5, -5], [0, 0, 0], [0, 0, 0]], log_weights=[-900, -950, -2000])
    assert (race.leader, race.actions.tolist()) == (20, [10, 20, 30])


def test_the_head_start_settles_choices_that_play_out_alike_at_once():
    assert raced([[1, 1, 1], [-7, -7, -7]], prior_logits=(-0.2, -0.1, -3)).actions.tolist() == [20]


def test_chances_of_winning_count_the_same_in_every_round():
    """By itself the last deal looks like a lost game, where a chance is worth many more points."""
    race = SuccessiveElimination(np.array([10, 20]), np.zeros(2))
    race.add(np.zeros((4, 2)), np.array([[0.6, 0.3], [0.3, 0.5], [0.5, 0.5], [0.5, 0.5]]), np.zeros(4))
    race.add(np.zeros((1, 2)), np.array([[0, 0.02]]), np.zeros(1))
    assert (race.leader, len(race.actions)) == (10, 2)
