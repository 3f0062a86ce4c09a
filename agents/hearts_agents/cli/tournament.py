"""`hearts tournament`."""

import dataclasses
from typing import Annotated

import tyro

from hearts_agents.cli.flags import Agent, File, Number, Switch, parse
from hearts_agents.cli.judging import MatchFlags, playing
from hearts_agents.evaluation.results import Tournament
from hearts_agents.evaluation.round_robin import load_field, plan_round_robin
from hearts_agents.report.outputs import check_report
from hearts_agents.runtime.importing import user_path


@dataclasses.dataclass(kw_only=True)
class Flags(MatchFlags):
    """Play every agent against every other on the same duplicate deals or games, and rate them."""

    agents: Annotated[tyro.conf.Positional[list[str]], tyro.conf.arg(metavar="AGENT [AGENT ...]")]
    """Built-in names, checkpoints, module:Class or file.py:Class. A run folder stands for all of its checkpoints."""
    checkpoints: Number = None
    """Take only so many from each run folder, evenly spaced up to the last."""
    cross_play: Switch = False
    """With teams: also play every two agents as one team. A run folder then stands for its newest checkpoint."""
    against: Agent = None
    """Whom those teams play; heuristic unless given."""
    csv: File = None
    """Write a row for each agent against each opponent."""
    html: File = None
    """Write a report with a heat map, ratings, strength over training and habits."""


def main(arguments: list[str]) -> None:
    flags = parse(Flags, "tournament", arguments)
    flags.check_files(csv=flags.csv, html=flags.html)
    with playing():  # An agent may print as it loads.
        field, rival = load_field(flags.agents, flags.checkpoints, flags.cross_play, flags.against, flags.network)
    played = flags.chosen_deals(field)
    for name in (flags.csv, flags.html):  # Refuse a path now, and not after the tournament.
        if name is not None:
            check_report(user_path(name))
    flags.judge(plan_round_robin(field, rival, played), csv=Tournament.to_csv, html=Tournament.to_html)
