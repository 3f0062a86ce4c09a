"""The facts of a `View`. They stand apart so that the renderers can read them, and a view can draw itself."""

import dataclasses
from typing import Literal, get_args

from hearts_env.rules import Rules

Episode = Literal["hand", "game"]
Phase = Literal["pass", "play", "moon", "done"]
EPISODES: tuple[Episode, ...] = get_args(Episode)


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Knowledge:
    """Everything that one seat knows, and nothing more. Seats are the table's own, not counted from the observer."""

    rules: Rules
    episode: Episode
    seat: int
    phase: Phase
    turn: int | None
    hand: tuple[int, ...]
    legal_actions: tuple[int, ...]
    dealer: int
    pass_offset: int
    pass_index: int  # This hand's place in `rules.pass_offsets`.
    pick_count: int  # Cards picked for the pass so far, by all seats.
    passed: tuple[int, ...]
    received: tuple[int, ...]
    leftovers: tuple[int, ...]  # Only for the seat that took them.
    plays: tuple[tuple[int, int], ...]  # This hand's (seat, card) pairs, in order.
    leader: int | None  # Of the current trick.
    hearts_broken: bool
    points: tuple[int, ...]  # Taken in this hand's tricks, by seat.
    shooter: int | None
    scores: tuple[int, ...]  # Of the last finished hand.
    totals: tuple[int, ...]
    hands_played: int
    truncated: bool
    adjustments: tuple[int, ...] = ()  # The part of `scores` that `exact_totals` added; empty if it added none.

    @property
    def trick(self) -> tuple[tuple[int, int], ...]:
        """The (seat, card) pairs of the trick in progress."""
        return self.plays[len(self.plays) - len(self.plays) % self.rules.players :]

    def picked_by(self, seat: int) -> int:
        """How many cards a seat has picked for this hand's pass."""
        return min(max(self.pick_count - seat * self.rules.pass_count, 0), self.rules.pass_count)
