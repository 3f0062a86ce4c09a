"""A game, which counts, and its retries, which do not. Only a game is saved, recorded or won."""

import secrets
import time
from collections.abc import Sequence

from hearts_agents.table.frames import Json, numbered, sheet_row
from hearts_agents.table.news import in_a_list, signed
from hearts_agents.table.session import PERSON, Company, Session
from hearts_agents.table.variants import variant_name
from hearts_env import HeartsError, Rules
from hearts_env.cards import action_code
from hearts_env.records.notation import game_line


class TableGame(Session):
    """Pages name it by `id`, which it keeps for life."""

    def __init__(
        self, rules: Rules, company: Company, seed: int | None = None, past: Sequence[Sequence[int]] = ()
    ) -> None:
        super().__init__(rules, company, seed, past)
        self.id = f"{time.strftime('%Y-%m-%d')}-{secrets.token_hex(4)}"
        self.retries: list[Retry] = []
        self.played_at: float | None = None  # None until the person touches it.
        self.recorded: dict[str, int] = {}  # How many of its finished hands each `--record` file has.

    def session(self, retry: int) -> Session:
        """The game itself is 0, and its retries count from 1."""
        return [self, *self.retries][numbered("retry", retry, len(self.retries) + 1, first=0)]

    def retry(self, source: int, hand: int, move: int) -> int:
        """Branch off at a move of the game, or of one of its retries. Give the new retry's number."""
        history = self.session(source).history
        if not 1 <= hand <= len(history):
            raise HeartsError(f"hand {hand} has not been finished")
        tried = history[hand - 1]
        movers = [seat for seat, cards in enumerate(tried.passes) for _ in cards] + [seat for seat, _ in tried.plays]
        if [*movers, tried.shooter][numbered("move", move, len(tried.actions), first=0)] != PERSON:
            raise HeartsError(f"move {move} was not yours")
        start, stop = (0, self.rules.pass_count) if move < len(tried.passes[PERSON]) else (move, move + 1)
        self.retries.append(Retry(self, hand, tried.actions[:start], tried.actions[start:stop]))
        return len(self.retries)

    def tries(self, hand: int) -> dict[Session, str]:
        """Those that are finished, with their names."""
        finished = [retry for retry in self.retries if retry.hand == hand and retry.is_finished]
        return {self: "First try"} | {retry: f"Try {number}" for number, retry in enumerate(finished, 2)}

    def listing(self) -> Json:
        """Enough to tell it from the others."""
        state, variant = self.state(), variant_name(self.rules).replace("_", " ")
        opponents = in_a_list(map(self.labels.__getitem__, dict.fromkeys(self.company.opponents or ["expert"])))
        totals = ", ".join(map(signed, state["totals"][1:]))
        progress = state["result"] or f"{'Stopped in hand' if self.failure else 'Hand'} {len(self.hands)}."
        return {
            "id": self.id,
            "played_at": self.played_at,
            "over": self.over,
            "title": f"{variant.capitalize()} against {opponents}",
            "standing": f"{progress} You have {signed(state['totals'][PERSON])}, the others {totals}.",
        }

    def download(self) -> str | None:
        hands = self.hands_to_save()
        return game_line(self.rules, "game", hands, self.players) if hands else None


class Retry(Session):
    """The game up to one of the person's moves, and from there to the end of that hand, which counts from 1."""

    def __init__(self, game: TableGame, hand: int, actions: Sequence[int], undone: Sequence[int]) -> None:
        self.game, self.hand, self.undone = game, hand, undone
        earlier = [each.actions for each in game.history[: hand - 1]]
        super().__init__(game.rules, game.company, game.seed, [*earlier, actions])

    @property
    def is_finished(self) -> bool:
        return len(self.history) == self.hand

    @property
    def over(self) -> bool:
        return super().over or self.is_finished

    def outcome(self) -> Json:
        """In place of a game's result and sheet, it has the tries of its hand."""
        tries = [
            sheet_row(self.rules, each.history[self.hand - 1]) | {"name": "This try" if each is self else name}
            for each, name in self.game.tries(self.hand).items()
        ]
        return {
            "result": None,
            "retry": {"hand": self.hand, "undone": [*map(action_code, self.undone)], "tries": tries},
        }

    def state(self) -> Json:
        return super().state() | self.outcome()
