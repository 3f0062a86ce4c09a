import gzip
import json
import pickle
from pathlib import Path

import pytest

from released.behaviour import PICKLES, expert_play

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
