"""`hearts play`."""

import contextlib
import dataclasses
import sys
import threading
from typing import Annotated

import tyro

from hearts_agents.cli.interrupts import watch
from hearts_agents.cli.judging import FLAG_STYLE, File, MatchFlags, Name, Networks, Number, Words, shown_as
from hearts_agents.evaluation.matches.field import load_named, trained_rules
from hearts_agents.runtime.signals import stop_signals
from hearts_agents.table.host import Host
from hearts_agents.table.session import Company
from hearts_env import HeartsError, Rules


@dataclasses.dataclass(kw_only=True)
class TableFlags:
    network: Networks = dataclasses.field(default_factory=list)
    """The class of a checkpoint's own network, as module:Class or file.py:Class; may be repeated."""
    terminal: bool = False
    """Use this terminal instead of a browser."""
    port: Annotated[int, shown_as("N")] = 0
    """The port on 127.0.0.1; unless given, any that is free."""
    no_browser: bool = False
    """Only print the address."""


@dataclasses.dataclass
class Flags(TableFlags):
    """Play a game of Hearts against agents."""

    against: Annotated[Words, shown_as("AGENT [AGENT ...]")] = dataclasses.field(default_factory=list)
    """The opponents, from your left, repeated to fill the table; expert unless given."""
    partner: Annotated[str | None, shown_as("AGENT")] = None
    """With teams, who fills yours; unless given, the opponents are dealt into its seats too."""
    rules: Name = None
    """A preset; unless given, the rules that the opponents were trained on, or standard."""
    set: Annotated[Words, shown_as("FIELD=VALUE [...]")] = dataclasses.field(default_factory=list)
    """Change rules, as in players=8 target_score=50."""
    hint: Annotated[str | None, shown_as("AGENT")] = None
    """Who gives hints; expert unless given."""
    seed: Number = None
    """Chooses the deals; fresh ones unless given."""
    record: File = None
    """Add each game to this JSON Lines file when it ends, or when you leave it."""


def main(arguments: list[str]) -> int:
    flags = tyro.cli(Flags, args=arguments, prog="hearts play", config=FLAG_STYLE)
    opponents = [spec for group in flags.against for spec in group]

    def trained() -> Rules:
        return trained_rules(load_named(spec, flags.network) for spec in [*opponents, *filter(None, [flags.partner])])

    rules = MatchFlags(rules=flags.rules, set=flags.set).chosen_rules(trained) or trained()
    if flags.partner and not rules.teams:
        raise HeartsError("--partner needs rules with teams, such as --rules partnership")
    host = Host(rules, Company(opponents, flags.hint, flags.network, flags.partner), flags.seed, flags.record)
    recording = threading.RLock()

    def record() -> int:
        with recording:  # The watchdog may call this too.
            try:
                host.record(leaving=True)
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
