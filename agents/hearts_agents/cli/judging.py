"""What the commands that judge play share: flags, progress, reports, and a clean stdout."""

import contextlib
import dataclasses
import functools
import json
import os
import sys
import threading
import warnings
from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeVar, cast

import tyro
from rich.console import Console, RenderableType

from hearts_agents.cli.flags import Agent, Changes, File, Name, Networks, Number, Switch, read_rules, shown_as
from hearts_agents.cli.interrupts import watch
from hearts_agents.evaluation.display.wording import caveats
from hearts_agents.evaluation.matches.contest import Contest
from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.evaluation.matches.field import trained_rules
from hearts_agents.evaluation.stats.margins import Setting
from hearts_agents.players.player import Player
from hearts_agents.report.outputs import check_apart, write_report
from hearts_agents.report.wording import printable
from hearts_agents.runtime.importing import user_path
from hearts_agents.runtime.progress import Display
from hearts_agents.runtime.signals import stop_signals
from hearts_env import HeartsError
from hearts_env.records import CutShortWarning

if TYPE_CHECKING:
    from hearts_agents.runtime.ranks import Ranks

Found = TypeVar("Found", bound=Setting)
REPORT_SECONDS = 20  # How long a report may hold up Ctrl-C.


class Findings(Protocol):
    def to_dict(self) -> dict[str, Any]: ...

    def __rich__(self) -> RenderableType: ...


@dataclasses.dataclass(kw_only=True)
class MatchFlags:
    rules: Name = None
    """A preset; unless given, the rules that the agent was trained on, or standard."""
    set: Changes = ()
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
    network: Networks = ()
    """The class of a checkpoint's own network, as module:Class or file.py:Class; may be repeated."""
    record: File = None
    """Add every game played to this JSON Lines file."""
    journal: Annotated[tuple[str, ...], tyro.conf.UseAppendAction, shown_as("FILE")] = ()
    """Keep each finished deal in this file, and go on from those that it has. Repeat the flag to pool several."""
    threads: Number = None
    """All cores unless given."""
    json: Switch = False
    """Print one JSON object instead of a table."""

    def chosen_deals(self, players: Collection[Player], partner: Player | None = None) -> Deals:
        trained = functools.partial(trained_rules, players, partner)
        rules = read_rules(self.rules, self.set, trained) or trained()
        return Deals.asked_for(rules, self.deals, self.games, self.seating, self.seed or 0, self.first_deal)

    def check_files(self, **reports: str | None) -> None:
        named = {"record": self.record, "journal": next(iter(self.journal), None)} | reports
        check_apart({f"--{flag}": name for flag, name in named.items()})

    def judge(self, contest: Contest[Found], **reports: Callable[[Found], str | bytes]) -> None:
        """Play, and report all that is finished however the play ends. Each report goes to the file of its flag."""
        reported, turn, screen = False, threading.RLock(), contextlib.ExitStack()

        def report(found: Found | None) -> None:
            nonlocal reported
            watch.hold()
            with turn:
                first, reported = not reported, True
                screen.close()
                if first and found and writes:
                    self._report(found, reports)

        def parting() -> int:
            """An agent may be deaf to the interrupt, and a report may be stuck in a pipe."""
            if turn.acquire(timeout=REPORT_SECONDS) and not reported:
                with contextlib.suppress(OSError):
                    report(contest.so_far())
            return watch.report()

        with _ranks() as ranks:
            writes = ranks is None or ranks.writes
            watch.catch(stop_signals())
            watch.parting = parting
            progress = screen.enter_context(playing(unit=f"{contest.deals.unit}s"))
            try:
                found = contest.play(self.threads, progress if writes else None, self.record, self.journal, ranks)
            except BaseException as error:
                report(getattr(error, "partial", None))
                raise
            report(found)

    def _report(self, found: Found, reports: dict[str, Callable[[Found], str | bytes]]) -> None:
        """Write each report that was given a file, and show the results. One that fails does not stop the rest."""
        written, failures = [], []
        try:
            for flag, content in reports.items():
                if (name := getattr(self, flag)) is not None:
                    try:
                        write_report(user_path(name), content(found))
                        written.append(user_path(name))
                    except HeartsError as error:
                        failures.append(str(error))
            for path in written:  # Last, since nobody may be reading.
                print(f"Wrote {path}", file=sys.stderr)
        finally:
            for caveat in caveats(found, 0) if self.json else ():
                print(caveat, file=sys.stderr)
            show(cast(Findings, found), self.json)
            sys.stdout.flush()
        if found.partial:  # What stopped it is the error to end with.
            advice = "The same command goes on from here." if self.journal else "With --journal FILE, a run can go on."
            print(*failures, advice, sep="\n", file=sys.stderr)
        elif failures:
            raise HeartsError("; ".join(failures))


@contextlib.contextmanager
def _ranks() -> Iterator["Ranks | None"]:
    """Only a command joins them: a program under torchrun may well evaluate on one rank alone."""
    if os.environ.get("WORLD_SIZE", "1") == "1":
        yield None
        return
    from hearts_agents.runtime.ranks import Ranks  # It loads torch.

    with (ranks := Ranks()).joined(patience=timedelta(days=7)):
        yield ranks


@dataclasses.dataclass(kw_only=True)
class PlayOutFlags:
    policy: Agent = None
    """Who plays every seat in the play-outs; expert unless given."""
    network: Networks = ()
    """The class of that checkpoint's own network, as module:Class or file.py:Class."""
    seed: Annotated[int, shown_as("N")] = 0
    """Chooses the deals of the play-outs; 0 unless given."""
    json: Switch = False
    """Print one JSON object instead of a table."""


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
        print(json.dumps(found.to_dict(), indent=2, allow_nan=False))
    else:
        Console(width=None if sys.stdout.isatty() else 160).print(found, crop=False)
