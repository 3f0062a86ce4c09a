"""Answering Ctrl-C in time.

Python raises `KeyboardInterrupt` only between its own steps, and waits for busy threads before it exits. Numba's
compiler and a long kernel hold up both, so a watchdog thread ends a command that is slow to end by itself.
"""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

from hearts_agents.runtime.signals import stop_signals

GRACE_SECONDS = 1.0
RETRY_SECONDS = 0.1
INTERRUPTED = 130
SHOW_CURSOR = "\x1b[?25h"


class Interrupts:
    """There is one, since signals belong to the process."""

    def __init__(self) -> None:
        self._begin("")

    def _begin(self, command: str) -> None:
        self.heard = False
        # Called before the process is cut short. It gives the exit status, or None while there is work to be saved.
        self.parting: Callable[[], int | None] = self.report
        self._command, self._raising, self._leaving = command, True, threading.Lock()
        self._handlers: dict[int, Any] = {}

    def report(self) -> int:
        print(f"hearts {self._command}: interrupted", file=sys.stderr)
        return INTERRUPTED

    def catch(self, numbers: Iterable[int]) -> None:
        """Treat these signals as Ctrl-C until the command ends."""
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                self._handlers.setdefault(number, signal.signal(number, self._interrupt))

    def hold(self) -> None:
        """The command is ending, so raise nothing into its last writes."""
        self._raising = False

    @contextlib.contextmanager
    def watched(self, command: str) -> Iterator[None]:
        self._begin(command)
        if threading.current_thread() is not threading.main_thread():  # Only that thread may have handlers.
            yield
            return
        bell, ear = socket.socketpair()
        bell.setblocking(False)
        ended = threading.Event()
        watchdog = threading.Thread(target=self._watch, args=(ear, ended, set(stop_signals())), daemon=True)
        watchdog.start()
        wakeup, self._unraisable_hook = signal.set_wakeup_fd(bell.fileno()), sys.unraisablehook
        sys.unraisablehook = self._unraisable
        try:
            if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
                self.catch([signal.SIGINT])
            yield
        finally:
            self.hold()
            ended.set()
            signal.set_wakeup_fd(wakeup)
            bell.shutdown(socket.SHUT_WR)
            watchdog.join()
            bell.close()
            ear.close()
            sys.unraisablehook = self._unraisable_hook
            for number, handler in self._handlers.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def abandon_threads(self, status: int) -> None:
        """After an interrupted command has closed its files, whatever still runs is not worth waiting for."""
        if self.heard and threading.active_count() > 1:
            _exit(status)

    def _interrupt(self, *_: object) -> None:
        self.heard = True
        if not self._raising:
            return
        self.hold()
        lock = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
        if lock and lock.is_locked():  # By this thread. LLVM's callbacks would swallow the exception, and may crash.
            self._leave()
        else:
            raise KeyboardInterrupt

    def _unraisable(self, failure: Any) -> None:
        if failure.exc_type is KeyboardInterrupt:  # It struck in a finaliser, and would be printed and forgotten.
            self._leave()
        else:
            self._unraisable_hook(failure)

    def _watch(self, ear: socket.socket, ended: threading.Event, numbers: set[int]) -> None:
        while (rung := ear.recv(1)) and rung[0] not in numbers:
            pass
        if rung:
            self.heard, wait = True, GRACE_SECONDS
            while not ended.wait(wait):
                self._leave()
                wait = RETRY_SECONDS

    def _leave(self) -> None:
        if self._leaving.acquire(blocking=False):
            try:
                if (status := self.parting()) is not None:
                    if os.isatty(2):  # A progress bar may have hidden it.
                        with contextlib.suppress(OSError):
                            os.write(2, SHOW_CURSOR.encode())
                    _exit(status)
            finally:
                self._leaving.release()


def _exit(status: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)


watch = Interrupts()
