"""Turning Ctrl-C, SIGTERM, a hang-up and a scheduler's warning into a request to stop after the batch in hand."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

PATIENCE_SECONDS = 5.0  # A sooner signal may be the same one again, since torchrun passes them on.
# A hang-up, and what schedulers send before a job's time is up. Windows has none of them.
WARNINGS = [getattr(signal, name) for name in ("SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU") if hasattr(signal, name)]


class Stopped(KeyboardInterrupt):
    """A signal ended the run, and it is saved."""


class Stop:
    """Whether a signal has asked the run to stop, and whether a command may just leave."""

    requested = False  # Not an `Event`: a second signal within its `set` would wait on its lock for good.
    unsaved = False
    farewell: str | None = None  # What to say, once all that was trained is saved.


def stop_signals() -> list[int]:
    """A warning that would not end the process, as under `nohup` or with a program's own handler, is left alone."""
    return [signal.SIGINT, signal.SIGTERM, *(each for each in WARNINGS if signal.getsignal(each) == signal.SIG_DFL)]


@contextlib.contextmanager
def stop_requests(stop: Stop) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # Only that thread may have handlers.
        yield
        return
    asked_at: list[float] = []

    def request(number: int, _: object) -> None:
        stop.requested = True
        if number in WARNINGS:  # Nobody is there to be impatient.
            return
        asked_at.append(time.monotonic())
        if asked_at[-1] - asked_at[0] > PATIENCE_SECONDS:  # The batch may never end, and the last save is whole.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = {number: signal.signal(number, request) for number in stop_signals()}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
