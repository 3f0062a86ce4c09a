"""`hearts replay`."""

import contextlib
import dataclasses
import warnings
from typing import Annotated

import tyro

from hearts_agents.cli.flags import Agents, Number, joined, parse
from hearts_agents.cli.judging import cut_short_lines_reported
from hearts_agents.cli.play import TableFlags
from hearts_agents.table.frames import numbered
from hearts_agents.table.review import Review
from hearts_env.records import CutShortWarning


@dataclasses.dataclass
class Flags(TableFlags):
    """List a file's hands, and step through them with every card open and the mistakes marked."""

    file: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="FILE")]
    """Saved games, as JSON Lines."""
    agent: Agents = ()
    """Whose probabilities to show; expert unless given."""
    game: Number = None
    """Open this game of the file, from 1, instead of the list."""
    hand: Number = None
    """Open this hand of the game, from 1."""
    move: Number = None
    """Open the hand just before this move, from 1, as hearts review counts them."""


def main(arguments: list[str]) -> None:
    flags = parse(Flags, "replay", arguments)
    with cut_short_lines_reported("replay"):
        review = Review(flags.file, joined(flags.agent), flags.network)
    number, hand, move = (1 if given is None else given for given in (flags.game, flags.hand, flags.move))
    game = review.game(number)
    if flags.hand is not None or flags.move is not None:
        numbered("move", move, len(game.hand(hand)["frames"]))
    for agent in range(len(game.agents)):  # A wrong spec should fail here, not on the page.
        game.player(agent)
    if flags.terminal:
        from hearts_agents.table.terminal import print_replay

        print_replay(game, flags.hand)
    else:
        from hearts_agents.table.apps import replay_app
        from hearts_agents.table.server import serve

        listing = (flags.game, flags.hand, flags.move) == (None, None, None)
        # The list reads the file again, and its cut lines have been named.
        with contextlib.suppress(KeyboardInterrupt), warnings.catch_warnings(action="ignore", category=CutShortWarning):
            serve(replay_app(review, None if listing else number, hand, move - 1), flags.port, not flags.no_browser)
