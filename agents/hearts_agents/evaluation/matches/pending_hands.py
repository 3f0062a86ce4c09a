"""Finished hands that wait to be recorded.

A chunk's games are played side by side, a round of hands at a time, but are written one after another.
"""

import contextlib
import io
import itertools
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.history import FinishedHand, Transcripts
from hearts_env.view import Episode

IN_MEMORY = 8 << 20  # Bytes. Beyond this, all of a chunk's hands go to a file that has no name.
REPLAYED = 1000  # About so many hands at a time.


class PendingHands:
    def __init__(self, games: int, rules: Rules, episode: Episode, folder: Path) -> None:
        self._rules, self._episode, self._folder = rules, episode, folder
        columns = Transcripts.blank(rules, 0)._asdict().items()
        self._hand = np.dtype([(name, column.dtype, column.shape[1:]) for name, column in columns])
        self._lengths = np.zeros(games, np.int64)
        self._round_sizes: list[int] = []
        self._dropped = np.zeros(games, bool)
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(folder))  # noqa: SIM115
        self._close = weakref.finalize(self, _discard, self._file)  # A cancelled chunk is never read.

    def __getstate__(self) -> dict[str, Any]:
        """They travel to the rank that writes them."""
        with self._errors_named():
            self._file.seek(0)
            file = io.BytesIO(self._file.read())
        return vars(self) | {"_file": file, "_close": file.close}

    def add_round(self, rows: np.ndarray, played: Transcripts) -> None:
        """The hands of the games that are still going, in order."""
        self._lengths[rows] += 1
        content = np.rec.fromarrays(list(played), self._hand).tobytes()
        self._round_sizes.append(len(content))
        with self._errors_named():
            self._file.write(content)
            self._file.flush()

    def drop(self, rows: np.ndarray) -> None:
        """These games will never be finished."""
        self._dropped[rows] = True

    def games(self) -> Iterator[tuple[int, list[FinishedHand]]]:
        """Each finished game's row and hands. They can be read once."""
        rows = np.flatnonzero(self._lengths).tolist()
        return ((row, hands) for hands, row in zip(self._read(), rows, strict=True) if not self._dropped[row])

    def _read(self) -> Iterator[list[FinishedHand]]:
        unread, size = np.cumsum([0, *self._round_sizes]).tolist(), self._hand.itemsize  # Each round's next hand.
        for lengths in np.array_split(self._lengths[self._lengths > 0], 1 + self._lengths.sum() // REPLAYED):
            parts = []
            with self._errors_named():
                for number in (number for length in lengths.tolist() for number in range(length)):
                    self._file.seek(unread[number])
                    parts.append(self._file.read(size))
                    unread[number] += size
            if parts:
                hands = np.frombuffer(b"".join(parts), self._hand)
                played = Transcripts._make(hands[name].copy() for name in Transcripts._fields)
                finished = map(BatchEnv.replay(played, self._rules, self._episode).finished_hand, range(len(hands)))
                yield from (list(itertools.islice(finished, length)) for length in lengths.tolist())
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
