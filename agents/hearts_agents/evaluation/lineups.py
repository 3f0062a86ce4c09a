"""Any agents at one table, each judged by itself."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from hearts_agents.evaluation.display import wording
from hearts_agents.evaluation.matches.contest import Contest
from hearts_agents.evaluation.matches.deals import Rotations
from hearts_agents.evaluation.matches.field import listed_specs, load_named, trained_rules
from hearts_agents.evaluation.matches.journal import Journals
from hearts_agents.evaluation.matches.ledger import Finished
from hearts_agents.evaluation.matches.match import Match
from hearts_agents.evaluation.matches.schedule import Progress
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds, mean_and_ci95
from hearts_agents.evaluation.stats.margins import Setting
from hearts_agents.players.specs import AgentSpec
from hearts_agents.report.terminal import figures_table
from hearts_agents.report.wording import printable, share_with_interval, with_interval
from hearts_agents.runtime.importing import Classes
from hearts_env import HeartsError
from hearts_env.rules import RulesSpec, as_rules


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class LineupResult(Setting):
    """What `play` found. Each array has a number for each place in the line-up, and an interval of one deal is NaN."""

    agents: list[str]
    margins: np.ndarray  # The other teams' mean points a hand, minus its own.
    ci95: np.ndarray
    game_win_rates: np.ndarray | None = None  # In whole games, the share that it or its team won.
    game_win_ci95: np.ndarray | None = None
    truncated_games: int = 0

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return super().to_dict() | {name: _listed(value) for name, value in arrays.items()}

    def __rich__(self) -> RenderableType:
        columns = {"margin\n± 95%": list(map(with_interval, self.margins, _listed(self.ci95)))}
        if self.game_win_rates is not None and self.game_win_ci95 is not None:
            won = map(share_with_interval, self.game_win_rates, _listed(self.game_win_ci95))
            columns = {"games won\n± 95%": list(won)} | columns
        table = figures_table("agent", *columns)
        for name, *figures in zip(self.agents, *columns.values(), strict=True):
            table.add_row(Text(printable(name)), *figures)
        notes = ["The margin is the others' points a hand minus the agent's: more is better."]
        notes += wording.caveats(self, self.truncated_games)
        return Group(Text(wording.setting(self)), table, Text("\n".join(notes), "dim"))


def _listed(numbers: np.ndarray) -> list[float | None]:
    return [None if np.isnan(number) else number for number in numbers.tolist()]


def play(
    lineup: Iterable[AgentSpec],
    *,
    rules: RulesSpec | None = None,
    deals: int | None = None,
    games: int | None = None,
    seed: int = 0,
    first_deal: int = 0,
    network: Classes = None,
    record: str | os.PathLike[str] | None = None,
    journal: Journals = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> LineupResult:
    """Seat an agent in each seat, in the order of play, and play each deal or game in every rotation of the seats.

    The keywords are those of `evaluate`.
    """
    return plan_lineup(lineup, rules, deals, games, seed, first_deal, network).play(threads, progress, record, journal)


def plan_lineup(
    lineup: Iterable[AgentSpec],
    rules: RulesSpec | None,
    deals: int | None,
    games: int | None,
    seed: int,
    first_deal: int,
    network: Classes,
) -> Contest[LineupResult]:
    if isinstance(lineup, Mapping | Set):
        raise HeartsError("a line-up is a list, in the order of play; a dict is one mixture, and a set has no order")
    players = [load_named(spec, network) for spec in listed_specs(lineup)]
    chosen = trained_rules(players) if rules is None else as_rules(rules)
    if len(players) != chosen.players:
        raise HeartsError(f"a line-up needs an agent for each of the {chosen.players} seats, and has {len(players)}")
    played = Rotations.asked_for(chosen, deals, games, None, seed, first_deal)
    return Contest([Match(players, played)], _lineup_result)


def _lineup_result(done: Finished, setting: dict[str, Any]) -> LineupResult:
    (match,) = done.values()
    tally, chosen, seatings = match.tally, match.deals.rules, len(match.players)
    sums = (tally.points.sum(axis=1, keepdims=True) - seatings * tally.points) / (seatings - chosen.team_size)
    bounds = Bounds.of_margins(chosen)._replace(hands=float(tally.hands.mean()) / seatings)
    margins, ci95 = np.array([mean_and_ci95(own, bounds, tally.hands) for own in sums.T], float).T
    won = won_ci95 = None
    if match.deals.episode == "game":
        shares = tally.wins * chosen.team_size / seatings
        won, won_ci95 = np.array([mean_and_ci95(own, SHARES) for own in shares.T], float).T
    return LineupResult(
        agents=[player.name for player in match.players],
        **setting,
        margins=margins,
        ci95=ci95,
        game_win_rates=won,
        game_win_ci95=won_ci95,
        truncated_games=tally.truncated,
    )
