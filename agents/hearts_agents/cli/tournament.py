"""`hearts tournament`."""

import dataclasses
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import tyro

from hearts_agents.cli.judging import FLAG_STYLE, File, MatchFlags, Number, playing, show
from hearts_agents.evaluation import tournament
from hearts_agents.evaluation.deals import DEALS
from hearts_agents.evaluation.entrants import trained_rules
from hearts_agents.evaluation.field import gather
from hearts_env import HeartsError


@dataclasses.dataclass(kw_only=True)
class Flags(MatchFlags):
    """Play every agent against every other on the same duplicate deals, and rate them."""

    agents: Annotated[tyro.conf.Positional[list[str]], tyro.conf.arg(metavar="AGENT [AGENT ...]")]
    """Built-in names, checkpoints, module:Class or file.py:Class. A run folder stands for all of its checkpoints."""
    checkpoints: Number = None
    """Take only so many from each run folder, evenly spaced up to the last."""
    csv: File = None
    """Write a row for each agent against each opponent."""
    html: File = None
    """Write a report with a heat map, ratings, strength over training and habits."""


def main(arguments: list[str]) -> None:
    flags = tyro.cli(Flags, args=arguments, prog="hearts tournament", config=FLAG_STYLE)
    csv, html = _writable(flags.csv), _writable(flags.html)
    if csv and html and csv.resolve() == html.resolve():
        raise HeartsError(f"--csv and --html both name {csv}")
    with playing() as progress:
        rules = flags.chosen_rules(
            lambda: trained_rules(entrant for entrant, _ in gather(flags.agents, flags.checkpoints, flags.network))
        )
        found = tournament(
            flags.agents,
            rules=rules,
            deals=DEALS if flags.deals is None else flags.deals,
            seed=flags.seed or 0,
            checkpoints=flags.checkpoints,
            progress=progress,
            **flags.passed_on(),
        )
    try:
        for path, text in ((csv, found.to_csv), (html, found.to_html)):
            if path:
                path.write_text(text(), encoding="utf-8")
                print(f"Wrote {path}", file=sys.stderr)
    finally:  # A full disk must not cost the results.
        show(found, flags.json)


def _writable(name: str | None) -> Path | None:
    """Refuse a path now, and not after the tournament."""
    if name is None:
        return None
    path = Path(name).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") if path.exists() else tempfile.TemporaryFile(dir=path.parent):
            return path
    except OSError as error:
        raise HeartsError(f"cannot write {path}: {error.strerror}") from None
