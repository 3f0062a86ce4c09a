"""Turning Ctrl-C and SIGTERM into a request to stop after the batch in hand."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

PATIENCE_SECONDS = 5.0  # A sooner signal may be the same one again, since torchrun passes them on.


class Stopped(KeyboardInterrupt):
    """A signal ended the run, and it is saved."""


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # Only that thread may have handlers.
        yield requested
        return
    asked_at: list[float] = []

    def request(number: int, _: object) -> None:
        asked_at.append(time.monotonic())
        requested.set()
        if asked_at[-1] - asked_at[0] > PATIENCE_SECONDS:  # The batch may never end, and the last save is whole.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = {number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
