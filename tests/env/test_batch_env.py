"""The batch against the single env, its threads, its limits, and `seat_credit`."""

import copy
import os
import pickle
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from env.playing import VARIANTS, deal_with, one_suit_each, random_rules, short_deck
from hearts_env import BatchEnv, Game, HeartsError, IllegalActionError, Rules, env, observation_layout, seat_credit
from hearts_env.batch import STREAMED_BYTES
from hearts_env.records import read_games

SHORT_GAMES = Rules(target_score=25, max_hands=2, removed=[*range(1, 9), *range(13, 25), *range(39, 47)])


def rollout(batch, steps):
    """Each of the step's arrays, stacked over time."""
    made = [batch.step(batch.sample_actions()) for _ in range(steps)]
    return [np.stack(arrays) for arrays in zip(*made, strict=True)]


def same(ones, others):
    return all(np.array_equal(one, other) for one, other in zip(ones, others, strict=True))


def test_the_batch_and_the_single_env_agree():
    rng, ends = random.Random(0), Counter()
    for seed, rules in enumerate([*VARIANTS.values(), *(random_rules(rng) for _ in range(30))]):
        episode = "hand" if seed < len(VARIANTS) else "game"
        arguments = rules, episode, ["margin", "points", "trick", "win"][seed % 4], rng.choice(["summary", "history"])
        batch, single = BatchEnv(3, *arguments, seed=seed), env(*arguments)
        step = batch.reset()
        single.reset(seed=seed)
        for turn in range(140):
            seen = single.last()[0]
            assert step.seat[0] == single.game.turn
            assert same((step.observation[0], step.action_mask[0]), seen.values())
            if turn % 20 == 0:
                assert batch.view(0) == single.game.view(single.game.turn)
                assert np.array_equal(batch.state()[0], single.state())
                assert all(map(single.state_space.contains, batch.state()))
            actions = batch.sample_actions()
            step = batch.step(actions)
            single.step(actions[0])
            assert step.rewards[0].tolist() == list(single.rewards.values())
            assert (step.done[0], step.truncated[0]) == (single.game.done, single.game.truncated)
            if step.truncated[0]:
                finals = batch.final_observations()
                assert len(finals) == step.truncated.sum()
                assert same(finals[0], [single.observe(agent)["observation"] for agent in single.agents])
            if step.done[0]:
                ends[single.game.truncated] += 1
                single.reset()
    assert min(ends[True], ends[False]) >= 10


def test_final_observations_belong_to_the_truncated_games_in_order():
    batch = BatchEnv(4, Rules(max_hands=1), "game", seed=0)
    batch.reset(totals=[[100] * 4, [10] * 4, [100] * 4, [30] * 4])
    assert batch.final_observations().shape == (0, 4, batch.layout.size)
    *_, done, truncated = rollout(batch, 64)
    assert (done[-1].tolist(), truncated[-1].tolist()) == ([True] * 4, [False, True, False, True])
    totals = batch.final_observations()[:, :, batch.layout.slices["totals"]].sum(axis=2) * 100
    assert totals == pytest.approx(np.array([[66] * 4, [146] * 4]), abs=1e-3)


def test_games_that_are_seeded_before_the_first_start_keep_their_seeds():
    decks = []
    for batch in (BatchEnv(3), BatchEnv(3)):
        batch.seed(np.array([[1, 2]], np.uint64), [1])
        batch.start()
        decks.append(batch.transcripts().decks)
    assert (decks[0] == decks[1]).all(axis=1).tolist() == [False, True, False]


def test_results_depend_on_the_seed_and_not_on_threads():
    def results(seed, threads):
        batch = BatchEnv(421, SHORT_GAMES, "game", "trick", threads=threads)
        batch.reset(seed)
        arrays = rollout(batch, 100)
        batch.close()
        return arrays + rollout(batch, 1)

    one = results(1, threads=1)
    assert same(one, results(1, threads=2))
    assert same(one, results(1, threads=3))
    assert not same(one, results(2, threads=1))


@pytest.mark.parametrize(
    ("rules", "observation", "threads"), [("standard", "summary", 2), ("five_player", "history", 1)]
)
def test_a_batch_too_large_for_the_cache_observes_as_any_other(rules, observation, threads):
    games = STREAMED_BYTES // (4 * observation_layout(rules, observation).size) // 16 * 16 + 21
    batch = BatchEnv(games, rules, observation=observation, seed=0, threads=threads)
    batch.reset()
    for turn in range(70):
        step = batch.step(batch.sample_actions())
        if turn % 23 == 0:
            assert np.array_equal(step.observation, batch.state()[:, : batch.layout.size])


