"""`BatchAgent`, `sampled+` and `generate`."""

import copy
import pickle
import tracemalloc

import gymnasium
import numpy as np
import pytest
import torch

import hearts_agents
from env.playing import moon_choice
from hearts_agents import BatchAgent
from hearts_env import BatchEnv, Game, HeartsError, Rules, action_groups
from hearts_env.inputs.openings import streams
from hearts_env.records import load_decisions, read_games


def midway(games=24, steps=21, **arguments):
    batch = BatchEnv(games, seed=0, **arguments)
    batch.reset()
    for _ in range(steps):
        batch.step(batch.sample_actions())
    return batch


class Lowest:
    def act(self, view):
        return view.legal_actions[0]


class Leaning(Lowest):
    def probabilities(self, view):
        return np.bincount([view.legal_actions[0], *view.legal_actions[-1:] * 3], minlength=54) / 4


class Counting(Leaning):
    """It fails unless it has seen all of its own seat's turns in this episode, and no others."""

    def reset(self):
        self.turns = 0

    def probabilities(self, view):
        assert self.turns == len(view.passed) + sum(seat == view.seat for seat, _ in view.plays)
        self.turns += 1
        return super().probabilities(view)

    def act(self, view):
        return self.probabilities(view).argmax()


@pytest.mark.parametrize("spec", ["heuristic", "ducker", "expert", Leaning()])
def test_a_batch_gets_what_each_view_would(spec):
    batch, player = midway(), BatchAgent(spec)
    views = [batch.view(game) for game in range(24)]
    actions, chances = player.act(batch), player.probabilities(batch)
    assert actions.tolist() == [player.agent.act(view) for view in views]
    assert chances == pytest.approx(np.array([player.agent.probabilities(view) for view in views]), abs=1e-6)
    assert player.act(batch, [5, 5, 2]).tolist() == actions[[5, 5, 2]].tolist()
    assert player.probabilities(batch, actions > 20) == pytest.approx(chances[actions > 20], abs=1e-6)
    assert player.act(batch, []).shape == (0,)
    assert (player.belief(views[0]) is None) == (spec != "expert")
    assert [batch.view(game) for game in range(24)] == views


def test_the_expert_takes_the_likeliest_group_which_need_not_hold_the_likeliest_card():
    batch, player = midway(400, 1), BatchAgent("expert")
    chances, groups = player.probabilities(batch), batch.action_groups()
    by_group = (chances[:, :, None] * (groups[:, :, None] == np.arange(54))).sum(axis=1)
    assert player.act(batch).tolist() == by_group.argmax(axis=1).tolist()
    assert (groups[np.arange(400), chances.argmax(axis=1)] != player.act(batch)).any()


@pytest.mark.parametrize("spec", ["heuristic", "expert", Lowest()])
@pytest.mark.parametrize("episode", ["hand", "game"])
def test_playing_out_equals_stepping(spec, episode, tmp_path):
    quick = midway(6, episode=episode, rules=Rules(max_hands=1), reward="trick", record=tmp_path / "games.jsonl")
    slow, player, paid = quick.take(slice(None), restart=False), BatchAgent(spec), 0
    margins = player.play_out(quick)
    while not slow.last().done.all():
        paid = paid + slow.step(player.act(slow)).rewards
    scores = np.array([slow.view(game).scores for game in range(6)])
    assert margins == pytest.approx((scores.sum(axis=1, keepdims=True) - scores) / 3 - scores)
    assert np.array_equal(player.play_out(slow), margins)  # A finished game gives its last hand's.
    assert quick.finished_hands().scores.tolist() == scores.tolist()
    assert [list(saved.totals) for saved in read_games(tmp_path / "games.jsonl")] == scores.tolist()
    step = quick.last()
    assert np.array_equal(step.rewards, paid)
    assert step.done.all()
    assert not quick.step(quick.sample_actions()).done.any()  # They have restarted.


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("episode", ["hand", "game"])
def test_after_a_hands_last_card_a_play_out_gives_that_hand(episode, restart):
    batch, player = BatchEnv(24, episode=episode, seed=0, restart=restart), BatchAgent("heuristic")
    batch.reset(pass_offsets=[0, 1] * 12)
    for _ in range(51):
        batch.step(player.act(batch))
    expected = player.play_out(batch.take(slice(None)))
    batch.step(player.act(batch))
    ended = batch.finished_hands().games  # Those without a pass.
    assert 6 < len(ended) <= 12
    views = [batch.view(game) for game in ended]
    assert np.array_equal(player.play_out(pickle.loads(pickle.dumps(batch))), expected)
    assert np.array_equal(player.play_out(batch), expected)
    assert [batch.view(game) for game in ended] == views
    assert sorted([*ended, *batch.finished_hands().games]) == list(range(24))


