"""What `analyse` found, and the ways to show it."""

import dataclasses
from typing import Any
from xml.etree.ElementTree import tostring

from rich.console import Group
from rich.text import Text

from hearts_agents.report.charts import Point, interval_bar
from hearts_agents.report.elements import tag
from hearts_agents.report.terminal import figures_table, plain_text
from hearts_agents.report.wording import printable, share_with_interval, with_interval
from hearts_env import View, __version__
from hearts_env.cards import action_code, action_names
from hearts_env.render.svg import render_svg


@dataclasses.dataclass(frozen=True, kw_only=True)
class Choice:
    """Each `ci95` is the half-width of a 95% interval."""

    actions: tuple[int, ...]  # Cards that amount to the same move.
    margin: float  # The others' mean score for this hand, less the seat's own. With teams, it is the team's.
    ci95: float
    behind: float  # The best choice's margin less this one's, in the same deals. It may be negative in a whole game.
    behind_ci95: float
    win_chance: float | None  # Of the game; None without totals.
    win_chance_ci95: float | None
    unclear: bool = False  # It cannot be told from the best choice; with totals, by the chance of winning.


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Analysis:
    """What `analyse` found. It prints as a table, and draws itself in Jupyter."""

    view: View
    choices: tuple[Choice, ...]  # Best first.
    policy: str
    deals: int
    hearts_version: str = __version__

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        choices = [
            vars(choice) | {"actions": list(choice.actions), "cards": [*map(action_code, choice.actions)]}
            for choice in self.choices
        ]
        plain = {"seat": self.view.seat, "phase": self.view.phase, "policy": self.policy, "deals": self.deals}
        return plain | {"choices": choices, "hearts_version": self.hearts_version}

    def __repr__(self) -> str:
        return plain_text(self)

    def __rich__(self) -> Group:
        headings, *rows = self._rows()
        table = figures_table(*headings)
        for row in rows:
            table.add_row(*row)
        return Group(Text(str(self.view)), table, Text(self._note(), "dim"))

    def _repr_html_(self) -> str:
        headings, *rows = self._rows()
        gaps = [Point(action_names(choice.actions), -choice.behind, choice.behind_ci95) for choice in self.choices]
        table = tag(
            "table",
            tag("tr", *(tag("th", heading) for heading in [*headings, ""])),
            *(
                tag(
                    "tr",
                    *(tag("td", cell, style="padding:2px 10px") for cell in row),
                    tag("td", interval_bar(gap, gaps)),
                )
                for row, gap in zip(rows, gaps, strict=True)
            ),
        )
        figures = tostring(tag("div", table, tag("p", self._note())), encoding="unicode", method="html")
        return f"<div>{render_svg(self.view)}{figures}</div>"

    def _rows(self) -> list[list[str]]:
        rows = [["choice", "margin ± 95%", "against the best"]]
        for choice in self.choices:
            unclear = "? " * choice.unclear
            gap = "" if choice is self.choices[0] else unclear + with_interval(0 - choice.behind, choice.behind_ci95)
            rows.append([action_names(choice.actions), with_interval(choice.margin, choice.ci95), gap])
            if choice.win_chance is not None:
                rows[0][3:], rows[-1][3:] = (
                    ["game won"],
                    [share_with_interval(choice.win_chance, choice.win_chance_ci95)],
                )
        return rows

    def _note(self) -> str:
        others, own = ("other teams'", "team's") if self.view.rules.teams else ("others'", "seat's")
        decides = "margin" if self.choices[0].win_chance is None else "chance of winning"
        return (
            f"The margin is the {others} mean points in this hand minus this {own}: more is better. "
            f"? has a {decides} that cannot be told from the best choice's. "
            f"Each choice was played out by {printable(self.policy)} in the same {self.deals:,} possible deals."
        )
