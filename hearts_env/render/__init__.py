"""Drawing a `Game`, with every hand open, or a `View`, with only what its seat knows."""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from hearts_env.render.text import render_text
from hearts_env.view import View

if TYPE_CHECKING:
    from hearts_env.game import Game

RENDER_MODES = ("ansi", "human", "rgb_array")


def render_as(mode: str | None, source: "Game | View") -> str | np.ndarray | None:
    """What an environment's `render()` does in that mode."""
    if mode == "ansi":
        return render_text(source)
    if mode == "rgb_array":
        from hearts_env.render.image import render_rgb  # Late, as Pillow is slow to import.

        return render_rgb(source)
    if mode == "human":
        print(render_text(source), end="\n\n")
    else:
        warnings.warn(f"render() draws nothing without a render_mode: {', '.join(RENDER_MODES)}", stacklevel=3)
    return None