def test_a_search_stays_with_its_hand_through_the_moon_choice_and_further_forks():
    player = BatchAgent("heuristic")
    fork = BatchEnv.from_view(moon_choice().view(0), 2, seed=0)
    fork.step([52, 53])
    for each in (fork.take([1, 0]).take([0, 1]), fork):
        assert player.play_out(each) == pytest.approx(np.array([[26, -26 / 3, -26 / 3, -26 / 3]] * 2))
    for hands in (2, 3):  # One play-out after another goes on with the game.
        player.play_out(fork)
        assert fork.view(0).hands_played == hands


def test_a_fork_of_a_playing_batch_plays_out_the_hand_just_dealt():
    batch = BatchEnv(1, episode="game", seed=0)
    batch.reset()
    while not len(batch.finished_hands().games):
        batch.step(batch.sample_actions())
    BatchAgent("heuristic").play_out(fork := batch.take([0]))
    assert (batch.view(0).hands_played, fork.view(0).hands_played) == (1, 2)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.float32, bool])
@pytest.mark.parametrize("holder", [np.asarray, torch.as_tensor])
def test_a_column_of_a_mask_is_a_mask_of_games(kind, holder):
    batch, player = midway(steps=0), BatchAgent("expert")
    mask = batch.last().action_mask[:, 0].astype(kind)
    games = np.flatnonzero(mask)
    assert 2 < len(games) < 24
    assert np.array_equal(batch.take(holder(mask)).state(), batch.state()[games])
    for method in (player.act, player.probabilities, player.values):
        assert np.array_equal(method(batch, holder(mask)), method(batch, games))
    with pytest.raises(HeartsError, match="a mask needs an entry for each of 24 games"):
        batch.take(holder(mask[:20]))


def test_game_numbers_stay_numbers():
    batch = midway(3)
    for numbers in ([0, 1, 1], np.array([0, 1, 1]), np.array([2, 0], np.int8), np.int8(1)):
        assert np.array_equal(batch.take(numbers).state(), batch.state()[np.atleast_1d(numbers)])


def test_a_finished_games_row_is_zero():
    batch, player = midway(steps=55, restart=False), BatchAgent("expert")
    done = batch.last().done
    assert 0 < done.sum() < 24
    assert player.probabilities(batch).sum(axis=1) == pytest.approx(1.0 - done)
    assert np.array_equal(player.values(batch) == 0, done)
    assert np.array_equal(player.act(batch, range(23, -1, -1)), player.act(batch)[::-1])


