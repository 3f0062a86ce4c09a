"""examples/psro.py."""

import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "psro.py"
PSRO = runpy.run_path(str(EXAMPLE))


def test_the_meta_strategy_mixes_where_no_member_is_best():
    """Rock, paper, scissors against each neighbour, and a fourth member that loses to all."""
    duel = np.array([[0, -1, 1, 2], [1, 0, -1, 2], [-1, 1, 0, 2], [-2, -2, -2, 0]])
    weights = PSRO["meta_strategy"](duel[:, :, None] + duel[:, None, :], 0.2)
    assert weights == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=0.02)


@pytest.mark.slow
def test_a_round_lowers_the_nash_conv(tmp_path):
    uniform, mixed = PSRO["psro"](rounds=1, hands=40_000, deals=300, out=tmp_path)
    assert mixed < uniform - 1.5
    assert len(EXAMPLE.read_text().splitlines()) < 100
