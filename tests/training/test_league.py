import numpy as np
import pytest

from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.checkpoint import Header
from hearts_agents.seating.lineup import CALLER
from hearts_agents.training.rollout.league import League
from hearts_agents.training.settings.config import checked_config
from hearts_env import HeartsError, Rules

POLICY = CardNetwork(width=2, depth=1, suit_width=2, card_width=2)


def after(hands):
    return Header(rules=Rules(), episode="hand", architecture={}, hands=hands)


def league(**settings):
    return League(checked_config(settings), None)


def test_seats_go_by_their_shares_and_every_table_has_a_learner():
    mixed = league(current_share=0.6, snapshot_share=0.3, opponents={"ducker": 0.1})
    mixed.add_snapshot(POLICY, after(0))
    seating = mixed.draw_seating(np.random.default_rng(0), 100_000)
    assert [(seating == index).mean() for index in (CALLER, 0, 1)] == pytest.approx([0.6, 0.1, 0.3], abs=0.01)
    assert (seating == CALLER).any(axis=1).all()


def test_an_exploiter_holds_exactly_one_seat():
    seating = league(exploit="heuristic").draw_seating(np.random.default_rng(0), 1000)
    assert ((seating == CALLER).sum(axis=1) == 1).all()
    assert ((seating == 0).sum(axis=1) == 3).all()


def test_a_snapshot_that_beats_the_learner_is_met_more_often_and_kept():
    pool = league(snapshot_share=0.5, opponents={}, snapshots=2, snapshot_hands=100)
    pool.add_snapshot(POLICY, after(100))
    pool.add_snapshot(POLICY, after(200))
    seating = np.tile([CALLER, CALLER, 0, 0], (1000, 1))
    first_wins, second_loses = np.tile([8, 8, 5, 5], (1000, 1)), np.tile([5, 5, 8, 8], (1000, 1))
    results = pool.results(0, seating, first_wins, Rules()) + pool.results(1, seating, second_loses, Rules())
    pool.update(results, POLICY, after(250))
    rng = np.random.default_rng(0)
    assert np.mean([pool.draw_opponents(rng)[1] == 0 for _ in range(200)]) > 0.85
    pool.update(np.zeros((2, 2)), POLICY, after(300))
    assert [snapshot.hands for snapshot in pool.snapshots] == [100, 300]


@pytest.mark.parametrize("teams", [[0, 1, 0, 1], [1, 1, 0, 0], [0, 1, 2, 2, 0, 1]])
def test_one_agent_fills_each_team_and_the_shares_hold(teams):
    changes = {"players": len(teams), "teams": teams, "leftovers": "first_trick"}
    mixed = league(rule_changes=changes, current_share=0.6, snapshot_share=0.3, opponents={"ducker": 0.1})
    mixed.add_snapshot(POLICY, after(0))
    seating = mixed.draw_seating(np.random.default_rng(0), 100_000)
    assert (seating == seating[:, [teams.index(team) for team in teams]]).all()
    assert [(seating == index).mean() for index in (CALLER, 0, 1)] == pytest.approx([0.6, 0.1, 0.3], abs=0.01)
    assert (seating == CALLER).any(axis=1).all()


def test_an_exploiter_holds_exactly_one_team():
    seating = league(rules="partnership", exploit="heuristic").draw_seating(np.random.default_rng(0), 100)
    assert set(map(tuple, seating)) == {(CALLER, 0, CALLER, 0), (0, CALLER, 0, CALLER)}


def test_mixed_teams_put_the_learner_beside_strangers_at_their_share_of_tables():
    strangers = league(rules="partnership", mixed_teams=0.3, current_share=0, snapshot_share=0, opponents={"ducker": 1})
    learners = (strangers.draw_seating(np.random.default_rng(0), 100_000) == CALLER).sum(axis=1)
    assert np.bincount(learners) / 100_000 == pytest.approx([0, 0.3, 0.7], abs=0.01)
    with pytest.raises(HeartsError, match="mixed_teams needs rules with teams"):
        league(mixed_teams=0.5)
    with pytest.raises(HeartsError, match="an exploiter fills a whole team"):
        league(rules="partnership", mixed_teams=0.5, exploit="ducker")
