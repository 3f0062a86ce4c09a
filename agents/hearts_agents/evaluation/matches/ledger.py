"""Which deals are finished.

Only the deals that every match has finished, from the first on without a gap, count towards a result. They are chosen
by their numbers alone. Those that happen to end first would be the short games.
"""

import copy
import dataclasses
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from hearts_agents.evaluation.matches.match import Match

Finished: TypeAlias = dict[Match, Match]  # For each match, a copy that has only the deals that count.


class Ledger:
    def __init__(self, matches: Sequence[Match]) -> None:
        self.matches, self._numbers = matches, matches[0].deals.numbers
        self.missing = {match: np.ones(len(self._numbers), bool) for match in matches}
        self.done, self.total = 0, len(matches) * len(self._numbers)
        self._reached = dict.fromkeys(matches, 0)
        self._behind = set(matches)  # Those that have reached no further than the deals that count.
        self._ahead: dict[Match, list[np.ndarray]] = {match: [] for match in matches}
        self._counted = 0, {match: match.tally for match in matches}  # Replaced whole, so it is right at any moment.

    def add(self, match: Match, counts: np.ndarray) -> None:
        """Take in deals that are missing, in rising order."""
        missing = self.missing[match]
        missing[counts["deal"] - self._numbers.start] = False
        self.done += len(counts)
        self._ahead[match].append(counts)
        rest = missing[self._reached[match] :]
        self._reached[match] += int(gap) if rest[gap := rest.argmax()] else len(rest)
        if self._reached[match] > self._counted[0]:
            self._behind.discard(match)
        if not self._behind:
            self._count(min(self._reached.values()))

    def finished(self) -> Finished:
        count, tallies = self._counted
        done = {match: copy.copy(match) for match in self.matches}
        for match, twin in done.items():
            twin.deals = dataclasses.replace(match.deals, numbers=self._numbers[:count])
            twin.tally = tallies[match].first(count)
        return done

    def _count(self, count: int) -> None:
        first, tallies = self._numbers.start, self._counted[1].copy()
        for match, parts in self._ahead.items():
            split = [np.split(part, [part["deal"].searchsorted(first + count)]) for part in parts]
            for due, _ in split:
                tallies[match] = tallies[match].plus(due, first)
            parts[:] = [later for _, later in split if len(later)]
        self._counted = count, tallies
        self._behind = {match for match, reached in self._reached.items() if reached == count}
