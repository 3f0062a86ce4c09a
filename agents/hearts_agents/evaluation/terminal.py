"""Tables for people. Names go in as `Text`, which is never read as markup."""

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from hearts_agents.evaluation.results import Evaluation, Result
from hearts_agents.evaluation.wording import NO_INTERVAL, duration, even_share, printable, setting, with_interval

_VERDICT_STYLES = {"beats": "green", "loses": "red", "unclear": "yellow"}


def evaluation_table(evaluation: Evaluation) -> Group:
    e, whole_games = evaluation, evaluation.episode == "game"
    won = "games\nwon" if whole_games else "hands\nwon"
    table = _table(
        "opponent", "margin\n± 95%", "", "points\na hand", won, "queens\ntaken", "moons\nshot", "moons\nagainst"
    )
    for result in e.results:
        table.add_row(
            Text(printable(result.opponent)),
            with_interval(result.margin, result.ci95),
            Text(result.verdict, _VERDICT_STYLES[result.verdict]),
            f"{result.points_per_hand:.2f}",
            _games_won(result) if whole_games else f"{result.win_rate:.1%}",
            *(f"{share:.1%}" for share in (result.queens_taken, result.moons_shot, result.moons_conceded)),
        )
    notes = [
        "The margin is the opponents' points a hand minus the agent's: more is better.",
        f"An equal would get {even_share(e.rules, e.seating):.0%} of the wins and queens. "
        f"{sum(result.hands for result in e.results):,} hands, {duration(e.seconds_per_move)} a move.",
    ]
    if e.deals == 1:
        notes.append(NO_INTERVAL)
    if truncated := sum(result.truncated_games or 0 for result in e.results):
        notes.append(f"{truncated:,} of the games stopped at max_hands, and went to the lowest total then.")
    score = []
    if e.benchmark:
        partial = " (partial: not to be cited as the benchmark)" if e.benchmark.partial else ""
        mean = with_interval(e.benchmark.margin, e.benchmark.ci95)
        score.append(Text(f"{e.benchmark.name} mean margin: {mean}{partial}", "bold"))
    title = Text.assemble(
        (printable(e.agent), "bold"), ": ", setting(e.rules, e.seating, e.deals, e.seed, e.first_deal, e.episode)
    )
    return Group(title, table, *score, Text("\n".join(notes), "dim"))


def _games_won(result: Result) -> str:
    return f"{result.game_win_rate:.1%}" + (
        "" if result.game_win_ci95 is None else f" ± {100 * result.game_win_ci95:.1f}"
    )


def _table(names: str, *figures: str) -> Table:
    """Where the terminal is narrow, names fold and figures stay whole."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 0, 0, 1))
    table.add_column(names, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    return table
