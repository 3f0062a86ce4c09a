"""Figures and settings in words, for the terminal and the report alike."""

from hearts_agents.evaluation.matches.deals import equal_share, even_sides
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.report.wording import counted, printable, share_with_interval, with_interval
from hearts_env import Rules
from hearts_env.rules import PRESETS

NO_INTERVAL = "One deal gives no interval: play at least two."
SCALES = {"margin": 1, "game_win_rate": 100}  # Shares are shown in percent.
UNITS = {"margin": "points a hand", "game_win_rate": "percentage points of games won"}


def score_with_interval(measure: Measure, score: float, ci95: float | None) -> str:
    return with_interval(score, ci95) if measure == "margin" else share_with_interval(score, ci95)


def gap_with_interval(measure: Measure, gap: float, ci95: float | None) -> str:
    """In the measure's `UNITS`."""
    return with_interval(SCALES[measure] * gap, ci95 and SCALES[measure] * ci95)


def truncated(games: int) -> str:
    return f"{games:,} of the games stopped at max_hands, and went to the lowest total then."


def setting(rules: Rules, seating: str, deals: int, seed: int, first_deal: int = 0, episode: str = "hand") -> str:
    played = counted(deals, "duplicate game" if episode == "game" else "duplicate deal")
    start = f" from number {first_deal}" if first_deal else ""
    return f"{_variant(rules)}, {_sides(rules, seating)}, {played} of seed {seed}{start}"


def equals_get(rules: Rules, seating: str) -> str:
    return f"An equal would get {equal_share(rules, seating):.0%} of the wins and queens."


def ratings_mean(measure: Measure, misfit: float) -> str:
    predicts = f" The gap between two predicts their margin, here to within {misfit:.2f} (root mean square)."
    return f"Ratings are in {UNITS[measure]}, and average zero.{predicts if measure == 'margin' else ''}"


def outnumbered(rules: Rules, seating: str, one: str, others: str) -> list[str]:
    """A sentence, or none where the sides are even."""
    if even_sides(rules, seating):
        return []
    if seating == "teams":
        return [f"{one} had one team, with {others} in the other {len(rules.team_seats) - 1}."]
    return [f"{one} sat alone, with {others} in the other {rules.players - 1} seats."]


def rows_outnumbered(rules: Rules, seating: str) -> list[str]:
    sentences = outnumbered(rules, seating, "Each row's agent", "the column's")
    return [f"{sentence} So the two cells of a pair are different matches." for sentence in sentences]


def partnered(rules: Rules, one: str, partner: str | None) -> list[str]:
    """A sentence, or none without a partner."""
    if partner is None:
        return []
    others = "the other" if rules.team_size == 2 else "the others"
    return [f"{one} took each seat of its team in turn, with {printable(partner)} in {others}. Figures are the team's."]


def _sides(rules: Rules, seating: str) -> str:
    if seating == "rotations":
        return "every rotation of the seats"
    if seating != "teams":
        return "two against two" if seating == "pairs" else f"one against {rules.players - 1}"
    others = len(rules.team_seats) - 1
    return f"a team of {rules.team_size} against {'another' if others == 1 else f'{others} others'}"


def _variant(rules: Rules) -> str:
    """The nearest preset, and how these rules differ from it."""
    changes = {
        name: [f"{field}={value}" for field, value in rules.changes_from(Rules.preset(name)).items()]
        for name in PRESETS
    }
    name = min(changes, key=lambda name: len(changes[name]))
    return f"{name} rules" + (f" with {', '.join(changes[name])}" if changes[name] else "")
