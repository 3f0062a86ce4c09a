"""A game that has been read, and playing it again through the rules."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from hearts_env.game import Game, game_at
from hearts_env.history import FinishedHand
from hearts_env.inputs.openings import Deal, read_opening, streams
from hearts_env.records.notation import Hand, UnfinishedHand, totals_before
from hearts_env.rewards import Reward
from hearts_env.rules import Rules
from hearts_env.tables import Tables
from hearts_env.view import Episode


@dataclasses.dataclass(frozen=True, kw_only=True)
class SavedGame:
    """A game whose every move has passed the rules."""

    rules: Rules
    episode: Episode
    players: tuple[str, ...]
    hands: tuple[FinishedHand, ...]
    unfinished: UnfinishedHand | None  # The hand during which play was broken off.
    totals: tuple[int, ...]
    done: bool  # False for a game that was saved before its end.
    truncated: bool
    line: int

    @cached_property
    def all_hands(self) -> tuple[Hand, ...]:
        return self.hands if self.unfinished is None else (*self.hands, self.unfinished)

    @cached_property
    def first_pass_index(self) -> int:
        """The first hand's place in the rules' cycle of passes."""
        return place_in_cycle(self.rules.pass_offsets, [hand.pass_offset for hand in self.all_hands])

    def moves(self) -> Iterator[tuple[Game, int]]:
        """Each position, as a game of its own, with the action that was taken there."""
        replay = Replay(self.rules, self.episode)
        for number in range(len(self.all_hands)):
            for action in replay.through(self, number):
                yield replay.game(), action


class Replay:
    """One table, which is dealt a record's cards instead of shuffled ones."""

    def __init__(self, rules: Rules, episode: Episode, reward: Reward = "margin") -> None:
        self.tables = Tables(1, rules, episode, reward)
        self.tables.seed(streams(0, 1))
        self.table = self.tables.data[0]

    def deal(
        self,
        deal: Deal,
        dealer: int,
        pass_index: int,
        totals: Sequence[int],
        hands: Sequence[FinishedHand],
        played: int,
    ) -> None:
        """Start a hand just as the game would have after the first `played` of `hands`."""
        tables, players = self.tables, self.tables.rules.players
        opening = read_opening(tables.rules, deal, dealer=dealer)
        opening["pass_index"], opening["totals"][0, :players] = pass_index, totals
        tables.start(None, opening)
        if played:
            self.table["hands_played"], self.table["scores"][:players] = played, hands[played - 1].scores
            self.table["adjustments"][:players] = hands[played - 1].adjustments or 0

    def step(self, action: int) -> None:
        self.tables.move(np.array([action]))

    def through(self, saved: SavedGame, number: int) -> Iterator[int]:
        """Play one hand, yielding each action just before it is taken."""
        hand, pass_index = saved.all_hands[number], (saved.first_pass_index + number) % len(saved.rules.pass_offsets)
        self.deal(hand.deal, hand.dealer, pass_index, totals_before(hand), saved.hands, number)
        for action in hand.actions:
            yield action
            self.step(action)

    def game(self) -> Game:
        return game_at(self.tables.take(self.tables.rows))


def place_in_cycle(cycle: Sequence[int], offsets: Sequence[int]) -> int:
    """Where a game began: the place that explains the most hands, since a cycle may hold an offset twice."""

    def hands_explained(start: int) -> int:
        wrong = (number for number, offset in enumerate(offsets) if cycle[(start + number) % len(cycle)] != offset)
        return next(wrong, len(offsets))

    return max(range(len(cycle)), key=hands_explained)
