"""Moves and tables as people read them."""

from collections.abc import Sequence

from hearts_env.cards import ADD_MOON, SUBTRACT_MOON, card_code, card_name

_MOON_CHOICES = {ADD_MOON: "add", SUBTRACT_MOON: "subtract"}


def action_names(actions: Sequence[int]) -> str:
    return " ".join(_MOON_CHOICES.get(action) or card_name(action) for action in actions)


def action_codes(actions: Sequence[int]) -> list[str]:
    """As saved games spell them."""
    return [_MOON_CHOICES.get(action) or card_code(action) for action in actions]
