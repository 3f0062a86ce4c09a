import numpy as np
import pytest

import hearts_agents
from analysis.test_house_rules import EVERYTHING, THREE_PAIRS, margin
from hearts_agents.cli import main
from hearts_agents.training.rollout.hands import Variant
from hearts_agents.training.rollout.rewards import PlayedHands
from training_kit import TINY, flags


def rollouts(tmp_path, **settings):
    seen = []

    class Spy(hearts_agents.PPO):
        def before_updates(self, rollout):
            seen.append(rollout.hands)

    return hearts_agents.train(**TINY | settings, algorithm=Spy, out=tmp_path / "run", quiet=True), seen


@pytest.mark.parametrize("rules", [THREE_PAIRS, EVERYTHING])
def test_each_seat_learns_from_its_teams_margin(tmp_path, rules):
    _, (hands,) = rollouts(tmp_path, rules=rules, hands=32)
    played = PlayedHands(Variant(rules, "hand"), hands)
    rows, moves = np.nonzero(hands.choices >= 0)
    due = [margin(rules, played.scores[row], seat) for row, seat in zip(rows, played.seats[rows, moves], strict=True)]
    assert np.ptp(due) > 20
    assert hands.returns[rows, moves] * rules.moon_points / 2 == pytest.approx(due, abs=1e-3)


def test_whole_games_are_learned_under_every_house_rule_at_once(tmp_path):
    run, seen = rollouts(tmp_path, rules=EVERYTHING, episode="game", reward="win", mixed_teams=0.5, hands=128)
    totals, partners = seen[-1].totals, [EVERYTHING.team_of(seat)[0] for seat in range(EVERYTHING.players)]
    assert totals.any()
    assert (totals == totals[:, partners]).all()
    found = hearts_agents.evaluate(run, "random", games=2)
    assert (found.rules, found.seating, found.results[0].games) == (EVERYTHING, "teams", 4)


def test_an_exploiter_is_measured_as_a_team(tmp_path, capfd):
    settings = flags(
        rules="partnership", exploit="ducker", hands=32, final_deals=5, evaluations=1, out=tmp_path / "run"
    )
    assert main(["train", "exploit", *settings]) == 0
    assert "partnership rules, a team of 2 against another, 5 duplicate deals" in capfd.readouterr().out
