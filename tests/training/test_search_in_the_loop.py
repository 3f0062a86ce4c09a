"""Forks, stored targets, and where hands start."""

import numpy as np
import pytest
import torch

import hearts_agents
from hearts_agents.algorithms import expert_iteration
from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.history import Transcripts
from hearts_env.records import read_games
from training_kit import same_weights, train


class Distil(hearts_agents.Algorithm):
    def __init__(self, network, config):
        super().__init__(network, config)
        self.replay = hearts_agents.ReplayBuffer(40)

    def act(self, turns):
        fork = turns.fork()
        found = hearts_agents.action_values(fork, policy=self.network, deals=1, leaf="critic")
        turns.store(targets=torch.as_tensor(found.values), key=fork.information_states().view(np.int64))
        fork.step(fork.sample_actions())  # Which the real games must not feel.
        return super().act(turns)

    def before_updates(self, rollout):
        self.replay.add(rollout)

    def sample(self, rollout, part, parts):
        return self.replay.sample(64) if self.progress else rollout.part(part, parts)

    def loss(self, batch):
        fork, targets = batch.fork(), batch.stored["targets"]
        assert (fork.information_states().view(np.int64) == batch.stored["key"].numpy()).all()
        assert torch.equal(torch.tensor(fork.last().observation), batch.observations)
        assert (targets.isfinite().numpy() == fork.action_masks()).all()
        logits = self.network.logits(batch.observations, batch.masks)
        return (logits - targets)[batch.masks].square().mean(), {}


@pytest.mark.parametrize("threads", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_targets_stay_with_their_decisions_through_replay_and_resuming(threads, tmp_path):
    settings = {"rules": "mini", "algorithm": Distil, "hands": 128, "threads": threads}
    straight = train(tmp_path / "straight", **settings)
    for name in ("same", "other"):
        train(tmp_path / name, **settings, callback=lambda hands, _: hands == 64)
    assert same_weights(train(tmp_path / "same", **settings, resume=True), straight)
    train(tmp_path / "other", **settings | {"threads": 3 - threads}, resume=True)


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (lambda turns: {"q": torch.zeros(54)}, r"q with a row for each turn, \[\d+, ...\], not \[54\]"),
        (lambda turns: {"q": [0] * len(turns)}, "not list"),
        (lambda turns: {"q": torch.zeros(len(turns), len(turns))}, r"stored q of float32 \[N, \d+\], then q of"),
        (lambda turns: {"q": torch.zeros(len(turns), 3)}, r"holds q of float32 \[N, 2\], and act now stored q of"),
    ],
)
def test_a_wrong_store_is_named_and_the_last_save_stays_whole(stored, message, tmp_path):
    broken = [True]

    class Storing(hearts_agents.DQN):
        def act(self, turns):
            turns.store(**stored(turns) if self.progress and broken else {"q": torch.zeros(len(turns), 2)})
            return super().act(turns)

    settings = {"rules": "mini", "algorithm": Storing, "hands": 64, "checkpoint_seconds": 0}
    with pytest.raises(HeartsError, match=message):
        train(tmp_path / "run", **settings)
    broken.clear()
    assert same_weights(train(tmp_path / "run", **settings, resume=True), train(tmp_path / "straight", **settings))


class Watching:
    """It must be shown every turn of its own, also those that the algorithm played for it."""

    def reset(self):
        self.turns = 0

    def act(self, view):
        assert self.turns == len(view.passed) + sum(seat == view.seat for seat, _ in view.plays)
        self.turns += 1
        return view.legal_actions[0]


@pytest.mark.parametrize("rules", ["standard", "five_player_kitty"])
def test_hands_start_from_saved_games_and_the_algorithm_learns_how_they_ended(rules, tmp_path):
    hearts_agents.evaluate("heuristic", "ducker", rules=rules, deals=2, record=tmp_path / "games.jsonl")
    hands = [hand for game in read_games(tmp_path / "games.jsonl") for hand in game.hands]
    saved, ended = Transcripts.of(hands, Rules.preset(rules)), []
    assert BatchEnv.replay(saved, rules).scores().tolist() == [list(hand.scores) for hand in hands]

    class FromFile(hearts_agents.PPO):
        def start_hands(self, dealt):
            return BatchEnv.replay(saved, dealt.rules, hands=np.arange(dealt.games) % len(hands), moves=30)

        def before_updates(self, rollout):
            batch, played = rollout.part(0, 1), rollout.played
            assert batch.fork().move_counts().min() == 30
            assert (played.actions[:, :30] == saved.actions[np.arange(32) % len(hands), :30]).all()
            margins = played.margins[batch.hands, batch.seats]
            assert batch.returns.numpy() * played.rules.moon_points / 2 == pytest.approx(margins, abs=1e-4)
            ended.append(len(played))

    train(tmp_path / "run", rules=rules, algorithm=FromFile, hands=32, opponents={f"{__file__}:Watching": 0.5})
    assert ended == [32]
    with pytest.raises(HeartsError, match="hand 0 was not played by these rules"):
        Transcripts.of(hands, Rules.preset("mini"))


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda dealt: None, "must return a BatchEnv, not a NoneType"),
        (lambda dealt: dealt.take([0]), "must return 8 games, not 1"),
        (lambda dealt: BatchEnv(8, "omnibus"), "rules differ in card_points"),
        (lambda dealt: BatchEnv(8), "start_hands.*reset"),
    ],
)
def test_a_wrong_start_is_named(start, message, tmp_path):
    class Starting(hearts_agents.PPO):
        def start_hands(self, dealt):
            return start(dealt)

    with pytest.raises(HeartsError, match=message):
        train(tmp_path / "run", algorithm=Starting, hands=8)


def test_whole_games_end_though_the_algorithm_chooses_every_deal(tmp_path):
    ended = []

    class Choosing(hearts_agents.PPO):
        def start_hands(self, dealt):
            (chosen := BatchEnv(dealt.games, dealt.rules, seed=0)).reset()
            return chosen

        def before_updates(self, rollout):
            ended.append(rollout.played.done.sum())

    short = {"rules": "mini", "rule_changes": {"target_score": 30}, "episode": "game"}
    train(tmp_path / "run", **short, algorithm=Choosing, hands=8 * 32)
    assert ended[0] == 0
    assert sum(ended) >= 32


def test_a_run_that_leaves_the_learner_no_choice_is_refused(tmp_path):
    class TooLate(hearts_agents.PPO):
        def start_hands(self, dealt):
            for _ in range(7):
                dealt.step(dealt.sample_actions())
            return dealt

    with pytest.raises(HeartsError, match="no choice to make in 32 hands"):
        train(tmp_path / "run", rules="mini", algorithm=TooLate, hands=64)


def test_expert_iteration_plays_whole_games_to_win_and_refuses_a_reward_that_it_would_ignore(tmp_path, monkeypatch):
    settings = {"rules": "mini", "algorithm": "expert_iteration", "episode": "game", "reward": "win", "hands": 16}
    with pytest.raises(HeartsError, match="play_out"):
        train(tmp_path / "run", **settings)
    with pytest.raises(HeartsError, match="the reward is trick"):
        train(tmp_path / "run", **settings | {"reward": "trick"})
    settings["algorithm_options"] = {"leaf": "play_out"}
    run = train(tmp_path / "run", **settings)
    monkeypatch.setattr(expert_iteration, "POINTS_FOR_A_WIN", 0)
    assert not same_weights(run, train(tmp_path / "indifferent", **settings))
