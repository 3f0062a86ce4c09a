"""What a command sets for the whole process, as a library must not: its streams and its allocator.

A standard stream may be closed, vanish, or lack our symbols.
"""

import contextlib
import ctypes
import errno
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from hearts_agents.runtime.streams import Guarded

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


class OutputError(OSError):
    """A failed write to stdout. It is no `BrokenPipeError`, on which rich would end the process by itself."""

    @property
    def nobody_reads(self) -> bool:
        return self.errno in (errno.EPIPE, errno.EIO)


def _fail(error: OSError) -> NoReturn:
    raise OutputError(error.errno, error.strerror) from None


@contextlib.contextmanager
def guarded_streams() -> Iterator[None]:
    """A failure on stderr is dropped, so the work goes on. One on stdout raises `OutputError`."""
    _fill_closed()
    stdout: Any = Guarded(sys.stdout, _fail)
    stderr: Any = Guarded(sys.stderr)
    try:
        with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
            yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and complain.
                with Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), stream.fileno())


def spell_out_symbols() -> None:
    """Where the encoding lacks a symbol, as cp1252 does in a redirected output on Windows, write Q♠ as QS."""
    from hearts_env.render import SPELL_OUT

    for stream, errors in ((sys.stdout, SPELL_OUT), (sys.stderr, SPELL_OUT), (sys.stdin, "replace")):
        with contextlib.suppress(AttributeError, io.UnsupportedOperation):  # Not a file, or already being read.
            stream.reconfigure(errors=errors)  # type: ignore[union-attr]


def _fill_closed() -> None:
    """After `>&-`, the next file to be opened would get the stream's number, and with it the messages."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115


def keep_freed_memory() -> None:
    """glibc returns each large tensor's pages to the system, and faulting them in again takes a fifth of a step."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        mallopt(_M_TOP_PAD, 64 << 20)
