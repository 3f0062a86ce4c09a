"""One game of Hearts, with every input checked."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from hearts_env.cards import ACTIONS, from_bitboards
from hearts_env.hidden.guesses import fill_in
from hearts_env.history import FinishedHand, Transcripts
from hearts_env.inputs.actions import read_action
from hearts_env.inputs.openings import Deal, read_opening, streams
from hearts_env.kernels.rules.table import RUNNING, SCORED, TRUNCATED
from hearts_env.render.position import rules_name, status
from hearts_env.render.svg import render_svg
from hearts_env.render.text import render_text
from hearts_env.rules import Rules, RulesSpec
from hearts_env.tables import Tables
from hearts_env.view import Episode, View

_ACTION_ARRAYS = [np.array([action]) for action in range(ACTIONS)]  # Made once, to keep a step quick.


class Game:
    """One hand, or with `episode="game"` as many as it takes to reach the target score.

    `deal`, `pass_offset`, `dealer` and `totals` set up the first hand; what is not given comes from `seed`.

    Args:
        deal: Each seat's cards before the pass, as lists of numbers or names, or as text such as `"2C QS 10H"`.
        pass_offset: How many seats to the left the pass goes. It must be in the rules' cycle. By default a single
            hand draws one, and a whole game starts at the first.
        totals: The totals so far, by seat. Partners' must be equal.
    """

    def __init__(
        self,
        rules: RulesSpec = "standard",
        episode: Episode = "hand",
        seed: int | None = None,
        *,
        deal: Deal | None = None,
        pass_offset: int | None = None,
        dealer: int | None = None,
        totals: Sequence[int] | None = None,
    ) -> None:
        tables = Tables(1, rules, episode)
        tables.seed(streams(seed, 1))
        tables.start(None, read_opening(tables.rules, deal, pass_offset, dealer, totals))
        self._sit_at(tables)

    @classmethod
    def from_view(cls, view: View, hands: Deal, *, passed: Deal | None = None, seed: int | None = None) -> Self:
        """The view's position, with `hands` as a guess at the cards that each seat holds now.

        `passed` guesses each seat's pass. Unseen passes that it leaves out are drawn at random, by `seed`, from the
        cards that they could be. The cards that remain are the leftovers.
        """
        pair = streams(seed, 1)
        tables = Tables.of_view(view)
        fill_in(tables.data, view, hands, passed, np.random.default_rng(pair[0]))
        tables.seed(pair)
        return cls._at(tables)

    @classmethod
    def _at(cls, tables: Tables, finished: Sequence[Tables] = ()) -> Self:
        game = cls.__new__(cls)
        game._sit_at(tables, finished)
        return game

    def _sit_at(self, tables: Tables, finished: Sequence[Tables] = ()) -> None:
        self._tables = tables
        # A record's fields are slow to look up, and these are read at every step.
        self._phase, self._turn, self._outcome, self._legal = map(
            tables.data.__getitem__, ("phase", "turn", "outcome", "legal")
        )
        self._finished = list(finished)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._at, (self._tables, self._finished)

    def __copy__(self) -> Self:
        return self.copy()

    def __repr__(self) -> str:
        return f"<Game of Hearts ({rules_name(self.rules)}), totals {list(self.totals)}: {status(self.view(0))}>"

    def __str__(self) -> str:
        return render_text(self)

    def _repr_svg_(self) -> str:
        return render_svg(self)

    @property
    def rules(self) -> Rules:
        return self._tables.rules

    @property
    def episode(self) -> Episode:
        return self._tables.episode

    @property
    def turn(self) -> int | None:
        """The seat to act; None once the game is done."""
        return self._turn.item() if self._outcome.item() == RUNNING else None

    @property
    def done(self) -> bool:
        """Whether the game has ended or been truncated."""
        return self._outcome.item() != RUNNING

    @property
    def truncated(self) -> bool:
        """Whether `rules.max_hands` stopped the game."""
        return self._outcome.item() == TRUNCATED

    @property
    def totals(self) -> tuple[int, ...]:
        """By seat, over the finished hands."""
        return tuple(self._tables.data["totals"][0, : self.rules.players].tolist())

    @property
    def history(self) -> tuple[FinishedHand, ...]:
        """The hands finished so far, with every card face up."""
        return tuple(tables.finished_hand(0) for tables in self._finished)

    def legal_actions(self) -> tuple[int, ...]:
        """Sorted; empty once the game is done."""
        return from_bitboards(self._legal.item())

    def step(self, action: int | str) -> None:
        """Act for the seat whose turn it is. An illegal action raises `IllegalActionError` and changes nothing."""
        tables = self._tables
        tables.move(_ACTION_ARRAYS[read_action(action)])
        if self._phase.item() == SCORED:
            self._finished.append(tables.take(tables.rows))
            tables.deal(tables.rows)

    def view(self, seat: int) -> View:
        """What that seat knows, and nothing more."""
        return self._tables.view(0, seat)

    def transcript(self) -> Transcripts:
        """The hand in play, with every card face up, for `BatchEnv.replay`."""
        return self._tables.transcripts()

    def copy(self, seed: int | None = None) -> Self:
        """An independent game in the same position. Its later deals are the same, unless `seed` is given."""
        tables = self._tables.take(self._tables.rows)
        if seed is not None:
            tables.seed(streams(seed, 1))
        return self._at(tables, self._finished)


game_at = Game._at  # For this project's own code: a game on these very tables.
