"""Stopping work on a thread that Ctrl-C does not reach."""

import threading
from contextvars import ContextVar

STOP: ContextVar[threading.Event | None] = ContextVar("stop", default=None)  # Whoever starts the thread sets this.


class Cancelled(BaseException):
    """Like `KeyboardInterrupt`, it passes `except Exception`, so that no agent is blamed for it."""


def check() -> None:
    """Raise `Cancelled` if nobody wants this thread's work any more. Call it between the steps of anything long."""
    if (stop := STOP.get()) is not None and stop.is_set():
        raise Cancelled
