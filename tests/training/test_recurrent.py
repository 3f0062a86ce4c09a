"""Networks with `initial_memory`, in training and in play."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import hearts_agents
from hearts_agents import BatchAgent
from hearts_env import BatchEnv, Game, HeartsError, Rules
from training_kit import same_weights, train

EXAMPLE = Path(__file__).parents[2] / "examples" / "lstm.py"
SPEC, LSTM = f"{EXAMPLE}:LSTM", runpy.run_path(str(EXAMPLE))["LSTM"]
SMALL = {"network": SPEC, "network_options": {"width": 8}}
ONE_SUIT = {"rules": "mini", "rule_changes": {"removed": [card for card in range(52) if not 26 <= card < 35]}}


class Counter(nn.Module):
    """It counts its turns, gives the count as its value, and lets it decide its move."""

    def __init__(self, size=0):
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(()))

    def initial_memory(self, rows):
        return torch.zeros(rows, 1)

    def forward(self, observations, masks, memory):
        return 3 * torch.sin((memory + 1) * torch.arange(54)) + 0 * self.weight, memory[:, 0], memory + 1


def lively():
    """With weights large enough for the memory to change its moves."""
    torch.manual_seed(0)
    network = LSTM(BatchEnv(1).layout.size, 8)
    with torch.no_grad():
        for weights in network.parameters():
            weights *= 6
    return network


def test_the_memory_moves_on_at_real_choices_alone_and_once_for_each():
    agent, batch, counts = BatchAgent(Counter()), BatchEnv(16, seed=0), np.zeros((16, 4))
    step = batch.reset()
    for _ in range(100):  # Into a second episode.
        agent.probabilities(batch)
        assert (agent.values(batch) == 13 * counts[batch.rows, step.seat]).all()
        counts[batch.rows, step.seat] += step.action_mask.sum(axis=1) > 1
        step = batch.step(agent.act(batch))
        counts[step.done] = 0
    assert counts.max() > 5


def test_views_batches_and_late_joiners_all_play_alike():
    network, game = lively(), Game(seed=3)
    seats, deal = [hearts_agents.load(network) for _ in range(4)], [game.view(seat) for seat in range(4)]
    batch, together = BatchEnv(1), BatchAgent(network)
    batch.reset(deals=[[view.hand for view in deal]], pass_offsets=[deal[0].pass_offset], dealers=[deal[0].dealer])
    forgetful = 0
    while not game.done:
        view = game.view(game.turn)
        expected = seats[view.seat].probabilities(view)
        assert together.probabilities(batch)[0] == pytest.approx(expected, abs=1e-5)
        if len(view.plays) % 9 == 4:
            assert BatchAgent(network).probabilities(batch.take([0, 0]))[1] == pytest.approx(expected, abs=1e-5)
            logits = network(torch.tensor(batch.observe()[0]), None, network.initial_memory(1))[0][0].detach()
            forgetful += np.abs(logits[list(view.legal_actions)].softmax(0).numpy() - expected[expected > 0]).max()
        game.step(action := seats[view.seat].act(view))
        batch.step([action])
    assert forgetful > 0.01
    seats[0].reset()
    assert pickle.loads(pickle.dumps(hearts_agents.load(Counter()))).act(deal[0]) in deal[0].legal_actions


def test_play_outs_go_over_each_seats_history(tmp_path):
    """With two tricks left to choose in, a sampled deal's play-out can be followed by an agent that remembers."""
    network, batch = Counter(), BatchEnv(4, seed=0)
    batch.reset()
    for _ in range(36):
        batch.step(batch.sample_actions())

    def remembering(forks, seats):
        return BatchAgent(network).play_out(forks)[forks.rows, seats]

    found = hearts_agents.action_values(batch, policy=network, deals=4).values
    np.testing.assert_allclose(found, hearts_agents.action_values(batch, None, network, 4, leaf=remembering).values)

    path = hearts_agents.save_checkpoint(network, tmp_path / "games.safetensors", episode="game")
    games = BatchEnv(2, episode="game", seed=0)
    games.reset()
    for _ in range(90):
        games.step(games.sample_actions())
    with pytest.raises(HeartsError, match="remembers a game's earlier hands"):
        hearts_agents.action_values(games, policy=path, deals=2, network=Counter)


