"""Quads against NumPy, bit for bit."""

import numba
import numpy as np

from hearts_env.kernels.intrinsics.bits import count, highest
from hearts_env.kernels.intrinsics.quads import (
    append_to_each,
    either,
    gather,
    get_quad,
    greatest,
    put_quad,
    quad,
    ratio,
    take,
)


@numba.njit
def work_out(cards, numbers, wholes, floats):
    for row in range(len(cards)):
        some, number = get_quad(cards, row), get_quad(numbers, row)
        put_quad(wholes, 2 * row, count(some) << 8 | highest(some) + 1)
        put_quad(wholes, 2 * row + 1, greatest(either(~(number > 0) & True, -number, some >> 40)))
        put_quad(floats, row, max(number * -0.3 / (count(some) + 1), -7.0) * (some & 1 == 0))


def test_operators_and_bit_counts():
    rng = np.random.default_rng(0)
    cards = rng.integers(2**52, size=(200, 4)) >> rng.integers(53, size=(200, 4))
    cards[0], numbers = (0, 1, 2**51, 2**52 - 1), rng.integers(-300, 300, (200, 4))
    wholes, floats = np.empty((200, 2, 4), np.int64), np.empty((200, 4))
    work_out(cards, numbers, wholes, floats)
    counts, lengths = np.vectorize(lambda bits: (int(bits).bit_count(), int(bits).bit_length()))(cards)
    assert (wholes[:, 0] == counts << 8 | lengths).all()
    assert (wholes[:, 1] == np.where(numbers > 0, cards >> 40, -numbers).max(axis=1, keepdims=True)).all()
    assert floats.tobytes() == (np.maximum(numbers * -0.3 / (counts + 1), -7.0) * (cards & 1 == 0)).tobytes()


def test_appending_to_four_rows_writes_nothing_else():
    @numba.njit
    def write(out, halves):
        row = quad(3, 0, 2, 1)
        values = row, row + 1, row == 2, 7, gather(halves, row), -row, row * 0.1, row << 3, row > 0, 9.5, row * row
        return append_to_each(out, 13 * row, 1, values)

    out, row = np.full((4, 13), -1, np.float32), np.arange(4)
    assert write(out, row / 2) == 12
    columns = -1, row, row + 1, row == 2, 7, row / 2, -row, row * 0.1, row << 3, row > 0, 9.5, row * row, -1
    assert (out == np.float32(np.broadcast_arrays(*columns)).T).all()


def test_a_ratio_rounds_as_float64_does_and_take_picks_from_a_quad():
    @numba.njit
    def write(wholes, out):
        for first in range(0, len(out), 4):
            whole, order = get_quad(wholes, first // 4), quad(3, 0, 0, 1)
            values = ratio(whole, 2.5), ratio(3 * whole, -10), ratio(whole, order + 11), take(whole, order)
            append_to_each(out, 4 * (first + quad(0, 1, 2, 3)), 0, values)

    wholes, out = np.arange(-400, 400), np.empty((800, 4), np.float32)
    write(wholes, out)
    order = np.tile([3, 0, 0, 1], 200)
    columns = wholes * 0.4, wholes * -0.3, wholes / (order + 11), wholes // 4 * 4 + order
    assert out.tobytes() == np.float32(columns).T.tobytes()
