"""Moves and tables as people read them."""

from collections.abc import Sequence

from rich.console import Console, RenderableType

from hearts_env.cards import ADD_MOON, SUBTRACT_MOON, card_code, card_name

_MOON_CHOICES = {ADD_MOON: "add", SUBTRACT_MOON: "subtract"}


def action_names(actions: Sequence[int]) -> str:
    return " ".join(_MOON_CHOICES.get(action) or card_name(action) for action in actions)


def action_codes(actions: Sequence[int]) -> list[str]:
    """As saved games spell them."""
    return [_MOON_CHOICES.get(action) or card_code(action) for action in actions]


def plain_text(shown: RenderableType) -> str:
    console = Console(width=120, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(shown, crop=False)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
