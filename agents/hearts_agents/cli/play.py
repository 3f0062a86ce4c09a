"""`hearts play`."""

import contextlib
import dataclasses
import sys
from typing import Annotated

from hearts_agents.cli.flags import (
    Agent,
    Agents,
    Changes,
    File,
    Name,
    Networks,
    Number,
    joined,
    parse,
    read_rules,
    shown_as,
)
from hearts_agents.cli.interrupts import watch
from hearts_agents.evaluation.matches.field import load_named, trained_rules
from hearts_agents.runtime.signals import stop_signals
from hearts_agents.table.host import Host
from hearts_agents.table.session import Company
from hearts_env import HeartsError, Rules


@dataclasses.dataclass(kw_only=True)
class TableFlags:
    network: Networks = ()
    """The class of a checkpoint's own network, as module:Class or file.py:Class; may be repeated."""
    terminal: bool = False
    """Use this terminal instead of a browser."""
    port: Annotated[int, shown_as("N")] = 0
    """The port on 127.0.0.1; unless given, any that is free."""
    no_browser: bool = False
    """Only print the address."""


@dataclasses.dataclass
class Flags(TableFlags):
    """Play a game of Hearts against agents. It is kept after every move, and offered again at the next start."""

    against: Agents = ()
    """The opponents, from your left, repeated to fill the table; expert unless given."""
    partner: Agent = None
    """With teams, who fills yours; unless given, the opponents are dealt into its seats too."""
    rules: Name = None
    """A preset; unless given, the rules that the opponents were trained on, or standard."""
    set: Changes = ()
    """Change rules, as in players=8 target_score=50."""
    hint: Agent = None
    """Who gives hints; expert unless given."""
    seed: Number = None
    """Chooses the deals; fresh ones unless given."""
    record: File = None
    """Add each game to this JSON Lines file when it ends, or when you leave it."""


def main(arguments: list[str]) -> int:
    flags = parse(Flags, "play", arguments)
    opponents = joined(flags.against)

    def trained() -> Rules:
        return trained_rules(load_named(spec, flags.network) for spec in [*opponents, *filter(None, [flags.partner])])

    rules = read_rules(flags.rules, flags.set, trained) or trained()
    if flags.partner and not rules.teams:
        raise HeartsError("--partner needs rules with teams, such as --rules partnership")
    host = Host(rules, Company(opponents, flags.hint, flags.network, flags.partner), flags.seed, flags.record)

    def record() -> int:
        try:
            host.leave()
        except HeartsError as error:
            print(f"hearts play: {error}", file=sys.stderr)
            return 2
        return 0

    watch.parting = record
    watch.catch(stop_signals())  # A dropped SSH session still records its game.
    try:
        with contextlib.suppress(KeyboardInterrupt):
            try:
                _play(host, flags)
            finally:
                watch.hold()
    finally:
        status = record()
    return status


def _play(host: Host, flags: Flags) -> None:
    if flags.terminal:
        from hearts_agents.table.terminal import TerminalGame

        TerminalGame(host).run()
    else:
        from hearts_agents.table.apps import play_app
        from hearts_agents.table.server import serve

        serve(play_app(host), flags.port, not flags.no_browser)
