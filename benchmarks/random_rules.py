"""An agent's margin over `heuristic` in randomly drawn variants. docs/expert.md gives the results.

python benchmarks/random_rules.py expert --variants 20 --deals 400
"""

import sys

import numpy as np
import tyro

from hearts_agents import evaluate
from hearts_agents.report.wording import with_interval
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_env import HeartsError, Rules


def main(agent: str, /, against: str = "heuristic", variants: int = 20, deals: int = 400, seed: int = 100) -> None:
    """Play single hands of each variant, and print the margin with the rules that differ from `standard`."""
    rng = np.random.default_rng(seed)
    for _ in range(variants):
        rules = draw_rules(rng, {}, preset_share=0)
        (result,) = evaluate(agent, against, rules=rules, deals=deals, seed=seed, threads=1).results
        changes = rules.changes_from(Rules()).keys() - {"players"}
        margin = with_interval(result.margin, result.ci95)
        print(f"{margin:>13}  {rules.players:2} players;", *sorted(changes), flush=True)


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except HeartsError as error:
        sys.exit(f"random_rules.py: {error}")