def test_what_a_user_does_to_the_arrays_changes_no_later_step():
    handled, left_alone = BatchEnv(6, seed=0), BatchEnv(6, seed=0)
    step, _ = handled.reset(), left_alone.reset()
    for turn in range(70):
        step.observation[:], step.rewards[:], step.done[:] = np.nan, 9, True
        step.seat[:] = actions = handled.sample_actions()
        given = [step.seat, actions.astype(np.uint8), actions.astype(">i8"), actions.repeat(2)[::2]][turn % 4]
        step = handled.step(given)
        assert same(step, left_alone.step(left_alone.sample_actions()))


def test_a_cpu_without_special_instructions_plays_the_same():
    script = "from hearts_env import BatchEnv; b = BatchEnv(9, seed=0); b.reset()\n"
    script += "print([[array.tolist() for array in b.step(b.sample_actions())] for _ in range(70)])"
    plain, native = (
        subprocess.run([sys.executable, "-c", script], env=os.environ | cpu, capture_output=True, check=True).stdout
        for cpu in ({"NUMBA_CPU_NAME": "generic"}, {})
    )
    assert plain == native


def test_deals_and_sampled_actions_are_uniform():
    batch = BatchEnv(10_400, seed=0)
    step = batch.reset(pass_offsets=[1] * 10_400)
    assert np.abs(step.action_mask[:, :52].mean(axis=0) - 1 / 4).max() < 0.025  # Nearly six standard errors.
    places = step.action_mask.cumsum(axis=1)[np.arange(10_400), batch.sample_actions()] - 1
    assert np.abs(np.bincount(places, minlength=13) / 10_400 - 1 / 13).max() < 0.015
    openings = Counter((view.dealer, view.pass_offset) for view in (Game(seed=seed).view(0) for seed in range(200)))
    assert len(openings) == 16


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_carries_on_alone(copier):
    batch = BatchEnv(130, SHORT_GAMES, "game", seed=0, threads=2)
    batch.reset()
    rollout(batch, 14)
    assert same(rollout(copier(batch), 80), rollout(batch, 80))


def test_reset_takes_an_opening_for_each_game():
    batch = BatchEnv(3, seed=0)
    batch.reset(deals=[deal_with("QS"), None, one_suit_each()], pass_offsets=[1, 2, 0], dealers=np.array([3, 2, 1]))
    assert 49 in batch.view(0, 0).hand
    assert batch.view(2, 2).hand == tuple(range(26, 39))
    assert [(batch.view(game).pass_offset, batch.view(game).dealer) for game in range(3)] == [(1, 3), (2, 2), (0, 1)]


def test_an_error_moves_no_game():
    batch = BatchEnv(3, seed=0)
    step = batch.reset()
    legal, before = batch.sample_actions().tolist(), [batch.state(), *copy.deepcopy(step)]
    for call, message in [
        (lambda: batch.step([*legal[:2], 53]), "game 2: player_. has no moon"),
        (lambda: batch.step([*legal[:2], -1]), "game 2: -1 is not an action"),
        (lambda: batch.step([*legal[:2], legal[2] + 64]), "is not an action"),
        (lambda: batch.step(legal[:2]), "expected 3 whole numbers"),
        (lambda: batch.step(np.array(legal, float)), "not float64"),
        (lambda: batch.step([1, [2, 3], 4]), "must be an array of 3"),
    ]:
        with pytest.raises(IllegalActionError, match=message):
            call()
    for call, message in [
        (lambda: batch.reset(dealers=[0, 1]), "for each of 3 games, not 2"),
        (lambda: batch.reset(1, dealers=[0, 1, 4]), "game 2: dealer must be"),
        (lambda: batch.reset(-1), "seed must be"),
        (lambda: batch.view(3), "game must be"),
        (lambda: batch.view(0, 4), "seat must be"),
        (lambda: BatchEnv(3).step(legal), "call reset"),
    ]:
        with pytest.raises(HeartsError, match=message):
            call()
    assert same([batch.state(), *step], before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "from 1 to 1,000,000"),
        ((10**12,), "from 1 to 1,000,000"),
        ((1_000_000, VARIANTS["cancellation_10"], "hand", "margin", "history"), "limit of 8 GiB"),
    ],
)
def test_an_absurd_batch_is_refused_at_once(arguments, message):
    with pytest.raises(HeartsError, match=message):
        BatchEnv(*arguments)


