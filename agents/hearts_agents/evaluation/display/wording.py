"""Names, figures and settings in words, for the terminal and the page alike."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import Any, TypeVar

from hearts_agents.evaluation.matches.deals import equal_share, even_sides
from hearts_agents.evaluation.stats.margins import Result, Setting
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.evaluation.stats.standings import Standing
from hearts_agents.report.names import LONGEST, distinct, short_names
from hearts_agents.report.wording import counted, printable, share_with_interval, with_interval
from hearts_env import Rules
from hearts_env.rules import PRESETS

NO_INTERVAL = "One deal gives no interval: play at least two."
SCALES = {"margin": 1, "game_win_rate": 100, "nash_conv": 1}  # Shares are shown in percent.
UNITS = {"margin": "points a hand", "game_win_rate": "percentage points of games won"}
Found = TypeVar("Found", bound=Setting)
_NAME_FIELDS = ("name", "agent", "partner", "opponent", "opponents", "method", "other", "not_told_from")


def shown_names(names: Iterable[str]) -> dict[str, str]:
    """By full name, and fit to print. They are shortened together, and only if one is long."""
    names = list(dict.fromkeys(names))
    short = short_names(names) if max(map(len, names)) > LONGEST else names
    return dict(zip(names, distinct(map(printable, short)), strict=True))


def renamed(found: Found, names: Iterable[str | None]) -> tuple[Found, list[str]]:
    """A copy in which every name is fit to print and these are short, and a line for each that was shortened."""
    shown = shown_names(filter(None, names))

    def visit(value: Any, field: str = "") -> Any:
        if isinstance(value, list):
            return [visit(each, field) for each in value]
        if field == "weights" and value:
            return {visit(name, "name"): digest for name, digest in value.items()}
        if dataclasses.is_dataclass(value) and not isinstance(value, Rules):
            value = copy.copy(value)
            vars(value).update({name: visit(each, name) for name, each in vars(value).items()})
        return shown.get(value, printable(value)) if value is not None and field in _NAME_FIELDS else value

    return visit(found), [f"{short} is {printable(name)}" for name, short in shown.items() if short != printable(name)]


def score_with_interval(measure: Measure, score: float, ci95: float | None) -> str:
    if measure == "nash_conv":
        return f"{score:.3f}" + (f" ± {ci95:.3f}" if ci95 else "")
    return with_interval(score, ci95) if measure == "margin" else share_with_interval(score, ci95)


def result_with_interval(measure: Measure, result: Result) -> str:
    score, ci95 = (result.margin, result.ci95) if measure == "margin" else (result.game_win_rate, result.game_win_ci95)
    return score_with_interval(measure, score or 0, ci95)


def gap_with_interval(measure: Measure, gap: float, ci95: float | None) -> str:
    """In the measure's `UNITS`."""
    return with_interval(SCALES[measure] * gap, ci95 and SCALES[measure] * ci95)


def chance(confidence: float) -> str:
    """No experiment gives certainty."""
    return ">99.9%" if confidence > 0.999 else "<0.1%" if confidence < 0.001 else f"{confidence:.1%}"


def habits(own: Result | Standing) -> list[str]:
    shares = (own.win_rate, own.queens_taken, own.moons_shot, own.moons_conceded)
    return [f"{own.points_per_hand:.2f}", *(f"{share:.1%}" for share in shares)]


def caveats(found: Setting, truncated_games: int) -> list[str]:
    return cautions(found) + [NO_INTERVAL] * (found.deals == 1) + [truncated(truncated_games)] * bool(truncated_games)


def cautions(found: Setting) -> list[str]:
    """That the run stopped early, and who forfeited."""
    stopped = [f"This result is partial: the run stopped after {played(found)} of each match."] * found.partial
    rates = (found.forfeit_rates or {}).items()
    return stopped + [f"{printable(name)} forfeited {rate:.1%} of its {found.episode}s." for name, rate in rates]


def played(found: Setting) -> str:
    return counted(found.deals, "game" if found.episode == "game" else "deal")


def truncated(games: int) -> str:
    return f"{games:,} of the games stopped at max_hands, and went to the lowest total then."


def setting(found: Setting) -> str:
    amount = counted(found.deals, "duplicate game" if found.episode == "game" else "duplicate deal")
    start = f" from number {found.first_deal}" if found.first_deal else ""
    cut = " (partial)" if found.partial else ""
    return f"{variant(found.rules)}, {_sides(found.rules, found.seating)}, {amount} of seed {found.seed}{start}{cut}"


def equals_get(found: Setting) -> str:
    return f"An equal would get {equal_share(found.rules, found.seating):.0%} of the wins and queens."


def ratings_mean(measure: Measure, misfit: float) -> str:
    predicts = f" The gap between two predicts their margin, here to within {misfit:.2f} (root mean square)."
    return f"Ratings are in {UNITS[measure]}, and average zero.{predicts if measure == 'margin' else ''}"


def outnumbered(found: Setting, one: str, others: str) -> list[str]:
    """A sentence, or none where the sides are even."""
    if even_sides(rules := found.rules, found.seating):
        return []
    if found.seating == "teams":
        return [f"{one} had one team, with {others} in the other {len(rules.team_seats) - 1}."]
    return [f"{one} sat alone, with {others} in the other {rules.players - 1} seats."]


def rows_outnumbered(found: Setting) -> list[str]:
    sentences = outnumbered(found, "Each row's agent", "the column's")
    return [f"{sentence} So the two cells of a pair are different matches." for sentence in sentences]


def partnered(rules: Rules, one: str, partner: str | None) -> list[str]:
    """A sentence, or none without a partner."""
    if partner is None:
        return []
    others = "the other" if rules.team_size == 2 else "the others"
    return [f"{one} took each seat of its team in turn, with {partner} in {others}. Figures are the team's."]


def _sides(rules: Rules, seating: str) -> str:
    if seating == "rotations":
        return "every rotation of the seats"
    if seating != "teams":
        return "two against two" if seating == "pairs" else f"one against {rules.players - 1}"
    others = len(rules.team_seats) - 1
    return f"a team of {rules.team_size} against {'another' if others == 1 else f'{others} others'}"


def variant(rules: Rules) -> str:
    """The nearest preset, and how these rules differ from it."""
    changes = {
        name: [f"{field}={value}" for field, value in rules.changes_from(Rules.preset(name)).items()]
        for name in PRESETS
    }
    name = min(changes, key=lambda name: len(changes[name]))
    return f"{name} rules" + (f" with {', '.join(changes[name])}" if changes[name] else "")
