"""Counting what each side did in finished hands. A side is an agent with any partner, or its opponent."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from hearts_env import Rules
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.kernels.rules.table import NOBODY, RUNNING, TRUNCATED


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

    def count(self, tables: np.ndarray, rules: Rules, sides: np.ndarray, deals: np.ndarray) -> None:
        """Add scored tables, given the side of each seat and the place of each table's deal."""
        scores, habits = tables["scores"][:, : rules.players], self.habits
        on_side = sides[:, :, None] == np.arange(count := self.points.shape[1])

        def by_side(by_seat: np.ndarray) -> np.ndarray:
            return (by_seat[:, :, None] * on_side).sum(axis=1)

        np.add.at(self.hands, deals, 1)
        np.add.at(self.points, deals, by_side(scores))
        over = tables["outcome"] != RUNNING
        np.add.at(self.wins, deals[over], by_side(_shares_of_win(tables["totals"][:, : rules.players]))[over])
        self.truncated += int((tables["outcome"] == TRUNCATED).sum())

        habits.wins += by_side(_shares_of_win(scores)).sum(axis=0)
        habits.queens += by_side(queens_taken(tables, rules)).sum(axis=0)
        shot = tables["shooter"] != NOBODY
        habits.moons += np.bincount(sides[shot, tables["shooter"][shot]], minlength=count)
        passing = tables["pick_count"] > 0
        habits.held += _cards_by_side(tables["deck"][passing], sides[passing], rules.hand_size, count)
        habits.passed += _cards_by_side(tables["pick_cards"][passing], sides[passing], rules.pass_count, count)


def queens_taken(tables: np.ndarray, rules: Rules) -> np.ndarray:
    """`[tables, players]`, read from who led after each trick."""
    shape = (len(tables), rules.hand_size, rules.players)
    cards, seats = (tables[field][:, : shape[1] * shape[2]].reshape(shape) for field in ("play_cards", "play_seats"))
    takers = np.column_stack([seats[:, 1:, 0], tables["leader"]])
    if rules.decks == 2:  # Whoever leads again with a cancelled card took nothing: the trick went with the next.
        their_card = cards[seats == takers[:, :, None]].reshape(*takers.shape, 1)
        waited = (cards == their_card).sum(axis=2) == 2
        for trick in reversed(range(rules.hand_size - 1)):
            takers[:, trick] = np.where(waited[:, trick], takers[:, trick + 1], takers[:, trick])
    taken = np.zeros((len(tables), rules.players), np.int64)
    rows, tricks, _ = np.nonzero(cards == QUEEN_OF_SPADES)
    np.add.at(taken, (rows, takers[rows, tricks]), 1)
    taken[np.arange(len(tables)), tables["first_taker"]] += rules.deck.count(QUEEN_OF_SPADES) - taken.sum(
        axis=1
    )  # Leftovers.
    return taken


def _shares_of_win(scores: np.ndarray) -> np.ndarray:
    lowest = scores == scores.min(axis=1, keepdims=True)
    return lowest / lowest.sum(axis=1, keepdims=True)


def _cards_by_side(cards: np.ndarray, sides: np.ndarray, each: int, count: int) -> np.ndarray:
    """Count cards that are listed seat after seat, `each` to a seat."""
    owners = sides.repeat(each, axis=1)[:, : cards.shape[1]]
    return np.bincount((52 * owners + cards[:, : owners.shape[1]]).ravel(), minlength=52 * count).reshape(count, 52)
