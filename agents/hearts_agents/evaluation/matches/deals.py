"""Which deals are played, and who sits where."""

import dataclasses
import itertools
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np

from hearts_env import HeartsError, Rules
from hearts_env.errors import one_of, whole_number
from hearts_env.view import Episode

Seating = Literal["pairs", "alone", "teams"]
AGENT, OPPONENT, PARTNER = range(3)
DEALS = 1000
MAX_DEALS = 10_000_000
MAX_MARGINS = 20_000_000  # Over all of a command's matches, each of which keeps one for each deal.
# Philox gives four words for each count. A deal takes twelve: one for its cards, and one for the luck of each seating.
_COUNTS, _WORDS = 3, 12


@dataclasses.dataclass(frozen=True)
class Deals:
    """The deals numbered `numbers`, each played once in every seating. A whole game counts as one deal."""

    rules: Rules
    episode: Episode
    seating: Seating
    seed: int
    numbers: range
    partnered: bool = False  # The agent takes each seat of its team in turn, and a partner has the rest.

    @classmethod
    def checked(
        cls, rules: Rules, episode: Episode, seating: str | None, seed: int, count: int, first: int = 0
    ) -> Self:
        chosen = _checked_seating(rules, seating)
        count = whole_number("games" if episode == "game" else "deals", count, 1, MAX_DEALS)
        first = whole_number("first_deal", first, 0, 10**15)
        return cls(rules, episode, chosen, whole_number("seed", seed, 0, 2**64 - 1), range(first, first + count))

    @classmethod
    def asked_for(
        cls, rules: Rules, deals: int | None, games: int | None, seating: str | None, seed: int, first: int
    ) -> Self:
        """So many deals, or so many whole games, or else the usual number of deals."""
        if deals is not None and games is not None:
            raise HeartsError("give deals or games, not both")
        if games is not None:
            return cls.checked(rules, "game", seating, seed, games, first)
        return cls.checked(rules, "hand", seating, seed, DEALS if deals is None else deals, first)

    def with_partner(self, asked: str = "a partner") -> Self:
        if not self.rules.teams:
            raise HeartsError(f"{asked} needs rules with teams, such as partnership, and these have none")
        if self.own_seats == 1:
            raise HeartsError(f"{asked} needs teams of two or more, and these teams have one seat each")
        return dataclasses.replace(self, partnered=True)

    def __len__(self) -> int:
        return len(self.numbers)

    def setting(self) -> dict[str, Any]:
        """All that decides a deal but its number."""
        return {name: getattr(self, name) for name in ("rules", "episode", "seating", "seed")}

    @property
    def unit(self) -> str:
        return "game" if self.episode == "game" else "deal"

    @property
    def own_seats(self) -> int:
        return own_seats(self.rules, self.seating)

    @cached_property
    def seats(self) -> np.ndarray:
        """`[seatings, players]`: whether AGENT, OPPONENT or PARTNER sits there."""
        seats = range(self.rules.players)
        if self.partnered:
            beside = [[seat in self.rules.team_of(own) for seat in seats] for own in seats]
            return np.where(np.eye(len(seats)), AGENT, np.where(beside, PARTNER, OPPONENT))
        sides = itertools.combinations(seats, 2) if self.seating == "pairs" else self.rules.team_seats
        return np.array([[AGENT if seat in own else OPPONENT for seat in seats] for own in sides])

    @cached_property
    def sides(self) -> np.ndarray:
        """`[seatings, players]`: 0 for the agent's side, which includes its partner, and 1 for the opponent's."""
        return (self.seats == OPPONENT).astype(int)

    def streams(self, numbers: range) -> np.ndarray:
        """A pair for `BatchEnv.seed` for each seating of each deal, which depends on the seed and its number alone."""
        words = np.random.Philox(key=self.seed, counter=numbers.start * _COUNTS).random_raw((len(numbers), _WORDS))
        seatings = len(self.sides)
        return np.stack([words[:, 0].repeat(seatings), words[:, 1 : 1 + seatings].ravel()], axis=1)


class Rotations(Deals):
    """Each place in a line-up is a side, and takes each seat in turn."""

    def setting(self) -> dict[str, Any]:
        return super().setting() | {"seating": "rotations"}

    @cached_property
    def seats(self) -> np.ndarray:
        return np.array([np.roll(np.arange(self.rules.players), turn) for turn in range(self.rules.players)])

    @cached_property
    def sides(self) -> np.ndarray:
        return self.seats


def own_seats(rules: Rules, seating: str) -> int:
    """How many seats the agent's side has."""
    return 2 if seating == "pairs" else rules.team_size


def equal_share(rules: Rules, seating: str) -> float:
    """What the agent's side wins among equals. Tied seats share a win, and partners always tie."""
    return own_seats(rules, seating) / rules.players


def even_sides(rules: Rules, seating: str) -> bool:
    """Whether A against B is the same match as B against A."""
    return 2 * own_seats(rules, seating) == rules.players


def _checked_seating(rules: Rules, seating: str | None) -> Seating:
    usual = "teams" if rules.teams else "pairs" if rules.players == 4 else "alone"
    chosen = one_of("seating", seating or usual, get_args(Seating))
    if rules.teams and chosen != "teams":
        raise HeartsError(
            f"seating {chosen!r} would split a team: under these rules an agent fills a whole one. "
            "Leave seating out, and name a partner to share the team with another agent"
        )
    if chosen == "teams" and not rules.teams:
        raise HeartsError("seating 'teams' needs rules with teams, such as partnership, and these have none")
    if chosen == "pairs" and rules.players != 4:
        raise HeartsError(f"seating 'pairs' needs four players, and these rules have {rules.players}")
    return chosen
