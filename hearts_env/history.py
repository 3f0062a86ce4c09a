"""A finished hand, with every card face up."""

import dataclasses
from collections import Counter
from typing import Any

import numpy as np

from hearts_env.kernels.rules.table import NOBODY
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
