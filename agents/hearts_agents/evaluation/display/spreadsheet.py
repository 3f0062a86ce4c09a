"""A tournament as CSV."""

import csv
import io
from typing import Any

from hearts_agents.evaluation.stats.cross_play import CrossPlay
from hearts_agents.evaluation.stats.standings import TournamentData
from hearts_agents.report.wording import printable


def tournament_csv(tournament: TournamentData) -> str:
    rows = [
        {"agent": _cell(own.name)}
        | result.to_dict()
        | {"opponent": _cell(result.opponent), "rating": own.rating, "rating_ci95": own.ci95}
        | {"ratings_told_apart": result.opponent not in own.not_told_from}
        for own in tournament.standings
        for result in own.results
    ]
    if tournament.cross_play:
        # Head to head, an agent is its own partner.
        rows = [{"kind": "head_to_head", "agent": row["agent"], "partner": row["agent"]} | row for row in rows]
        rows += _cross_play_rows(tournament.cross_play)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0] | rows[-1]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _cross_play_rows(found: CrossPlay) -> list[dict[str, Any]]:
    return [
        {"kind": "cross_play" if cell.gap else "self_play"}
        | cell.to_dict()
        | {"agent": _cell(cell.agent), "partner": _cell(cell.partner), "opponent": _cell(found.opponent)}
        | {"mean_gap": found.gap.mean, "mean_gap_ci95": found.gap.ci95}
        for row in found.matrix
        for cell in row
    ]


def _cell(name: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
