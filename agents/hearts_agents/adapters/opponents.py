"""The agents around a learner, at many tables."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from hearts_agents.players.specs import AgentSpec, classes_named, spec_name
from hearts_agents.runtime.importing import import_class
from hearts_agents.seating.lineup import CALLER, Lineup
from hearts_env import BatchEnv, HeartsError

OpponentSpecs: TypeAlias = AgentSpec | Sequence[AgentSpec]


class Opponents:
    """One spec for every other seat, or one for each, clockwise from the learner's left."""

    def __init__(self, batch: BatchEnv, specs: OpponentSpecs, seed: int) -> None:
        others = batch.rules.players - 1
        by_place: list[Any] = list(specs) if isinstance(specs, list | tuple) else [specs] * others
        if len(by_place) != others:
            raise HeartsError(
                f"opponents needs one agent, or one for each of {others} other seats, not {len(by_place)}"
            )
        self._names = ["learner", *map(spec_name, by_place)]
        # An agent that has several seats is loaded once, and acts for them in one batch.
        keys = [os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec) for spec in by_place]
        distinct = dict(zip(keys, by_place, strict=True))
        self._lineup = Lineup(batch, list(distinct.values()), seed)
        around = [CALLER, *map(list(distinct).index, keys)]
        self._seatings = np.array([np.roll(around, seat) for seat in range(others + 1)])

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process can unpickle an instance of `file.py:Class` only once it has imported that file.
        return _after_importing, ([each for spec in self._lineup.specs for each in classes_named(spec)],), self.__dict__

    def reseed(self, seed: int) -> None:
        """Make anew the agents that have generators of their own. The others draw on each game's stream."""
        old = self._lineup
        if not all(player.thread_safe for player in old.players):
            specs = [
                player if player.thread_safe else spec for spec, player in zip(old.specs, old.players, strict=True)
            ]
            self._lineup = Lineup(old.batch, specs, seed)

    def sit(self, rows: np.ndarray, learner_seats: np.ndarray) -> None:
        self._lineup.seat(rows, self._seatings.take(learner_seats, axis=0))

    def play(self, rows: np.ndarray) -> None:
        """Until the learner's turn, or the end of the hand."""
        self._lineup.advance(rows)

    def names(self, learner_seat: int) -> list[str]:
        """Who plays each seat."""
        return [self._names[seat - learner_seat] for seat in range(len(self._names))]


def _after_importing(classes: list[str]) -> Opponents:
    for spec in classes:
        import_class(spec)
    return Opponents.__new__(Opponents)
