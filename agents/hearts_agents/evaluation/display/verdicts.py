"""What a tournament's figures do and do not show, in words."""

import math
from collections.abc import Sequence

from hearts_agents.evaluation.display.wording import NO_INTERVAL, UNITS, gap_with_interval, renamed, score_with_interval
from hearts_agents.evaluation.matches.deals import equal_share
from hearts_agents.evaluation.stats.cross_play import CrossPlay
from hearts_agents.evaluation.stats.intervals import stands_out
from hearts_agents.evaluation.stats.measures import Measure
from hearts_agents.evaluation.stats.standings import Standing, TournamentData
from hearts_agents.report.wording import printable
from hearts_env import Rules

TWO_TESTS = "These are two tests: a rating draws on all of an agent's matches, and a verdict on one."
CROSS_PLAY_GAMES = "Games won by each of those teams."
MOST_PAIRS = 5
SMALL_MISFIT = 0.25  # Points a hand. Enough deals make any misfit stand out, but one below this misleads nobody.


def renamed_tournament(t: TournamentData) -> tuple[TournamentData, list[str]]:
    return renamed(t, [*(own.name for own in t.standings), t.cross_play.opponent if t.cross_play else None])


def verdicts(t: TournamentData) -> list[str]:
    if t.deals == 1:
        return [NO_INTERVAL]
    return [*too_close(t.standings), *_disagreements(t), *_large_misfit(t)]


def level(t: TournamentData) -> str:
    """What an interval must leave out to give a verdict."""
    return "zero" if t.measure == "margin" else f"an equal's {equal_share(t.rules, t.seating):.0%}"


def too_close(standings: Sequence[Standing]) -> list[str]:
    """A sentence for each agent that cannot be told from some below it."""
    names = [own.name for own in standings]
    sentences = [
        f"{printable(own.name)} cannot be told apart from {', '.join(map(printable, below))}."
        for place, own in enumerate(standings)
        if (below := [name for name in own.not_told_from if name in names[place:]])
    ]
    return sentences or ["Every agent can be told apart from every other."]


def _disagreements(t: TournamentData) -> list[str]:
    """The matches that an agent won clearly, without being rated clearly higher."""
    ratings = {own.name: own.rating for own in t.standings}
    wins = [
        f"{own.name} beats {result.opponent} by {gap_with_interval(t.measure, *result.lead)}"
        for own in t.standings
        for result in own.results
        if result.verdict == "beats" and (result.opponent in own.not_told_from or ratings[result.opponent] > own.rating)
    ]
    if len(wins) > MOST_PAIRS:
        wins[MOST_PAIRS:] = [f"and {len(wins) - MOST_PAIRS} more"]
    return [f"The ratings do not show it, but head to head {'; '.join(wins)}. {TWO_TESTS}"] if wins else []


def _large_misfit(t: TournamentData) -> list[str]:
    if t.measure != "margin":  # Shares level off near 0 and 1, so a wide field misfits even when its order is plain.
        return []
    ratings = {own.name: own.rating for own in t.standings}
    matches = [(own, result, own.rating - ratings[result.opponent]) for own in t.standings for result in own.results]
    noise = math.sqrt(sum((result.ci95 or 0) ** 2 for _, result, _ in matches) / len(matches))
    if t.misfit <= max(noise, SMALL_MISFIT):
        return []
    own, result, predicted = max(matches, key=lambda match: abs(match[1].margin - match[2]))
    return [
        f"The misfit is large: the ratings miss the margins by {t.misfit:.2f}, where a margin's interval is about "
        f"± {noise:.2f}. They predict {predicted:+.2f} for {own.name} against {result.opponent}, "
        f"which scored {result.margin:+.2f}. No one scale describes these agents, so go by the margins."
    ]


def about_cross_play(found: CrossPlay, rules: Rules) -> str:
    others = rules.team_size - 1
    partner = "each column's as its partner" if others == 1 else f"each column's in the team's other {others} seats"
    return f"The margin against {found.opponent} of each row's agent with {partner}. The diagonal is self-play."


def about_gains(measure: Measure) -> str:
    score = "margin" if measure == "margin" else "percentage of games won"
    return f"What each team gains by being mixed: its {score}, less its members' mean in self-play."


def cross_play_findings(found: CrossPlay, measure: Measure) -> list[str]:
    own, mixed = (score_with_interval(measure, each.mean, each.ci95) for each in (found.self_play, found.cross_play))
    gain = gap_with_interval(measure, 0 - found.gap.mean, found.gap.ci95)
    verdict = "Self-play cannot be told apart from cross-play."
    if stands_out(found.gap.mean, found.gap.ci95):
        verdict = f"These agents do {'worse' if found.gap.mean > 0 else 'better'} with each other than with themselves."
    return [
        f"Mean self-play {own}, mean cross-play {mixed}: mixing changes the score by {gain} {UNITS[measure]}.",
        f"{verdict} The intervals cover the deals, and not the luck of training.",
    ]
