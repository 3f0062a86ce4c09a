"""`hearts compare`."""

import dataclasses
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import tyro

from hearts_agents.cli.flags import Agent, Agents, File, Number, joined, parse, shown_as
from hearts_agents.cli.judging import MatchFlags, playing
from hearts_agents.evaluation.comparing import CHECKPOINTS, OPPONENT, finals, plan_comparison
from hearts_agents.evaluation.matches.field import load_opponents, load_partner
from hearts_agents.evaluation.matches.methods import cautions, load_groups
from hearts_agents.evaluation.stats.comparison import Axis
from hearts_agents.report.figures import figure_bytes, figure_format
from hearts_agents.report.outputs import check_report
from hearts_agents.report.wording import printable
from hearts_agents.runtime.importing import user_path
from hearts_env import HeartsError


@dataclasses.dataclass(kw_only=True)
class Flags(MatchFlags):
    """Compare methods, each a group of runs, with intervals that cover both training seeds and deals."""

    methods: Annotated[tyro.conf.Positional[list[str]], shown_as("NAME=RUNS [NAME=RUNS ...]")]
    """As in ppo='runs/ppo-*'. RUNS is a pattern or an agent spec, and more of them may follow it."""
    against: Agents = ()
    """The opponents; heuristic unless given."""
    partner: Agent = None
    """With teams: each run takes each seat of its team in turn, and this agent has the rest."""
    checkpoints: Number = None
    """How many of each run to play for the learning curves; 10 with --json, --html or --plot, and else the last."""
    axis: Axis = "hands"
    """What the page and the figure draw the curves against."""
    html: File = None
    """Write a report with the tables, the learning curves and each run."""
    plot: File = None
    """Write a figure for a paper, as .pdf, .svg or .png."""


def main(arguments: list[str]) -> None:
    flags = parse(Flags, "compare", arguments)
    flags.check_files(html=flags.html, plot=flags.plot)
    kind = "" if flags.plot is None else figure_format(flags.plot)
    usual = CHECKPOINTS if flags.json or flags.html or flags.plot else 1  # The table alone shows no curves.
    with playing():  # An agent may print as it loads.
        checkpoints = usual if flags.checkpoints is None else flags.checkpoints
        groups = load_groups(read_methods(flags.methods), checkpoints, flags.network)
        opponents = load_opponents(joined(flags.against) if flags.against else OPPONENT, flags.network)
        partner = load_partner(flags.partner, flags.network)
    played = flags.chosen_deals(finals(groups), partner)
    for name, figure in ((flags.html, False), (flags.plot, True)):  # Refuse a path now, and not after play.
        if name is not None:
            check_report(user_path(name), figure)
    for caution in cautions(groups):
        print(f"hearts compare: warning: {printable(caution)}", file=sys.stderr)
    flags.judge(
        plan_comparison(groups, opponents, partner, played),
        html=lambda found: found.to_html(flags.axis),
        plot=lambda found: figure_bytes(found.figure(flags.axis), kind),
    )


def read_methods(words: Sequence[str]) -> dict[str, list[str]]:
    """A word without a name belongs to the method before it, so the shell may expand `ppo= runs/ppo-*`."""
    methods: dict[str, list[str]] = {}
    current = None
    for word in words:
        name, equals, runs = word.partition("=")
        if not equals or "/" in name or os.path.lexists(word):  # A path may hold one too, as `runs/lr=0.1` does.
            name, runs = "", word
        elif not name:
            raise HeartsError(f"{word} has no name before its =")
        current = name or current
        if current is None:
            raise HeartsError(f"{word} needs a name, as in ppo='runs/ppo-*'")
        methods.setdefault(current, []).extend([runs] if runs else [])
    if not methods:
        raise HeartsError("name the methods and their runs, as in ppo='runs/ppo-*' mmd='runs/mmd-*'")
    return methods
