"""The seam that every algorithm goes through."""

import copy
import math
import timeit
import tomllib
import types
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

import hearts_agents
from hearts_agents import PPO, Algorithm
from hearts_agents.cli import main
from hearts_agents.neural import storage
from hearts_agents.training.settings.config import ALGORITHMS, checked_config
from hearts_env import Game, HeartsError, encode, observation_layout
from training_kit import OWN_NETWORK, TINY, first_batch, flags, same_weights

QUIET = TINY | {"quiet": True}


class Anchored(PPO):
    """It keeps state in every way that a user might."""

    def __init__(self, network, config, alpha=0.1):
        super().__init__(network, config)
        self.alpha, self.anchor = alpha, copy.deepcopy(network).requires_grad_(False)
        self.temperature, self.mean_return, self.history = nn.Parameter(torch.ones(())), torch.zeros(()), []
        self.noise = np.ones(2)

    def loss(self, batch):
        loss, metrics = super().loss(batch)
        self.mean_return = 0.9 * self.mean_return + 0.1 * batch.returns.mean()
        pairs = zip(self.network.parameters(), self.anchor.parameters(), strict=True)
        drift = sum((ours - theirs).square().sum() for ours, theirs in pairs)
        scale = self.temperature * (1 + self.mean_return.abs() + len(self.history) + self.noise[0])
        return loss + self.alpha * scale * drift, metrics | {"drift": drift}

    def after_updates(self, metrics):
        self.alpha *= 1.5
        self.history.append(metrics["drift"])
        self.noise += torch.rand(2).numpy()
        if len(self.history) == 2:
            self.anchor.load_state_dict(self.network.state_dict())
        return {"alpha": self.alpha}


def test_ppos_loss_is_the_one_worked_out_by_hand():
    """Two decisions between two cards. The first's ratio is 1.5 and is clipped; the second's is 0.5 and is not."""
    logits = torch.tensor([[0.75, 0.25], [0.5, 0.5]]).log().requires_grad_()
    batch = types.SimpleNamespace(
        inputs=(),
        actions=torch.tensor([0, 1]),
        log_probabilities=torch.tensor([0.5, 1.0]).log(),
        advantages=lambda values: torch.tensor([1.0, 7.0]),  # Their root mean square is 5.
        mean=torch.mean,
    )
    config = checked_config(
        {"entropy": 0.3, "final_entropy": 0.1, "keep_fraction": 1, "value_weight": 0.5, "precision": "float32"}
    )
    ppo = PPO(hearts_agents.CardNetwork(), config)
    ppo.network.forward = lambda: (logits, torch.tensor([0.3, -0.3]))
    ppo.progress = 0.5
    loss, metrics = ppo.loss(batch)
    policy, value = -(1.2 * 0.2 + 0.5 * 1.4) / 2, (1 + 49) / 2
    entropy = (-0.75 * math.log(0.75) - 0.25 * math.log(0.25) + math.log(2)) / 2
    assert loss.item() == pytest.approx(policy + 0.5 * value - 0.2 * entropy)
    assert metrics["policy/clip_fraction"] == 1
    (gradient,) = torch.autograd.grad(metrics["loss/policy"], logits)
    assert gradient.flatten().tolist() == pytest.approx([0, 0, 0.175, -0.175], abs=1e-6)


