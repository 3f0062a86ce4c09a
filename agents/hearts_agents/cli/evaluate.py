"""`hearts evaluate`."""

import dataclasses
from typing import Annotated

import tyro

from hearts_agents.cli.judging import FLAG_STYLE, Agent, MatchFlags, Name, Words, joined, playing, show, shown_as
from hearts_agents.evaluation import evaluate, play
from hearts_agents.evaluation.benchmarks import find_benchmark
from hearts_agents.evaluation.matches.field import load_named, load_partner, trained_rules
from hearts_agents.evaluation.outputs import check_apart
from hearts_env import HeartsError, Rules


@dataclasses.dataclass(kw_only=True)
class Flags(MatchFlags):
    """Measure an agent against others, on duplicate deals or whole games."""

    agent: tyro.conf.Positional[Agent] = None
    """A built-in name, a checkpoint, a run folder, module:Class or file.py:Class."""
    against: Annotated[Words, shown_as("AGENT [AGENT ...]")] = dataclasses.field(default_factory=list)
    """The opponents; random, ducker and heuristic unless given."""
    lineup: Annotated[Words, shown_as("AGENT [AGENT ...]")] = dataclasses.field(default_factory=list)
    """Instead, an agent for each seat. Each gets its own margin, over every rotation of the seats."""
    partner: Agent = None
    """With teams: the agent takes each seat of its team in turn, and this one has the rest."""
    benchmark: Name = None
    """hearts-v1 for single hands, or hearts-games-v1 for whole games. Each fixes the opponents, rules and deals."""


def main(arguments: list[str]) -> None:
    flags = tyro.cli(Flags, args=arguments, prog="hearts evaluate", config=FLAG_STYLE)
    check_apart({"--record": flags.record})
    if flags.lineup:
        return _play_lineup(flags)
    if (agent := flags.agent) is None:
        raise HeartsError("name the agent to evaluate, or an agent for each seat after --lineup")

    def trained() -> Rules:
        return trained_rules([load_named(agent, flags.network)], load_partner(flags.partner, flags.network))

    whole_games = find_benchmark(flags.benchmark).episode == "game" if flags.benchmark else flags.games is not None
    with playing(unit="games" if whole_games else "deals") as progress:
        evaluation = evaluate(
            agent,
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
    return show(evaluation, flags.json)


def _play_lineup(flags: Flags) -> None:
    for name in ("agent", "against", "partner", "benchmark", "seating"):
        if getattr(flags, name):
            raise HeartsError(f"--lineup names the agent in every seat, so it takes no {name!r}")
    specs, more = joined(flags.lineup) or [], flags.passed_on()
    del more["seating"]
    with playing(unit="deals" if flags.games is None else "games") as progress:
        rules = flags.chosen_rules(lambda: trained_rules([load_named(spec, flags.network) for spec in specs]))
        found = play(
            specs, rules=rules, deals=flags.deals, games=flags.games, seed=flags.seed or 0, progress=progress, **more
        )
    show(found, flags.json)
