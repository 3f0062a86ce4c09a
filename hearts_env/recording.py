"""What `record=` does in the environments."""

import os
from collections import defaultdict
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from hearts_env.errors import HeartsError
from hearts_env.history import FinishedHand
from hearts_env.kernels.rules.table import CHOOSING_MOON, RUNNING, SCORED
from hearts_env.tables import Tables

if TYPE_CHECKING:
    from hearts_env.records import RecordWriter

RecordPath: TypeAlias = str | os.PathLike[str]


def open_record(path: RecordPath) -> "RecordWriter":
    from hearts_env.records import RecordWriter  # Late, to keep `import hearts_env` quick.

    if not isinstance(path, str | os.PathLike):
        raise HeartsError(f"record must be the path of a file, not {path!r}")
    return RecordWriter(path)


class BatchRecorder:
    """A batch deals again within the step that ends a hand, so each hand's last action is also taken on a copy."""

    def __init__(self, path: RecordPath) -> None:
        self._writer = open_record(path)
        self._hands: defaultdict[int, list[FinishedHand]] = defaultdict(list)

    def start_again(self, games: list[int]) -> None:
        for game in games:
            self._hands.pop(game, None)

    def look_at(self, tables: Tables, games: np.ndarray) -> tuple[list[int], Tables]:
        return games.tolist(), Tables.take(tables, games)  # A batch's own `take` is never of no games.

    def look_ahead(self, tables: Tables, actions: np.ndarray) -> tuple[list[int], Tables]:
        """The games whose hands these legal actions may end, and their tables afterwards."""
        last_card = tables.data["play_count"] == tables.rules.players * tables.rules.hand_size - 1
        games = np.flatnonzero(last_card | (tables.data["phase"] == CHOOSING_MOON))
        numbers, after = self.look_at(tables, games)
        after.move(actions[games])
        return numbers, after

    def save(self, games: list[int], after: Tables) -> None:
        ended = []
        for row in np.flatnonzero(after.data["phase"] == SCORED).tolist():
            self._hands[games[row]].append(after.finished_hand(row))
            if after.data["outcome"][row] != RUNNING:
                ended.append(self._hands.pop(games[row]))
        for hands in ended:  # Apart, so that a failed write leaves no game's hands to run into the next game's.
            self._writer.write(after.rules, after.episode, hands)
