"""Who plays well with whom: every two agents as one team, against the same opponent."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from hearts_agents.evaluation.matches.deals import AGENT, OPPONENT
from hearts_agents.evaluation.matches.match import Match
from hearts_agents.evaluation.stats.intervals import mean_and_ci95
from hearts_agents.evaluation.stats.margins import Result, margin_terms


@dataclasses.dataclass(frozen=True)
class Mean:
    """In points a hand, with the half-width of its 95% interval over deals: None from one deal."""

    mean: float
    ci95: float | None

    @classmethod
    def of(cls, by_deal: np.ndarray) -> Self:
        return cls(*mean_and_ci95(by_deal, np.ones(len(by_deal))))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Pairing:
    """A team of `agent` in one seat and `partner` in the rest. Where they are the same, it is self-play."""

    agent: str
    partner: str
    result: Result
    gap: Mean | None  # Its members' mean margin in self-play, less its own. None for self-play.

    def to_dict(self) -> dict[str, Any]:
        gap = {"gap": self.gap.mean, "gap_ci95": self.gap.ci95} if self.gap else {"gap": None, "gap_ci95": None}
        return {"agent": self.agent, "partner": self.partner} | self.result.to_dict() | gap


@dataclasses.dataclass(frozen=True, kw_only=True)
class CrossPlay:
    opponent: str
    matrix: list[list[Pairing]]  # By agent and partner, in the order of the standings.
    self_play: Mean  # The mean margin on the diagonal.
    cross_play: Mean  # And off it.
    gap: Mean  # The first less the second. They share their deals, so its interval is its own.

    @classmethod
    def of(cls, matches: Sequence[Sequence[Match]]) -> Self:
        """`matches` are by agent and partner."""
        places, opponent = range(len(matches)), matches[0][0].entrants[OPPONENT].name
        names = [matches[place][place].entrants[AGENT].name for place in places]
        terms = np.array([[margin_terms(match.tally, match.deals) for match in row] for row in matches])
        own, seats = terms[places, places], matches[0][0].deals.own_seats

        def pairing(a: int, b: int) -> Pairing:
            result = Result.of(opponent, matches[a][b].tally, matches[a][b].deals)
            gap = None if a == b else Mean.of((own[a] - terms[a, b] + (seats - 1) * (own[b] - terms[a, b])) / seats)
            return Pairing(agent=names[a], partner=names[b], result=result, gap=gap)

        together, apart = own.mean(axis=0), terms[~np.eye(len(names), dtype=bool)].mean(axis=0)
        return cls(
            opponent=opponent,
            matrix=[[pairing(a, b) for b in places] for a in places],
            self_play=Mean.of(together),
            cross_play=Mean.of(apart),
            gap=Mean.of(together - apart),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "opponent": self.opponent,
            **{name: dataclasses.asdict(getattr(self, name)) for name in ("self_play", "cross_play", "gap")},
            "margins": [[cell.result.margin for cell in row] for row in self.matrix],
            "ci95": [[cell.result.ci95 for cell in row] for row in self.matrix],
            "pairings": [cell.to_dict() for row in self.matrix for cell in row],
        }
