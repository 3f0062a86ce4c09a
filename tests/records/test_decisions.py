"""Saved games as arrays, for imitation and offline RL."""

import random
import tracemalloc
import warnings
from collections import Counter

import numpy as np
import pytest

from env.playing import moon_choice, play_on
from hearts_env import Game, HeartsError, Rules, env
from hearts_env.records import (
    RecordError,
    RepeatedGamesWarning,
    load_decisions,
    stream_decisions,
)
from records.saving import FIXTURE, save


@pytest.mark.parametrize("reward", ["margin", "points", "trick", "win"])
@pytest.mark.parametrize(
    ("rules", "observation"),
    [(Rules(target_score=30), "history"), (Rules.preset("cancellation", max_hands=2, target_score=500), "summary")],
)
def test_the_arrays_are_what_the_environment_gave(path, rules, observation, reward):
    table, rng, rows, latest = env(rules, "game", reward, observation, record=path), random.Random(1), [], {}
    table.reset(seed=1)
    for agent in table.agent_iter():
        seen, paid, terminated, truncated, _ = table.last()
        if agent in latest:
            latest[agent] |= {"reward": paid, "last": terminated or truncated, "done": terminated}
        action = None if terminated or truncated else rng.choice(np.flatnonzero(seen["action_mask"]))
        if action is not None:
            latest[agent] = seen | {"action": action, "seat": table.possible_agents.index(agent), "game": 0}
            rows.append(latest[agent])
        table.step(action)
    for field, values in load_decisions(path, observation, reward)._asdict().items():
        np.testing.assert_allclose(values, [row[field] for row in rows], atol=1e-4, err_msg=field)


def test_loading_one_players_decisions(path):
    game = moon_choice()
    game.step(52)
    save(path, game, ["star", "extra", "extra", "extra"])
    save(path, play_on(Game(seed=0)))
    save(path, play_on(Game(seed=1, pass_offset=1)), ["extra", "extra", "star", "star"])
    stars = load_decisions(path, player="star")
    assert sorted(set(zip(stars.game.tolist(), stars.seat.tolist(), strict=True))) == [(0, 0), (2, 2), (2, 3)]
    assert (stars.action[13], stars.reward[13], stars.last[13], stars.done[13]) == (52, 26, True, False)
    assert load_decisions(path, max_games=2).game.max() == 1
    with pytest.raises(HeartsError, match="did you mean 'star'"):
        load_decisions(path, player="stra")


def test_loading_takes_little_more_memory_than_the_arrays(path):
    for seed in range(60):
        save(path, play_on(Game(seed=seed)))
    load_decisions(path, max_games=1)  # Loads the kernels.
    tracemalloc.start()
    try:
        data = load_decisions(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.15 * sum(array.nbytes for array in data)
    for whole, parts in zip(data, zip(*stream_decisions(path), strict=True), strict=True):
        np.testing.assert_array_equal(whole, np.concatenate(parts), strict=True)


def test_repeated_games_are_dropped_unless_asked_for(path):
    for seed, name in zip((0, 0, 1, 0, 1), "abcde", strict=True):
        save(path, play_on(Game(seed=seed, pass_offset=1)), [name] * 4)
    for load in (load_decisions, lambda path, **options: list(stream_decisions(path, **options))):
        with pytest.warns(RepeatedGamesWarning, match="line 2 repeats") as caught:
            load(path, drop_repeats=False)
        assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(RepeatedGamesWarning):
        everything = load_decisions(path, drop_repeats=False)
    assert everything.game.tolist() == np.arange(5).repeat(64).tolist()
    with warnings.catch_warnings(action="error"):
        for kept, array in zip(load_decisions(path, max_games=2), everything, strict=True):
            np.testing.assert_array_equal(kept, array[np.isin(everything.game, [0, 2])])
        assert [part.game[0] for part in stream_decisions(path)] == [0, 2]


def test_only_a_seat_that_was_kept_before_is_a_repeat(path):
    game = play_on(Game(seed=0, pass_offset=1))
    save(path, game, list("abbb"))
    save(path, game, list("babb"))
    with warnings.catch_warnings(action="error"):
        assert len(load_decisions(path, player="a").action) == 32
    with pytest.warns(RepeatedGamesWarning):
        assert len(load_decisions(path, player="b", drop_repeats=False).action) == 96
    kept = load_decisions(path, player="b")
    assert Counter(zip(kept.game.tolist(), kept.seat.tolist(), strict=True)) == dict.fromkeys(
        [(0, 1), (0, 2), (0, 3), (1, 0)], 16
    )


def test_mixed_rules_stream_but_do_not_stack():
    assert [len(part.action) for part in stream_decisions(FIXTURE)] == [64, 245, 119, 128, 15]
    with pytest.raises(RecordError, match="line 3: the rules differ from line 1's"):
        load_decisions(FIXTURE)