@pytest.mark.slow
def test_exploitability_by_search_agrees_with_the_exact_one(tmp_path):
    path = hearts_agents.save_checkpoint(Counter(), tmp_path / "counter.safetensors", "mini")
    exact = hearts_agents.exploitability(path, network=Counter)
    found = hearts_agents.exploitability(path, method="search", deals=1500, network=Counter, threads=1)
    assert abs(found.gain - exact.gain) < 2 * found.ci95 < exact.gain / 3


class Late(hearts_agents.PPO):
    def start_hands(self, dealt):
        for _ in range(20):
            dealt.step(dealt.sample_actions())
        return dealt


@pytest.mark.parametrize(
    ("episode", "base"), [("hand", hearts_agents.PPO), ("game", hearts_agents.PPO), ("game", Late)]
)
def test_the_ratio_is_one_before_the_first_step(episode, base, tmp_path):
    gaps, reached = [], []

    class Spy(base):
        def before_updates(self, rollout):
            batch = rollout.part(0, 1)
            for some in (batch, batch.take(torch.randperm(len(batch))[:40])):
                logits, _ = self.network(*some.inputs)
                gaps.append((logits.softmax(1) - some.probabilities).abs().max().item())
            reached.append(torch.autograd.grad(logits.logsumexp(1).sum(), self.network.module.cell.weight_hh)[0].any())

    train(tmp_path / "run", **SMALL, algorithm=Spy, episode=episode, hands=48, batch_hands=16, learning_rate=0.5)
    assert len(gaps) == 6
    assert max(gaps) < 1e-4
    assert all(reached)


@pytest.mark.parametrize("episode", ["hand", "game"])
def test_in_whole_games_it_lasts_from_hand_to_hand_and_no_longer(episode, tmp_path):
    counts, checked = np.zeros((8, 3)), []

    class Spy(hearts_agents.PPO):
        def act(self, turns):
            at = turns.hands.numpy(), turns.seats.numpy()
            assert turns.values.tolist() == counts[at].tolist()
            assert self.network(*turns.inputs)[1].tolist() == turns.values.tolist()
            checked.append(turns.values.max())
            counts[at] += 1
            return torch.zeros(len(turns), 54)

        def before_updates(self, rollout):
            counts[rollout.played.done] = 0

    run = train(
        tmp_path / "run", network=Counter, rules="mini", algorithm=Spy, episode=episode, hands=240, batch_hands=8
    )
    assert max(checked) > 8 if episode == "game" else max(checked) == 1

    agent, batch, most = BatchAgent(run, network=Counter), BatchEnv(4, "mini", "game", seed=0), 0
    batch.reset()
    for _ in range(40):
        most = max(most, agent.values(batch).max() / (Rules.preset("mini").moon_points / 2))
        batch.step(agent.act(batch))
    assert most > 3 if episode == "game" else most <= 2


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "nfsp"])
def test_whole_games_resume_exactly_with_recurrent_snapshots_and_opponents(algorithm, tmp_path):
    other = train(
        tmp_path / "other", network=SPEC, network_options={"width": 12}, rules="mini", episode="game", hands=8
    )
    league = {"opponents": {f"sampled+{other}": 0.3}, "snapshot_share": 0.3, "snapshot_hands": 32}
    settings = SMALL | league | {"rules": "mini", "episode": "game", "hands": 192, "threads": 2, "algorithm": algorithm}
    straight = train(tmp_path / "straight", **settings)
    train(tmp_path / "run", **settings, callback=lambda hands, _: hands == 96)
    assert same_weights(train(tmp_path / "run", **settings, resume=True), straight, SPEC)
    assert hearts_agents.evaluate(straight, other, games=2, network=SPEC).results[0].game_win_rate is not None


class Cued(nn.Module):
    """It is told, in the first trick alone, whether it leads. It sees nothing else."""

    def __init__(self, layout):
        super().__init__()
        self.slices, self.cell, self.head = layout.slices, nn.GRUCell(2, 8), nn.Linear(8, 55)

    def cue(self, observations):
        first = observations[:, self.slices["hand"]].sum(1, keepdim=True) == 3
        return torch.cat([first, first * observations[:, self.slices["leader"]][:, :1]], 1)

    def forward(self, observations):
        out = self.head(self.cell(self.cue(observations)))
        return out[:, :54], out[:, 54]


