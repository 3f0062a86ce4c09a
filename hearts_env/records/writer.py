"""Appending games to a file."""

import codecs
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self, get_args

from hearts_env.errors import HeartsError, one_of
from hearts_env.records.notation import Hand, game_line
from hearts_env.rules import Rules, as_rules
from hearts_env.view import Episode


class RecordWriter:
    """Adds games to the end of a file. Any number of writers, in any processes, may share one.

    The file is open only during a `write`, so a writer pickles, copies and forks, and a crash loses no earlier game.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        with self._opened() as file:  # A wrong path should fail now, not after the first game.
            file.seek(0)
            start = file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip(b"\0 \t\r\n")
        if start and not start.startswith(b"{"):
            raise HeartsError(f"{self.path} holds something other than saved games in UTF-8; choose another file")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(
        self, rules: Rules | str, episode: Episode, hands: Sequence[Hand], players: Sequence[str] | None = None
    ) -> None:
        """Save one game from its hands, such as `game.history`. `players` names each seat. No hands, no line."""
        if not hands:
            return
        episode = one_of("episode", episode, get_args(Episode))
        line = game_line(as_rules(rules), episode, hands, players).encode(errors="replace")
        with self._opened() as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # A crash cut the last line short, and it must not swallow this one.
                    line = b"\n" + line
            file.write(line)

    def close(self) -> None:
        """Nothing is ever left to flush: each `write` has already reached the file."""

    @contextmanager
    def _opened(self) -> Iterator[io.BufferedRandom]:
        try:
            if not self.path.parent.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                if sys.platform != "win32":
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_EX)
                yield file
        except OSError as error:
            raise HeartsError(f"cannot save games to {self.path}: {error.strerror or error}") from error
