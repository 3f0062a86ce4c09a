"""What a tournament's figures do and do not show, in words."""

import math
from collections.abc import Sequence

from hearts_agents.evaluation.display.wording import NO_INTERVAL, gap_with_interval
from hearts_agents.evaluation.matches.deals import equal_share
from hearts_agents.evaluation.stats.standings import Standing, TournamentData
from hearts_agents.report.wording import printable

TWO_TESTS = "These are two tests: a rating draws on all of an agent's matches, and a verdict on one."
MOST_PAIRS = 5
SMALL_MISFIT = 0.25  # Points a hand. Enough deals make any misfit stand out, but one below this misleads nobody.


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
        f"{printable(own.name)} beats {printable(result.opponent)} by {gap_with_interval(t.measure, *result.lead)}"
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
        f"± {noise:.2f}. They predict {predicted:+.2f} for {printable(own.name)} against {printable(result.opponent)}, "
        f"which scored {result.margin:+.2f}. No one scale describes these agents, so go by the margins."
    ]