class Remembering(Cued):
    def initial_memory(self, rows):
        return torch.zeros(rows, 8)

    def forward(self, observations, masks, memory):
        out = self.head(memory := self.cell(self.cue(observations), memory))
        return out[:, :54], out[:, 54], memory


def high_if_it_led(hands):
    """In the second trick, the first leader should play the higher of its cards, and the others their lower."""
    cards = np.take_along_axis(hands.actions[:, :9], hands.seats[:, :9].argsort(kind="stable"), 1).reshape(-1, 3, 3)
    return 10.0 * ((cards[..., 1] > cards[..., 2]) == (hands.seats[:, :1] == np.arange(3)))


@pytest.mark.slow
@pytest.mark.parametrize(("network", "least", "most"), [(Remembering, 0.9, 1), (Cued, 0.5, 0.8)])
def test_a_task_that_needs_memory(network, least, most, tmp_path):
    right = []

    class Spy(hearts_agents.PPO):
        def before_updates(self, rollout):
            right.append(high_if_it_led(rollout.played).mean() / 10)

    alone = {"opponents": {}, "snapshot_share": 0, "batch_hands": 256, "learning_rate": 0.05, "gae_lambda": 1}
    train(tmp_path / "run", **ONE_SUIT, **alone, network=network, algorithm=Spy, reward=high_if_it_led, hands=12_800)
    assert least < np.mean(right[-5:]) <= most


class Pair(Counter):
    def initial_memory(self, rows):
        return torch.zeros(rows, 1), torch.zeros(rows, 1)


class Layered(Counter):
    def initial_memory(self, rows):
        return torch.zeros(1, rows, 4)


class Growing(Counter):
    def forward(self, observations, masks, memory):
        return *super().forward(observations, masks, memory)[:2], torch.cat([memory, memory], 1)


class Forgetting(Counter):
    def forward(self, observations, masks, memory):
        return super().forward(observations, masks, memory)[:2]


class Peeking(Counter):
    def forward(self, observations, masks, memory, states=None):
        logits, values, _ = super().forward(observations, masks, memory)
        return logits, values, memory if states is None else states[:, -52:] @ torch.linspace(0, 1, 52)[:, None]


class Pooling(Counter):
    def forward(self, observations, masks, memory):
        return *super().forward(observations, masks, memory)[:2], memory + observations[:, :9].sum()


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Pair, r"one tensor of floats.*returned tuple"),
        (Layered, r"for 2 rows it returned \[1, 2, 4\]"),
        (Growing, r"a memory of \[2, 1\], not \[2, 2\]"),
        (Forgetting, "and the next memory"),
        (Peeking, "depend on the hidden states"),
        (Pooling, "depends on the other rows"),
    ],
)
def test_a_memory_of_the_wrong_shape_or_one_that_leaks_is_refused(network, message, tmp_path):
    with pytest.raises(HeartsError, match=message):
        train(tmp_path / "run", network=network, hands=8)


@pytest.mark.parametrize(
    "ask",
    [
        lambda turns, teacher: teacher(*turns.inputs),
        lambda turns, teacher: turns.logits(teacher),
        lambda turns, _: turns.logits(hearts_agents.CardNetwork()),
    ],
)
def test_a_teacher_is_never_run_without_its_memory_or_on_another_observation(ask, tmp_path):
    saved = hearts_agents.save_checkpoint(Counter(), tmp_path / "teacher.safetensors")
    teacher = hearts_agents.load_network(saved, network=Counter)

    class Taught(hearts_agents.PPO):
        def act(self, turns):
            return ask(turns, teacher)

    with pytest.raises(HeartsError, match=r"BatchAgent\(network\).probabilities"):
        train(tmp_path / "run", network=Counter, algorithm=Taught, hands=8)


def test_observations_without_their_past_are_refused(tmp_path):
    class Slicing(hearts_agents.Algorithm):
        def loss(self, batch):
            return self.network(batch.observations[:4], batch.masks[:4])[1].mean(), {}

    with pytest.raises(HeartsError, match=r"has a memory.*use batch.take"):
        train(tmp_path / "run", network=Counter, algorithm=Slicing, hands=8)
