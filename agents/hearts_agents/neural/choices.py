"""The choices open at a batch of tables."""

from typing import NamedTuple, Self

import numpy as np

from hearts_agents.neural.features import choices as kernels
from hearts_env.tables import Tables


class Picks(NamedTuple):
    actions: np.ndarray
    places: np.ndarray  # Of each pick among its decision's choices.
    log_probabilities: np.ndarray  # Only of picks that were drawn.


class Choices(NamedTuple):
    """Choices lie end to end: those at `rows[i]` are `starts[i]` to `starts[i + 1]`."""

    tables: Tables
    rows: np.ndarray
    starts: np.ndarray
    equals: np.ndarray  # For each choice, a bitboard of the actions that amount to it.
    owners: np.ndarray  # For each choice, its `i`.

    @classmethod
    def at(cls, tables: Tables, rows: np.ndarray, merge_equals: bool) -> Self:
        starts = np.empty(len(rows) + 1, np.int64)
        equals, owners = np.empty((2, len(rows) * max(tables.rules.hand_size, 2)), np.int64)
        listed = kernels.list_choices(tables.data, tables.packed, rows, merge_equals, starts, equals, owners)
        return cls(tables, rows, starts, equals[:listed], owners[:listed])

    @property
    def counts(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def among(self, wanted: np.ndarray) -> Self:
        """Those of the decisions that are true in `wanted`."""
        counts = self.counts[wanted]
        starts, owners = np.concatenate([[0], counts.cumsum()]), np.arange(len(counts)).repeat(counts)
        return type(self)(self.tables, self.rows[wanted], starts, self.equals[wanted[self.owners]], owners)

    def pick(self, logits: np.ndarray, explore: bool = False) -> Picks:
        actions, places = np.empty((2, len(self.rows)), np.int64)
        picks = Picks(actions, places, np.zeros(len(self.rows), np.float32))
        kernels.pick(self.tables.data, self.rows, self.starts, self.equals, logits, explore, *picks)
        return picks
