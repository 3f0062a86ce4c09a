"""The person's games. Each is kept after every move, so neither a new game nor a restart ends one."""

import contextlib
import dataclasses
import re
import shlex
import threading
import time
from pathlib import Path

from hearts_agents.table.games import TableGame
from hearts_agents.table.kept import kept_folder, read_game, write_game
from hearts_agents.table.session import Company
from hearts_agents.table.variants import OPPONENTS
from hearts_env import HeartsError, Rules
from hearts_env.records import RecordWriter

GAMES_LISTED = 20


class UnknownGameError(HeartsError):
    """It is neither in memory nor among the kept games."""


class Host:
    """`latest` is the game for whoever names none: the command line's, and then the one last played."""

    def __init__(self, rules: Rules, company: Company, seed: int | None = None, record: str | None = None) -> None:
        self.first_rules, self.company, self._seed = rules, company, seed
        self.latest = TableGame(rules, company, seed)
        self._writer, self._folder = None if record is None else RecordWriter(record), kept_folder()
        self._games = {self.latest.id: self.latest}
        self._on_disk: dict[str, bytes | None] = {}  # Each game's file, as it was last read or written here.
        self._unrecorded = {self.latest.id}
        self._lock, self._warned = threading.RLock(), False

    def game(self, game_id: str | None = None) -> TableGame:
        """It is read again if another `hearts play` has moved it on."""
        with self._lock:
            game_id = game_id or self.latest.id
            if (content := self._content(game_id)) not in (None, self._on_disk.get(game_id)):
                try:
                    self._games[game_id] = read_game(self._path(game_id), self.company)
                except HeartsError:
                    if game_id not in self._games:  # Otherwise the next move mends the file.
                        raise
                self._on_disk[game_id] = content
            if game_id not in self._games:
                raise UnknownGameError("The table was restarted, and that game is not among those that it has kept.")
            return self._games[game_id]

    def recent(self, count: int = GAMES_LISTED) -> tuple[list[TableGame], list[str]]:
        """The games last played, the latest first, and why any of them cannot be opened."""
        files, games, faults = [], [], []
        with contextlib.suppress(OSError):
            files = sorted(self._folder.glob("*.jsonl"), key=lambda file: file.stat().st_mtime_ns)
        for game_id in {*(file.stem for file in files[-count:]), *self._games}:
            try:
                games.append(self.game(game_id))
            except UnknownGameError:  # Some other file.
                continue
            except HeartsError as error:
                faults.append(str(error))
        played = (game for game in games if game.played_at)
        return sorted(played, key=lambda game: -(game.played_at or 0))[:count], faults

    def left_unfinished(self) -> TableGame | None:
        """The game to offer, until the person starts on another."""
        return None if self.latest.played_at else next((game for game in self.recent(1)[0] if not game.over), None)

    def obstacle(self, game: TableGame) -> str | None:
        """A file's word is not enough to load an agent, which may be code."""
        if set(game.specs) <= {*OPPONENTS, *self.company.opponents, self.company.partner}:
            return None
        against = ["--against", *game.company.opponents] if game.company.opponents else []
        partner = ["--partner", game.company.partner] if game.company.partner and game.rules.teams else []
        return f"To play on in this game, start hearts play as you did then, with {shlex.join([*against, *partner])}"

    def new_game(self, rules: Rules, opponent: str | None = None, partner: str | None = None) -> TableGame:
        """With the command line's agents, unless others are named. If they cannot play these rules, nothing changes."""
        seed = None if self._seed is None else self._seed + 1
        company = dataclasses.replace(self.company, partner=partner or self.company.partner)
        opponents = [opponent] if opponent else company.opponents[: len(company.rivals(rules))]
        game = TableGame(rules, dataclasses.replace(company, opponents=opponents), seed)
        self.leave()
        self._games[game.id], self._seed = game, seed
        return game

    def keep(self, game: TableGame, retrying: bool = False) -> str | None:
        """Call it after each change. The change stands whatever the disk does, so a fault is given as a warning."""
        with self._lock:
            self.latest, game.played_at = game, time.time()
            if not retrying:
                self._unrecorded.add(game.id)
            warning = self._write(game)
            try:
                if game.over:
                    self._record(game)
            except HeartsError as error:
                return str(error)
            return warning

    def leave(self) -> None:
        """Record the games that have been played here, as they stand."""
        with self._lock:
            for game_id in sorted(self._unrecorded):
                self._record(self.game(game_id))

    def _record(self, game: TableGame) -> None:
        """No finished hand goes into a file twice, so a game that is taken up again goes on in a new line."""
        if self._writer and game.id in self._unrecorded:
            file = str(self._writer.path.resolve())
            hands = game.hands_to_save(leaving=True)[game.recorded.get(file, 0) :]
            self._writer.write(game.rules, "game", hands, game.players)
            game.recorded[file] = len(game.history)
            if game.played_at:
                self._write(game)
        self._unrecorded.discard(game.id)

    def _write(self, game: TableGame) -> str | None:
        """It warns only once for a spell of failures."""
        try:
            write_game(self._path(game.id), game)
        except HeartsError as error:
            warned, self._warned = self._warned, True
            return None if warned else f"This game will be lost when the command stops, unless you save it: {error}"
        self._on_disk[game.id], self._warned = self._content(game.id), False
        return None

    def _path(self, game_id: str) -> Path:
        if not re.fullmatch(r"[\w-]{1,40}", game_id):
            raise UnknownGameError("That is not the name of a game.")
        return self._folder / f"{game_id}.jsonl"

    def _content(self, game_id: str) -> bytes | None:
        try:
            return self._path(game_id).read_bytes()
        except OSError:
            return None
