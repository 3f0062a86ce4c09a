import hashlib

import numpy as np
import pytest

import hearts_agents
from hearts_agents.neural.expert import MODELS, shipped_model
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_env import Game, HeartsError, Rules
from hearts_env.rules import PRESETS


@pytest.mark.parametrize("preset", PRESETS)
def test_the_expert_beats_heuristic_in_every_preset(preset):
    (result,) = hearts_agents.evaluate("expert", "heuristic", rules=preset, deals=200, threads=1).results
    assert result.margin > result.ci95


@pytest.mark.parametrize("players", range(3, 11))
def test_the_expert_beats_heuristic_at_any_table(players):
    rules = draw_rules(np.random.default_rng([1, players]), {"players": players}, preset_share=0)
    (result,) = hearts_agents.evaluate("expert", "heuristic", rules=rules, deals=600, threads=1).results
    assert result.margin > 0


@pytest.mark.parametrize(
    "odd", [{"card_points": dict.fromkeys(range(52), 0)}, {"removed": range(1, 49), "pass_count": 1}]
)
def test_the_expert_plays_rules_unlike_any_that_it_trained_on(odd):
    game, expert = Game(Rules(**odd, max_hands=2), "game", seed=0), hearts_agents.load("expert")
    while not game.done:
        view = game.view(game.turn)
        assert expert.probabilities(view).sum() == pytest.approx(1)
        game.step(expert.act(view))


def test_expert_v1_refuses_rules_that_it_has_no_model_for():
    game = Game(Rules.preset("cancellation", players=9), seed=0)
    with pytest.raises(HeartsError, match="expert-v1 has no model for these rules; expert plays any"):
        hearts_agents.load("expert-v1").act(game.view(game.turn))


@pytest.mark.parametrize(
    ("folder", "digest"),
    [(MODELS, "995d115fd2bbc1eb"), (MODELS / "v2", "2c63f4b2342f700d"), (MODELS / "v3", "d41896e7a8a1afb4")],
)
def test_the_weights_of_each_version_are_pinned(folder, digest):
    """People publish against them. New weights get a new name: do not edit a digest."""
    weights = b"".join(path.read_bytes() for path in sorted(folder.glob("*.safetensors")))
    assert hashlib.sha256(weights).hexdigest()[:16] == digest


def test_a_loaded_expert_is_reported_by_its_version():
    names = ["expert", "expert-v1", "expert-v2", "expert-v3"]
    found = hearts_agents.evaluate("ducker", [hearts_agents.load(name) for name in names], deals=2)
    assert [result.opponent for result in found.results] == names


@pytest.mark.slow
def test_expert_is_v3_and_beats_v2():
    assert not hearts_agents.evaluate("expert", "expert-v3", deals=50, threads=1).results[0].deal_margins.any()
    (older,) = hearts_agents.evaluate("expert", "expert-v2", deals=2600, threads=1).results
    assert older.margin > older.ci95


@pytest.mark.parametrize("preset", ["three_player", "five_player", "omnibus", "black_maria", "cancellation"])
def test_v2_has_a_model_of_its_own_wherever_v1_has(preset):
    assert shipped_model(Rules.preset(preset), version=1).parent == MODELS
    assert shipped_model(Rules.preset(preset), version=2).parent == MODELS / "v2"


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in MODELS.rglob("*.safetensors")) < 25e6
