import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hearts_agents
from hearts_agents.cli import main
from hearts_agents.neural.checkpoint import load_checkpoint, read_header, run_checkpoints
from hearts_agents.search.winning import win_probabilities
from hearts_agents.training.settings.config_file import BUILT_IN_FOLDER, read_config
from hearts_agents.training.soap import SOAP
from hearts_env import Game, HeartsError, Rules
from hearts_env.rules import PRESETS
from training_kit import OWN_NETWORK, SHORT, TINY, flags, same_weights


def test_a_short_run_learns_and_leaves_curves(tmp_path):
    settings = {"width": 32, "card_width": 32, "batch_hands": 128, "learning_rate": 0.01}
    untrained = hearts_agents.train(**TINY | settings | {"hands": 1, "out": tmp_path / "untrained"})
    settings |= {"hands": 1500, "evaluations": 2, "baselines": ["random"]}
    run = hearts_agents.train(**TINY | settings, out=tmp_path / "run")
    for result in hearts_agents.evaluate(run, ["random", untrained], deals=100).results:
        assert result.margin - result.ci95 > 2
    tags = set(EventAccumulator(str(run / "tensorboard")).Reload().Tags()["scalars"])
    wanted = {"loss/policy", "loss/value", "policy/entropy", "policy/kl", "speed/decisions_per_second"}
    assert wanted | {"play/moon_rate", "margin/random", "time/play"} <= tags


