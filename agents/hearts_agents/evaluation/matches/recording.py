"""Saving the games of finished chunks."""

import os
import tempfile
from collections import Counter, deque
from pathlib import Path

from hearts_agents.evaluation.matches.match import Chunk, Match
from hearts_agents.runtime.importing import user_path
from hearts_env.records import RecordWriter
from hearts_env.records.notation import game_line


class Recorder:
    """A chunk's games are saved before a journal has its deals, so a run that `goes_on` may find some of them there."""

    def __init__(self, path: str | os.PathLike[str], goes_on: bool) -> None:
        self._writer, self._goes_on = RecordWriter(path), goes_on

    def write(self, match: Match, chunk: Chunk) -> None:
        deals = match.deals
        names = [[match.players[index].name for index in seats] for seats in deals.seats]
        saved = self._last_lines(len(chunk.counts) * len(names)) if self._goes_on else Counter()
        self._goes_on = False
        for row, hands in chunk.pending.games() if chunk.pending else ():
            game = deals.rules, deals.episode, hands, names[row % len(names)]
            if saved and saved[line := hash(game_line(*game).encode(errors="replace"))]:
                saved[line] -= 1
            else:
                self._writer.write(*game)

    def _last_lines(self, count: int) -> Counter[int]:
        if not self._writer.path.is_file():
            return Counter()
        with self._writer.path.open("rb") as file:
            return Counter(deque((hash(line) for line in file if line.endswith(b"}\n")), count))


def scratch_folder(record: str | os.PathLike[str]) -> Path:
    """The disk that is to hold the games has room for them, whereas the usual temporary folder may be in memory."""
    path = user_path(record).resolve()
    return path.parent if path.is_file() and os.access(path.parent, os.W_OK) else Path(tempfile.gettempdir())
