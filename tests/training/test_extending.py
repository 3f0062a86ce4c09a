"""A user's reward, network and callback, a longer run, and the manual's recipes."""

import re
import tomllib
from pathlib import Path

import numpy as np
import optuna
import pytest
import torch
from torch import nn

import hearts_agents
from hearts_agents.neural import storage
from hearts_agents.neural.checkpoint import load_checkpoint
from hearts_agents.training.settings.config import ALGORITHMS
from hearts_env import BatchEnv, HeartsError
from training_kit import OWN_NETWORK, ROOT, SHORT, TINY, same_weights, tiny

QUIET = TINY | {"quiet": True}


def curve(run, name):
    curves = hearts_agents.read_curves(run)
    return curves["value"][curves["name"] == name]


def test_a_users_reward_equals_the_built_in_one_that_it_restates(tmp_path):
    def run(name, reward, **more):
        return hearts_agents.train(**QUIET, hands=64, reward=reward, out=tmp_path / name, **more)

    margin, trick = run("margin", "margin"), run("trick", "trick", gamma=0.9)
    assert same_weights(margin, run("by_hand", lambda hands: hands.margins))
    assert same_weights(trick, run("by_move", lambda hands: hands.trick_rewards, gamma=0.9))
    assert same_weights(run("points", "points"), run("scores", lambda hands: -hands.scores))
    assert not same_weights(trick, run("undiscounted", "trick"))
    batch = BatchEnv(2, seed=0)
    batch.reset()
    assert hearts_agents.BatchAgent(margin).values(batch).shape == (2,)
    with pytest.raises(HeartsError, match="no critic that is known to have learned the margin"):
        hearts_agents.BatchAgent(trick).values(batch)