def test_the_experts_values_foretell_its_margins_in_points():
    batch, player = BatchEnv(1500, seed=0), BatchAgent("sampled+expert", seed=0)
    batch.reset()
    for _ in range(30):
        step = batch.step(player.act(batch))
    values, seats = player.values(batch), step.seat
    margins = player.play_out(batch)[np.arange(1500), seats]
    assert np.corrcoef(values, margins)[0, 1] > 0.6
    assert np.polyfit(values, margins, 1)[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("spec", ["random", "sampled+expert", "search@6+random"])
def test_the_players_seed_decides_and_copies_go_their_own_ways(spec):
    position = midway(1)
    one, same, other = (BatchAgent(spec, seed).play_out(position.take([0] * 5)) for seed in (0, 0, 1))
    assert one.tolist() == same.tolist() != other.tolist()
    assert len(np.unique(one, axis=0)) > 1


@pytest.mark.parametrize("spec", [Counting(), f"sampled+{__file__}:Counting"])
def test_an_agent_with_a_memory_has_an_instance_for_each_seat_and_episode(spec):
    player, batches, ended = copy.deepcopy(BatchAgent(spec, seed=0)), (midway(3, 0), midway(2, 0)), 0
    for _ in range(140):
        for batch in batches:
            ended += batch.step(player.act(batch)).done.sum()
    assert ended == 10


def test_an_agent_that_fails_is_named_and_leaves_the_batch_playable():
    class Quitter:
        def act(self, view):
            return view.legal_actions[0] if len(view.plays) < 30 else 53

    batch = midway(3)
    with pytest.raises(HeartsError, match="Quitter played illegally"):
        BatchAgent(Quitter()).play_out(batch)
    assert max(len(batch.view(game).plays) for game in range(3)) == 30
    batch.step(batch.sample_actions())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BatchAgent("expert").act(midway(), [24]), "no game 24"),
        (lambda: BatchAgent("expert").act(Game()), "needs a BatchEnv"),
        (lambda: BatchAgent("expert").act(BatchEnv(2)), "call reset"),
        (lambda: BatchAgent("expert-v1").act(midway(rules=Rules(card_points={"2C": 5}))), "has no model"),
        (lambda: BatchAgent("heuristic").values(midway()), "heuristic has no critic"),
        (lambda: BatchAgent("sampled@0+expert"), "must be above 0"),
        (lambda: BatchAgent("sampled@nan+expert"), "must be above 0"),
        (lambda: BatchAgent("sampled@hot+expert"), "must be a number"),
        (lambda: BatchAgent("sampled"), "needs a policy"),
        (lambda: hearts_agents.generate("random", 0), "decisions must be a whole number"),
        (lambda: hearts_agents.generate("random", 10**10), "GiB"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(HeartsError, match=message):
        call()


@pytest.mark.parametrize("policy", ["expert", f"{__file__}:Leaning"])
@pytest.mark.parametrize("temperature", [0.5, 1, 3])
def test_sampled_play_draws_each_choice_by_its_tempered_probability(policy, temperature):
    view = Game(seed=2, pass_offset=1).view(0)
    plain, groups = hearts_agents.load(policy).probabilities(view), action_groups(view)
    expected = np.array([plain[list(group)].sum() for group in groups]) ** (1 / temperature)
    drawn = BatchAgent(f"sampled@{temperature}+{policy}", seed=0).act(BatchEnv.from_view(view, 8000, seed=0))
    assert [np.isin(drawn, group).mean() for group in groups] == pytest.approx(expected / expected.sum(), abs=0.03)


def test_sampled_play_is_seeded_in_evaluations_and_envs():
    def margin(spec, threads=1):
        return hearts_agents.evaluate(spec, "expert-v1", deals=300, threads=threads).results[0].margin

    assert margin("sampled@5+expert-v1") == margin("sampled@5+expert-v1", threads=2) < -2

    def rewards(opponents):
        envs = gymnasium.make_vec("hearts_env/Hearts-v0", 8, opponents=opponents)
        envs.reset(seed=0)
        envs = pickle.loads(pickle.dumps(envs))
        return [envs.step(envs.sample_actions())[1].tolist() for _ in range(16)]

    assert rewards("sampled+expert") == rewards("sampled+expert") != rewards("expert")


@pytest.mark.parametrize(
    ("observation", "reward", "episode"), [("compact", "margin", "hand"), ("features", "trick", "game")]
)
def test_generate_gives_what_loading_the_same_games_would(observation, reward, episode, tmp_path, monkeypatch):
    path, rules = tmp_path / "games.jsonl", Rules(max_hands=2, target_score=30)
    monkeypatch.setattr("hearts_agents.seating.generating.ROUND_DECISIONS", 300)
    data = hearts_agents.generate("heuristic", 1001, observation, reward, rules=rules, episode=episode, seed=0)
    assert len(data.action) == 1001
    assert data.last[data.game == data.game[-1]].sum() == len(set(data.seat[data.game == data.game[-1]]))

    seeds, player = np.random.default_rng(streams(0, 1)[0]), BatchAgent("heuristic")
    for _ in range(2):
        batch = BatchEnv(
            5 if episode == "hand" else 3, rules, episode, seed=int(seeds.integers(2**63)), restart=False, record=path
        )
        batch.reset()
        while not batch.step(player.act(batch)).done.all():
            pass
    loaded = load_decisions(path, observation, reward)

    def games(decisions):
        columns = [
            [column[decisions.game == game].tobytes() for column in decisions[:-1]] for game in set(decisions.game)
        ]
        return set(map(tuple, columns))

    assert len(games(loaded) & games(data)) == len(games(loaded)) >= 6


@pytest.mark.parametrize("games", [1, 3])
@pytest.mark.parametrize(("episode", "reward"), [("hand", "margin"), ("hand", "trick"), ("game", "win")])
def test_a_generated_game_that_does_not_fit_loses_its_beginning_and_is_paid(episode, reward, games):
    rules = Rules(pass_offsets=[1], moon="add", max_hands=2, target_score=1000)
    length = 64 if episode == "hand" else 128
    whole, cut = (
        hearts_agents.generate("heuristic", decisions, reward=reward, rules=rules, episode=episode, seed=0)
        for decisions in (games * length, games * length - 30)
    )
    start = (games - 1) * length
    for full, column in zip(whole, cut, strict=True):
        assert np.array_equal(column, np.delete(full, slice(start, start + 30), axis=0))
    assert cut.last.sum() == 4 * games
    assert cut.reward[start:].any()


def test_generated_games_are_finished_unless_the_first_outlasts_the_job():
    data = hearts_agents.generate("heuristic", 3000, episode="game", seed=0)
    assert np.array_equal(data.last, data.done)
    assert data.done.sum() == 4 * (data.game[-1] + 1)

    class Counted(Lowest):
        moves = 0

        def act(self, view):
            self.moves += 1
            return super().act(view)

    data = hearts_agents.generate(agent := Counted(), 100, rules=Rules(target_score=10_000), episode="game", seed=0)
    assert agent.moves <= 130  # Two hands.
    assert (len(data.action), data.last.sum(), data.done.sum()) == (100, 4, 0)
    assert data.reward[data.last].any()
    assert data.reward.sum() == pytest.approx(0, abs=1e-4)


def test_a_long_game_that_pays_only_its_winner_is_finished_in_little_memory():
    hearts_agents.generate("heuristic", 1)  # Loads the kernels.
    tracemalloc.start()
    try:
        data = hearts_agents.generate(
            "heuristic", 100, reward="win", rules=Rules(target_score=500), episode="game", seed=0
        )
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (data.done.sum(), data.reward.max() > 0) == (4, True)
    assert peak < 3e6  # The whole game's observations take 9 MB.
