"""Threads that play and compile, so that the calling thread is always free to answer Ctrl-C."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Self, TypeVar

from numba.core import event

from hearts_agents.runtime import interrupts

Value = TypeVar("Value")
PATIENCE = 0.5  # Seconds to wait for the threads to stop. One that is inside LLVM may take several more.


class Workers:
    """Leaving the `with` block cancels all work.

    A `ThreadPoolExecutor` would hold up Python's exit for as long as one of its threads is compiling.
    """

    def __init__(self, most: int) -> None:
        self._most, self._stop = most, threading.Event()
        self._threads: list[threading.Thread] = []
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for _thread in self._threads:
            self._jobs.put(None)
        deadline = time.monotonic() + PATIENCE
        for thread in self._threads:
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))

    def submit(self, job: Callable[[], Value]) -> Future[Value]:
        future: Future[Value] = Future()
        self._jobs.put((future, job))
        if len(self._threads) < self._most:
            self._threads.append(threading.Thread(target=self._work, name="hearts-match", daemon=True))
            self._threads[-1].start()
        return future

    def call(self, job: Callable[[], Value]) -> Value:
        return result_of(self.submit(job))

    def _work(self) -> None:
        interrupts.STOP.set(self._stop)
        for future, job in iter(self._jobs.get, None):
            try:
                interrupts.check()
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)


def result_of(future: Future[Value]) -> Value:
    while not future.done():  # On Windows, Ctrl-C does not break into a wait.
        wait([future], timeout=0.1)
    return future.result()


class _CompilerCheck(event.Listener):
    """Cancels a compilation between two of Numba's passes. It does nothing on any thread but a stopped worker."""

    def on_start(self, _: Any) -> None:
        interrupts.check()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:run_pass", _CompilerCheck())
