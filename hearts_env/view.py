"""What one seat knows."""

import dataclasses
from collections.abc import Sequence
from typing import Self

from hearts_env.cards import card_name, player_name
from hearts_env.hidden.typed_position import Cards, Plays, typed_position
from hearts_env.knowledge import Episode, Knowledge, Phase
from hearts_env.render.position import status
from hearts_env.render.svg import render_svg
from hearts_env.render.text import render_text
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.text.describing import describe
from hearts_env.text.replies import read_reply

__all__ = ["Episode", "Phase", "View"]


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class View(Knowledge):
    """A seat's information state: everything that it knows about the hand, and nothing more.

    A view is frozen, and its cards are numbers. Unlike an observation, it uses the table's own seat numbers.

    Attributes:
        seat: Whose view this is.
        phase: `"pass"`, `"play"`, `"moon"` or `"done"`.
        turn: The seat to act, if any.
        hand: The cards held, sorted. A card held twice is there twice.
        legal_actions: Sorted, without repeats. It is empty on another seat's turn.
        pass_offset: How many seats to the left the pass goes.
        passed: The cards that this seat has picked for the pass.
        received: The cards passed to it. It is empty until the exchange.
        leader: The seat that leads this trick; None during the pass.
        points: Taken in this hand's tricks, by seat, without the leftovers or a partner's points.
        shooter: Who shot the moon, once the hand's last card is played; otherwise None.
        totals: By seat, over the finished hands.
        truncated: Whether `rules.max_hands` stopped the game.
    """

    @classmethod
    def parse(
        cls,
        hand: Cards,
        seat: int | None = None,
        plays: Plays = "",
        pass_offset: int | None = None,
        *,
        passed: Cards = "",
        received: Cards = "",
        leftovers: Cards = "",
        totals: str | Sequence[int] | None = None,
        dealer: int | None = None,
        rules: RulesSpec = "standard",
    ) -> Self:
        """A position from a real game, without the other hands. One that no deal leads to is refused.

        `hand` is what the seat holds now, and `plays` this hand's cards in order, as in `0:2C AC 9C`. Unless given, the
        seat is the one to act. With `totals`, the position is part of a whole game.

        Give `passed`, `received` and `leftovers` whole or not at all; what is left out is sampled with the hidden
        cards. With no plays and an unfinished pass, the position is the pass, and `passed` is the picks so far.
        """
        known = typed_position(
            as_rules(rules), hand, seat, plays, pass_offset, passed, received, leftovers, totals, dealer
        )
        return cls(**vars(known))

    def to_text(self) -> str:
        """The rules, the history and the legal moves in plain words. Two views with the same text are equal."""
        return describe(self)

    def parse_action(self, reply: str) -> int:
        """The legal action on which a reply decides, in words, symbols, Markdown or JSON, after any reasoning.

        It raises `IllegalActionError`, with a reason that a model can act on, if the reply decides on no move, on
        several or on an illegal one. A bare number is refused, since it may be a rank or a place in a list. A reply may
        have 1,000,000 characters, and mention 2,000 moves outside `<think>` tags.
        """
        return read_reply(self, reply)

    def __repr__(self) -> str:
        hand = " ".join(map(card_name, self.hand)) or "no cards"
        return f"<View of {player_name(self.seat)}, holding {hand}: {status(self)}>"

    def __str__(self) -> str:
        return render_text(self)

    def _repr_svg_(self) -> str:
        return render_svg(self)
