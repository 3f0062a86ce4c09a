"""Every hand of a review, to sort and filter."""

import threading
from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from hearts_agents.table.frames import Json, Labels
from hearts_agents.table.tricks import is_a_sun, queen_takers
from hearts_env.history import FinishedHand
from hearts_env.kernels.rules.table import NOBODY
from hearts_env.records import SavedGame

SeatInHand = tuple[int, int, int]  # Game and hand from 1, and the seat.
PAGE_SIZE, MOST_SEATINGS = 50, 24
# One for each seat of each hand. A hand that was broken off has NaN for points.
_SEAT = np.dtype(
    [(field, "i4") for field in ("game", "hand", "seat", "player", "deal", "queens", "shooter")]
    + [("shot", "?"), ("sun", "?"), ("points", "f8")]  # A moon is shot by the whole of the shooter's team.
)


class Query(BaseModel):
    """A hand is listed if one seat passes every filter. Of several, it stands for the one that sorts first."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    player: int | None = None  # As `HandList.number_of` gives.
    points: float | None = None  # At least.
    lost: float | None = None  # At least.
    queen: Literal["took", "avoided"] | None = None
    moon: Literal["shot", "suffered", "none"] | None = None
    deal: int | None = None
    sort: Literal["hand", "player", "points", "queen", "moon", "lost", "deal"] = "hand"
    descending: bool = False
    page: int = Field(1, ge=1)
    analyse: bool = True


class HandList:
    """It may be read while another thread adds to it."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self._players: dict[str, int] = {}
        self._deals: dict[int, int] = {}
        self._hands: dict[tuple[int, int], slice] = {}  # Where each one's seats are.
        self._seats, self._count, self._lock = np.zeros(64, _SEAT), 0, threading.RLock()

    @property
    def players(self) -> list[str]:
        with self._lock:
            return [self.labels[spec] for spec in self._players]

    def number_of(self, spec: str) -> int:
        """A player's place in `players`."""
        with self._lock:
            return self._players.setdefault(spec, len(self._players))

    def add(self, game: int, saved: SavedGame, first: int = 1) -> None:
        """List those of a game's hands, from `first` on, that are not yet listed."""
        for number, hand in enumerate(saved.all_hands[first - 1 :], first):
            with self._lock:
                if (game, number) in self._hands:
                    continue
                place = slice(self._count, self._count + saved.rules.players)
                if place.stop > len(self._seats):
                    self._seats = np.concatenate([self._seats, np.zeros_like(self._seats)])
                finished = hand if isinstance(hand, FinishedHand) else None
                queens = queen_takers(saved.rules, finished) if finished else []
                shooter = NOBODY if finished is None or finished.shooter is None else finished.shooter
                sun = finished is not None and is_a_sun(saved.rules, finished.plays, finished.shooter)
                deal = self._deals.setdefault(hash((hand.deal, hand.pass_offset)), len(self._deals) + 1)
                for seat, spec in enumerate(saved.players):
                    player = self.number_of(spec)
                    points = finished.scores[seat] if finished else np.nan
                    shot = shooter in saved.rules.team_of(seat)
                    row = game, number, seat, player, deal, queens.count(seat), shooter, shot, sun, points
                    self._seats[place.start + seat] = row
                self._hands[game, number], self._count = place, place.stop

    def find(self, query: Query, losses: Mapping[SeatInHand, float]) -> tuple[Json, np.ndarray]:
        """A page of hands, and as `[n, 3]` the seats that the query needs analysed, the most urgent first."""
        with self._lock:
            seats, players = self._seats[: self._count], self.players
            lost, analysed = np.full(len(seats), np.nan), np.zeros(len(seats), bool)
            for (game, hand, seat), loss in losses.items():
                if place := self._hands.get((game, hand)):
                    lost[place.start + seat], analysed[place.start + seat] = loss, True
        hand_of = np.arange(len(seats)) - seats["seat"]
        keys = {
            "hand": seats["game"].astype(np.int64) << 32 | seats["hand"],
            "player": np.argsort(np.argsort([name.casefold() for name in players]))[seats["player"]],
            "points": seats["points"],
            "queen": seats["queens"],
            "moon": (seats["shooter"] != NOBODY) + seats["shot"] * 1,
            "lost": lost,
            "deal": seats["deal"],
        }
        chosen = np.flatnonzero(_passes(query, seats))
        key = keys[query.sort][chosen] * (-1 if query.descending else 1)
        # NaN sorts last either way. Among equals the most points come first, and so are analysed first.
        chosen = chosen[np.lexsort((-seats["points"][chosen], key))]
        found = chosen if query.lost is None else chosen[lost[chosen] >= query.lost]
        found = found[np.sort(np.unique(hand_of[found], return_index=True)[1])]
        pages = max(-(-len(found) // PAGE_SIZE), 1)
        page = min(query.page, pages)
        shown = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]

        waiting = chosen[~analysed[chosen]]
        urgent = seats[waiting[np.argsort(~np.isin(waiting, shown), kind="stable")]]
        seatings = np.bincount(seats["deal"][seats["seat"] == 0])
        listed = {
            "rows": [
                self._row(seat["game"], seat["hand"], players)
                | {"seat": int(seat["seat"]), "seatings": int(seatings[seat["deal"]])}
                for seat in seats[shown]
            ],
            "page": page,
            "pages": pages,
            "found": len(found),
            "hands": int(seatings.sum()),
            "players": players,
            "seats": len(chosen),
            "analysed": len(chosen) - len(waiting),
        }
        return listed, np.column_stack([urgent["game"], urgent["hand"], urgent["seat"]])

    def seatings(self, game: int, hand: int) -> list[Json]:
        """The first hands with this one's cards and pass."""
        with self._lock:
            seats, players = self._seats[: self._count], self.players
            if (place := self._hands.get((game, hand))) is None:
                return []
        same = seats[(seats["deal"] == seats["deal"][place.start]) & (seats["seat"] == 0)]
        return [self._row(seat["game"], seat["hand"], players) for seat in same[:MOST_SEATINGS]]

    def _row(self, game: int, hand: int, players: list[str]) -> Json:
        seats = self._seats[self._hands[game, hand]]
        return {
            "game": int(game),
            "hand": int(hand),
            "deal": int(seats["deal"][0]),
            "names": [players[player] for player in seats["player"]],
            "scores": None if np.isnan(seats["points"][0]) else seats["points"].astype(int).tolist(),
            "queens": seats["queens"].tolist(),
            "shooter": None if seats["shooter"][0] == NOBODY else int(seats["shooter"][0]),
            "shot": seats["shot"].tolist(),
            "sun": bool(seats["sun"][0]),
        }


def _passes(query: Query, seats: np.ndarray) -> np.ndarray:
    shooter, passes = seats["shooter"], np.ones(len(seats), bool)
    if query.player is not None:
        passes &= seats["player"] == query.player
    if query.deal is not None:
        passes &= seats["deal"] == query.deal
    if query.points is not None:
        passes &= seats["points"] >= query.points
    if query.queen:
        passes &= (seats["queens"] > 0) == (query.queen == "took")
    if query.moon:
        passes &= np.select([shooter == NOBODY, seats["shot"]], ["none", "shot"], "suffered") == query.moon
    return passes
