import copy
import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from hearts_agents import load
from released.behaviour import LATER_PICKLES, PICKLES, expert_play, moves_of

HERE = Path(__file__).parent
EXPECTED = json.loads(gzip.decompress((HERE / "expected_1.json.gz").read_bytes()))


def assert_as_released(rows, name):
    for row, expected in zip(rows, EXPECTED[name], strict=True):
        assert list(row) == pytest.approx(expected, abs=2e-4, rel=1e-6)


@pytest.mark.parametrize("preset", [name for name in EXPECTED if not name.startswith("pickled")])
def test_expert_v1_plays_and_believes_as_it_always_has(preset):
    assert_as_released(expert_play(preset), preset)


@pytest.mark.parametrize("name", PICKLES)
def test_what_users_pickled_carries_on(name):
    pickled = gzip.decompress((HERE / "pickled_1" / f"{name}.pickle.gz").read_bytes())
    assert_as_released(PICKLES[name](pickle.loads(pickled)), f"pickled {name}")


@pytest.mark.parametrize("name", LATER_PICKLES)
def test_pickles_from_before_the_players_moved_carry_on(name):
    pickled, expected = pickle.loads(gzip.decompress((HERE / "pickled_1" / "later.pickle.gz").read_bytes()))[name]
    np.testing.assert_allclose(LATER_PICKLES[name](pickle.loads(pickled)), expected, atol=1e-3)


def test_a_pickled_search_keeps_its_budget_its_policy_and_its_seed():
    """Its moves are today's search's."""
    pickled, _ = pickle.loads(gzip.decompress((HERE / "pickled_1" / "later.pickle.gz").read_bytes()))[
        "search_on_own_agent"
    ]
    old = pickle.loads(pickled)
    new = load("search@2+released.users_code:Lowest")
    new._rng = copy.deepcopy(old._rng)
    assert (old.name, old.budget) == (new.name, 2)
    assert moves_of(old) == moves_of(new)