def test_a_batch_holds_what_was_played_and_paid(tmp_path):
    played = []

    def reward(hands):
        played.append(hands)
        return hands.trick_rewards

    (tmp_path / "mine.py").write_text(OWN_NETWORK)
    own = {"network": f"{tmp_path}/mine.py:Net", "current_share": 1, "opponents": {}}
    batch, network, replay = first_batch(tmp_path, **own, reward=reward, gamma=0.9, gae_lambda=0.5)
    rows = []  # The same decisions, from the checked game.
    for number in range(12):
        hand, last = played[0].hand(number), {}
        game = Game(deal=hand.deal, pass_offset=hand.pass_offset, dealer=hand.dealer)
        for action in hand.actions:
            view = game.view(game.turn)
            if len(view.legal_actions) > 1:
                if view.seat in last:
                    before = rows[last[view.seat]]
                    before.update(reward=before["points"] - view.points[view.seat], next=len(rows))
                last[view.seat], points = len(rows), view.points[view.seat]
                rows.append(
                    {"view": view, "action": action, "points": points, "reward": points - hand.scores[view.seat]}
                )
            game.step(action)

    values = torch.linspace(-1, 1, len(rows))
    for place, row in reversed(list(enumerate(rows))):
        after = rows[row["next"]] if "next" in row else {"return": 0, "advantage": 0, "value": 0}
        row |= {"value": values[place].item(), "return": row["reward"] / 13 + 0.9 * after["return"]}
        row["advantage"] = row["reward"] / 13 + 0.9 * (after["value"] + 0.5 * after["advantage"]) - row["value"]
    assert np.array_equal(batch.observations, [encode(row["view"]) for row in rows])
    assert [tuple(np.flatnonzero(mask)) for mask in batch.masks] == [row["view"].legal_actions for row in rows]
    assert batch.actions.tolist() == [row["action"] for row in rows]
    assert batch.seats.tolist() == [row["view"].seat for row in rows]
    assert batch.terminal.tolist() == ["next" not in row for row in rows]
    assert torch.equal(batch.next.states, batch.states[[row.get("next", place) for place, row in enumerate(rows)]])
    assert (13 * batch.rewards).tolist() == pytest.approx([row["reward"] for row in rows], abs=1e-5)
    assert batch.returns.tolist() == pytest.approx([row["return"] for row in rows], abs=1e-5)
    assert batch.advantages(values).tolist() == pytest.approx([row["advantage"] for row in rows], abs=1e-5)
    assert batch.next_rows.tolist() == [row.get("next", -1) for row in rows]
    torch.testing.assert_close(batch.advantages(2 * values, 2 * batch.rewards), 2 * batch.advantages(values))
    torch.testing.assert_close(batch.probabilities, network(*batch.inputs)[0].softmax(1))
    torch.testing.assert_close(batch.log_probabilities.exp(), batch.probabilities[range(len(rows)), batch.actions])

    drawn = replay.sample(200)  # Each is one of those decisions, whole.
    places = [(batch.states == state).all(1).nonzero().item() for state in drawn.states]
    assert len(replay) == len(batch)
    assert torch.equal(drawn.next.observations, batch.next.observations[places])
    assert all(torch.equal(getattr(drawn, name), getattr(batch, name)[places]) for name in ("actions", "returns"))
    with pytest.raises(HeartsError, match="a replay buffer's batch has no advantages"):
        drawn.advantages(torch.zeros(200))


@pytest.mark.parametrize("rules", ["standard", "cancellation"])
def test_the_built_in_networks_batch_has_an_action_for_each_choice(rules, tmp_path):
    batch, network, _ = first_batch(tmp_path, rules=rules, episode="game")
    numbers = batch.observations[:, observation_layout(rules, "features").slices["choice_numbers"]]
    assert torch.equal(batch.masks.sum(1), numbers.amax(1).long())
    assert batch.masks.sum(1).min() == 2
    assert batch.masks[range(len(batch)), batch.actions].all()
    torch.testing.assert_close(batch.probabilities, network(*batch.inputs)[0].softmax(1))


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("algorithm", [Anchored, "nfsp"])
def test_any_algorithm_resumes_exactly(algorithm, threads, tmp_path):
    settings = QUIET | {"algorithm": algorithm, "threads": threads, "hands": 160, "episode": "game", "reward": "win"}
    settings |= {"snapshot_hands": 32, "snapshot_share": 0.3}
    if algorithm == "nfsp":  # Both fill up.
        settings["algorithm_options"] = {"replay_hands": 50, "reservoir_hands": 20}
    straight = hearts_agents.train(**settings, out=tmp_path / "straight")
    run = hearts_agents.train(**settings, out=tmp_path / "run", callback=lambda hands, _: hands == 96)
    assert not same_weights(run, straight)
    hearts_agents.train(out=run, resume=True, algorithm=algorithm, quiet=True)
    assert same_weights(run, straight)
    held = storage.read_tensors(run / "resume.safetensors")
    assert sum(len(held[name]) for name in held if name.endswith("/decks")) == (70 if algorithm == "nfsp" else 0)


