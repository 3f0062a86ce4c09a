"""Worker processes, to avoid the GIL."""

import contextlib
import ctypes
import functools
import gc
import mmap
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

import torch
from numba.core.compiler_lock import global_compiler_lock
from torch import Tensor

from hearts_agents.runtime.signals import WARNINGS
from hearts_env import HeartsError

Outcome = TypeVar("Outcome")
TRIAL_SECONDS, START_SECONDS, FORK_ATTEMPTS = 30, 5, 3
_PR_SET_PDEATHSIG = 1


def can_fork() -> bool:
    """Whether a fork, made now, could take a gradient.

    Where there is a GPU, even an unused one, a process's first gradient starts autograd's threads, and its later forks
    are refused. Torch does not tell whether that has happened, so a fork tries.
    """

    def take_a_gradient() -> bool:
        weight = torch.ones(1, requires_grad=True)
        return bool(torch.autograd.grad(weight.square().sum(), weight))

    return sys.platform == "linux" and bool(in_a_fork(take_a_gradient, TRIAL_SECONDS))


def in_a_fork(work: Callable[[], Outcome], seconds: float) -> Outcome | None:
    """What the work gives in a process of its own; or None if it fails, or is not done in time."""
    pid, ours = _fork(lambda theirs: theirs.send(work()))
    try:
        return ours.recv() if ours.poll(seconds) else None
    except EOFError:
        return None
    finally:
        _end(pid, ours)


def share(tensor: Tensor) -> None:
    """Move it to memory that forks have in common. `share_memory_` would need room in /dev/shm, which Docker stints."""
    if not tensor.nbytes:
        return
    room = torch.frombuffer(mmap.mmap(-1, tensor.nbytes), dtype=tensor.dtype)
    tensor.data = room.view_as(tensor).copy_(tensor.detach())


class Workers:
    """A worker, and forked copies of it from its first work on. They have in common only what went to `share`."""

    def __init__(self, worker: Any, count: int) -> None:
        self._own, self._unforked = worker, list(range(1, count))
        self._forks: dict[int, Connection] = {}

    def each(self, work: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        """Call `work(worker, *arguments)` in every process at once, and give the outcomes in their order."""
        while self._unforked:
            pid, connection = _fork(functools.partial(self._serve, self._unforked.pop(0)))
            self._forks[pid] = connection
        with _forks_alive():
            for connection in self._forks.values():
                connection.send((work, arguments))
        outcomes = [work(self._own, *arguments)]
        with _forks_alive():
            outcomes += (connection.recv() for connection in self._forks.values())
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
        return outcomes

    def close(self) -> None:
        while self._forks:
            _end(*self._forks.popitem())

    def _serve(self, index: int, connection: Connection) -> None:
        """In a fork, until the trainer closes the connection, or dies."""
        self._own.take_place(index)
        while True:
            work, arguments = connection.recv()
            try:
                outcome = work(self._own, *arguments)
            except Exception as error:
                outcome = error
            print(end="", flush=True)  # What a user's code has printed, since this process ends by being killed.
            connection.send(outcome)


def _fork(life: Callable[[Connection], None]) -> tuple[int, Connection]:
    """Python 3.11 hangs in a fork made just as a native thread, such as gloo's, calls into it. So it reports."""
    for attempt in range(1, FORK_ATTEMPTS + 1):
        pid, connection = _fork_once(life)
        with contextlib.suppress(EOFError):
            if connection.poll(attempt * START_SECONDS) and connection.recv():
                return pid, connection
        _end(pid, connection)
    raise HeartsError("could not start another process; try --threads 1")


def _fork_once(life: Callable[[Connection], None]) -> tuple[int, Connection]:
    """Not through `multiprocessing`, which refuses in a pool's worker, where a sweep may well be training."""
    ours, theirs = Pipe()
    print(end="", flush=True)  # Or the fork would print it again.
    # A lock that another thread holds at the fork stays held in the worker for good. Workers take Numba's alone.
    with global_compiler_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Python's warning of just that.
        try:
            pid = os.fork()
        except OSError as error:
            raise HeartsError(f"could not start another process: {error.strerror}; try --threads 1") from None
    if pid == 0:
        try:
            _detach()
            theirs.send(True)
            life(theirs)
        finally:
            os._exit(0)
    theirs.close()
    return pid, ours


def _end(pid: int, connection: Connection) -> None:
    connection.close()
    with contextlib.suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGKILL)  # It has nothing to save.
        os.waitpid(pid, 0)


def _detach() -> None:
    """In a fork: die with the trainer, and leave it its signals."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, *WARNINGS):  # The trainer finishes its batch first.
        signal.signal(number, signal.SIG_IGN)
    gc.freeze()  # The trainer's garbage is not ours to finalise.


@contextlib.contextmanager
def _forks_alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        raise HeartsError(
            "one of the run's processes was killed, perhaps for want of memory; --resume goes on from the last save"
        ) from None
