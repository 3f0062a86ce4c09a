"""A finished hand, played again from one of the person's moves."""

from hearts_agents.table.frames import Json, action_code, numbered, sheet_row
from hearts_agents.table.session import PERSON, Session, step
from hearts_env import HeartsError
from hearts_env.records.saved import Replay
from hearts_env.tables import Tables, streams


class Retry(Session):
    """One hand, which counts for nothing: by now the person has seen every card. `hand` counts from 1."""

    def __init__(self, session: Session, hand: int, move: int, seed: int | None = None) -> None:
        self._saved = session.finished_hands()
        if not 1 <= hand <= len(self._saved.hands):
            raise HeartsError(f"hand {hand} has not been finished")
        self._place = hand - 1
        self._first = first = self._saved.hands[self._place]
        movers = [seat for seat, cards in enumerate(first.passes) for _ in cards] + [seat for seat, _ in first.plays]
        if [*movers, first.shooter][numbered("move", move, len(first.actions), first=0)] != PERSON:
            raise HeartsError(f"move {move} was not yours")
        passing = move < len(first.passes[PERSON])  # A pass is made whole.
        self._kept = () if passing else first.actions[:move]
        self._undone = first.passes[PERSON] if passing else first.actions[move : move + 1]
        self._number: int = session._number if isinstance(session, Retry) else hand
        super().__init__(session.rules, session.company, seed)

    def _dealt(self, seed: int | None) -> Tables:
        replay = Replay(self.rules, "game")
        next(replay.through(self._saved, self._place))
        replay.tables.seed(streams(seed, 1))
        replay.table["hands_played"] = self._number - 1
        return replay.tables

    def _open(self) -> list[Json]:
        lineup, tables = self._lineup, self.tables
        for action in self._kept:
            if lineup.has_memory and (seat := int(self._table["turn"])) != PERSON:
                lineup.actions(lineup.seating[0, seat], tables.rows)  # It must see each of its turns.
            step(tables, action)
        return super()._open()

    @property
    def over(self) -> bool:
        return super().over or bool(self.history)

    def state(self) -> Json:
        first_try = {"actions": [*map(action_code, self._undone)]} | sheet_row(self.rules, self._first)
        return super().state() | {"result": None, "retry": first_try}
