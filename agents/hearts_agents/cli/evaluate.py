"""`hearts evaluate`."""

import dataclasses
from typing import Annotated

import tyro

from hearts_agents.cli.judging import FLAG_STYLE, Agent, MatchFlags, Name, Words, joined, playing, show, shown_as
from hearts_agents.evaluation import evaluate
from hearts_agents.evaluation.benchmarks import find_benchmark
from hearts_agents.evaluation.matches.entrants import Entrant, load_partner, trained_rules
from hearts_agents.evaluation.outputs import check_apart
from hearts_env import Rules


@dataclasses.dataclass(kw_only=True)
class Flags(MatchFlags):
    """Measure an agent against others, on duplicate deals or whole games."""

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT")]
    """A built-in name, a checkpoint, a run folder, module:Class or file.py:Class."""
    against: Annotated[Words, shown_as("AGENT [AGENT ...]")] = dataclasses.field(default_factory=list)
    """The opponents; random, ducker and heuristic unless given."""
    partner: Agent = None
    """With teams: the agent takes each seat of its team in turn, and this one has the rest."""
    benchmark: Name = None
    """hearts-v1 for single hands, or hearts-games-v1 for whole games. Each fixes the opponents, rules and deals."""


def main(arguments: list[str]) -> None:
    flags = tyro.cli(Flags, args=arguments, prog="hearts evaluate", config=FLAG_STYLE)
    check_apart({"--record": flags.record})

    def trained() -> Rules:
        return trained_rules([Entrant.load(flags.agent, flags.network)], load_partner(flags.partner, flags.network))

    whole_games = find_benchmark(flags.benchmark).episode == "game" if flags.benchmark else flags.games is not None
    with playing(unit="games" if whole_games else "deals") as progress:
        evaluation = evaluate(
            flags.agent,
            joined(flags.against),
            partner=flags.partner,
            rules=flags.chosen_rules(trained),
            deals=flags.deals,
            games=flags.games,
            seed=flags.seed,
            benchmark=flags.benchmark,
            progress=progress,
            **flags.passed_on(),
        )
    show(evaluation, flags.json)
