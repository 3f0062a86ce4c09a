"""Counting what each side did in finished hands. A side is an agent with any partner, or its opponent."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from hearts_env import BatchEnv
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.history import Transcripts


@dataclasses.dataclass
class Habits:
    """Sums over all hands, by side."""

    wins: np.ndarray  # Hands with the lowest score; a tie is shared.
    queens: np.ndarray
    moons: np.ndarray
    held: np.ndarray  # [sides, 52]: how often each card was dealt in a hand with a pass.
    passed: np.ndarray  # [sides, 52]
    moves: np.ndarray  # Decisions that were timed, which are the agent's alone.
    seconds: np.ndarray

    @classmethod
    def none(cls, sides: int) -> Self:
        return cls(
            **{
                field.name: np.zeros((sides, 52) if field.name in ("held", "passed") else sides)
                for field in dataclasses.fields(cls)
            }
        )

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.sum([vars(part)[name] for part in parts], axis=0) for name in vars(parts[0])})


@dataclasses.dataclass
class Tally:
    """The arrays have an entry for each deal, summed over its seatings."""

    hands: np.ndarray
    points: np.ndarray  # [deals, sides]: summed over the side's seats.
    wins: np.ndarray  # [deals, sides]: of whole games.
    truncated: int
    habits: Habits

    @classmethod
    def empty(cls, deals: int, sides: int) -> Self:
        by_side = np.zeros((deals, sides))
        return cls(np.zeros(deals, np.int32), by_side.astype(np.int64), by_side, 0, Habits.none(sides))

    def include(self, part: "Tally", start: int) -> None:
        """Take in the tally of a run of deals."""
        deals = slice(start, start + len(part.hands))
        self.hands[deals], self.points[deals], self.wins[deals] = part.hands, part.points, part.wins
        self.truncated += part.truncated
        self.habits = Habits.total([self.habits, part.habits])

    def turned(self) -> "Tally":
        """The same deals, seen from the other side."""
        habits = Habits(**{name: counts[::-1] for name, counts in vars(self.habits).items()})
        return Tally(self.hands, self.points[:, ::-1], self.wins[:, ::-1], self.truncated, habits)

    def count(
        self, batch: BatchEnv, rows: np.ndarray, played: Transcripts, sides: np.ndarray, deals: np.ndarray
    ) -> None:
        """Add the finished hands of these games, given the side of each seat and the place of each game's deal."""
        rules, scores, shooters, habits = batch.rules, batch.scores(rows), batch.shooters(rows), self.habits
        on_side = sides[:, :, None] == np.arange(count := self.points.shape[1])

        def by_side(by_seat: np.ndarray) -> np.ndarray:
            return (by_seat[:, :, None] * on_side).sum(axis=1)

        np.add.at(self.hands, deals, 1)
        np.add.at(self.points, deals, by_side(scores))
        over = batch.done(rows)
        np.add.at(self.wins, deals[over], by_side(_shares_of_win(batch.totals(rows)))[over])
        self.truncated += int(batch.truncated(rows).sum())

        habits.wins += by_side(_shares_of_win(scores)).sum(axis=0)
        habits.queens += by_side(batch.taken(QUEEN_OF_SPADES, rows)).sum(axis=0)
        habits.moons += np.bincount(sides[shooters >= 0, shooters[shooters >= 0]], minlength=count)
        passing = played.picks(rules) > 0
        habits.held += _cards_by_side(played.decks[passing], sides[passing], rules.hand_size, count)
        habits.passed += _cards_by_side(played.actions[passing], sides[passing], rules.pass_count, count)


def _shares_of_win(scores: np.ndarray) -> np.ndarray:
    lowest = scores == scores.min(axis=1, keepdims=True)
    return lowest / lowest.sum(axis=1, keepdims=True)


def _cards_by_side(cards: np.ndarray, sides: np.ndarray, each: int, count: int) -> np.ndarray:
    """Count cards that are listed seat after seat, `each` to a seat."""
    owners = sides.repeat(each, axis=1)[:, : cards.shape[1]]
    return np.bincount((52 * owners + cards[:, : owners.shape[1]]).ravel(), minlength=52 * count).reshape(count, 52)
