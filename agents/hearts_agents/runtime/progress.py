"""Live progress on stderr: a bar in a terminal, and a plain line now and then elsewhere."""

import contextlib
import time
from collections.abc import Iterator

from rich import progress as bars
from rich.console import Console

PLAIN_LINE_SECONDS = 10.0


class Display:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, soft_wrap=True)
        columns = (bars.BarColumn(20), bars.TaskProgressColumn(), bars.TimeRemainingColumn(), "{task.description}")
        self._bar = bars.Progress(
            *columns, console=self._console, disable=not self._console.is_terminal, transient=True
        )
        self._task, self._last_line = self._bar.add_task("", total=1), time.monotonic()

    def say(self, text: str) -> None:
        self._console.print(text)

    @contextlib.contextmanager
    def live(self) -> Iterator[None]:
        with contextlib.nullcontext() if self._bar.disable else self._bar:
            yield

    def show(self, share: float, text: str, now: bool = False) -> None:
        """`now` prints a plain line however lately the last was."""
        self._bar.update(self._task, completed=share, description=text)
        if self._bar.disable and (now or time.monotonic() - self._last_line >= PLAIN_LINE_SECONDS):
            self._last_line = time.monotonic()
            self.say(f"{share:4.0%}  {text}")