def test_options_and_metrics_are_recorded_and_code_is_imported_only_when_named(tmp_path, capfd):
    run, spec = tmp_path / "run", f"{__file__}:Anchored"
    assert main(["train", *flags(hands=64, out=run, algorithm=spec)]) == 0
    config = tomllib.loads((run / "config.toml").read_text())
    assert (config["algorithm"], config["algorithm_options"]) == (spec, {"alpha": 0.1})
    curves = hearts_agents.read_curves(run)
    assert curves["hands"][curves["name"] == "drift"].tolist() == [32, 64]
    assert curves["value"][curves["name"] == "alpha"] == pytest.approx([0.15, 0.225])
    assert set(curves["run"]) == {str(run)}
    for more, message in [
        ([], "code is never imported"),
        (["--algorithm", spec, "--algorithm-options", "alpha=0.2"], "was begun with algorithm_options"),
        (["--algorithm", "mmd"], "was begun with algorithm = "),
    ]:
        assert main(["train", "--out", str(run), "--resume", *more]) == 2
        assert message in capfd.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_built_in_algorithm_learns(name, tmp_path):
    settings = {"width": 32, "card_width": 32, "batch_hands": 64, "minibatch": 256, "learning_rate": 5e-3}
    hands = 256 if name == "expert_iteration" else 1500
    run = hearts_agents.train(**QUIET | settings, algorithm=name, hands=hands, out=tmp_path / "run")
    (result,) = hearts_agents.evaluate(run, "random", deals=100, threads=1).results
    assert result.margin - result.ci95 > 2


def test_a_reservoir_keeps_a_fair_sample_and_a_queue_the_newest(tmp_path):
    rollout = []

    class Spy(PPO):
        def before_updates(self, played):
            rollout.append(played)

    hearts_agents.train(**QUIET, algorithm=Spy, hands=32, out=tmp_path / "run")
    queue, reservoir = hearts_agents.ReplayBuffer(100), hearts_agents.ReplayBuffer(1000, reservoir=True)
    for number in range(100):
        rollout[0].draws[:] = number / 100
        queue.add(rollout[0]), reservoir.add(rollout[0], seats=np.tile([True, True, False, True], (32, 1)))
    assert queue.sample(500).draws.min().item() == pytest.approx(0.96)
    assert reservoir.sample(3000).draws.mean().item() == pytest.approx(0.5, abs=0.06)
    assert set(reservoir.sample(300).seats.tolist()) == {0, 1, 3}


def test_a_replay_buffer_draws_evenly_and_a_large_one_is_no_slower_to_add_to(tmp_path):
    played = []
    spy = type("Spy", (PPO,), {"before_updates": lambda self, rollout: played.append(rollout)})
    hearts_agents.train(**QUIET, algorithm=spy, hands=32, out=tmp_path / "run")
    rollout, seconds = played[0], {}
    for size in (32, 200_000):
        buffer = hearts_agents.ReplayBuffer(size)
        buffer.restore(rollout.context, 1, rollout.hands.take(np.arange(size) % 32), size)
        seconds[size] = min(timeit.repeat(partial(buffer.add, rollout), number=1, repeat=20))
        assert len(buffer) == len(rollout) * size // 32
    assert seconds[200_000] < 10 * seconds[32]  # Indexing all decisions again took a hundred times as long.
    drawn = buffer.sample(100 * len(rollout))
    _, counts = np.unique(drawn.log_probabilities, return_counts=True)
    _, due = np.unique(rollout.part(0, 1).log_probabilities, return_counts=True)
    assert counts / due == pytest.approx(np.full(len(due), 100), abs=65)


