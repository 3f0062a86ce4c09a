"""`hearts evaluate`."""

import dataclasses
from typing import Any

import tyro

from hearts_agents.cli.flags import Agent, Agents, Name, joined, parse, read_rules
from hearts_agents.cli.judging import MatchFlags, playing
from hearts_agents.evaluation.evaluating import plan_evaluation
from hearts_agents.evaluation.lineups import plan_lineup
from hearts_agents.evaluation.matches.contest import Contest
from hearts_agents.evaluation.matches.field import load_named, load_partner, trained_rules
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
    flags.check_files()
    lineup = joined(flags.lineup)
    for name in ("agent", "against", "partner", "benchmark", "seating"):
        if flags.lineup and getattr(flags, name):
            raise HeartsError(f"--lineup names the agent in every seat, so it takes no {name!r}")
    if not (specs := lineup if flags.agent is None else [flags.agent]):
        raise HeartsError("name the agent to evaluate, or an agent for each seat after --lineup")

    def trained() -> Rules:
        players = [load_named(spec, flags.network) for spec in specs]
        return trained_rules(players, load_partner(flags.partner, flags.network))

    with playing():  # An agent may print as it loads.
        asked = {name: getattr(flags, name) for name in ("deals", "games", "first_deal", "network")}
        asked["rules"] = read_rules(flags.rules, flags.set, trained)
        if lineup:
            contest: Contest[Any] = plan_lineup(lineup, seed=flags.seed or 0, **asked)
        else:
            asked |= {name: getattr(flags, name) for name in ("partner", "seed", "seating", "benchmark")}
            contest = plan_evaluation(specs[0], joined(flags.against) if flags.against else None, **asked)
    flags.judge(contest)
