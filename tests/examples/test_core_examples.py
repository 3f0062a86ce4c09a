"""The examples that need no other library."""

import ast
import functools
import importlib
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import hearts_agents
import hearts_env
from adapters.seat_helpers import margin
from hearts_agents import BatchAgent, CardNetwork
from hearts_env import BatchEnv, Game, HeartsError, Rules
from hearts_env.records import read_games

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


def result(agent, against, deals):
    return hearts_agents.evaluate(agent, [against], deals=deals, threads=1).results[0]


@pytest.mark.parametrize("name", ["batch_ppo", "maskable_ppo", "determinized_search", "behaviour_cloning"])
def test_only_public_names_are_imported(name):
    source = (EXAMPLES / f"{name}.py").read_text(encoding="utf-8")
    used = set(re.findall(r"\b(hearts_env|hearts_agents)\.(\w+)", source))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hearts_"):
            used |= {(node.module, alias.name) for alias in node.names}
    assert used
    assert used <= {(package.__name__, each) for package in (hearts_env, hearts_agents) for each in package.__all__}


def test_batch_ppo_credits_each_choice_with_its_seats_margin(monkeypatch, tmp_path):
    example, record = importlib.import_module("batch_ppo"), tmp_path / "games.jsonl"
    monkeypatch.setattr(example, "GAE_LAMBDA", 1.0)  # So that a return is the plain sum of the seat's rewards.
    batch = BatchEnv(6, observation="features", seed=0, restart=False, record=record)
    rollout = example.collect(CardNetwork(), batch)

    expected = {}  # By observation, from the saved games, which are replayed through the rules.
    for saved in read_games(record):
        for game, action in saved.moves():
            if len(hearts_env.action_groups(view := game.view(game.turn))) > 1:
                expected[hearts_env.encode(view, "features").tobytes()] = action, margin(saved, view.seat)
    stored = [expected.pop(row.tobytes()) for row in rollout["states"][:, : batch.layout.size].numpy()]
    assert not expected
    assert rollout["actions"].tolist() == [action for action, _ in stored]
    assert rollout["returns"].numpy() * example.REWARD_SCALE == pytest.approx([paid for _, paid in stored], abs=1e-3)


@pytest.mark.slow
def test_batch_ppo_learns_and_saves_an_agent(monkeypatch, tmp_path):
    example, path = importlib.import_module("batch_ppo"), tmp_path / "new" / "model.safetensors"
    clock = type("Clock", (), {"monotonic": functools.partial(next, iter(range(100)))})  # A second to a rollout.
    monkeypatch.setattr(example, "time", clock)
    example.main(minutes=6 / 60, out=path)
    found = result(path, "random", 100)
    assert found.margin > 4  # An untrained network's is near 0.
    assert result(example.BatchPPOAgent(path), "random", 2).margin == result(path, "random", 2).margin


def test_batch_ppo_explains_the_weights_of_its_earlier_version_and_keeps_them(tmp_path):
    example, path = importlib.import_module("batch_ppo"), tmp_path / "old.safetensors"
    save_file({"trunk.0.weight": torch.zeros(256, 481), "actor.weight": torch.zeros(54, 256)}, path)
    before = path.read_bytes()
    for use in (example.BatchPPOAgent, lambda path: example.main(out=path)):
        with pytest.raises(HeartsError, match=r"old.safetensors.*the MLP of an earlier batch_ppo.py"):
            use(path)
    assert path.read_bytes() == before


@pytest.mark.slow
def test_the_search_is_an_agent_spec_and_beats_a_weak_policy():
    spec = f"{EXAMPLES / 'determinized_search.py'}:DeterminizedSearch"
    view = Game(seed=0).view(0)
    assert hearts_agents.load(spec, seed=0).act(view) in view.legal_actions
    found = result(importlib.import_module("determinized_search").DeterminizedSearch("ducker", 200, 0), "ducker", 40)
    assert found.margin > found.ci95


@pytest.mark.parametrize(("policy", "rules"), [("expert", "standard"), ("heuristic", "cancellation")])
def test_the_search_plays_other_policies_and_variants(policy, rules):
    search = importlib.import_module("determinized_search").DeterminizedSearch(policy, 8, seed=0)
    game = Game(Rules.preset(rules, max_hands=1), "game", seed=1)
    while not game.done:
        game.step(search.act(game.view(game.turn)))
    assert len(game.history) == 1


def test_a_clone_learns_from_its_teacher_and_is_an_init(tmp_path):
    path = tmp_path / "clone.safetensors"
    importlib.import_module("behaviour_cloning").main(decisions=40_000, out=path)
    batch, teacher = BatchEnv(500, seed=1), BatchAgent("expert")
    batch.reset()
    for _ in range(20):
        batch.step(teacher.act(batch))
    free = (batch.action_groups() == np.arange(54)).sum(axis=1) > 2  # So a guess would be right a third of the time.
    assert (BatchAgent(path).act(batch, free) == teacher.act(batch, free)).mean() > 0.5

    run = hearts_agents.train(init=path, hands=8, threads=1, evaluations=0, out=tmp_path / "run", quiet=True)
    assert (BatchAgent(run).act(batch, free) == BatchAgent(path).act(batch, free)).mean() > 0.8
