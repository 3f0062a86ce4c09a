"""`hearts review`."""

import dataclasses
from typing import Annotated

import tyro

from hearts_agents.analysis import review
from hearts_agents.cli.flags import Number, parse, shown_as
from hearts_agents.cli.judging import PlayOutFlags, cut_short_lines_reported, playing, show


@dataclasses.dataclass(kw_only=True)
class Flags(PlayOutFlags):
    """Find where each player in a file of saved games lost points, and list the worst moves."""

    file: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="FILE")]
    """Saved games, as JSON Lines."""
    player: Annotated[tuple[str, ...], tyro.conf.UseAppendAction, shown_as("NAME")] = ()
    """Whose moves to review; may be repeated. Everyone's unless given."""
    hands: Number = None
    """Review only the first so many hands. Each takes about a second."""
    worst: Annotated[int, shown_as("N")] = 5
    """How many of each player's worst moves to list; 5 unless given."""
    effort: Annotated[float, shown_as("TIMES")] = 1.0
    """Play each move out in so many times the usual deals, from 0.1 to 100."""
    threads: Number = None
    """All cores unless given."""


def main(arguments: list[str]) -> None:
    flags = parse(Flags, "review", arguments)
    options = {
        name: getattr(flags, name) for name in ("hands", "worst", "seed", "effort", "policy", "network", "threads")
    }
    with cut_short_lines_reported("review"), playing("Review", "hands") as progress:
        found = review(flags.file, flags.player or None, progress=progress, **options)
    show(found, flags.json)
