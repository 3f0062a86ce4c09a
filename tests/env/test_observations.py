"""`"compact"` and `"features"`. test_hidden_cards.py checks that neither leaks."""

import dataclasses
import hashlib
import random

import gymnasium
import numpy as np
import pytest
import torch

from env.playing import VARIANTS, random_house_rules, random_rules, team_totals
from hearts_env import BatchEnv, Game, HeartsError, Rules, action_groups, card_name, encode, observation_layout
from hearts_env.batch import STREAMED_BYTES
from hearts_env.cards import card_code
from hearts_env.layout import state_box

DEAR = Rules(card_points={"QS": 100, "AS": 100, "KS": 100, "JD": -100, "QD": -100, "KD": -100}, target_score=10_000)
SOME_RULES = [*VARIANTS.values(), DEAR, *(random_rules(random.Random(seed)) for seed in range(12))]
SOME_RULES += [random_house_rules(random.Random(seed)) for seed in range(12)]
RELEASED_FEATURES = {  # What the first release's network read. Stored weights mean nothing if one number changes.
    "standard": "972f29ace144",
    "casual": "af357450ecda",
    "three_player": "ef0a9c5566a9",
    "five_player": "8e37795aa852",
    "omnibus": "2768e679453c",
    "black_maria": "6e3d6a365c99",
    "cancellation": "831c2ce4ed26",
    "openspiel": "1fad94845c17",
}


@pytest.mark.parametrize("rules", SOME_RULES)
def test_compact_expands_to_the_very_summary(rules):
    totals = np.random.default_rng(0).integers(-100_000, 1, (6, rules.players)) // [
        [1],
        [9],
        [400],
        [800],
        [10**6],
        [1],
    ]
    totals[5, 0] = 100_000
    totals = [team_totals(rules, row) for row in totals]
    compact, summary = (BatchEnv(6, rules, "game", observation=kind, seed=0) for kind in ("compact", "summary"))
    small, large = compact.reset(totals=totals), summary.reset(totals=totals)
    assert (small.observation.dtype, compact.layout.size) == (np.uint8, summary.layout.size + 5 * rules.players)
    for turn in range(150):
        assert np.array_equal(compact.layout.expand(small.observation), large.observation)
        if turn % 10 == 0:
            states = torch.from_numpy(compact.state()).view(2, 3, -1)
            assert torch.equal(compact.layout.expand(states).flatten(0, 1), torch.from_numpy(summary.state()))
            assert (compact.state() <= state_box(compact.layout).high).all()
        small.observation[:] = 77
        actions = summary.sample_actions()
        small, large = compact.step(actions), summary.step(actions)


def test_expand_names_a_wrong_shape_and_leaves_its_input_alone():
    layout = observation_layout(observation="compact")
    with pytest.raises(HeartsError, match=r"\[..., 501\].*not \[3, 481\]"):
        layout.expand(np.zeros((3, 481)))
    for floats in (torch.ones(501), np.ones(501, np.float32)):
        assert layout.expand(floats).shape == (481,)
        assert (floats == 1).all()


@pytest.mark.parametrize("preset", RELEASED_FEATURES)
def test_the_features_are_those_of_the_first_release(preset):
    batch, digest = BatchEnv(16, preset, "game", observation="features", seed=0), hashlib.sha256()
    step, at = batch.reset(), batch.layout.slices
    for _ in range(400):
        seen, choices = step.observation, step.observation[:, at["choices"]].reshape(16, -1, 64)
        real = np.arange(choices.shape[1]) < seen[:, at["choice_numbers"]].max(axis=1, keepdims=True)
        for part in (
            seen[:, : at["table"].stop],
            seen[:, at["suits"]],
            choices[real],
            batch.state()[:, at["hidden_facts"]],
        ):
            digest.update((part + 0).tobytes())
        assert not choices[~real].any()
        step.observation[:] = np.nan
        step = batch.step(batch.sample_actions())
    assert digest.hexdigest()[:12] == RELEASED_FEATURES[preset]


@pytest.mark.parametrize("rules", SOME_RULES)
def test_features_stay_in_their_box_and_number_the_groups(rules):
    batch = BatchEnv(3, rules, "game", observation="features", seed=1)
    step, box = batch.reset(), state_box(batch.layout)
    for _ in range(120):
        assert ((box.low <= batch.state()) & (batch.state() <= box.high)).all()
        view, numbers = batch.view(0), step.observation[0, batch.layout.slices["choice_numbers"]]
        assert np.array_equal(encode(view, "features"), step.observation[0])
        groups = action_groups(view)
        assert groups == tuple(tuple(np.flatnonzero(numbers == number)) for number in range(len(groups), 0, -1))
        assert batch.action_groups()[0].tolist() == [next((g[-1] for g in groups if a in g), -1) for a in range(54)]
        step = batch.step(batch.sample_actions())


def test_cards_with_no_live_card_between_them_are_one_group():
    mine = ["2C", "3C", "4C", "6C", "5H", "6H", "JS", "QS", "KS", "AS", "2D", "3D", "9D"]
    rest = [card for card in range(52) if card_code(card) not in mine]
    view = Game(deal=[mine, rest[:13], rest[13:26], rest[26:]], pass_offset=1).view(0)
    groups = [" ".join(map(card_name, group)) for group in action_groups(view)]
    assert groups == ["2♣", "3♣ 4♣", "6♣", "2♦ 3♦", "9♦", "5♥ 6♥", "J♠", "Q♠", "K♠ A♠"]


def test_a_view_that_claims_too_many_choices_overruns_nothing():
    view = dataclasses.replace(Game("cancellation", seed=0).view(0), turn=0, legal_actions=tuple(range(52)))
    assert np.isfinite(encode(view, "features")).all()


@pytest.mark.parametrize(
    ("observation", "games", "threads"), [("features", 2600, 2), ("compact", 25_201, 1), ("compact", 25_201, 2)]
)
def test_a_large_batch_streams_the_same_observations(observation, games, threads):
    large = BatchEnv(games, observation=observation, seed=0, threads=threads)
    assert large.reset().observation.nbytes > STREAMED_BYTES
    for _ in range(2):  # To and fro.
        stepped = large.step(large.sample_actions()).observation.copy()
        assert np.array_equal(stepped, large.last().observation)


@pytest.mark.parametrize("observation", ["compact", "features"])
def test_the_gymnasium_envs_give_them_within_their_spaces(observation):
    envs = gymnasium.make_vec("hearts_env/Hearts-v0", 3, observation=observation)
    envs.reset(seed=0)
    for _ in range(18):
        seen = envs.step(envs.sample_actions())[0]
        assert envs.observation_space.contains(seen)
        assert np.array_equal(seen["observation"][1], encode(envs.view(1), observation))
        assert np.array_equal(envs.state()[:, : envs.layout.size], seen["observation"])
