"""Hands with every card face up."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from hearts_env.errors import HeartsError
from hearts_env.kernels.rules.table import NO_CARD, NOBODY
from hearts_env.rules import Rules


@dataclasses.dataclass(frozen=True, kw_only=True)
class FinishedHand:
    """A hand of `Game.history` or of a saved game, with every card face up."""

    deal: tuple[tuple[int, ...], ...]  # By seat, before the pass.
    dealer: int
    pass_offset: int
    passes: tuple[tuple[int, ...], ...]  # By seat, in the order picked.
    plays: tuple[tuple[int, int], ...]
    shooter: int | None
    moon_action: int | None  # The shooter's choice, if one was asked for.
    scores: tuple[int, ...]
    totals: tuple[int, ...]  # After this hand.
    adjustments: tuple[int, ...] = ()  # The part of `scores` that `exact_totals` added; empty if it added none.

    @property
    def actions(self) -> tuple[int, ...]:
        """The actions that replay the hand from its deal."""
        choice = () if self.moon_action is None else (self.moon_action,)
        return (*(card for cards in self.passes for card in cards), *(card for _, card in self.plays), *choice)


class Transcripts(NamedTuple):
    """Hands as their deals and their actions so far, a row for each. They are small, and replay in a microsecond."""

    decks: np.ndarray  # [hands, cards] int8: the deal, seat after seat, and then any leftovers.
    dealers: np.ndarray  # [hands] int64, as are the next two.
    pass_indices: np.ndarray  # The place in `rules.pass_offsets`.
    hands_played: np.ndarray  # Before this one.
    totals: np.ndarray  # [hands, players] int64, before the hand.
    actions: np.ndarray  # [hands, moves] int8, filled up with −1: the pass, the cards and any moon choice.

    @classmethod
    def blank(cls, rules: Rules, hands: int) -> Self:
        moves = rules.players * (rules.pass_count + rules.hand_size) + 1
        decks, actions = (np.full((hands, width), NO_CARD, np.int8) for width in (len(rules.deck), moves))
        dealers, pass_indices, hands_played = np.zeros((3, hands), np.int64)
        return cls(decks, dealers, pass_indices, hands_played, np.zeros((hands, rules.players), np.int64), actions)

    @classmethod
    def of(cls, hands: Sequence[FinishedHand], rules: Rules) -> Self:
        """From `Game.history`, or from the `hands` of saved games."""
        written = cls.blank(rules, len(hands))
        for row, hand in enumerate(hands):
            dealt = [card for cards in hand.deal for card in cards]
            fits = hand.pass_offset in rules.pass_offsets and Counter(dealt) <= Counter(rules.deck)
            if not fits or list(map(len, hand.deal)) != [rules.hand_size] * rules.players:
                raise HeartsError(f"hand {row} was not played by these rules")
            written.decks[row] = [*dealt, *(Counter(rules.deck) - Counter(dealt)).elements()]
            written.dealers[row], written.pass_indices[row] = hand.dealer, rules.pass_offsets.index(hand.pass_offset)
            written.totals[row] = np.subtract(hand.totals, hand.scores)
            written.actions[row, : len(hand.actions)] = hand.actions
        return written

    def picks(self, rules: Rules) -> np.ndarray:
        """How many of each hand's moves belong to the pass."""
        return (np.take(rules.pass_offsets, self.pass_indices) != 0) * rules.players * rules.pass_count

    def checked(self, rules: Rules) -> Self:
        """With the types that the kernels take."""
        for name, given, due in zip(self._fields, self, self.blank(rules, 0), strict=True):
            if getattr(given, "dtype", None) != due.dtype or given.shape != (len(self[0]), *due.shape[1:]):
                raise HeartsError(f"the transcripts' {name} must be {due.dtype}, of the shape that these rules give")
        return type(self)(*map(np.ascontiguousarray, self))


def copies_taken(tables: np.ndarray, rules: Rules, card: int) -> np.ndarray:
    """`[tables, players]`, at scored tables. It is read from who led after each trick."""
    shape = (len(tables), rules.hand_size, rules.players)
    cards, seats = (tables[field][:, : shape[1] * shape[2]].reshape(shape) for field in ("play_cards", "play_seats"))
    takers = np.column_stack([seats[:, 1:, 0], tables["leader"]])
    if rules.decks == 2:  # Whoever leads again with a cancelled card took nothing: the trick went with the next.
        their_card = cards[seats == takers[:, :, None]].reshape(*takers.shape, 1)
        waited = (cards == their_card).sum(axis=2) == 2
        for trick in reversed(range(rules.hand_size - 1)):
            takers[:, trick] = np.where(waited[:, trick], takers[:, trick + 1], takers[:, trick])
    taken = np.zeros((len(tables), rules.players), np.int64)
    rows, tricks, _ = np.nonzero(cards == card)
    np.add.at(taken, (rows, takers[rows, tricks]), 1)
    leftovers = rules.deck.count(card) - taken.sum(axis=1)
    taken[np.arange(len(tables)), tables["first_taker"]] += leftovers
    return taken


def plays_at(table: np.void | dict[str, Any]) -> tuple[tuple[int, int], ...]:
    made = table["play_count"]
    return tuple(zip(table["play_seats"][:made].tolist(), table["play_cards"][:made].tolist(), strict=True))


def adjustments_at(table: np.void | dict[str, Any], rules: Rules) -> tuple[int, ...]:
    adjustments = table["adjustments"].tolist()
    return tuple(adjustments[: rules.players]) if any(adjustments) else ()


def finished_hand(table: np.void, rules: Rules) -> FinishedHand:
    """Read a table whose hand has just been scored."""
    seats, offset, plays = range(rules.players), int(table["pass_offset"]), plays_at(table)
    passes = table["pick_cards"][: table["pick_count"]].reshape(rules.players, -1).tolist()
    held = [Counter(card for player, card in plays if player == seat) for seat in seats]
    deal = [held[seat] - Counter(passes[seat - offset]) + Counter(passes[seat]) for seat in seats]
    return FinishedHand(
        deal=tuple(tuple(sorted(hand.elements())) for hand in deal),
        dealer=int(table["dealer"]),
        pass_offset=offset,
        passes=tuple(map(tuple, passes)),
        plays=plays,
        shooter=None if table["shooter"] == NOBODY else int(table["shooter"]),
        moon_action=int(table["moon_action"]) or None,
        scores=tuple(table["scores"][: rules.players].tolist()),
        totals=tuple(table["totals"][: rules.players].tolist()),
        adjustments=adjustments_at(table, rules),
    )
