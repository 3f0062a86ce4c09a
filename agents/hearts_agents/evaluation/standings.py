"""What a tournament found."""

import csv
import dataclasses
import io
from typing import TYPE_CHECKING, Any

from hearts_agents.evaluation.deals import Seating
from hearts_agents.evaluation.field import Training
from hearts_agents.evaluation.results import Result, rules_fields
from hearts_agents.evaluation.wording import printable
from hearts_env import Rules

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclasses.dataclass(frozen=True, kw_only=True)
class Standing:
    """One agent over all of its matches. The shares mean what they do in a `Result`."""

    name: str
    rating: float
    ci95: float | None
    not_told_from: list[str]  # The agents whose ratings do not differ from this one at 95%.
    points_per_hand: float
    win_rate: float
    queens_taken: float
    moons_shot: float
    moons_conceded: float
    pass_rates: dict[str, float]  # By card: how often it was passed when dealt in a hand with a pass.
    training: Training | None
    results: list[Result]  # Against each of the others, the best of them first.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tournament:
    rules: Rules
    seating: Seating
    seed: int
    first_deal: int
    deals: int
    misfit: float  # The root mean square of what the ratings miss of the margins.
    standings: list[Standing]  # The best first.

    @property
    def matrix(self) -> list[list[Result | None]]:
        """Each row's agent against each column's, in the order of `standings`."""
        return [[*own.results[:place], None, *own.results[place:]] for place, own in enumerate(self.standings)]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        return {
            **vars(self),
            **rules_fields(self.rules),
            "standings": [
                dataclasses.asdict(own) | {"results": [result.to_dict() for result in own.results]}
                for own in self.standings
            ],
            "agents": [own.name for own in self.standings],
            "margins": [[cell.margin if cell else 0.0 for cell in row] for row in self.matrix],
            "ci95": [[cell.ci95 if cell else 0.0 for cell in row] for row in self.matrix],
        }

    def to_csv(self) -> str:
        """A row for each agent against each opponent."""
        rows = [
            {"agent": _cell(own.name)}
            | result.to_dict()
            | {"opponent": _cell(result.opponent), "rating": own.rating, "rating_ci95": own.ci95}
            | {"ratings_told_apart": result.opponent not in own.not_told_from}
            for own in self.standings
            for result in own.results
        ]
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def to_html(self) -> str:
        """A report that needs no other file and no network."""
        from hearts_agents.evaluation.report import report

        return report(self)

    def too_close(self) -> list[str]:
        """A sentence for each agent that cannot be told from some below it."""
        names = [own.name for own in self.standings]
        sentences = [
            f"{printable(own.name)} cannot be told apart from {', '.join(map(printable, below))}."
            for place, own in enumerate(self.standings)
            if (below := [name for name in own.not_told_from if name in names[place:]])
        ]
        return sentences or ["Every agent can be told apart from every other."]

    def __rich__(self) -> "RenderableType":
        from hearts_agents.evaluation.terminal import tournament_tables

        return tournament_tables(self)


def _cell(name: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
