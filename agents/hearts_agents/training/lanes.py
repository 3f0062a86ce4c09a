"""Each lane has a share of the tables, which for a small network beats splitting each product between threads."""

import contextlib
import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import torch

Outcome = TypeVar("Outcome")
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


class ThreadedLanes:
    """A thread for each worker. That suits any network and device, but they wait on each other for Python's lock."""

    def __init__(self, workers: Sequence[Any]) -> None:
        self._own, *self._others = workers
        self._pool = ThreadPoolExecutor(max(len(self._others), 1), initializer=torch.set_num_threads, initargs=(1,))

    def each(self, work: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        """Call `work(worker, *arguments)` for every worker at once, and give the outcomes in their order."""
        others = [self._pool.submit(work, worker, *arguments) for worker in self._others]
        try:
            return [work(self._own, *arguments), *(other.result() for other in others)]
        finally:
            wait(others)

    def each_process(self, work: Callable[..., None], *arguments: Any) -> None:
        """For work on what the workers of a process have in common."""
        work(self._own, *arguments)

    def close(self) -> None:
        self._pool.shutdown()


@contextlib.contextmanager
def torch_for_lanes() -> Iterator[None]:
    _keep_freed_memory()
    torch_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(torch_threads)


def _keep_freed_memory() -> None:
    """glibc returns each large tensor's pages to the system, and faulting them in again takes a fifth of a step."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        mallopt(_M_TOP_PAD, 64 << 20)
