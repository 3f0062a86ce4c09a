"""What the commands that judge play share: flags, progress, reports, and a clean stdout."""

import contextlib
import dataclasses
import json
import os
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Annotated, Any, Protocol

import tyro
from rich.console import Console, RenderableType

from hearts_agents.cli.changes import read_change
from hearts_agents.evaluation import Comparison, Evaluation, Tournament
from hearts_agents.evaluation.display.wording import NO_INTERVAL
from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.evaluation.matches.field import trained_rules
from hearts_agents.evaluation.outputs import write_report
from hearts_agents.players.player import Player
from hearts_agents.report.wording import printable
from hearts_agents.runtime.importing import user_path
from hearts_agents.runtime.progress import Display
from hearts_env import HeartsError, Rules
from hearts_env.cards import parse_card, parse_cards
from hearts_env.records import CutShortWarning

FLAG_STYLE = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)


def shown_as(metavar: str) -> Any:
    """For a flag whose help says in words what its default is."""
    return tyro.conf.arg(metavar=metavar, help_behavior_hint="")


Number = Annotated[int | None, shown_as("N")]
Name = Annotated[str | None, shown_as("NAME")]
File = Annotated[str | None, shown_as("FILE")]
Agent = Annotated[str | None, shown_as("AGENT")]
Networks = Annotated[list[str], tyro.conf.UseAppendAction, shown_as("CLASS")]
Words = Annotated[list[list[str]], tyro.conf.UseAppendAction]  # A flag that takes several, and may be repeated.


@dataclasses.dataclass(kw_only=True)
class MatchFlags:
    rules: Name = None
    """A preset; unless given, the rules that the agent was trained on, or standard."""
    set: Annotated[Words, shown_as("FIELD=VALUE [...]")] = dataclasses.field(default_factory=list)
    """Change rules, as in target_score=50 moon=add pass_offsets=1,3,2,0 "card_points={'JD': -10}"."""
    deals: Number = None
    """Deals to play in every seating; 1,000 unless given."""
    games: Number = None
    """Play so many whole games in every seating, instead of deals."""
    seed: Number = None
    """Chooses the deals; 0 unless given."""
    first_deal: Annotated[int, shown_as("N")] = 0
    """The number of the deal to start from; 0 unless given."""
    seating: Annotated[str | None, shown_as("{pairs,alone,teams}")] = None
    """Two against two, the default for four players, or one against the rest. Rules with teams are played by teams."""
    network: Networks = dataclasses.field(default_factory=list)
    """The class of a checkpoint's own network, as module:Class or file.py:Class; may be repeated."""
    record: File = None
    """Add every game played to this JSON Lines file."""
    threads: Number = None
    """All cores unless given."""
    json: Annotated[bool, tyro.conf.arg(help_behavior_hint="")] = False
    """Print one JSON object instead of a table."""

    def chosen_rules(self, trained: Callable[[], Rules]) -> Rules | None:
        return read_rules(self.rules, self.set, trained)

    def chosen_deals(self, players: Collection[Player], partner: Player | None = None) -> Deals:
        rules = self.chosen_rules(lambda: trained_rules(players, partner)) or trained_rules(players, partner)
        return Deals.asked_for(rules, self.deals, self.games, self.seating, self.seed or 0, self.first_deal)

    def passed_on(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("first_deal", "seating", "network", "record", "threads")}


@dataclasses.dataclass(kw_only=True)
class PlayOutFlags:
    policy: Agent = None
    """Who plays every seat in the play-outs; expert unless given."""
    network: Networks = dataclasses.field(default_factory=list)
    """The class of that checkpoint's own network, as module:Class or file.py:Class."""
    seed: Annotated[int, shown_as("N")] = 0
    """Chooses the deals of the play-outs; 0 unless given."""
    json: Annotated[bool, tyro.conf.arg(help_behavior_hint="")] = False
    """Print one JSON object instead of a table."""


class Findings(Protocol):
    def to_dict(self) -> dict[str, Any]: ...

    def __rich__(self) -> RenderableType: ...


def joined(groups: Sequence[Sequence[str]]) -> list[str] | None:
    """The words of a flag that may be repeated, or None if it was left out."""
    return [word for group in groups for word in group] if groups else None


def read_rules(preset: str | None, changes: Sequence[Sequence[str]], trained: Callable[[], Rules]) -> Rules | None:
    """The rules that `--rules` and `--set` ask for, if any. Without a preset, the changes go over `trained()`."""
    fields = dict(read_change(change) for group in changes for change in group)
    if preset is not None:
        return Rules.preset(preset, **fields)
    if not fields:
        return None
    own = trained().changes_from(Rules())
    if isinstance(points := fields.get("card_points"), dict):
        changed = parse_cards(list(points), "card_points")
        kept = {card: value for card, value in own.get("card_points", {}).items() if parse_card(card) not in changed}
        fields["card_points"] = kept | points
    return Rules.preset("standard", **own | fields)


@contextlib.contextmanager
def playing(verb: str = "Play", unit: str = "deals") -> Iterator[Callable[[int, int], None]]:
    """Show progress on stderr, and send there whatever agents print, even from C or a child process."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr), (display := Display()).live():
            yield lambda done, total: display.show(
                done / max(total, 1), f"{verb}ed {done:,} of {total:,} {unit}", done == total
            )
    finally:
        with contextlib.suppress(OSError):  # It is on its way to stderr.
            sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)


@contextlib.contextmanager
def cut_short_lines_reported(command: str) -> Iterator[None]:
    """Say once, in a plain line, which games of a file were skipped."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CutShortWarning)
        try:
            yield
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                print(f"hearts {command}: {printable(message)}", file=sys.stderr)


def show(found: Findings, as_json: bool) -> None:
    if as_json:
        if isinstance(found, Comparison | Evaluation | Tournament) and found.deals == 1:
            print(NO_INTERVAL, file=sys.stderr)
        print(json.dumps(found.to_dict(), indent=2, allow_nan=False))
    else:
        Console(width=None if sys.stdout.isatty() else 160).print(found, crop=False)


def write_reports(*reports: tuple[str | None, Callable[[], str | bytes]]) -> None:
    """Write each report that was given a file. One that fails does not stop the others."""
    written, failures = [], []
    for name, content in reports:
        if name is not None:
            try:
                write_report(user_path(name), content())
                written.append(user_path(name))
            except HeartsError as error:
                failures.append(str(error))
    for path in written:  # Last, since nobody may be reading.
        print(f"Wrote {path}", file=sys.stderr)
    if failures:
        raise HeartsError("; ".join(failures))
