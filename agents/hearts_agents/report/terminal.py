"""Tables for a terminal."""

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text


def figures_table(names: str | Text, *figures: str | Text) -> Table:
    """Where the terminal is narrow, names fold and figures stay whole."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(names, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def plain_text(shown: RenderableType) -> str:
    console = Console(width=120, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(shown, crop=False)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
