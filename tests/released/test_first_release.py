import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from released.behaviour import LATER_PICKLES, PICKLES, expert_play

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
