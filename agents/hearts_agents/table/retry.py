"""A finished hand, played again from one of the person's moves."""

from hearts_agents.table.frames import Json, numbered, sheet_row
from hearts_agents.table.session import PERSON, Session
from hearts_env import BatchEnv, HeartsError
from hearts_env.cards import action_code
from hearts_env.inputs.openings import streams


class Retry(Session):
    """One hand, which counts for nothing: by now the person has seen every card. `hand` counts from 1."""

    def __init__(self, session: Session, hand: int, move: int, seed: int | None = None) -> None:
        if not 1 <= hand <= len(session.history):
            raise HeartsError(f"hand {hand} has not been finished")
        self._start = session.starts[hand - 1]
        self._first = first = session.history[hand - 1]
        movers = [seat for seat, cards in enumerate(first.passes) for _ in cards] + [seat for seat, _ in first.plays]
        if [*movers, first.shooter][numbered("move", move, len(first.actions), first=0)] != PERSON:
            raise HeartsError(f"move {move} was not yours")
        passing = move < len(first.passes[PERSON])  # A pass is made whole.
        self._kept = () if passing else first.actions[:move]
        self._undone = first.passes[PERSON] if passing else first.actions[move : move + 1]
        super().__init__(session.rules, session.company, seed)

    def _dealt(self, seed: int | None) -> BatchEnv:
        batch = self._start.take([0])
        batch.seed(streams(seed, 1))
        return batch

    def _open(self) -> list[Json]:
        lineup, batch = self._lineup, self.batch
        for action in self._kept:
            if lineup.has_memory and (seat := batch.view(0).seat) != PERSON:
                lineup.actions(lineup.seating[0, seat], batch.rows)  # It must see each of its turns.
            batch.move([action])
        return super()._open()

    @property
    def over(self) -> bool:
        return super().over or bool(self.history)

    def state(self) -> Json:
        first_try = {"actions": [*map(action_code, self._undone)]} | sheet_row(self.rules, self._first)
        return super().state() | {"result": None, "retry": first_try}
