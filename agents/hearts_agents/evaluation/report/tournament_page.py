"""A tournament as one HTML page."""

from collections.abc import Callable, Iterable, Sequence
from xml.etree.ElementTree import Element

from hearts_agents.evaluation.report import cross_play
from hearts_agents.evaluation.report.charts import BLUE, RED, pass_grid, rating_bar, tint, training_curves
from hearts_agents.evaluation.report.elements import key_to_names, notes, page, table, tag
from hearts_agents.evaluation.report.naming import renamed_tournament, shown_names
from hearts_agents.evaluation.report.verdicts import TWO_TESTS, verdicts
from hearts_agents.evaluation.report.wording import (
    equals_get,
    ratings_mean,
    rows_outnumbered,
    setting,
    share_with_interval,
    truncated,
    with_interval,
)
from hearts_agents.evaluation.stats.cross_play import Pairing
from hearts_agents.evaluation.stats.intervals import stands_out
from hearts_agents.evaluation.stats.margins import Result
from hearts_agents.evaluation.stats.standings import Standing, TournamentData


def tournament_page(tournament: TournamentData) -> str:
    t, key = renamed_tournament(tournament)
    played = setting(t.rules, t.seating, t.deals, t.seed, t.first_deal, t.episode)
    return page(
        "Hearts tournament",
        tag("p", f"{len(t.standings)} agents: {played}."),
        *_ratings(t),
        *_heat_map(t),
        *_game_wins(t),
        *_cross_play(t),
        *_training(t.standings),
        *_habits(t),
        *key_to_names(key),
    )


def _ratings(t: TournamentData) -> list[Element]:
    rows = (
        [tag("td", with_interval(own.rating, own.ci95)), tag("td", rating_bar(own, t.standings))] for own in t.standings
    )
    return [
        tag("h2", "Ratings"),
        tag("p", ratings_mean(t.misfit)),
        _table("list ratings", t.standings, [tag("th", "rating ± 95%"), tag("th")], rows),
        *notes(verdicts(t)),
    ]


def _heat_map(t: TournamentData) -> list[Element]:
    widest = max(abs(result.margin) for own in t.standings for result in own.results)

    def cell(own: Standing, result: Result | None) -> Element:
        if result is None:
            return tag("td")
        title = f"{own.name} against {result.opponent}"
        return _heat_cell(result.margin, result.ci95, widest, title, result.margin > 0)

    headings = _columns(t, "against")
    rows = ([cell(own, result) for result in row] for own, row in zip(t.standings, t.matrix, strict=True))
    return [
        tag("h2", "Margins"),
        tag(
            "p",
            "Points a hand by which each row's agent leads each column's, with the 95% interval. "
            "Blue beats, red loses, and in grey the interval includes zero. "
            f"An agent may beat one that its rating cannot be told apart from. {TWO_TESTS}",
        ),
        *(tag("p", sentence) for sentence in rows_outnumbered(t.rules, t.seating)),
        _table("heat", t.standings, headings, rows),
    ]


def _game_wins(t: TournamentData) -> list[Element]:
    if t.episode != "game":
        return []

    def cell(own: Result | Standing | None) -> Element:
        return tag("td", share_with_interval(own.game_win_rate or 0, own.game_win_ci95) if own else "")

    headings = [tag("th", "all"), *_columns(t, "against")]
    rows = ([cell(own), *map(cell, row)] for own, row in zip(t.standings, t.matrix, strict=True))
    return [
        tag("h2", "Games won"),
        tag("p", "The share of games that each row's agent won against each column's, with the 95% interval."),
        _table("list", t.standings, headings, rows),
        *([tag("p", truncated(t.truncated_games))] if t.truncated_games else []),
    ]


