"""Outputs that may vanish: a pipe whose reader has died, a terminal that has hung up, a log on a full disk."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO


class Guarded:
    """A text stream that hands a failed write to `on_failure`, or else drops it."""

    def __init__(self, stream: TextIO, on_failure: Callable[[OSError], None] = lambda error: None) -> None:
        self._stream, self._on_failure = stream, on_failure

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as error:
            self._on_failure(error)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._on_failure(error)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def failed_prints_dropped() -> Iterator[None]:
    """No message is worth a run, whether it is ours or comes from a user's network or agent."""
    stdout: Any = sys.stdout and Guarded(sys.stdout)
    stderr: Any = sys.stderr and Guarded(sys.stderr)
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        yield
