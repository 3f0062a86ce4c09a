"""`hearts evaluate`."""

import dataclasses

import tyro

from hearts_agents.cli.flags import Agent, Agents, Name, joined, parse, read_rules
from hearts_agents.cli.judging import Findings, MatchFlags, playing
from hearts_agents.evaluation import evaluate, play
from hearts_agents.evaluation.benchmarks import find_benchmark
from hearts_agents.evaluation.matches.field import load_named, load_partner, trained_rules
from hearts_agents.report.outputs import check_apart
from hearts_env import HeartsError, Rules


@dataclasses.dataclass(kw_only=True)
class Flags(MatchFlags):
    """Measure an agent against others, on duplicate deals or whole games."""

    agent: tyro.conf.Positional[Agent] = None
    """A built-in name, a checkpoint, a run folder, module:Class or file.py:Class."""
    against: Agents = ()
    """The opponents; random, ducker and heuristic unless given."""
    lineup: Agents = ()
    """Instead, an agent for each seat. Each gets its own margin, over every rotation of the seats."""
    partner: Agent = None
    """With teams: the agent takes each seat of its team in turn, and this one has the rest."""
    benchmark: Name = None
    """hearts-v1 for single hands, or hearts-games-v1 for whole games. Each fixes the opponents, rules and deals."""


def main(arguments: list[str]) -> None:
    flags = parse(Flags, "evaluate", arguments)
    check_apart({"--record": flags.record})
    lineup = joined(flags.lineup)
    for name in ("agent", "against", "partner", "benchmark", "seating"):
        if flags.lineup and getattr(flags, name):
            raise HeartsError(f"--lineup names the agent in every seat, so it takes no {name!r}")
    if not (specs := lineup if flags.agent is None else [flags.agent]):
        raise HeartsError("name the agent to evaluate, or an agent for each seat after --lineup")

    def trained() -> Rules:
        players = [load_named(spec, flags.network) for spec in specs]
        return trained_rules(players, load_partner(flags.partner, flags.network))

    whole_games = find_benchmark(flags.benchmark).episode == "game" if flags.benchmark else flags.games is not None
    with playing(unit="games" if whole_games else "deals") as progress:
        settings = flags.passed_on(rules=read_rules(flags.rules, flags.set, trained), progress=progress)
        if lineup:
            found: Findings = play(lineup, seed=flags.seed or 0, **settings)
        else:
            settings |= {name: getattr(flags, name) for name in ("partner", "seed", "seating", "benchmark")}
            found = evaluate(specs[0], joined(flags.against) if flags.against else None, **settings)
    flags.report(found)
