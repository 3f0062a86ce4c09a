"""The cross-play matrix in words, for the terminal and the page alike."""

from hearts_agents.evaluation.display.wording import UNITS, gap_with_interval, score_with_interval
from hearts_agents.evaluation.stats.cross_play import CrossPlay
from hearts_agents.evaluation.stats.intervals import stands_out
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.report.wording import printable
from hearts_env import Rules

GAMES = "Games won by each of those teams."


def about_margins(found: CrossPlay, rules: Rules) -> str:
    others = rules.team_size - 1
    partner = "each column's as its partner" if others == 1 else f"each column's in the team's other {others} seats"
    return (
        f"The margin against {printable(found.opponent)} of each row's agent with {partner}. The diagonal is self-play."
    )


def about_gaps(measure: Measure) -> str:
    score = "margin" if measure == "margin" else "percentage of games won"
    return f"The gap of each mixed team: its members' mean {score} in self-play, less its own."


def findings(found: CrossPlay, measure: Measure) -> list[str]:
    own, mixed = (score_with_interval(measure, each.mean, each.ci95) for each in (found.self_play, found.cross_play))
    gap = gap_with_interval(measure, found.gap.mean, found.gap.ci95)
    verdict = "Self-play cannot be told apart from cross-play."
    if stands_out(found.gap.mean, found.gap.ci95):
        verdict = f"These agents do {'worse' if found.gap.mean > 0 else 'better'} with each other than with themselves."
    return [
        f"Mean self-play {own}, mean cross-play {mixed}: a gap of {gap} {UNITS[measure]}.",
        f"{verdict} The intervals cover the deals, and not the luck of training.",
    ]
