"""A tournament as one HTML page, and as CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from hearts_agents.evaluation.display import verdicts, wording
from hearts_agents.evaluation.display.answers import tournament_answer
from hearts_agents.evaluation.stats.cross_play import CrossPlay, Pairing
from hearts_agents.evaluation.stats.intervals import stands_out
from hearts_agents.evaluation.stats.margins import Result
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.evaluation.stats.standings import Standing, TournamentData
from hearts_agents.report.charts import BLUE, RED, Point, interval_bar, pass_grid, tint
from hearts_agents.report.elements import key_to_names, made_with, notes, page, table, tag
from hearts_agents.report.figures import Line, line_chart
from hearts_agents.report.wording import printable, share_with_interval, with_interval

MAX_REFERENCES = 8


def tournament_page(tournament: TournamentData) -> str:
    t, key = verdicts.renamed_tournament(tournament)
    return page(
        "Hearts tournament",
        tag("p", tournament_answer(t), class_="answer"),
        tag("p", f"{len(t.standings)} agents: {wording.setting(t)}."),
        *notes(wording.cautions(t)),
        *_ratings(t),
        *(part for measure in t.measures for part in _head_to_head(t, measure)),
        *([tag("p", wording.truncated(t.truncated_games))] if t.truncated_games else []),
        *_cross_play(t),
        *_training(t),
        *_habits(t),
        *key_to_names(key),
        *made_with(t.hearts_version, t.weights),
    )


def _rating(t: TournamentData, own: Standing) -> Point:
    return Point(own.name, wording.SCALES[t.measure] * own.rating, own.ci95 and wording.SCALES[t.measure] * own.ci95)


def _ratings(t: TournamentData) -> list[Element]:
    points = [_rating(t, own) for own in t.standings]
    rows = ([tag("td", with_interval(own.value, own.ci95)), tag("td", interval_bar(own, points))] for own in points)
    return [
        tag("h2", "Ratings"),
        tag("p", wording.ratings_mean(t.measure, t.misfit)),
        _table("list ratings", t.standings, [tag("th", "rating ± 95%"), tag("th")], rows),
        *notes(verdicts.verdicts(t)),
    ]


def _head_to_head(t: TournamentData, measure: Measure) -> list[Element]:
    widest = max(abs(result.lead[0]) for own in t.standings for result in own.results)
    headings = _columns(t, "against")
    rows = [
        [
            _result_cell(cell, measure, widest, f"{own.name} against {cell.opponent}") if cell else tag("td")
            for cell in row
        ]
        for own, row in zip(t.standings, t.matrix, strict=True)
    ]
    title, about = "Margins", "Points a hand by which each row's agent leads each column's"
    if measure == "game_win_rate":
        title, about = "Games won", "The share of games that each row's agent won against each column's"
        headings.insert(0, tag("th", "all"))
        for own, cells in zip(t.standings, rows, strict=True):
            cells.insert(0, tag("td", *_figures(share_with_interval(own.game_win_rate or 0, own.game_win_ci95))))
    lines = [f"{about}, with the 95% interval."]
    if measure == t.measure:
        lines[0] += (
            f" Blue beats, red loses, and in grey the interval includes {verdicts.level(t)}. "
            f"An agent may beat one that its rating cannot be told apart from. {verdicts.TWO_TESTS}"
        )
        lines += wording.rows_outnumbered(t)
    return [tag("h2", title), *(tag("p", line) for line in lines), _table("heat", t.standings, headings, rows)]


def _cross_play(t: TournamentData) -> list[Element]:
    if (found := t.cross_play) is None:
        return []
    pairings = [cell for row in found.matrix for cell in row]
    widest_lead = max(abs(cell.result.lead[0]) for cell in pairings)
    widest_gap = max(abs(cell.gap.mean) for cell in pairings if cell.gap)

    def score(cell: Pairing, measure: Measure) -> Element:
        shown = _result_cell(cell.result, measure, widest_lead, _team(cell))
        if cell.gap is None:
            shown.set("class", f"{shown.get('class', '')} self-play".strip())
        return shown

    def gain(cell: Pairing) -> Element:
        if cell.gap is None:
            return tag("td")
        mean, ci95 = 0 - cell.gap.mean, cell.gap.ci95
        return _heat_cell(wording.gap_with_interval(t.measure, mean, ci95), mean, ci95, widest_gap, _team(cell))

    def matrix(about: str, shown: Callable[[Pairing], Element]) -> list[Element]:
        rows = (list(map(shown, row)) for row in found.matrix)
        return [tag("p", about), _table("heat", t.standings, _columns(t, "with"), rows)]

    colours = "Blue gains, red loses, and in grey the interval includes zero."
    return [
        tag("h2", "Cross-play"),
        *notes(verdicts.cross_play_findings(found, t.measure)),
        *matrix(verdicts.about_cross_play(found, t.rules), lambda cell: score(cell, "margin")),
        *(matrix(verdicts.CROSS_PLAY_GAMES, lambda cell: score(cell, "game_win_rate")) if t.episode == "game" else ()),
        *matrix(f"{verdicts.about_gains(t.measure)} {colours}", gain),
    ]


def _team(cell: Pairing) -> str:
    return f"{cell.agent} with {cell.partner}"


def _training(t: TournamentData) -> list[Element]:
    runs: dict[str, list[tuple[int, Point]]] = {}
    for own in t.standings:
        if own.training:
            runs.setdefault(own.training.run, []).append((own.training.hands, _rating(t, own)))
    if not (runs := {run: sorted(points) for run, points in runs.items() if len(points) > 1}):
        return []
    lines = []
    for run, name in wording.shown_names(runs).items():
        hands, points = zip(*runs[run], strict=True)
        tips = [f"{point.label}: {with_interval(point.value, point.ci95)}" for point in points]
        lines.append(Line(name, hands, [point.value for point in points], [point.ci95 or 0 for point in points], tips))
    others = [_rating(t, own) for own in t.standings if not own.training or own.training.run not in runs]
    lines += [Line(f"{own.label} ({own.value:.2f})", (), [own.value], [0]) for own in others[:MAX_REFERENCES]]
    return [
        tag("h2", "Strength over training"),
        tag("p", "Each point of a curve is a checkpoint, with its 95% interval. Level lines are other agents."),
        line_chart(lines, "hands of training", "rating"),
    ]


def _habits(t: TournamentData) -> list[Element]:
    headings = ("points a hand", "hands won", "queens taken", "moons shot", "moons conceded")
    rows = ([tag("td", figure) for figure in wording.habits(own)] for own in t.standings)
    parts = [
        tag("h2", "Habits"),
        tag("p", f"Means over each agent's opponents. {wording.equals_get(t)}"),
        _table("list", t.standings, [tag("th", heading) for heading in headings], rows),
    ]
    if any(own.pass_rates for own in t.standings):
        grids = (tag("figure", tag("figcaption", own.name), pass_grid(own.name, own.pass_rates)) for own in t.standings)
        parts += [
            tag("h2", "What each agent passes"),
            tag("p", "How often, in percent, it passed a card that it was dealt in a hand with a pass."),
            tag("div", *grids, class_="figures"),
        ]
    return parts


def _table(kind: str, standings: Sequence[Standing], headings: list[Element], rows: Iterable[list[Element]]) -> Element:
    """A row for each agent, after its place and name."""
    names = (tag("th", tag("span", str(place), class_="place"), own.name) for place, own in enumerate(standings, 1))
    named = ([name, *cells] for name, cells in zip(names, rows, strict=True))
    return table(kind, [tag("th", "agent"), *headings], named)


def _result_cell(result: Result, measure: Measure, widest: float, title: str) -> Element:
    """It is coloured if the verdict goes by this measure."""
    written = wording.result_with_interval(measure, result)
    if measure != result.measure:
        return tag("td", *_figures(written), title=title)
    return _heat_cell(written, *result.lead, widest, title)


def _heat_cell(written: str, lead: float, ci95: float | None, widest: float, title: str) -> Element:
    if not stands_out(lead, ci95):
        return tag("td", *_figures(written), title=title, class_="unclear")
    colour = tint(BLUE if lead > 0 else RED, 0.12 + 0.88 * abs(lead) / widest)
    return tag("td", *_figures(written), title=title, style=f"background:{colour}")


def _figures(written: str) -> tuple[str, Element]:
    value, _, interval = written.partition(" ")
    return value, tag("small", interval)


def _columns(t: TournamentData, relation: str) -> list[Element]:
    return [tag("th", str(place), title=f"{relation} {own.name}") for place, own in enumerate(t.standings, 1)]


def tournament_csv(tournament: TournamentData) -> str:
    rows = [
        {"agent": _csv_name(own.name)}
        | result.to_dict()
        | {"opponent": _csv_name(result.opponent), "rating": own.rating, "rating_ci95": own.ci95}
        | {"ratings_told_apart": result.opponent not in own.not_told_from}
        for own in tournament.standings
        for result in own.results
    ]
    if tournament.cross_play:
        # Head to head, an agent is its own partner.
        rows = [{"kind": "head_to_head", "agent": row["agent"], "partner": row["agent"]} | row for row in rows]
        rows += _cross_play_rows(tournament.cross_play)
    if tournament.hearts_version:
        made = {"partial": tournament.partial, "hearts_version": tournament.hearts_version}
        weights = {_csv_name(name): digest for name, digest in (tournament.weights or {}).items()}
        rows = [row | {"agent_weights": weights.get(str(row["agent"]))} | made for row in rows]
    if rates := {_csv_name(name): rate for name, rate in (tournament.forfeit_rates or {}).items()}:
        rows = [row | {"agent_forfeit_rate": rates.get(str(row["agent"]), 0)} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0] | rows[-1]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _cross_play_rows(found: CrossPlay) -> list[dict[str, Any]]:
    return [
        {"kind": "cross_play" if cell.gap else "self_play"}
        | cell.to_dict()
        | {"agent": _csv_name(cell.agent), "partner": _csv_name(cell.partner), "opponent": _csv_name(found.opponent)}
        | {"mean_gap": found.gap.mean, "mean_gap_ci95": found.gap.ci95}
        for row in found.matrix
        for cell in row
    ]


def _csv_name(name: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
