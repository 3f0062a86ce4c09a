import hashlib

import pytest

import hearts_agents
from hearts_agents.expert import MODELS
from hearts_env import Game, HeartsError, Rules
from hearts_env.rules import PRESETS


@pytest.mark.parametrize("preset", PRESETS)
def test_the_expert_beats_heuristic_in_every_preset(preset):
    (result,) = hearts_agents.evaluate("expert", "heuristic", rules=preset, deals=200, threads=1).results
    assert result.margin > result.ci95


def test_asking_for_an_expert_that_is_not_shipped_says_how_to_train_one():
    game = Game(Rules.preset("cancellation", players=9), seed=0)
    with pytest.raises(HeartsError, match="train one with `hearts train"):
        hearts_agents.load("expert").act(game.view(game.turn))


def test_the_weights_of_expert_v1_are_pinned_and_small():
    """People publish against it. New weights get a new name: do not edit the digest."""
    weights = b"".join(path.read_bytes() for path in sorted(MODELS.glob("*.safetensors")))
    assert hashlib.sha256(weights).hexdigest()[:16] == "995d115fd2bbc1eb"
    assert len(weights) < 15e6