def test_record_saves_each_finished_game_and_changes_nothing(tmp_path):
    path, rules = tmp_path / "games.jsonl", short_deck("2C 3C 4C 5C 2D 3D 2H QS", target_score=25, max_hands=3)
    recorded, plain = (BatchEnv(12, rules, "game", "points", seed=0, record=record) for record in (path, None))
    recorded.reset(totals=[[-100] * 4] * 12)
    rollout(recorded, 12)  # Games that the reset abandons, each with a finished hand.
    recorded.reset(1)
    plain.reset(1)
    arrays = rollout(recorded, 100)
    assert same(arrays, rollout(plain, 100))

    *_, rewards, done, truncated = arrays
    totals, expected = np.zeros((12, 4)), []
    for step in range(100):
        totals -= rewards[step]
        expected += [(tuple(totals[game]), truncated[step, game]) for game in np.flatnonzero(done[step])]
        totals[done[step]] = 0
    games = list(read_games(path))
    assert [(game.totals, game.truncated) for game in games] == expected
    assert {hand.moon_action for game in games for hand in game.hands} == {None, 52, 53}


def plain_credit(seats, rewards, done, values, final_values, gamma, gae_lambda, start):
    """One game's advantage at `start`, looking forward; None if the rollout ends too soon."""
    seat, earned = seats[start], 0.0
    for step in range(start, len(seats)):
        earned += rewards[step, seat]
        if done[step]:
            return earned + gamma * final_values[step, seat] - values[start]
        if step + 1 < len(seats) and seats[step + 1] == seat:
            later = plain_credit(seats, rewards, done, values, final_values, gamma, gae_lambda, step + 1) or 0
            return earned + gamma * values[step + 1] - values[start] + gamma * gae_lambda * later
    return None


@pytest.mark.parametrize(("gamma", "gae_lambda"), [(1, 1), (0.9, 0.8), (1, 0)])
def test_seat_credit_across_restarts_and_truncation(gamma, gae_lambda):
    rng, batch = np.random.default_rng(0), BatchEnv(8, SHORT_GAMES, "game", "trick", seed=0)
    first_seats = batch.reset().seat
    _, _, next_seats, rewards, done, truncated = rollout(batch, 160)
    assert 0 < truncated.sum() < done.sum()
    seats = np.vstack([first_seats, next_seats[:-1]])
    seats[:, 0] = np.where(seats[:, 0] == 2, -1, seats[:, 0])  # Somebody else's seat.
    values, final_values = rng.normal(size=seats.shape), rng.normal(size=rewards.shape) * truncated[..., None]
    credit = seat_credit(seats, rewards, done, values, gamma=gamma, gae_lambda=gae_lambda, final_values=final_values)
    for step, game in np.ndindex(seats.shape):
        columns = (array[:, game] for array in (seats, rewards, done, values, final_values))
        expected = plain_credit(*columns, gamma, gae_lambda, step) if seats[step, game] >= 0 else None
        assert credit.valid[step, game] == (expected is not None)
        assert abs(credit.advantages[step, game] - (expected or 0)) < 1e-3
    assert np.allclose(credit.returns, credit.advantages + values, atol=1e-4)


def test_every_decision_of_a_hand_is_credited_with_its_own_seats_margin():
    batch = BatchEnv(5, seed=0)
    first_seats = batch.reset(pass_offsets=[1] * 5).seat
    _, _, next_seats, rewards, done, _ = rollout(batch, 64)
    seats = np.vstack([first_seats, next_seats[:-1]])
    credit = seat_credit(seats, rewards, done, np.ones(seats.shape), gae_lambda=1)
    assert credit.valid.all()
    assert np.allclose(credit.returns, rewards[-1, np.arange(5), seats], atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rewards": np.zeros((3, 2))}, "rewards (and final_values )?must"),
        ({"final_values": np.zeros((3, 2))}, "rewards (and final_values )?must"),
        ({"values": np.zeros((4, 2))}, "values must be"),
        ({"seats": np.full((3, 2), 4)}, "seats must be from 0 to 3"),
        ({"gamma": 1.5}, "gamma and gae_lambda must"),
    ],
)
def test_seat_credit_refuses_arrays_that_do_not_fit(changes, message):
    arguments = {name: np.zeros((3, 2), int) for name in ("seats", "done", "values")} | {"rewards": np.zeros((3, 2, 4))}
    with pytest.raises(HeartsError, match=message):
        seat_credit(**arguments | changes)