class Centralised(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.actor, self.critic = nn.Linear(layout.size, 54), nn.Linear(layout.state_size, 1)
        self.queen = nn.Linear(layout.size, 1)
        self.place = layout.slices["hidden_hands"].start + 49

    def forward(self, observations, masks, states=None):
        assert masks.dtype == torch.bool
        assert states is not None or not self.training
        return self.actor(observations), observations[:, 0] if states is None else self.critic(states)

    def auxiliary_loss(self, observations, states):
        return nn.functional.binary_cross_entropy_with_logits(self.queen(observations)[:, 0], states[:, self.place])


@pytest.mark.slow
@pytest.mark.parametrize("observation", ["compact", "features"])
def test_a_users_network_gets_masks_and_states_and_adds_its_own_loss(observation, tmp_path):
    settings = SHORT | {"threads": 2, "network": Centralised, "observation": observation}
    run = hearts_agents.train(**settings, hands=640, out=tmp_path / "run")
    losses = curve(run, "loss/auxiliary")
    assert losses[-8:].mean() < 0.9 * losses[0]
    assert hearts_agents.evaluate(run, "random", deals=2, network=Centralised).results[0].hands == 12


@pytest.mark.parametrize(
    ("forward", "options", "message"),
    [
        (lambda self, seen, masks, states: None, {}, "gets no states in play, so give it states=None"),
        (
            lambda self, seen, mask, state=None: (self.actor(seen), self.critic(state)),
            {},
            r"no states, as in play, raised.*line \d",
        ),
        (lambda self, seen: self.critic(seen), {}, r"given 'summary' observations of \[2, 481\], raised RuntimeError"),
        (lambda self, seen: self.actor(seen), {}, r"it returned \[2, 54\]$"),
        (Centralised.forward, {"layot": 1}, "no option 'layot'; did you mean 'layout'"),
    ],
)
def test_a_networks_mistakes_are_named(forward, options, message, tmp_path):
    mine = type("Mine", (Centralised,), {"forward": forward})
    with pytest.raises(HeartsError, match=message):
        hearts_agents.train(**SHORT, network=mine, network_options=options, hands=8, out=tmp_path / "run")


def test_several_own_networks_and_sampled_opponents_meet_in_a_league_that_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(OWN_NETWORK)
    hearts_agents.train(**SHORT, network="mine.py:Net", hands=8, out="plain")
    hearts_agents.train(**SHORT, network=[Centralised, "mine.py:Net"], opponents={"plain": 0.3}, hands=8, out="central")
    assert isinstance(load_checkpoint(Path("central"), Centralised)[1].module, Centralised)
    networks = ["hearts_agents:CardNetwork", "mine.py:Net", Centralised]
    settings = QUIET | {"network": networks, "opponents": {"plain": 0.3, "sampled@2+central": 0.3}, "hands": 96}
    hearts_agents.train(**settings, out="straight")
    hearts_agents.train(**settings, out="run", callback=lambda *_: True)
    Path("central").rename("gone")
    hearts_agents.train(out="run", resume=True, network=networks, quiet=True)
    assert same_weights("run", "straight")


def test_an_exploiter_plays_against_sampled_play(tmp_path):
    settings = {"hands": 16, "threads": 1, "evaluations": 1, "evaluation_deals": 2, "quiet": True}
    run = hearts_agents.train("exploit", exploit="sampled@0.5+expert", **settings, out=tmp_path / "run")
    assert len(curve(run, "margin/sampled@0.5+expert")) == 1
    assert tomllib.loads((run / "config.toml").read_text())["width"] == 112  # It starts from the expert's weights.


@pytest.mark.parametrize(("sizes", "said"), [({}, False), ({"width": 8}, True)])
def test_an_exploiter_says_if_it_cannot_start_from_its_target(sizes, said, tmp_path, capfd):
    hearts_agents.train("exploit", **SHORT, **sizes, hands=8, out=tmp_path / "run")
    assert ("from random weights" in capfd.readouterr().err) == said


@pytest.mark.parametrize("raising", [False, True])
def test_optuna_prunes_a_hopeless_trial(raising, tmp_path):
    def objective(trial):
        def report(hands, metrics):
            if "margin/random" in metrics:
                trial.report(metrics["margin/random"], hands)
                if raising and trial.should_prune():
                    raise optuna.TrialPruned
                return trial.should_prune()

        settings = {"hands": 384, "evaluations": 3, "evaluation_deals": 30, "baselines": ["random"]}
        sign = trial.suggest_categorical("sign", [1, -1])
        out = tmp_path / str(trial.number)
        hearts_agents.train(**QUIET | settings, reward=lambda hands: sign * hands.margins, out=out, callback=report)
        if trial.should_prune():
            raise optuna.TrialPruned
        return curve(out, "margin/random")[-1]

    study = optuna.create_study(direction="maximize", pruner=optuna.pruners.MedianPruner(n_startup_trials=1))
    for sign in (1, -1):
        study.enqueue_trial({"sign": sign})
    study.optimize(objective, n_trials=2)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED"]
    assert [load_checkpoint(tmp_path / name)[0].hands < 384 for name in "01"] == [False, True]
    assert set(hearts_agents.read_curves(tmp_path / "[01]")["run"]) == {str(tmp_path / name) for name in "01"}


def test_a_callback_that_fails_is_named_and_the_run_is_saved(tmp_path):
    def watch(hands, metrics):
        return metrics["nope"]

    with pytest.raises(HeartsError, match=r"the callback .*:watch raised KeyError: 'nope'"):
        hearts_agents.train(**QUIET, hands=96, out=tmp_path / "run", callback=watch)
    assert load_checkpoint(tmp_path / "run")[0].hands == 32
    with pytest.raises(HeartsError, match="is no run folder with curves"):
        hearts_agents.read_curves(tmp_path / "nope")


def test_a_finished_run_is_extended_with_its_optimiser(tmp_path):
    run = hearts_agents.train(**QUIET, hands=64, out=tmp_path / "run")
    steps = storage.read_json_header(run / "resume.safetensors")["steps"]
    with pytest.raises(HeartsError, match="was begun with hands = 64, not 32"):
        hearts_agents.train(out=run, resume=True, hands=32)
    hearts_agents.train(out=run, resume=True, hands=128, quiet=True, callback=lambda *_: True)
    hearts_agents.train(out=run, resume=True, quiet=True)  # The new length is the run's own.
    assert load_checkpoint(run)[0].hands == 128
    assert storage.read_tensors(run / "resume.safetensors")["optimizer/value.bias/step"] > steps + 2
    assert curve(run, "schedule/learning_rate") == pytest.approx(6e-3 * np.array([1, 0.5, 0.5, 0.25]))


def test_a_run_of_whole_games_plots_its_win_rate(tmp_path):
    settings = QUIET | {"evaluations": 2, "evaluation_deals": 8, "baselines": ["heuristic"]}
    rates = curve(
        hearts_agents.train("whole_games", **settings, hands=64, out=tmp_path / "run"), "game_win_rate/heuristic"
    )
    assert len(rates) == 2
    assert (rates < 0.4).all()


RECIPES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("recipe", RECIPES, ids=range(len(RECIPES)))
def test_the_manuals_recipes_run(recipe, tmp_path, monkeypatch):
    """Each by itself, with its training and evaluation cut short."""
    done, train, evaluate = [], hearts_agents.train, hearts_agents.evaluate

    short = {"hands": 64, "evaluations": 1, "evaluation_deals": 2}

    def short_train(*config, minutes=None, **settings):
        done.append(train(*config, **tiny(**settings | short)))
        return done[-1]

    def short_evaluate(*agents, **settings):
        done.append(evaluate(*agents, **settings | {"deals": 1}))
        return done[-1]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hearts_agents, "train", short_train)
    monkeypatch.setattr(hearts_agents, "evaluate", short_evaluate)
    exec(recipe, {"__name__": "recipe"})
    assert done
    assert len(recipe.splitlines()) < 40


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_manuals_network_and_reward_work_with_every_algorithm(algorithm, tmp_path):
    names = {"__name__": "recipe"}
    for recipe in RECIPES[1:3]:
        exec(recipe.partition("run = ")[0], names)
    own = {"network": names["Net"], "network_options": {"hidden": 16}, "reward": names["moon_bonus"]}
    own |= {"reward": "margin", "epochs": 1} if algorithm == "expert_iteration" else {}
    run = hearts_agents.train(**SHORT, **own, algorithm=algorithm, hands=64, out=tmp_path / "run")
    assert load_checkpoint(run, names["Net"])[1].has_value