def _cross_play(t: TournamentData) -> list[Element]:
    if (found := t.cross_play) is None:
        return []
    pairings = [cell for row in found.matrix for cell in row]
    widest_margin = max(abs(cell.result.margin) for cell in pairings)
    widest_gap = max(abs(cell.gap.mean) for cell in pairings if cell.gap)

    def margin(cell: Pairing) -> Element:
        result = cell.result
        shown = _heat_cell(result.margin, result.ci95, widest_margin, _team(cell), result.margin > 0)
        if cell.gap is None:
            shown.set("class", f"{shown.get('class', '')} self-play".strip())
        return shown

    def games(cell: Pairing) -> Element:
        return tag("td", share_with_interval(cell.result.game_win_rate or 0, cell.result.game_win_ci95))

    def gap(cell: Pairing) -> Element:
        if cell.gap is None:
            return tag("td")
        return _heat_cell(cell.gap.mean, cell.gap.ci95, widest_gap, _team(cell), cell.gap.mean < 0)

    def matrix(kind: str, shown: Callable[[Pairing], Element]) -> Element:
        return _table(kind, t.standings, _columns(t, "with"), (list(map(shown, row)) for row in found.matrix))

    return [
        tag("h2", "Cross-play"),
        *notes(cross_play.findings(found)),
        tag("p", cross_play.about_margins(found, t.rules)),
        matrix("heat", margin),
        *((tag("p", cross_play.GAMES), matrix("list", games)) if t.episode == "game" else ()),
        tag("p", f"{cross_play.GAPS} Red lose by being mixed, blue gain, and in grey the interval includes zero."),
        matrix("heat", gap),
    ]


def _team(cell: Pairing) -> str:
    return f"{cell.agent} with {cell.partner}"


def _training(standings: Sequence[Standing]) -> list[Element]:
    runs: dict[str, list[tuple[int, Standing]]] = {}
    for own in standings:
        if own.training:
            runs.setdefault(own.training.run, []).append((own.training.hands, own))
    runs = {run: sorted(points, key=lambda point: point[0]) for run, points in runs.items() if len(points) > 1}
    if not runs:
        return []
    others = [own for own in standings if not own.training or own.training.run not in runs]
    shown = shown_names(runs)
    return [
        tag("h2", "Strength over training"),
        tag("p", "Each dot is a checkpoint, and the band is its 95% interval. Dashed lines are other agents."),
        training_curves({shown[run]: points for run, points in runs.items()}, others),
    ]


def _habits(t: TournamentData) -> list[Element]:
    headings = ("points a hand", "hands won", "queens taken", "moons shot", "moons conceded")
    rows = (
        [
            tag("td", f"{own.points_per_hand:.2f}"),
            *(
                tag("td", f"{share:.1%}")
                for share in (own.win_rate, own.queens_taken, own.moons_shot, own.moons_conceded)
            ),
        ]
        for own in t.standings
    )
    parts = [
        tag("h2", "Habits"),
        tag("p", f"Means over each agent's opponents. {equals_get(t.rules, t.seating)}"),
        _table("list", t.standings, [tag("th", heading) for heading in headings], rows),
    ]
    if any(own.pass_rates for own in t.standings):
        grids = (tag("figure", tag("figcaption", own.name), pass_grid(own)) for own in t.standings)
        parts += [
            tag("h2", "What each agent passes"),
            tag("p", "How often, in percent, it passed a card that it was dealt in a hand with a pass."),
            tag("div", *grids, class_="passes"),
        ]
    return parts


def _table(kind: str, standings: Sequence[Standing], headings: list[Element], rows: Iterable[list[Element]]) -> Element:
    """A row for each agent, after its place and name."""
    names = (tag("th", tag("span", str(place), class_="place"), own.name) for place, own in enumerate(standings, 1))
    return table(
        kind, [tag("th", "agent"), *headings], ([name, *cells] for name, cells in zip(names, rows, strict=True))
    )


def _heat_cell(value: float, ci95: float | None, widest: float, title: str, good: bool) -> Element:
    figures = (f"{value:+.2f}", tag("small", "" if ci95 is None else f"± {ci95:.2f}"))
    if not stands_out(value, ci95):
        return tag("td", *figures, title=title, class_="unclear")
    colour = tint(BLUE if good else RED, 0.12 + 0.88 * abs(value) / widest)
    return tag("td", *figures, title=title, style=f"background:{colour}")


def _columns(t: TournamentData, relation: str) -> list[Element]:
    return [tag("th", str(place), title=f"{relation} {own.name}") for place, own in enumerate(t.standings, 1)]