@pytest.mark.slow
@pytest.mark.parametrize("config", sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.toml")))
def test_every_built_in_config_trains_an_agent_that_plays_whole_games(config, tmp_path):
    own = read_config(BUILT_IN_FOLDER / f"{config}.toml")
    settings = SHORT if own.keys() & {"init", "exploit"} else TINY
    snapshots = {} if "exploit" in own or own.get("snapshot_share") == 0 else {"snapshot_hands": 20}
    if own.get("init", "").startswith("runs/"):  # A later stage.
        with pytest.raises(HeartsError, match=own["init"]):
            hearts_agents.train(config, out=tmp_path / "refused")
        first = hearts_agents.train(**TINY, random_rules=own.get("random_rules", 0), hands=8, out=tmp_path / "first")
        settings = settings | {"init": first}
    run = hearts_agents.train(config, **settings, **snapshots, hands=70, out=tmp_path / "run")
    header = read_header(run_checkpoints(run)[-1])
    assert header.hands == 70
    assert header.rules == Rules.preset(config if config in PRESETS else "standard")
    assert hearts_agents.evaluate(run, "random", games=2, threads=1).results[0].games > 0


def test_the_command_ends_with_a_table(tmp_path, capfd):
    assert main(["train", *flags(hands=40, out=tmp_path / "run", final_deals=4)]) == 0
    table = capfd.readouterr().out
    assert all(word in table for word in ("margin", "random", "ducker", "heuristic"))


def test_a_run_of_whole_games_is_judged_by_games_won(tmp_path, capfd):
    settings = {"episode": "game", "evaluations": 1, "evaluation_deals": 2, "final_deals": 12, "baselines": "random"}
    assert main(["train", *flags(hands=40, out=tmp_path / "run", **settings)]) == 0
    table, progress = capfd.readouterr()
    assert "3 duplicate games" in table
    assert "games won against  random" in progress


def test_the_seed_decides_the_weights(tmp_path):
    runs = [
        hearts_agents.train(**TINY | {"threads": 2}, hands=64, seed=seed, out=tmp_path / str(place))
        for place, seed in enumerate([1, 1, 2])
    ]
    assert same_weights(runs[0], runs[1])
    assert not same_weights(runs[0], runs[2])


def test_init_starts_from_the_checkpoint_and_takes_its_shape_and_rules(tmp_path):
    rules = Rules.preset("omnibus", target_score=50)
    first = hearts_agents.train(**TINY, rules=rules, hands=64, out=tmp_path / "first")
    tuned = hearts_agents.train(init=first, hands=8, learning_rate=1e-9, seed=5, evaluations=0, out=tmp_path / "tuned")
    (_, before), (header, after) = load_checkpoint(first), load_checkpoint(tuned)
    assert header.rules == rules
    torch.testing.assert_close(after.state_dict(), before.state_dict(), atol=1e-6, rtol=0)
    with pytest.raises(HeartsError, match=r"width is 16, but .* was built with 8"):
        hearts_agents.train(init=first, width=16, out=tmp_path / "refused")
    with pytest.raises(HeartsError, match="width is 192, but expert-v3 was built with 112"):
        hearts_agents.train(init="expert", width=192, out=tmp_path / "refused")
    with pytest.raises(HeartsError, match="trained for 4 players"):
        hearts_agents.train(init=first, rules="five_player", out=tmp_path / "refused")
    assert not (tmp_path / "refused").exists()


def test_only_a_policy_trained_on_whole_games_reads_the_totals(tmp_path):
    small = TINY | {"width": 32, "card_width": 32}
    hands = hearts_agents.train(**small, hands=200, out=tmp_path / "hands")
    games = hearts_agents.train("whole_games", **small, init=hands, hands=200, out=tmp_path / "games")
    views = [Game("standard", "game", 0, totals=totals).view(0) for totals in ([0, 0, 0, 0], [90, 10, 50, 99])]
    assert np.array_equal(*map(hearts_agents.load(hands).probabilities, views))
    assert not np.array_equal(*map(hearts_agents.load(games).probabilities, views))
    assert not load_checkpoint(hands)[1].reader.table.weight[:, :15].any()


def test_win_probabilities_follow_the_totals():
    level, ahead, ending = win_probabilities(
        Rules(),
        np.array([[26, 0, 0, 0]]),
        np.array([[0, 0, 0, 0], [0, 60, 60, 60], [99, 99, 99, 98]]),
        seeds=1,
        trials=4000,
    )
    assert level == pytest.approx([0.25] * 4, abs=0.07)
    assert ahead[0] > 0.8
    assert ending == pytest.approx([1 / 12, 1 / 12, 1 / 12, 3 / 4], abs=0.07)


@pytest.mark.parametrize("observation", ["summary", "history"])
def test_a_users_own_network_trains_and_loads_only_when_named(observation, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_NETWORK)
    network = f"{tmp_path}/mine.py:Net"
    options = {"network": network, "network_options": {"hidden": 5}, "observation": observation}
    run = hearts_agents.train(**SHORT, **options, hands=64, out=tmp_path / "run")
    assert hearts_agents.load_network(run, network=network).body.out_features == 5
    assert hearts_agents.evaluate(run, "random", deals=2, network=network).results[0].hands == 12
    with pytest.raises(HeartsError, match="name it with --network"):
        hearts_agents.load(run)
    with pytest.raises(HeartsError, match=r"must return logits \[batch, 54\]"):
        hearts_agents.train(**SHORT, network=f"{tmp_path}/mine.py:Misshapen", out=tmp_path / "refused")


def test_without_rotation_the_optimiser_is_adam():
    torch.manual_seed(0)
    ours = torch.randn(4, 3)
    theirs = ours.clone().requires_grad_()
    soap, adam = SOAP([ours], 0.1, {ours}), torch.optim.AdamW([theirs], 0.01, (0.9, 0.99), weight_decay=0.1)
    for _ in range(19):
        ours.grad = theirs.grad = torch.randn(4, 3)
        soap.step({ours: ours.grad}, 0.01)
        adam.step()
    torch.testing.assert_close(ours, theirs.detach())


@pytest.mark.parametrize("shape", [(4, 16), (1100, 16), (4, 2, 8)])
def test_rotation_solves_a_correlated_problem_sooner(shape):
    """One side may be too long to rotate, and a convolution's weights have more than two."""
    torch.manual_seed(0)
    inputs = torch.randn(256, 1) + 0.1 * torch.randn(256, 16)
    targets, errors = inputs @ torch.randn(16, shape[0]), {}
    for rotate in (False, True):
        weights = torch.zeros(shape)
        soap = SOAP([weights], unrotated=set() if rotate else {weights})
        for _ in range(199):
            weights.grad = ((inputs @ weights.flatten(1).T - targets).T @ inputs / 256).view(shape)
            soap.step({weights: weights.grad}, 0.05)
        errors[rotate] = (inputs @ weights.flatten(1).T - targets).square().mean()
    assert errors[True] < errors[False] / 2


def test_steps_too_small_for_half_precision_still_add_up():
    weights = torch.ones(3, dtype=torch.bfloat16)
    soap = SOAP([weights])
    for _ in range(200):
        soap.step({weights: torch.ones_like(weights)}, 1e-3)
    assert weights.tolist() == pytest.approx([0.8] * 3, abs=0.005)
