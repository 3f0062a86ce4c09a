"""The threads that share a batch's step."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np


class ThreadPool:
    """A thread for each of `jobs`, which are the `step_blocks` kernel with all but its output and counters."""

    def __init__(self, jobs: Sequence[Callable[..., bool]]) -> None:
        self._own, *self._others = jobs
        self._pool: tuple[int, ThreadPoolExecutor] | None = None

    def __call__(self, out: tuple[np.ndarray, ...]) -> None:
        """Step every game. The calling thread starts at once, and the others join in as they wake."""
        if self._pool is None or self._pool[0] != os.getpid():  # Threads do not survive a fork.
            self._pool = os.getpid(), ThreadPoolExecutor(len(self._others))
        counters = np.zeros(len(self._others) + 2, np.int64)
        others = [self._pool[1].submit(other, out, counters) for other in self._others]
        if not self._own(out, counters):
            for other in others:
                other.result()

    def close(self) -> None:
        if self._pool is not None and self._pool[0] == os.getpid():
            self._pool[1].shutdown()
        self._pool = None
