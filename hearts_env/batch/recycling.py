"""Large arrays for a caller to keep, in memory that is used again once the caller has let go."""

import sys
from collections import deque
from typing import Any

import numpy as np

from hearts_env.kernels.intrinsics.cpu_cache import on_a_cache_line

KEPT = 3  # A loop may hold the last two steps while it takes the next.


class Recycler:
    """New memory would be slow: it is in no cache, and the system must first clear it.

    Whatever shares an array's memory, be it a slice, a tensor or a `memoryview`, keeps the array's `base` alive, and so
    shows in that object's count of references.
    """

    def __init__(self, *shape: int, dtype: Any) -> None:
        self._shape, self._dtype = shape, dtype
        self._kept: deque[tuple[np.ndarray, int]] = deque(maxlen=KEPT)  # Each with its count when nobody holds it.

    def empty(self) -> np.ndarray:
        """An array that nobody else holds, which starts on a cache line."""
        for array, unheld in self._kept:
            if sys.getrefcount(array.base) == unheld:
                return array.view()
        array = on_a_cache_line(*self._shape, dtype=self._dtype)
        self._kept.append((array, sys.getrefcount(array.base)))
        return array.view()
