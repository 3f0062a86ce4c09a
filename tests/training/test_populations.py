"""Leagues of whole line-ups, and shares that change during a run."""

import numpy as np
import pytest
import torch

import hearts_agents
from hearts_agents.cli import main
from hearts_agents.seating.lineup import CALLER
from hearts_agents.training.rollout.league import League
from hearts_agents.training.settings.config import checked_config
from hearts_env import HeartsError
from training_kit import flags, same_weights, train

LINEUPS = {("learner", "ducker", "ducker"): 3, ("learner", "learner", "random"): 1}


def test_whole_line_ups_are_drawn_by_their_shares():
    league = League(checked_config({"rules": "mini", "lineups": {",".join(k): v for k, v in LINEUPS.items()}}), None)
    seatings, counts = np.unique(league.draw_seating(np.random.default_rng(0), 40_000), axis=0, return_counts=True)
    assert seatings.tolist() == [[CALLER, CALLER, 1], [CALLER, 0, 0]]
    assert counts / 40_000 == pytest.approx([0.25, 0.75], abs=0.01)


def test_the_learner_leads_as_often_as_any_and_its_margin_with_each_line_up_is_reported(tmp_path):
    seen = {}

    class Spy(hearts_agents.PPO):
        def before_updates(self, rollout):
            seen["played"] = rollout.played

        def after_updates(self, metrics):
            seen.update(metrics)

    lineups = {"learner, ducker, ducker": 1, "learner,random,random": 0}
    train(tmp_path / "run", rules="mini", algorithm=Spy, lineups=lineups, hands=2000, batch_hands=2000)
    assert (seen["played"].seats[:, 0] == 0).mean() == pytest.approx(1 / 3, abs=0.05)
    assert seen["league/learner, ducker, ducker"] == pytest.approx(seen["played"].margins[:, 0].mean(), abs=1e-4)
    assert "league/learner,random,random" not in seen


class Switching(hearts_agents.PPO):
    def after_updates(self, metrics):
        if "league/ducker" in metrics and self.progress > 0.2:
            self.league_shares.update(ducker=np.float32(0), random=torch.tensor(1.0))


def switching(hands, metrics, league_shares):
    if hands == 64:
        return {"ducker": 0, "random": 1}
    return None


@pytest.mark.parametrize("threads", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("by", ["algorithm", "callback"])
def test_shares_change_during_a_run_and_resume(by, threads, tmp_path):
    settings = {"rules": "mini", "exploit": {"ducker": 1, "random": 0}, "hands": 128, "threads": threads}
    settings |= {"algorithm": Switching} if by == "algorithm" else {"callback": switching}
    straight = train(tmp_path / "straight", **settings)
    curves = hearts_agents.read_curves(straight)
    met = [curves["hands"][curves["name"] == f"league/{name}"].tolist() for name in ("ducker", "random")]
    assert met == [[32, 64], [96, 128]]

    def crashing(hands, metrics, league_shares):
        league_shares.update(settings.get("callback", lambda *_: None)(hands, metrics, league_shares) or {})
        if hands == 96:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "run", **settings | {"callback": crashing}, evaluations=2, evaluation_deals=2)
    assert same_weights(train(tmp_path / "run", **settings, resume=True), straight)


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({"expert": 1}, "'expert' cannot come or go; it has 'ducker'"),
        ({"ducker": 0}, "all zero"),
        ({"ducker": float("nan")}, "share of ducker must be a number"),
    ],
)
def test_wrong_shares_are_named_and_never_saved(shares, message, tmp_path):
    settings = {"rules": "mini", "exploit": "ducker", "hands": 64}
    with pytest.raises(HeartsError, match=message):
        train(tmp_path / "run", **settings, callback=lambda hands, _, league_shares: league_shares.update(shares))
    assert same_weights(train(tmp_path / "run", **settings, resume=True), train(tmp_path / "straight", **settings))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lineups": {"learner,ducker": 1}}, "needs 3 agents"),
        ({"lineups": {"ducker,ducker,ducker": 1}}, "one of them learner"),
        ({"lineups": {"learner,ducker,duckr": 1}}, "did you mean 'ducker'"),
        ({"lineups": {"learner,ducker,ducker": 0}}, "all zero"),
        ({"lineups": ["learner", "ducker", "ducker"]}, "a table of line-ups"),
        ({"lineups": {("learner", "ducker", hearts_agents.load("random")): 1}}, "names and paths"),
        ({"lineups": LINEUPS, "exploit": "ducker"}, "leave out exploit"),
        ({"lineups": LINEUPS, "opponents": {"ducker": 1}}, "can have no effect"),
    ],
)
def test_a_wrong_line_up_is_refused(settings, message, tmp_path):
    with pytest.raises(HeartsError, match=message):
        train(tmp_path / "run", rules="mini", hands=8, **settings)


def test_line_ups_on_the_command_line_and_from_the_runs_own_config(tmp_path):
    words = flags(
        rules="mini", hands=32, out=tmp_path / "run", lineups=["learner,ducker,ducker=3", "learner,learner,random"]
    )
    assert main(["train", *words]) == 0
    again = hearts_agents.train(tmp_path / "run" / "config.toml", out=tmp_path / "again", quiet=True)
    assert same_weights(again, tmp_path / "run")
    assert same_weights(again, train(tmp_path / "python", rules="mini", hands=32, lineups=LINEUPS))
