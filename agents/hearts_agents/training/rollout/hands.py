"""Hands as their deals and their moves. At 1.2 kB a hand this is the one store, for rollouts and for replay.

Any position, and so any observation, is played again from its deal when it is wanted, which takes a microsecond.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from hearts_agents.training.rollout.kernels import NONE, play_through, play_up_to
from hearts_env import HeartsError, Rules
from hearts_env.kernels.rules.moves import OPENING
from hearts_env.kernels.rules.table import TABLE
from hearts_env.tables import Reward, Tables
from hearts_env.view import Episode


class Variant(NamedTuple):
    """What all the hands of a run are hands of."""

    rules: Rules
    episode: Episode

    @property
    def most_moves(self) -> int:
        """The pass, the cards and a moon choice."""
        return self.rules.players * (self.rules.pass_count + self.rules.hand_size) + 1


class Hands(NamedTuple):
    decks: np.ndarray  # [hands, cards] int8, seat after seat.
    dealers: np.ndarray
    pass_indices: np.ndarray
    hands_played: np.ndarray
    totals: np.ndarray  # [hands, players], before the hand.
    draws: np.ndarray  # [hands, players] float32.
    # The rest are [hands, moves]. After `actions`, they hold something only where the learner had a real choice.
    actions: np.ndarray  # int8.
    choices: np.ndarray  # int8: the action that stands for the one played in the network's mask, or NONE.
    next_moves: np.ndarray  # int16: of the same seat's next decision, or NONE.
    log_probabilities: np.ndarray  # float32, as are the last two.
    rewards: np.ndarray
    returns: np.ndarray

    @classmethod
    def blank(cls, variant: Variant, count: int) -> Self:
        by_seat, by_move = (count, variant.rules.players), (count, variant.most_moves)
        deals = np.zeros((count, len(variant.rules.deck)), np.int8), *np.zeros((3, count), np.int64)
        moves = (np.full(by_move, NONE, kind) for kind in (np.int8, np.int8, np.int16))
        seats = np.zeros(by_seat, np.int64), np.zeros(by_seat, np.float32)
        return cls._make([*deals, *seats, *moves, *np.zeros((3, *by_move), np.float32)])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def checked(cls, variant: Variant, columns: Mapping[str, np.ndarray]) -> Self:
        """For hands from a file, on their way to the kernels."""
        hands, rules = cls._make(columns[name] for name in cls._fields), variant.rules
        blank = cls.blank(variant, hands.size)
        if not (
            all((ours.shape, ours.dtype) == (due.shape, due.dtype) for ours, due in zip(hands, blank, strict=True))
            and (np.sort(hands.decks) == rules.deck).all()
            and np.isin(hands.dealers, range(rules.players)).all()
            and np.isin(hands.pass_indices, range(len(rules.pass_offsets))).all()
            and ((hands.choices == NONE) | (hands.actions != NONE)).all()
            and ((hands.choices >= NONE) & (hands.choices < 54)).all()
            and ((hands.next_moves >= NONE) & (hands.next_moves < (hands.actions != NONE).sum(1, keepdims=True))).all()
        ):
            raise HeartsError("its stored hands are impossible")
        if hands.size:
            hands.played(variant, "margin")
        return hands

    @property
    def size(self) -> int:
        return len(self.decks)

    def take(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in self))

    def note_play(self, tables: Tables) -> None:
        """Take the deals and the actions from tables whose hands are scored."""
        data, players = tables.data, tables.rules.players
        self.decks[:] = data["deck"][:, : self.decks.shape[1]]
        self.dealers[:], self.pass_indices[:] = data["dealer"], data["pass_index"]
        self.hands_played[:], self.totals[:] = data["hands_played"] - 1, (data["totals"] - data["scores"])[:, :players]
        picks, plays = players * tables.rules.pass_count, players * tables.rules.hand_size
        passing = data["pick_count"] > 0
        if passing.any():
            self.actions[passing, :picks] = data["pick_cards"][passing, :picks]
        moves = np.column_stack(
            [data["play_cards"][:, :plays], np.where(data["moon_action"], data["moon_action"], NONE)]
        )
        np.put_along_axis(self.actions, data["pick_count"][:, None] + np.arange(plays + 1), moves, axis=1)

    def played(self, variant: Variant, reward: Reward) -> tuple[Tables, np.ndarray, np.ndarray]:
        """The scored tables, who made each move, and what it paid each seat, `[hands, moves, players]`."""
        tables = self.dealt(variant, reward=reward)
        seats = np.full(self.actions.shape, NONE)
        rewards = np.zeros((*seats.shape, variant.rules.players), np.float32)
        if not play_through(tables.data, tables.packed, self.actions, tables.reward, seats, rewards):
            raise HeartsError("its stored hands have an illegal move")
        return tables, seats, rewards

    def positions(self, variant: Variant, hands: np.ndarray, moves: np.ndarray) -> Tables:
        """A table for each of these hands, just before that move."""
        tables = Tables(1, *variant)
        tables.data, tables.rows = np.empty(len(hands), TABLE), np.arange(len(hands))
        if len(hands):
            distinct, places = np.unique(hands, return_inverse=True)
            play_up_to(
                self.dealt(variant, distinct).data, tables.packed, self.actions[distinct], places, moves, tables.data
            )
        return tables

    def dealt(self, variant: Variant, rows: Any = slice(None), reward: Reward = "margin") -> Tables:
        decks = self.decks[rows]
        openings, tables = np.zeros(len(decks), OPENING), Tables(len(decks), *variant, reward)
        openings["deck"][:, : decks.shape[1]], openings["totals"][:, : variant.rules.players] = decks, self.totals[rows]
        openings["dealer"], openings["pass_index"] = self.dealers[rows], self.pass_indices[rows]
        tables.start(tables.rows, openings)
        tables.data["hands_played"] = self.hands_played[rows]
        return tables
