"""`hearts evaluate`."""

import dataclasses
import sys
from typing import Annotated

import tyro

from hearts_agents.cli.judging import FLAG_STYLE, Agents, Changes, File, Name, Number, playing, read_rules, show
from hearts_agents.evaluation import evaluate
from hearts_agents.evaluation.entrants import Entrant, trained_rules
from hearts_agents.evaluation.wording import NO_INTERVAL


@dataclasses.dataclass
class Flags:
    """Measure an agent against others, on duplicate deals or whole games."""

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT")]
    """A built-in name, a checkpoint, a run folder, module:Class or file.py:Class."""
    against: Agents = dataclasses.field(default_factory=list)
    """The opponents; random, ducker and heuristic unless given."""
    rules: Name = None
    """A preset; unless given, the rules that the agent was trained on, or standard."""
    set: Changes = dataclasses.field(default_factory=list)
    """Change rules, as in target_score=50 moon=add 'card_points={JD=-10}'."""
    deals: Number = None
    """Deals to play in every seating; 1,000 unless given."""
    games: Number = None
    """Play so many whole games in every seating instead."""
    seed: Number = None
    """Chooses the deals; 0 unless given."""
    first_deal: Annotated[int, tyro.conf.arg(metavar="N")] = 0
    """The number of the deal or game to start from."""
    seating: Annotated[str | None, tyro.conf.arg(metavar="{pairs,alone}")] = None
    """Two against two, the default for four players, or one against the rest."""
    benchmark: Name = None
    """A named benchmark, hearts-v1, which fixes the opponents, rules, deals and seating."""
    network: Annotated[str | None, tyro.conf.arg(metavar="CLASS")] = None
    """The class of a checkpoint's own network, as module:Class or file.py:Class."""
    record: File = None
    """Add every game played to this JSON Lines file."""
    threads: Number = None
    """All cores unless given."""
    json: bool = False
    """Print one JSON object instead of a table."""


def main(arguments: list[str]) -> None:
    flags = tyro.cli(Flags, args=arguments, prog="hearts evaluate", config=FLAG_STYLE)
    with playing() as progress:
        evaluation = evaluate(
            flags.agent,
            [spec for group in flags.against for spec in group] if flags.against else None,
            rules=read_rules(flags.rules, flags.set, lambda: trained_rules([Entrant.load(flags.agent, flags.network)])),
            deals=flags.deals,
            games=flags.games,
            seed=flags.seed,
            seating=flags.seating,
            first_deal=flags.first_deal,
            benchmark=flags.benchmark,
            network=flags.network,
            record=flags.record,
            threads=flags.threads,
            progress=progress,
        )
    if flags.json and evaluation.deals == 1:
        print(NO_INTERVAL, file=sys.stderr)
    show(evaluation, flags.json)
