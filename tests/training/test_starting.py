"""What a run starts from: `init`, and settings that must all take effect."""

import shutil
import tomllib

import pytest
import torch

import hearts_agents
from gpu_checks import Plain
from hearts_agents import DQN, PPO, Algorithm
from hearts_agents.cli import main
from hearts_agents.neural.checkpoint import load_checkpoint
from hearts_env import HeartsError
from training_kit import SHORT, TINY, flags, same_weights, train

GAMES = {"episode": "game", "reward": "win", "margin_weight": 0.3, "endgame_share": 0.5}
ANY_RULES = {"random_rules": 0.5, "rules": "standard", "rule_changes": {"players": 7}}
HANDS = {"episode": "hand", "reward": "margin", "margin_weight": 0, "endgame_share": 0, "random_rules": 0}


def settings_of(run):
    return tomllib.loads((run / "config.toml").read_text())


def test_an_algorithms_copies_have_the_weights_of_init(tmp_path):
    first, targets = train(tmp_path / "first", hands=8, seed=1), []

    class Watching(DQN):
        def before_updates(self, rollout):
            super().before_updates(rollout)
            targets.append({name: each.clone() for name, each in self.target.state_dict().items()})

    train(tmp_path / "run", algorithm=Watching, init=first, hands=8)
    torch.testing.assert_close(targets[0], hearts_agents.load_network(first).state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("first", "given", "expected"),
    [
        (GAMES, {}, GAMES),
        (GAMES, {"reward": "points"}, GAMES | {"reward": "points", "margin_weight": 0}),
        (GAMES, {"episode": "hand"}, HANDS),
        (ANY_RULES, {}, HANDS | ANY_RULES),
        (ANY_RULES | GAMES, {}, ANY_RULES | GAMES),
        (ANY_RULES, {"rules": "spot"}, HANDS | {"rules": "spot"}),
        ({"algorithm": "dmc"}, {}, HANDS),
    ],
)
def test_init_goes_on_with_whole_games_and_random_rules_unless_they_are_changed(first, given, expected, tmp_path):
    run = train(tmp_path / "run", init=train(tmp_path / "first", **first, hands=8), **given, hands=8)
    assert settings_of(run).items() >= expected.items()


@pytest.mark.parametrize(
    ("config", "given", "learning_rate", "entropy"),
    [
        (None, {}, 3e-4, 0.01),
        ("casual", {}, 3e-4, 0.01),
        ("omnibus", {}, 3e-4, 0.01),
        ("any_rules", {}, 3e-4, 0.01),
        ("any_rules", {"reward": "points"}, 4e-3, 0.1),
        ("mmd", {}, 3e-4, 0.01),
        ("mmd", {"learning_rate": 6e-3}, 6e-3, 0.01),
        ("expert_polish", {}, 6e-4, 0.02),
        ("dqn", {}, 7e-3, 0.1),
        ("mini", {}, 6e-3, 0.1),
        (None, {"reward": "points"}, 6e-3, 0.1),
    ],
)
def test_an_expert_takes_small_steps_at_the_task_that_it_knows(config, given, learning_rate, entropy, tmp_path):
    run = hearts_agents.train(config, **SHORT, **given, init="expert", hands=8, out=tmp_path / "run", quiet=True)
    assert settings_of(run).items() >= {"learning_rate": learning_rate, "entropy": entropy}.items()


def test_a_run_is_fine_tuned_if_it_was_much_longer_or_was_fine_tuned_itself(tmp_path):
    def learning_rate(name, init, **given):
        return settings_of(train(tmp_path / name, init=tmp_path / init, **given))["learning_rate"]

    train(tmp_path / "first", hands=32)
    assert learning_rate("short", "first", hands=16) == learning_rate("again", "short", hands=32) == 3e-4
    assert learning_rate("long", "first", hands=17) == learning_rate("longer", "long", hands=32) == 6e-3
    train(tmp_path / "bold", init=tmp_path / "first", hands=32, learning_rate=4e-3)
    assert learning_rate("bolder", "bold", hands=32) == 6e-3
    assert learning_rate("other", "first", hands=8, rules="omnibus") == 6e-3


@pytest.mark.slow
def test_fine_tuning_keeps_the_experts_strength(tmp_path):
    run = hearts_agents.train(init="expert", hands=6144, threads=1, evaluations=0, out=tmp_path / "run", quiet=True)
    (result,) = hearts_agents.evaluate(run, "expert", deals=1500, threads=1).results
    assert result.margin > -0.3


def test_a_checkpoint_that_has_left_its_run_still_brings_its_task(tmp_path):
    (path,) = train(tmp_path / "first", **GAMES, random_rules=0.5, hands=8).glob("checkpoints/*")
    run = train(tmp_path / "run", init=shutil.copy(path, tmp_path), hands=8)
    assert settings_of(run).items() >= {"episode": "game", "reward": "win", "random_rules": 1}.items()


def test_a_reward_of_ones_own_is_neither_imported_nor_dropped(tmp_path):
    first = train(tmp_path / "first", episode="game", reward=lambda hands: hands.margins, hands=8)
    with pytest.raises(HeartsError, match="name that or another with --reward"):
        train(tmp_path / "run", init=first, hands=8)


