"""A checkpoint plays what its algorithm learns: a policy's best choice, a mixed policy, or the highest action value."""

import numpy as np
import pytest

import hearts_agents
from hearts_agents.training.run.session import CURVE_SEED
from hearts_env import BatchEnv, HeartsError
from training_kit import train


@pytest.fixture
def batch():
    batch = BatchEnv(400, seed=0)
    batch.reset()
    return batch


def moves(spec, batch, seed=0):
    return hearts_agents.BatchAgent(spec, seed).act(batch)


@pytest.mark.parametrize("algorithm", ["mmd", "nfsp"])
def test_a_mixed_policy_is_drawn_from_in_play_and_in_the_curves(algorithm, batch, tmp_path):
    run = train(
        tmp_path / "run", algorithm=algorithm, hands=32, evaluations=1, evaluation_deals=9, baselines=["ducker"]
    )
    assert (moves(run, batch) == moves(f"sampled+{run}", batch)).all()
    assert np.mean(moves(run, batch) != moves(run, batch, seed=1)) > 0.5
    best = moves(f"greedy+{run}", batch)
    assert (best == moves(f"Greedy+sampled+{run}", batch, seed=1)).all()
    chances, groups = hearts_agents.BatchAgent(run).probabilities(batch), batch.action_groups()
    by_choice = np.einsum("ga,gac->gc", chances, groups[:, :, None] == np.arange(54))
    assert by_choice[range(400), best] == pytest.approx(by_choice.max(axis=1))
    curves = hearts_agents.read_curves(run)
    (result,) = hearts_agents.evaluate(run, "ducker", deals=9, seed=CURVE_SEED).results
    assert curves["value"][curves["name"] == "margin/ducker"] == pytest.approx([result.margin], abs=1e-4)


@pytest.mark.parametrize("algorithm", ["dqn", "dmc"])
def test_the_probabilities_of_action_values_are_their_play(algorithm, batch, tmp_path):
    run = train(tmp_path / "run", algorithm=algorithm, hands=8)
    assert (hearts_agents.BatchAgent(run).probabilities(batch) == np.eye(54)[moves(run, batch)]).all()
    assert (moves(f"sampled+{run}", batch) == moves(run, batch)).all()


class Leaning:
    def act(self, view):
        return view.legal_actions[0]

    def probabilities(self, view):
        chances = np.zeros(54)
        chances[view.legal_actions[0]] += 0.4
        chances[view.legal_actions[-1]] += 0.6
        return chances


def test_greedy_takes_any_spec(batch):
    for spec in ("expert", "heuristic"):
        assert (moves(f"greedy+sampled+{spec}", batch) == moves(spec, batch)).all()
    assert moves(f"greedy+{__file__}:Leaning", batch)[0] == batch.view(0).legal_actions[-1]
    with pytest.raises(HeartsError, match="greedy takes a policy and nothing else"):
        hearts_agents.load("greedy@2+expert")
