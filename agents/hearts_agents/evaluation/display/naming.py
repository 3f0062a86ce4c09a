"""The names that a report shows. JSON and CSV keep the full ones."""

import dataclasses
from collections.abc import Iterable

from hearts_agents.evaluation.stats.comparison import ComparisonData
from hearts_agents.evaluation.stats.standings import TournamentData
from hearts_agents.report.names import LONGEST, short_names
from hearts_agents.report.wording import printable


def shown_names(names: Iterable[str]) -> dict[str, str]:
    """By full name. They are shortened together, and only if one is long."""
    names = list(dict.fromkeys(names))
    return dict(zip(names, short_names(names) if max(map(len, names)) > LONGEST else names, strict=True))


def full_names(shown: dict[str, str]) -> list[str]:
    """A line for each name that was shortened."""
    return [f"{printable(short)} is {printable(name)}" for name, short in shown.items() if short != name]


def renamed_tournament(found: TournamentData) -> tuple[TournamentData, list[str]]:
    """A copy with the names to show, and the key to them."""
    crossed, replace = found.cross_play, dataclasses.replace
    shown = shown_names([*(own.name for own in found.standings), *([crossed.opponent] if crossed else [])])
    standings = [
        replace(
            own,
            name=shown[own.name],
            not_told_from=[shown[name] for name in own.not_told_from],
            results=[replace(result, opponent=shown[result.opponent]) for result in own.results],
        )
        for own in found.standings
    ]
    if crossed:
        matrix = [
            [replace(cell, agent=shown[cell.agent], partner=shown[cell.partner]) for cell in row]
            for row in crossed.matrix
        ]
        crossed = replace(crossed, opponent=shown[crossed.opponent], matrix=matrix)
    return replace(found, standings=standings, cross_play=crossed), full_names(shown)


def renamed_comparison(found: ComparisonData) -> tuple[ComparisonData, list[str]]:
    names = [*(method.name for method in found.methods), *found.opponents, *filter(None, [found.partner])]
    shown, replace = shown_names(names), dataclasses.replace

    def renamed(rows: list) -> list:
        fields = ("method", "other", "opponent")
        return [replace(row, **{key: shown[name] for key, name in vars(row).items() if key in fields}) for row in rows]

    return replace(
        found,
        partner=found.partner and shown[found.partner],
        opponents=[shown[name] for name in found.opponents],
        methods=[replace(method, name=shown[method.name]) for method in found.methods],
        scores=renamed(found.scores),
        differences=renamed(found.differences),
        curves=renamed(found.curves),
    ), full_names(shown)
