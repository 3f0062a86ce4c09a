"""Counting what each side did in finished hands. A side is an agent with any partner, or its opponent."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from hearts_agents.evaluation.matches.deals import Deals
from hearts_env import BatchEnv
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.history import Transcripts
from hearts_env.layout import hand_swing
from hearts_env.rules import MAX_PLAYERS

_PARTS = math.lcm(*range(1, MAX_PLAYERS + 1))  # A shared win is a whole number of these.


@dataclasses.dataclass
class Habits:
    """Sums over all hands, by side."""

    hand_wins: np.ndarray  # Hands with the lowest score; a tie is shared.
    queens: np.ndarray
    moons: np.ndarray
    forfeits: np.ndarray
    held: np.ndarray  # [sides, 52]: how often each card was dealt in a hand with a pass.
    passed: np.ndarray  # [sides, 52]
    moves: np.ndarray  # Decisions that were timed, which are the agent's alone.
    seconds: np.ndarray

    def __post_init__(self) -> None:
        self.hand_wins = np.rint(self.hand_wins * _PARTS) / _PARTS  # So that the order of adding leaves no trace.

    @classmethod
    def of(cls, counts: np.ndarray) -> Self:
        return cls(**{field.name: counts[field.name].sum(axis=0, dtype=float) for field in dataclasses.fields(cls)})

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.sum([vars(part)[name] for part in parts], axis=0) for name in vars(parts[0])})


def blank_counts(deals: Deals, numbers: Sequence[int]) -> np.ndarray:
    """A record for each deal, summed over its seatings. A journal stores these fields by name."""
    sides, hands = deals.sides.max() + 1, deals.rules.max_hands if deals.episode == "game" else 1
    times = np.min_scalar_type(len(deals.sides) * hands * deals.rules.decks)
    fields = [
        *((name, np.int64, ()) for name in ("deal", "hands", "truncated")),
        *((name, np.int64, (sides,)) for name in ("points", "queens", "moons", "forfeits", "moves")),
        *((name, np.float64, (sides,)) for name in ("wins", "hand_wins", "seconds")),
        *((name, times, (sides, 52)) for name in ("held", "passed")),
    ]
    counts = np.zeros(len(numbers), fields)
    counts["deal"] = numbers
    return counts


@dataclasses.dataclass
class Tally:
    """The arrays have an entry for each deal, summed over its seatings."""

    hands: np.ndarray
    points: np.ndarray  # [deals, sides]: summed over the side's seats.
    wins: np.ndarray  # [deals, sides]: of whole games.
    truncated: int
    habits: Habits

    @classmethod
    def empty(cls, deals: Deals) -> Self:
        by_side, habits = np.zeros((len(deals), deals.sides.max() + 1)), Habits.of(blank_counts(deals, []))
        return cls(np.zeros(len(deals), np.int32), by_side.astype(np.int64), by_side, 0, habits)

    def plus(self, counts: np.ndarray, first: int) -> "Tally":
        """With these deals too, where `first` is the number of the first entry. The two share their arrays."""
        places = counts["deal"] - first
        self.hands[places], self.points[places], self.wins[places] = counts["hands"], counts["points"], counts["wins"]
        truncated, habits = self.truncated + int(counts["truncated"].sum()), [self.habits, Habits.of(counts)]
        return Tally(self.hands, self.points, self.wins, truncated, Habits.total(habits))

    def first(self, deals: int) -> "Tally":
        """Without the entries that are still empty."""
        return Tally(self.hands[:deals], self.points[:deals], self.wins[:deals], self.truncated, self.habits)

    def turned(self) -> "Tally":
        """The same deals, seen from the other side."""
        habits = Habits(**{name: counts[::-1] for name, counts in vars(self.habits).items()})
        return Tally(self.hands, self.points[:, ::-1], self.wins[:, ::-1], self.truncated, habits)


def count_hands(counts: np.ndarray, batch: BatchEnv, rows: np.ndarray, played: Transcripts, deals: Deals) -> None:
    """Add the finished hands of these games, in a batch that has each seating of each deal in turn."""
    places, seatings = np.divmod(rows, len(deals.sides))
    rules, scores, over = batch.rules, batch.scores(rows), batch.done(rows)
    sides, count = deals.sides[seatings], counts["points"].shape[1]
    slots = places[:, None] * count + sides
    add = functools.partial(_add, counts, slots)
    counts["hands"] += np.bincount(places, minlength=len(counts))
    counts["truncated"] += np.bincount(places[batch.truncated(rows)], minlength=len(counts))
    add("points", scores)
    add("wins", _shares_of_win(batch.totals(rows)) * over[:, None])
    add("hand_wins", _shares_of_win(scores))
    add("queens", batch.taken(QUEEN_OF_SPADES, rows))
    add("moons", batch.shooters(rows)[:, None] == np.arange(rules.players))
    passing = played.picks(rules) > 0
    for name, cards, each in (("held", played.decks, rules.hand_size), ("passed", played.actions, rules.pass_count)):
        owners = slots[passing].repeat(each, axis=1)[:, : cards.shape[1]]  # The cards are listed seat after seat.
        times = np.bincount((52 * owners + cards[passing, : owners.shape[1]]).ravel(), minlength=counts[name].size)
        counts[name] += times.reshape(-1, count, 52).astype(counts[name].dtype)


def count_forfeits(counts: np.ndarray, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray, deals: Deals) -> None:
    """The forfeiter's side and team lose the game, and every hand that it had left by more than any play could."""
    places, seatings = np.divmod(rows, len(deals.sides))
    sides, teams = deals.sides[seatings], np.array(deals.rules.teams or range(deals.rules.players))
    forfeiting = np.arange(deals.rules.players) == seats[:, None]
    losing = (sides == sides[forfeiting][:, None]) | (teams == teams[seats, None])
    add = functools.partial(_add, counts, places[:, None] * counts["points"].shape[1] + sides)
    left = (deals.rules.max_hands if deals.episode == "game" else 1) - batch.transcripts(rows).hands_played[:, None]
    np.add.at(counts["hands"], places, left[:, 0])
    add("forfeits", forfeiting)
    add("points", losing * left * (1 + hand_swing(deals.rules)))
    add("wins", _shares_of_win(np.where(losing, np.inf, batch.totals(rows))))
    add("hand_wins", left * _shares_of_win(losing))


def _add(counts: np.ndarray, slots: np.ndarray, name: str, by_seat: np.ndarray) -> None:
    sums = np.bincount(slots.ravel(), by_seat.ravel(), counts[name].size)
    counts[name] += sums.reshape(counts[name].shape).astype(counts[name].dtype)


def _shares_of_win(scores: np.ndarray) -> np.ndarray:
    lowest = scores == scores.min(axis=1, keepdims=True)
    return lowest / lowest.sum(axis=1, keepdims=True)