def squared_error(algorithm, batch):
    return algorithm.config.value_weight * (algorithm.network(*batch.inputs)[1] - batch.returns).square().mean()


class Unregularised(PPO):
    def regulariser(self, batch, log_policy):
        return 0, {}


class Regressing(Algorithm):
    """It reads one setting in a helper, and another only late in the run."""

    def loss(self, batch):
        return squared_error(self, batch) * (self.config.clip if self.progress > 0.9 else 1), {}


@pytest.mark.parametrize(
    ("settings", "idle"),
    [
        ({"exploit": "heuristic"}, {"opponents": {"ducker": 1}, "snapshots": 2, "current_share": 0.5}),
        ({"network": Plain}, {"width": 512, "depth": 3}),
        ({"algorithm": "dqn"}, {"clip": 0.05, "entropy": 0.3, "gae_lambda": 1, "keep_fraction": 1}),
        ({"algorithm": Regressing, "value_weight": 1, "clip": 0.1}, {"final_entropy": 0, "gae_lambda": 1}),
        ({"algorithm": Unregularised, "clip": 0.1}, {"entropy": 1}),
        ({"snapshot_share": 0}, {"snapshot_hands": 5}),
        ({}, {"evaluation_deals": 5, "baselines": ["ducker"]}),
    ],
)
def test_a_setting_that_can_have_no_effect_is_refused_by_name(settings, idle, tmp_path):
    with pytest.raises(HeartsError) as refusal:
        train(tmp_path / "run", **settings, **idle, hands=8)
    assert {clause.split()[0] for clause in str(refusal.value).split("; ")} == set(idle)
    assert not (tmp_path / "run").exists()
    run = train(tmp_path / "run", **settings, hands=8)
    code = {name: settings[name] for name in settings.keys() & {"network", "algorithm"}}
    again = hearts_agents.train(shutil.copy(run / "config.toml", tmp_path), **code, out=tmp_path / "again", quiet=True)
    assert same_weights(run, again, Plain)


def test_only_what_the_user_wrote_is_refused(tmp_path, capfd):
    (tmp_path / "mine.toml").write_text('algorithm = "dqn"\nclip = 0.1\n')
    assert main(["train", str(tmp_path / "mine.toml"), *flags(hands=8, out=tmp_path / "run")]) == 2
    assert "clip = 0.1 can have no effect, since DQN never reads it" in capfd.readouterr().err
    run = hearts_agents.train("mmd", **SHORT, algorithm="dqn", hands=8, out=tmp_path / "run")
    assert settings_of(run)["entropy"] == 0.05  # The built-in config's, which is idle.
    assert same_weights(run, hearts_agents.train(run / "config.toml", out=tmp_path / "again"))


def test_ppos_settings_count_as_read_in_its_subclasses(tmp_path):
    own = {"clip": 0.1, "entropy": 0, "final_entropy": 0, "value_weight": 1, "keep_fraction": 1, "gae_lambda": 1}
    assert (
        settings_of(train(tmp_path / "run", algorithm=type("Mine", (PPO,), {}), **own, hands=8)).items() >= own.items()
    )


@pytest.mark.parametrize(
    ("rules", "target", "learning_rate"),
    [("standard", "expert", 1e-3), ("standard", "ducker", 6e-3), ("mini", "ducker", 3e-3)],
)
def test_an_exploiter_is_gentle_only_with_the_weights_of_a_large_game(rules, target, learning_rate, tmp_path):
    settings = {"rules": rules, "exploit": target, "hands": 4, "evaluations": 0, "threads": 1, "entropy": 0.5}
    run = hearts_agents.train("exploit", **settings, out=tmp_path / "run", quiet=True)
    config = tomllib.loads((run / "config.toml").read_text())
    assert (config["learning_rate"], config["entropy"]) == (learning_rate, 0.5)
    hearts_agents.train("exploit", **settings | {"hands": 8}, out=run, resume=True, quiet=True)


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        ({}, None, (2, 64, 128)),
        ({"rules": "mini"}, None, (1, 128, 64)),
        ({"network_version": 1, "width": 8}, {}, (1, 8, 128)),
        ({"rules": "mini", "network_version": 2, "width": 8}, {"rules": "mini"}, (2, 8, 64)),
    ],
)
def test_a_new_network_has_its_games_default_shape_and_an_init_keeps_its_own(first, then, expected, tmp_path):
    run = hearts_agents.train(**SHORT | first, hands=2, out=tmp_path / "first", quiet=True)
    if then is not None:
        run = hearts_agents.train(**SHORT | then, hands=2, init=run, out=tmp_path / "then", quiet=True)
    shape = load_checkpoint(run)[0].architecture
    assert (shape.network_version, shape.width, shape.card_width) == expected


def test_a_released_runs_config_repeats_with_the_first_network_in_float32(tmp_path):
    run = hearts_agents.train(**TINY, hands=2, out=tmp_path / "first", quiet=True)
    lines = (run / "config.toml").read_text().splitlines(keepends=True)
    (run / "config.toml").write_text("".join(each for each in lines if not each.startswith(("network_v", "precision"))))
    again = hearts_agents.train(run / "config.toml", out=tmp_path / "again", quiet=True)
    assert {"network_version = 1", 'precision = "float32"'} <= set((again / "config.toml").read_text().splitlines())
