"""What a comparison of methods found. Each list is tidy, so `pandas.DataFrame` takes it."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from hearts_agents.evaluation.stats.margins import Setting
from hearts_agents.evaluation.stats.measures import Measure
from hearts_env import HeartsError
from hearts_env.errors import suggestion

Axis = Literal["hands", "seconds"]
NOBODY = ""  # The opponent of a NashConv.
Row = TypeVar("Row")


@dataclasses.dataclass(frozen=True, kw_only=True)
class JudgedRun:
    """All but the name are None where the agent does not record them."""

    name: str
    checkpoint: str | None
    seed: int | None
    hands: int | None
    seconds: float | None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Method:
    """A named group of runs."""

    name: str
    runs: list[JudgedRun]
    covers_seeds: bool  # False for a lone run, whose intervals cover the deals alone.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Score:
    """The mean over a method's runs, each at its newest checkpoint."""

    method: str
    opponent: str
    measure: Measure
    mean: float
    ci95: float  # A half-width, over seeds and deals.
    deals_ci95: float  # Over deals alone, for these very runs.
    by_run: list[float]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Difference:
    """One method's score minus another's, against the same opponent."""

    method: str
    other: str
    opponent: str
    measure: Measure
    mean: float
    ci95: float
    chance: float  # The confidence that `method` has the higher mean: one minus the one-sided p-value.
    pairs_won: float  # The share of the pairs of a run from each in which the run of `method` scored higher.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Curve:
    """A method's learning curve. Each `ci95` is the interval at that point by itself."""

    method: str
    opponent: str
    measure: Measure
    axis: Axis
    x: list[float]
    mean: list[float]
    ci95: list[float]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ComparisonData(Setting):
    """The figures of a `Comparison`."""

    opponents: list[str]
    methods: list[Method]
    scores: list[Score]
    differences: list[Difference]  # Each pair in both orders.
    curves: list[Curve]
    warnings: list[str]
    partner: str | None = None  # Who shared a team with every run.

    @property
    def measures(self) -> list[Measure]:
        """In whole games, the games won come first."""
        return list(dict.fromkeys(score.measure for score in self.scores if score.opponent != NOBODY))

    @property
    def panels(self) -> list[tuple[Measure, str]]:
        """Each measure with each of its opponents."""
        return list(dict.fromkeys((score.measure, score.opponent) for score in self.scores))

    def score(self, method: str, opponent: str | None = None, measure: Measure = "margin") -> Score:
        """A method's score, by default against the first opponent, or its `"game_win_rate"` or `"nash_conv"`."""
        opponent = NOBODY if measure == "nash_conv" else opponent or self.opponents[0]
        return _find(self.scores, method=method, measure=measure, opponent=opponent)

    def difference(
        self, method: str, other: str, opponent: str | None = None, measure: Measure = "margin"
    ) -> Difference:
        """One method's score minus another's, by default against the first opponent."""
        opponent = opponent or self.opponents[0]
        return _find(self.differences, method=method, other=other, opponent=opponent, measure=measure)

    def curves_of(self, opponent: str, measure: Measure, axis: Axis) -> dict[str, Curve]:
        """By method, for those that have one."""
        wanted = (opponent, measure, axis)
        return {curve.method: curve for curve in self.curves if (curve.opponent, curve.measure, curve.axis) == wanted}

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        rows = ("methods", "scores", "differences", "curves")
        return super().to_dict() | {name: list(map(dataclasses.asdict, getattr(self, name))) for name in rows}


def _find(rows: Sequence[Row], **wanted: str) -> Row:
    for field, value in wanted.items():
        known = list(dict.fromkeys(getattr(row, field) for row in rows))
        rows = [row for row in rows if getattr(row, field) == value]
        if not rows:
            raise HeartsError(f"{field} cannot be {value!r}; {suggestion(value, known)}")
    return rows[0]
