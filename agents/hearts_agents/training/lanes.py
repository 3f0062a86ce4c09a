"""Threads that each take a share of the tables, which for a small network beats splitting each product between them."""

import contextlib
import ctypes
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import torch

Outcome = TypeVar("Outcome")
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


class Lanes:
    def __init__(self, count: int, pool: ThreadPoolExecutor) -> None:
        self.count, self._pool = count, pool

    def each(self, work: Callable[[int], Outcome]) -> list[Outcome]:
        """Call `work(lane)` for every lane at once, and give the outcomes in the lanes' order."""
        others = [self._pool.submit(work, lane) for lane in range(1, self.count)]
        try:
            return [work(0), *(other.result() for other in others)]
        finally:
            wait(others)


@contextlib.contextmanager
def open_lanes(count: int) -> Iterator[Lanes]:
    _keep_freed_memory()
    torch_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(max(count - 1, 1), initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield Lanes(count, pool)
    finally:
        torch.set_num_threads(torch_threads)


def _keep_freed_memory() -> None:
    """glibc returns each large tensor's pages to the system, and faulting them in again takes a fifth of a step."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        mallopt(_M_TOP_PAD, 64 << 20)
