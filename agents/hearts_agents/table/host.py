"""One game after another, each kept in the `--record` file when the person leaves it."""

import dataclasses

from hearts_agents.table.frames import Json, numbered
from hearts_agents.table.retry import Retry
from hearts_agents.table.session import Company, Session
from hearts_env import Rules
from hearts_env.records import RecordWriter


class Host:
    """`session` is on the table: the game, or a retry while the game waits. Each change gives the frames to show."""

    def __init__(self, rules: Rules, company: Company, seed: int | None = None, record: str | None = None) -> None:
        self.first_rules, self.company, self._seed = rules, company, seed
        self.session = self._game = Session(rules, company, seed)
        self.built_in: str | None = None  # Whom the person chose to play, instead of the command line's agents.
        self.built_in_partner: str | None = None
        self.sessions = [self.session]  # All so far, for reviews.
        self.writer = None if record is None else RecordWriter(record)
        self._recorded = False

    @property
    def number(self) -> int:
        """Of the session on the table, from 1."""
        return self.sessions.index(self.session) + 1

    def new_game(self, rules: Rules, opponent: str | None = None, partner: str | None = None) -> list[Json]:
        """With the command line's agents, unless others are named. If they cannot play these rules, nothing changes."""
        seed = None if self._seed is None else self._seed + 1
        company = dataclasses.replace(self.company, partner=partner or self.company.partner)
        opponents = [opponent] if opponent else company.opponents[: len(company.rivals(rules))]
        session = Session(rules, dataclasses.replace(company, opponents=opponents), seed)
        self.record(leaving=True)
        self._game, self._seed, self._recorded = session, seed, False
        self.built_in, self.built_in_partner = opponent, partner
        return self._begin(session)

    def retry(self, game: int, hand: int, move: int) -> list[Json]:
        return self._begin(Retry(self.sessions[numbered("game", game, len(self.sessions))], hand, move, self._seed))

    def resume(self) -> list[Json]:
        self.session = self._game
        return []

    def _begin(self, session: Session) -> list[Json]:
        self.session = session
        self.sessions.append(session)
        return session.opening_frames

    def record(self, leaving: bool = False) -> None:
        """Write the game once: as soon as it is over, or else when it is left."""
        game = self._game
        if self.writer and not self._recorded and (leaving or game.over):
            self.writer.write(game.rules, "game", game.hands_to_save(leaving), game.players)
            self._recorded = True
