"""The games that a replay page may open: those of a file, or the hands finished at the table."""

import array
import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hearts_agents.runtime import interrupts
from hearts_agents.runtime.importing import Classes
from hearts_agents.table.frames import Labels, numbered
from hearts_agents.table.game_review import GameReview
from hearts_agents.table.hand_list import HandList
from hearts_agents.table.host import Host
from hearts_env import HeartsError
from hearts_env.records import SavedGame, read_games
from hearts_env.records.checking import checked_game
from hearts_env.records.reader import read_game_at, whole_lines

HANDS_CHECKED_FIRST = 1000  # Later games are checked in the background, so that a large file opens at once.


class Review:
    """A file of saved games. Games and hands count from 1, as people see them; moves and agents from 0."""

    def __init__(self, path: str, agents: Sequence[str] = (), network: Classes = None) -> None:
        self.path, self.agents, self._network = Path(path), list(agents), network
        self._lines, players = array.array("q"), set(agents)
        for number, values in whole_lines(path):
            self._lines.append(number)
            players.update(_players(values))
        if not self._lines:
            raise HeartsError(f"{path} holds no whole game")
        checked = 0
        for saved in read_games(path):
            if (checked := checked + len(saved.all_hands)) >= HANDS_CHECKED_FIRST:
                break
        self._labels = Labels(sorted(players))
        self.hands, self.reading = HandList(), True
        self.faults: list[str] = []
        self.saved = functools.lru_cache(maxsize=4)(self._read)
        self.game = functools.lru_cache(maxsize=2)(self._open)

    def __len__(self) -> int:
        return len(self._lines)

    def list_hands(self) -> None:
        """Read the whole file into `hands`. A game that breaks the rules is left out, and named in `faults`."""
        try:
            for game, (line, values) in enumerate(itertools.islice(whole_lines(self.path), len(self)), 1):
                interrupts.check()
                try:
                    self.hands.add(game, checked_game(values, line), self._labels)
                except HeartsError as error:
                    self.faults.append(f"Game {game}, on line {line}, is left out: {error}")
        except HeartsError as error:
            self.faults.append(str(error))
        finally:
            self.reading = False

    def _read(self, number: int) -> SavedGame:
        return read_game_at(self.path, self._lines[numbered("game", number, len(self))])

    def _open(self, number: int) -> GameReview:
        return GameReview(self.saved(number), self.agents, self._network, self._labels)


class TableReview:
    """The same for the table's games and retries. It is given no hand until that has ended."""

    reading, faults = False, ()

    def __init__(self, host: Host) -> None:
        named = [*host.company.opponents, *filter(None, [host.company.partner])]
        self._host, self._hands, self._labels = host, HandList(), Labels(named)
        self._open = functools.lru_cache(maxsize=2)(self._opened)

    def __len__(self) -> int:
        return len(self._host.sessions)

    @property
    def hands(self) -> HandList:
        for game, session in enumerate(self._host.sessions, 1):
            if session.history:
                self._hands.add(game, session.finished_hands(), self._labels)
        return self._hands

    def saved(self, number: int) -> SavedGame:
        session = self._host.sessions[numbered("game", number, len(self))]
        if not session.history:
            raise HeartsError(f"no hand of game {number} is finished")
        return session.finished_hands()

    def game(self, number: int) -> GameReview:
        return self._open(self.saved(number))

    def _opened(self, saved: SavedGame) -> GameReview:
        company = self._host.company
        return GameReview(saved, [company.hinter] if company.hinter else [], company.network, self._labels)


def _players(values: Any) -> list[str]:
    """Of a line that has not been checked."""
    names = values.get("players") if isinstance(values, dict) else None
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
