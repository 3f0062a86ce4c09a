"""What one seat knows."""

import dataclasses
from collections.abc import Sequence
from typing import Self

from hearts_env.cards import card_name, player_name
from hearts_env.knowledge import Episode, Knowledge, Phase
from hearts_env.render.position import status
from hearts_env.render.svg import render_svg
from hearts_env.render.text import render_text
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.typed_position import Cards, Plays, typed_position

__all__ = ["Episode", "Phase", "View"]


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class View(Knowledge):
    """Everything that one seat knows, and nothing more. docs/environment.md lists the fields."""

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
        """
        known = typed_position(
            as_rules(rules), hand, seat, plays, pass_offset, passed, received, leftovers, totals, dealer
        )
        return cls(**vars(known))

    def __repr__(self) -> str:
        hand = " ".join(map(card_name, self.hand)) or "no cards"
        return f"<View of {player_name(self.seat)}, holding {hand}: {status(self)}>"

    def __str__(self) -> str:
        return render_text(self)

    def _repr_svg_(self) -> str:
        return render_svg(self)
