"""Who plays well with whom: every two agents as one team, against the same opponent."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from hearts_agents.evaluation.matches.deals import AGENT, OPPONENT
from hearts_agents.evaluation.matches.match import Match
from hearts_agents.evaluation.stats.intervals import mean_and_ci95
from hearts_agents.evaluation.stats.margins import Result
from hearts_agents.evaluation.stats.measures import bounds_of, by_deal, measures_of


@dataclasses.dataclass(frozen=True)
class Mean:
    """In the tournament's measure, with the half-width of its 95% interval over deals: None from one deal."""

    mean: float
    ci95: float | None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Pairing:
    """A team of `agent` in one seat and `partner` in the rest. Where they are the same, it is self-play."""

    agent: str
    partner: str
    result: Result
    gap: Mean | None  # Its members' mean score in self-play, less its own. None for self-play.

    def to_dict(self) -> dict[str, Any]:
        gap = {"gap": self.gap.mean, "gap_ci95": self.gap.ci95} if self.gap else {"gap": None, "gap_ci95": None}
        return {"agent": self.agent, "partner": self.partner} | self.result.to_dict() | gap


@dataclasses.dataclass(frozen=True, kw_only=True)
class CrossPlay:
    """Every agent teamed with every other. Each `Mean` has a `mean` and a `ci95`.

    The JSON lists the matrix's cells as `pairings`, each with its `gap` and `gap_ci95`. The CSV adds `mean_gap` and
    `mean_gap_ci95`, and its `kind` is `head_to_head`, `self_play` or `cross_play`.
    """

    opponent: str
    matrix: list[list[Pairing]]  # By agent and partner, in the order of the standings.
    self_play: Mean  # The mean score on the diagonal.
    cross_play: Mean  # And off it.
    gap: Mean  # The first less the second. They share their deals, so its interval is its own.

    @classmethod
    def of(cls, matches: Sequence[Sequence[Match]]) -> Self:
        """`matches` are by agent and partner."""
        places, opponent = range(len(matches)), matches[0][0].players[OPPONENT].name
        names = [matches[place][place].players[AGENT].name for place in places]
        played = matches[0][0].deals
        measure, seats = measures_of(played)[0], played.own_seats
        terms = np.array([[by_deal(measure, match.tally, match.deals) for match in row] for row in matches])
        own = terms[places, places]
        bounds = bounds_of(measure, [matches[place][place].tally for place in places], played)

        def pairing(a: int, b: int) -> Pairing:
            result = Result.of(opponent, matches[a][b].tally, matches[a][b].deals, matches[a][b].against_itself)
            gaps = (own[a] - terms[a, b] + (seats - 1) * (own[b] - terms[a, b])) / seats
            gap = None if a == b else Mean(*mean_and_ci95(gaps, bounds.of_gaps))
            return Pairing(agent=names[a], partner=names[b], result=result, gap=gap)

        together, apart = own.mean(axis=0), terms[~np.eye(len(names), dtype=bool)].mean(axis=0)
        return cls(
            opponent=opponent,
            matrix=[[pairing(a, b) for b in places] for a in places],
            self_play=Mean(*mean_and_ci95(together, bounds)),
            cross_play=Mean(*mean_and_ci95(apart, bounds)),
            gap=Mean(*mean_and_ci95(together - apart, bounds.of_gaps)),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "opponent": self.opponent,
            **{name: dataclasses.asdict(getattr(self, name)) for name in ("self_play", "cross_play", "gap")},
            "margins": [[cell.result.margin for cell in row] for row in self.matrix],
            "ci95": [[cell.result.ci95 for cell in row] for row in self.matrix],
            "pairings": [cell.to_dict() for row in self.matrix for cell in row],
        }
