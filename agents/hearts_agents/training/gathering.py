"""Copying scattered rows out of an array that is too large for the cache."""

import numpy as np

from hearts_env.kernels.caching import LINE_BYTES, LINE_FLOATS, prefetch
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.stores import index
from hearts_env.kernels.vectors import AHEAD


def gather(floats: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`floats[rows]`, which asks for rows before it needs them."""
    out = np.empty((len(rows), *floats.shape[1:]), np.float32)
    _gather(floats.reshape(len(floats), -1), rows, out.reshape(len(out), -1))
    return out


@kernel
def _gather(floats: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    size = floats.shape[1]
    ahead = 1 + AHEAD // (4 * size)
    for i in range(len(rows)):
        later = rows[min(i + ahead, len(rows) - 1)]
        for at in range(0, size, LINE_FLOATS):
            prefetch(floats, later * size + at, LINE_BYTES)
            prefetch(out, (i + ahead) * size + at, LINE_BYTES)
        source, target = floats[rows[i]], out[i]
        for at in range(size):
            target[index(at)] = source[index(at)]
