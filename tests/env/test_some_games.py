"""Stepping, moving, replaying and determinizing some of a batch's games."""

import random

import numpy as np
import pytest

from env.playing import HOUSE_RULES, VARIANTS, random_house_rules, spread
from hearts_env import BatchEnv, HeartsError, IllegalActionError, Rules
from hearts_env.records import read_games

RULES = [*(VARIANTS | HOUSE_RULES).values(), *(random_house_rules(random.Random(seed)) for seed in range(12))]


def views(batch):
    return [batch.view(game, seat) for game in range(batch.games) for seat in range(batch.rules.players)]


@pytest.mark.parametrize("restart", [True, False])
@pytest.mark.parametrize("episode", ["hand", "game"])
def test_games_that_wait_play_as_if_they_had_not(tmp_path, episode, restart):
    options = {"rules": Rules(max_hands=2), "episode": episode, "reward": "trick", "seed": 0, "restart": restart}
    whole, parts = (BatchEnv(6, **options, record=tmp_path / name) for name in ("whole", "parts"))
    step, rng = whole.reset(), np.random.default_rng(0)
    parts.reset()
    for _ in range(150):
        actions, some = step.action_mask.argmax(axis=1), rng.random(6) < 0.5
        step, first = whole.step(actions), parts.step(actions[some], games=some)
        ends = len(parts.finished_hands().games)
        second = parts.step(actions[~some], games=np.flatnonzero(~some))
        assert not first.rewards[~some].any()
        np.testing.assert_equal(second[:3], step[:3])
        np.testing.assert_equal(first.rewards + second.rewards, step.rewards)
        np.testing.assert_equal([first.done | second.done, first.truncated | second.truncated], step[4:])
        assert ends + len(parts.finished_hands().games) == len(whole.finished_hands().games)
    saved = [sorted(repr(game.hands) for game in read_games(tmp_path / name)) for name in ("whole", "parts")]
    assert saved[0] == saved[1]
    assert len(saved[0]) >= 6


def test_moves_count_in_the_next_step_and_each_hand_is_recorded_once(tmp_path):
    batch = BatchEnv(3, Rules(max_hands=2, moon="add"), "game", "points", seed=0, record=tmp_path / "games")
    batch.start()
    for _ in range(2):
        while len(rows := batch.playing()):
            batch.move(batch.sample_actions()[rows], rows)
        assert batch.finished_hand(1).totals == tuple(batch.totals()[1])
        batch.deal()
    totals, step = batch.totals(), batch.step([0, 0, 0])
    np.testing.assert_equal(step.rewards, -totals)
    assert step.truncated.all()
    assert not batch.totals().any()
    assert [game.totals for game in read_games(tmp_path / "games")] == list(map(tuple, totals))


def test_a_wrong_choice_of_games_moves_none():
    batch = BatchEnv(3, seed=0)
    legal, before = batch.reset().action_mask.argmax(axis=1), views(batch)
    for step in (batch.step, batch.move):
        for actions, games, reason in [
            (legal[[0, 0]], np.array([0, 0]), "game 0 is named more than once"),
            (legal[:1], np.array([3]), "there is no game 3"),
            (legal[:1], np.array([-1]), "there is no game -1"),
            (legal, [True, False, True], "expected 2 whole numbers"),
            ([legal[2], 53], [2, 1], "game 1: player_. has no moon"),
        ]:
            with pytest.raises(HeartsError, match=reason):
                step(actions, games)
    with pytest.raises(IllegalActionError):
        batch.move([0.5], [0])
    with pytest.raises(HeartsError, match="seats must be 3 whole numbers from 0 to 3"):
        batch.observe(seats=[0, 1, 4])
    with pytest.raises(HeartsError, match="game 0 has no finished hand"):
        batch.finished_hand(0)
    assert views(batch) == before


@pytest.mark.parametrize("rules", RULES)
def test_transcripts_replay_to_the_same_positions(rules):
    batch = spread(rules)
    played = batch.transcripts()
    assert views(BatchEnv.replay(played, rules, "game")) == views(batch)
    earlier = BatchEnv.replay(played, rules, "game", hands=[11, 11, 11], moves=[2, 3, 1])
    assert earlier.move_counts().tolist() == [2, 3, 1]
    np.testing.assert_equal(earlier.transcripts().decks, played.decks[[11] * 3])


@pytest.mark.parametrize(
    ("column", "value"), [("decks", 0), ("decks", 99), ("dealers", 4), ("pass_indices", -1), ("actions", 53)]
)
def test_an_impossible_transcript_is_refused(column, value):
    played = spread("standard").transcripts()
    getattr(played, column)[5] = value
    with pytest.raises(HeartsError, match="transcript 5 has an impossible deal or an illegal move"):
        BatchEnv.replay(played, "standard")
    with pytest.raises(HeartsError, match="decks must be int8, of the shape that these rules give"):
        BatchEnv.replay(played, "three_player")


@pytest.mark.parametrize("rules", RULES)
def test_determinize_gives_the_deals_of_each_view_and_so_reads_no_hidden_card(rules):
    batch = spread(rules, reward="trick")
    rows = batch.playing()
    belief = np.random.default_rng(0).random((len(rows), rules.players, 52))
    worlds = batch.determinize(3, rows, belief, seed=rows + 7)
    for place, game in enumerate(rows.tolist()):
        own, view = worlds.take(slice(3 * place, 3 * place + 3)), batch.view(game)
        assert [own.view(each) for each in range(3)] == [view] * 3
        assert views(own) == views(BatchEnv.from_view(view, 3, belief[place], game + 7))
    assert views(BatchEnv.replay(worlds.transcripts(), rules, "game")) == views(worlds)


def test_determinize_refuses_what_does_not_fit():
    batch = spread("standard", 1000)
    for arguments, reason in [
        ((20_000,), "from 1 to 1,000,000, not 20000000"),
        ((0,), "deals must be a whole number"),
        ((2, [0], np.ones((4, 52))), r"belief must be \[games, players, 52\], which is \[1, 4, 52\] here"),
        ((2, [0], None, [1, 2]), "an entry for each of 1 games"),
    ]:
        with pytest.raises(HeartsError, match=reason):
            batch.determinize(*arguments)


def test_replay_never_guesses_the_rules_and_names_a_mistake():
    batch = BatchEnv(4, "spot", seed=0)
    batch.reset()
    batch.step([], games=[])
    with pytest.raises(TypeError, match="rules"):
        BatchEnv.replay(batch.transcripts())
    with pytest.raises(HeartsError, match="one for each of 4 hands"):
        BatchEnv.replay(batch.transcripts(), "spot", moves=[1, 2])
    with pytest.raises(HeartsError, match="not BatchEnv"):
        BatchEnv.replay(batch, "spot")
