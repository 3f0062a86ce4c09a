"""Evaluations and tournaments in the terminal. Names go in as `Text`, which is never read as markup."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.table import Table
from rich.text import Text

from hearts_agents.evaluation.display import verdicts, wording
from hearts_agents.evaluation.display.answers import tournament_answer
from hearts_agents.evaluation.stats.cross_play import Mean
from hearts_agents.evaluation.stats.intervals import stands_out
from hearts_agents.evaluation.stats.margins import BenchmarkScore, EvaluationData, GamesScore, Result
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.evaluation.stats.standings import Standing, TournamentData
from hearts_agents.report.terminal import figures_table
from hearts_agents.report.wording import duration, share_with_interval, with_interval

_VERDICT_STYLES = {"beats": "green", "loses": "red", "unclear": "yellow"}
_HABITS = ("points\na hand", "hands\nwon", "queens\ntaken", "moons\nshot", "moons\nagainst")
_GAMES_FIRST = (0, 4, 2, 1, 3, 5, 6, 7)  # The verdict stands after the figure that it goes by.


def evaluation_table(evaluation: EvaluationData) -> Group:
    e, key = wording.renamed(evaluation, (result.opponent for result in evaluation.results))
    columns = ["opponent", "margin\n± 95%", "", *_habit_headings(e.episode)]
    rows: list[list[str | Text]] = [
        [
            Text(result.opponent),
            with_interval(result.margin, result.ci95),
            Text(result.verdict, _VERDICT_STYLES[result.verdict]),
            *_habits(result),
        ]
        for result in e.results
    ]
    order = _GAMES_FIRST if e.results[0].measure == "game_win_rate" else range(len(columns))
    table = figures_table(*(columns[place] for place in order))
    for row in rows:
        table.add_row(*(row[place] for place in order))
    hands = sum(result.hands for result in e.results)
    notes = [
        "The margin is the opponents' points a hand minus the agent's: more is better.",
        f"{wording.equals_get(e)} {hands:,} hands, {duration(e.seconds_per_move)} a move.",
        *wording.outnumbered(e, "The agent", "the opponent"),
        *wording.partnered(e.rules, "The agent", e.partner),
        *key,
        *wording.caveats(e, sum(result.truncated_games or 0 for result in e.results)),
    ]
    score = [Text(_benchmark_score(e.benchmark), "bold")] if e.benchmark else []
    team = " with ".join(filter(None, [e.agent, e.partner]))
    return Group(Text.assemble((team, "bold"), ": ", wording.setting(e)), table, *score, Text("\n".join(notes), "dim"))


def tournament_tables(tournament: TournamentData) -> Group:
    t, key = verdicts.renamed_tournament(tournament)
    ratings = figures_table("agent", "rating\n± 95%", *_habit_headings(t.episode))
    for place, own in enumerate(t.standings, 1):
        rating = wording.gap_with_interval(t.measure, own.rating, own.ci95)
        ratings.add_row(Text(f"{place:>2} {own.name}"), rating, *_habits(own))
    return Group(
        Text(tournament_answer(t), "bold"),
        Text(f"Tournament: {wording.setting(t)}"),
        *map(Text, wording.cautions(t)),
        ratings,
        *_head_to_head(t),
        Text("\n".join(verdicts.verdicts(t))),
        Text("\n".join([wording.ratings_mean(t.measure, t.misfit), *key]), "dim"),
        *_cross_play(t),
    )


def _benchmark_score(score: BenchmarkScore) -> str:
    figure, unit = f"mean margin: {with_interval(score.margin, score.ci95)}", "deals"
    if isinstance(score, GamesScore):
        figure, unit = f"games won: {share_with_interval(score.game_win_rate, score.game_win_ci95)}", "games"
    return f"{score.name} {figure}" + (f" (partial: only some of its {unit} were played)" if score.partial else "")


def _head_to_head(t: TournamentData) -> Iterator[RenderableType]:
    titles, (judged_by, *others) = {"margin": "Margins of", "game_win_rate": "Games won by"}, t.measures
    yield Text(f"{titles[judged_by]} each row against each column; ? where the interval includes {verdicts.level(t)}.")
    yield from map(Text, wording.rows_outnumbered(t))
    yield _Matrix(t.matrix, judged_by, _result_cell)
    for measure in others:
        yield from (Text(f"{titles[measure]} each row against each column."), _Matrix(t.matrix, measure, _result_cell))
    if t.truncated_games:
        yield Text(wording.truncated(t.truncated_games))


def _cross_play(t: TournamentData) -> Iterator[RenderableType]:
    if (found := t.cross_play) is None:
        return
    results = [[cell.result for cell in row] for row in found.matrix]
    yield Text("\nCross-play", "bold")
    yield from (Text(verdicts.about_cross_play(found, t.rules)), _Matrix(results, "margin", _result_cell))
    if t.episode == "game":
        yield from (Text(verdicts.CROSS_PLAY_GAMES), _Matrix(results, "game_win_rate", _result_cell))
    gains = _Matrix([[cell.gap for cell in row] for row in found.matrix], t.measure, _gain_cell)
    yield from (
        Text(verdicts.about_gains(t.measure)),
        gains,
        Text("\n".join(verdicts.cross_play_findings(found, t.measure))),
    )


class _Matrix:
    """Drawn in blocks of as many columns as the terminal holds."""

    def __init__(self, matrix: Sequence[Sequence[Any]], measure: Measure, cell: Callable[[Measure, Any], Text]) -> None:
        self.cells = [[cell(measure, found) if found else Text() for found in row] for row in matrix]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table]:
        places, widest = range(len(self.cells)), max(len(cell) for row in self.cells for cell in row)
        step = max(1, (options.max_width - 6) // (widest + 2))
        for start in places[::step]:
            table = figures_table("", *(f"{place + 1} " for place in places[start : start + step]))
            for place, row in enumerate(self.cells, 1):
                table.add_row(f"{place:>2}", *row[start : start + step])
            yield table


def _result_cell(measure: Measure, result: Result) -> Text:
    figure = wording.result_with_interval(measure, result)
    if measure != result.measure:
        return Text(figure)
    return Text(("?" if result.verdict == "unclear" else " ") + figure, _VERDICT_STYLES[result.verdict])


def _gain_cell(measure: Measure, gap: Mean) -> Text:
    figure = wording.gap_with_interval(measure, 0 - gap.mean, gap.ci95)
    if not stands_out(gap.mean, gap.ci95):
        return Text(f"?{figure}", "yellow")
    return Text(figure, "red" if gap.mean > 0 else "green")


def _habit_headings(episode: str) -> list[str]:
    return [heading.replace("hands", "games") if episode == "game" else heading for heading in _HABITS]


def _habits(own: Result | Standing) -> list[str]:
    points, won, *rest = wording.habits(own)
    return [
        points,
        won if own.game_win_rate is None else share_with_interval(own.game_win_rate, own.game_win_ci95),
        *rest,
    ]
