"""Telling the user why a first run pauses."""

import sys
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event


class _Announcer(event.Listener):
    announced = False

    def on_start(self, compilation: Any) -> None:
        if not self.announced:
            self.announced = True
            print("Compiling the game for this machine. Later runs will start at once.", file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        pass


def announce_compilation() -> AbstractContextManager[Any]:
    return event.install_listener("numba:compile", _Announcer())