def test_a_replay_buffer_that_is_damaged_never_reaches_a_kernel(tmp_path):
    run = hearts_agents.train(**QUIET, algorithm="dqn", hands=64, out=tmp_path / "run", callback=lambda *_: True)
    path = run / "resume.safetensors"
    header, tensors = storage.read_json_header(path), storage.read_tensors(path)
    for column in ("decks", "actions", "next_moves"):
        name = f"replay/0/replay/{column}"
        storage.write_tensors(path, header, tensors | {name: tensors[name] + 60})
        with pytest.raises(HeartsError, match=r"its stored hands|transcript 0 has an impossible deal"):
            hearts_agents.train(out=run, resume=True)


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("method", "fault", "message"),
    [
        ("loss", lambda self, batch: batch.mean(0), r"Faulty.loss raised HeartsError.*test_algorithms.py, line \d+"),
        ("loss", lambda self, batch: 1 / 0, r"Faulty.loss raised ZeroDivisionError.*test_algorithms.py, line \d+"),
        ("loss", lambda self, batch: PPO.loss(self, batch)[0], r"Faulty.loss must return \(loss, metrics\)"),
        (
            "loss",
            lambda self, batch: (self.network(*batch.inputs)[1], {}),
            r"one number, such as a mean, not a Tensor of shape \[\d+\]",
        ),
        ("loss", lambda self, batch: (batch.returns.mean(), {}), "no trained parameter"),
        ("loss", lambda self, batch: (PPO.loss(self, batch)[0], {"r": batch.returns}), "one number for the metric 'r'"),
        ("loss", lambda self, batch: (PPO.loss(self, batch)[0] * math.nan, {}), "not finite after 32 hands of Faulty"),
        ("act", lambda self, turns: turns.masks[:, :52], r"Faulty.act must return logits of \[\d+, 54\]"),
        ("sample", lambda self, *_: None, "Faulty.sample must return a batch"),
        ("after_updates", lambda self, metrics: metrics["nope"], "Faulty.after_updates raised KeyError"),
    ],
)
def test_an_algorithm_that_fails_is_named_and_the_last_save_stays_whole(method, fault, message, threads, tmp_path):
    def later(self, *arguments):
        return (fault if self.progress else getattr(PPO, method))(self, *arguments)

    settings = QUIET | {"hands": 64, "checkpoint_seconds": 0, "threads": threads, "out": tmp_path / "run"}
    with pytest.raises(HeartsError, match=message):
        hearts_agents.train(**settings, algorithm=type("Faulty", (PPO,), {method: later}))
    run = hearts_agents.train(**settings, algorithm=type("Faulty", (PPO,), {}), resume=True)
    assert len(list(run.glob("checkpoints/*"))) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "pop"}, "algorithm cannot be 'pop'"),
        ({"algorithm": "mine.py"}, "as in mine.py:Class"),
        ({"algorithm": nn.Linear}, "must be a subclass of hearts_agents.Algorithm"),
        ({"algorithm": Algorithm}, "needs a method loss"),
        ({"algorithm": "nowhere.py:Mine"}, "there is no file nowhere.py"),
        ({"algorithm": "dqn", "algorithm_options": {"epsilom": 1}}, "no option 'epsilom'; did you mean 'epsilon'"),
        ({"algorithm": "dqn", "algorithm_options": {"epsilon": 7}}, "epsilon must be a number from 0 to 1"),
        ({"algorithm_options": {"alpha": 1}}, "PPO has no option 'alpha'; it takes none"),
        ({"reward": lambda hands: hands.shooter}, r"must return \[hands, players\] .* not \[8\]"),
        ({"reward": lambda hands: hands.nope}, "the reward .* raised AttributeError"),
        ({"reward": lambda hands: hands.margins * np.nan}, "not finite"),
        ({"reward": f"{__file__}:nope"}, "has no function nope"),
        ({"callback": 3}, "callback must be a function"),
    ],
)
def test_bad_input_is_named(settings, message, tmp_path):
    with pytest.raises(HeartsError, match=message):
        hearts_agents.train(**QUIET, **settings, hands=8, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()  # So the next try may have it.


@pytest.mark.parametrize(
    ("hook", "message"),
    [
        ("after_update", "never calls Forgetful.after_update; did you mean after_updates"),
        ("regularizer", "did you mean regulariser"),
    ],
)
def test_a_misspelt_hook_gets_a_warning(hook, message, tmp_path):
    forgetful = type("Forgetful", (PPO,), {hook: lambda self, _: None})
    with pytest.warns(UserWarning, match=message):
        hearts_agents.train(**QUIET, algorithm=forgetful, hands=8, out=tmp_path / "run")
