"""Finished hands that wait to be recorded.

A chunk's games are played side by side, a round of hands at a time, but are written one after another.
"""

import contextlib
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from hearts_env import HeartsError, Rules
from hearts_env.history import FinishedHand, finished_hand
from hearts_env.kernels.rules.table import TABLE

IN_MEMORY = 8 << 20  # Bytes. Beyond this, all of a chunk's hands go to a file that has no name.
_PLAY = ("dealer", "pass_offset", "pick_count", "pick_cards", "play_count", "play_cards", "play_seats")
_SCORING = ("shooter", "moon_action", "scores", "adjustments", "totals")
_FIELDS = (*_PLAY, *_SCORING)  # All that `finished_hand` reads: a third of a table.
_HAND = np.dtype([(field, TABLE[field]) for field in _FIELDS])


class PendingHands:
    def __init__(self, games: int, rules: Rules, folder: Path) -> None:
        self._rules, self._folder = rules, folder
        self._lengths = np.zeros(games, np.int64)
        self._round_sizes: list[int] = []
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(folder))  # noqa: SIM115
        self._close = weakref.finalize(self, _discard, self._file)  # A cancelled chunk is never read.

    def add_round(self, rows: np.ndarray, scored: np.ndarray) -> None:
        """The scored tables of the games that are still going, in order."""
        self._lengths[rows] += 1
        content = scored[list(_FIELDS)].astype(_HAND).tobytes()
        self._round_sizes.append(len(content))
        with self._errors_named():
            self._file.write(content)
            self._file.flush()

    def games(self) -> Iterator[list[FinishedHand]]:
        """Each game's hands. They can be read once."""
        unread = np.cumsum([0, *self._round_sizes]).tolist()  # For each round, where its next hand is.
        for length in self._lengths.tolist():
            parts = []
            with self._errors_named():
                for number in range(length):
                    self._file.seek(unread[number])
                    parts.append(self._file.read(_HAND.itemsize))
                    unread[number] += _HAND.itemsize
            yield [finished_hand(hand, self._rules) for hand in np.frombuffer(b"".join(parts), _HAND)]
        self._close()

    @contextlib.contextmanager
    def _errors_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise HeartsError(f"cannot keep unfinished games in {self._folder}: {error.strerror}") from error


def _discard(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # On a full disk, closing fails as the last write did.
        file.close()
