"""An attack on `expert`: a search that plays for the moon, and knows just how its target defends.

hearts train exploit --reward benchmarks/moon_search.py:moon_reward --hands 300000 --out runs/shooter
python benchmarks/moon_search.py runs/shooter --bonus 0 --deals 200
"""

import sys

import numpy as np
import tyro

from hearts_agents import BatchAgent, evaluate
from hearts_agents.players.player import Player
from hearts_agents.report.wording import with_interval
from hearts_agents.search.looking_ahead import candidates, sampled_deals
from hearts_agents.seating.loading import load_player
from hearts_agents.training.rollout.rewards import PlayedHands
from hearts_env import BatchEnv, HeartsError, View
from hearts_env.rewards import margins


def moon_reward(hands: PlayedHands) -> np.ndarray:
    """A moon counts double, so the learner tries for many that a careful player would not."""
    shot = hands.shooter[:, None] == np.arange(hands.rules.players)
    return hands.margins + hands.rules.moon_points * shot


class MoonSearch:
    """It weighs two plans for its own seat: to go on as `shooter` would, or as `target` would."""

    def __init__(self, shooter: str, target: str, bonus: float, playouts: int, seed: int) -> None:
        self.target, self.bonus, self.playouts = BatchAgent(target, seed), bonus, playouts
        self.plans = [load_player(shooter, seed), load_player(self.target.agent)]
        self.rng = np.random.default_rng(seed)

    def act(self, view: View) -> int:
        options = [candidates(plan, view, "first") for plan in self.plans]
        actions, priors = (np.concatenate(part) for part in zip(*options, strict=True))
        if np.ptp(actions) == 0:
            return int(actions[0])
        count = max(self.playouts // len(actions), 1)
        deals = sampled_deals(view, count, self.plans[1], self.target, int(self.rng.integers(2**63)))
        worth = [self._worth(deals, view.seat, plan, own) for plan, (own, _) in zip(self.plans, options, strict=True)]
        return int(actions[np.argmax(np.concatenate(worth) + priors)])

    def _worth(self, deals: BatchEnv, seat: int, plan: Player, actions: np.ndarray) -> np.ndarray:
        forks = deals.take(np.arange(deals.games).repeat(len(actions)))
        forks.step(np.tile(actions, deals.games))
        tables = forks
        while len(rows := np.flatnonzero(tables.data["legal"])):
            mine = tables.data["turn"][rows] == seat
            for player, turns in ((plan, rows[mine]), (self.plans[1], rows[~mine])):
                if len(turns):
                    tables.move(player.act_at(tables, turns), turns)
        scores = tables.data["scores"][:, : tables.rules.players].astype(float)
        worth = margins(scores, tables.rules)[:, seat] + self.bonus * (tables.data["shooter"] == seat)
        return worth.reshape(-1, len(actions)).mean(axis=0)


def main(
    shooter: str, /, target: str = "expert", bonus: float = 0, playouts: int = 400, deals: int = 300, seed: int = 100
) -> None:
    """Seat the search alone among three targets. `bonus` is the points that it adds to the margin of a moon."""
    search = MoonSearch(shooter, target, bonus, playouts, seed)
    (result,) = evaluate(search, target, seating="alone", deals=deals, seed=seed, threads=1).results
    print(f"margin {with_interval(result.margin, result.ci95)}, with a moon in {result.moons_shot:.1%} of hands")


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except HeartsError as error:
        sys.exit(f"moon_search.py: {error}")
