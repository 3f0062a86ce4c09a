"""The sentence with which a report opens: who is best, by how much, and how surely."""

from hearts_agents.evaluation.display.wording import UNITS, chance, gap_with_interval, score_with_interval
from hearts_agents.evaluation.stats.comparison import ComparisonData, Difference
from hearts_agents.evaluation.stats.intervals import stands_out
from hearts_agents.evaluation.stats.standings import TournamentData


def tournament_answer(t: TournamentData) -> str:
    best, second, *_ = t.standings
    gap = gap_with_interval(t.measure, best.rating - second.rating, t.lead_ci95).lstrip("+")
    lead = f"{gap} {UNITS[t.measure]} above {second.name}"
    if t.deals == 1:
        return f"One {'game' if t.episode == 'game' else 'deal'} cannot show who is best: {best.name} is rated {lead}."
    if best.not_told_from:
        rival = "it" if second.name in best.not_told_from else best.not_told_from[0]
        return f"No agent is clearly best: {best.name} is rated {lead}, but cannot be told from {rival} at 95%."
    if beaten_by := [result.opponent for result in best.results if result.verdict == "loses"]:
        return f"{best.name} is rated best, {lead} with 95% confidence, but loses to {beaten_by[0]} head to head."
    return f"{best.name} is best, with 95% confidence: it is rated {lead}, the next."


def comparison_answer(found: ComparisonData) -> str:
    measure, lone = found.measures[0], not all(method.covers_seeds for method in found.methods)
    if len(found.methods) == 1:
        name = found.methods[0].name
        scores = [found.score(name, opponent, measure) for opponent in found.opponents]
        each = ", ".join(f"{score_with_interval(measure, own.mean, own.ci95)} against {own.opponent}" for own in scores)
        return f"{name}, the only method, {'has a margin of' if measure == 'margin' else 'wins'} {each}."
    leads = [_closest_lead(found, opponent) for opponent in found.opponents]
    where, closest = " against every opponent" * (len(leads) > 1), min(leads, key=lambda lead: lead.chance)
    if not all(lead.method == closest.method and stands_out(lead.mean, lead.ci95) for lead in leads):
        return f"No method is clearly best{where}: {'; '.join(map(_described, leads))}. A clear lead needs 97.5%."
    one_run = ", though one run does not cover the training seed" * lone
    return f"{closest.method} is best{where}{one_run}: {'at the closest, ' * bool(where)}{_described(closest)}."


def _closest_lead(found: ComparisonData, opponent: str) -> Difference:
    """The least sure lead of the method that scores most."""
    measure, names = found.measures[0], [method.name for method in found.methods]
    best, *others = sorted(names, key=lambda name: -found.score(name, opponent, measure).mean)
    return min((found.difference(best, other, opponent, measure) for other in others), key=lambda lead: lead.chance)


def _described(lead: Difference) -> str:
    gap = f"{gap_with_interval(lead.measure, lead.mean, lead.ci95).lstrip('+')} {UNITS[lead.measure]}"
    return f"against {lead.opponent}, {lead.method} leads {lead.other} by {gap}, with {chance(lead.chance)} confidence"
