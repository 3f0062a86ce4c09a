"""Methods against each other, each as a group of runs."""

import functools
import itertools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, get_args

import numpy as np
from scipy.special import stdtrit

from hearts_agents.evaluation.matches.contest import Contest
from hearts_agents.evaluation.matches.deals import MAX_MARGINS, Deals
from hearts_agents.evaluation.matches.field import load_opponents, load_partner, name_apart, trained_rules
from hearts_agents.evaluation.matches.journal import Journals
from hearts_agents.evaluation.matches.ledger import Finished
from hearts_agents.evaluation.matches.match import Match
from hearts_agents.evaluation.matches.methods import Group, Groups, Run, cautions, load_groups
from hearts_agents.evaluation.matches.schedule import Progress
from hearts_agents.evaluation.results import Comparison
from hearts_agents.evaluation.stats.across_seeds import aligned, estimate_difference, estimate_mean, share_of_pairs_won
from hearts_agents.evaluation.stats.comparison import NOBODY, Axis, Curve, Difference, JudgedRun, Method, Score
from hearts_agents.evaluation.stats.intervals import TAIL, Bounds
from hearts_agents.evaluation.stats.measures import Measure, bounds_of, by_deal, measures_of
from hearts_agents.exact.solving import nash_conv
from hearts_agents.exact.tree import is_small
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_env import HeartsError
from hearts_env.rules import RulesSpec, as_rules

CHECKPOINTS = 10  # As many as a run keeps by default.
OPPONENT = "heuristic"
LEAST_DEALS = 2


def compare(
    methods: Groups,
    against: AgentSpec | Iterable[AgentSpec] | None = None,
    *,
    partner: AgentSpec | None = None,
    rules: RulesSpec | None = None,
    deals: int | None = None,
    games: int | None = None,
    seed: int = 0,
    seating: str | None = None,
    first_deal: int = 0,
    checkpoints: int = CHECKPOINTS,
    network: Classes = None,
    record: str | os.PathLike[str] | None = None,
    journal: Journals = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play every run against each opponent on the same deals, with intervals over both training seeds and deals.

    `methods` gives each name its runs, as in `{"ppo": "runs/ppo-*"}`: a pattern or an agent spec, or a list of them.
    The opponent is `heuristic` by default. The learning curves take `checkpoints` from each run, and 1 leaves them out.
    In a small game, networks and scripted players also get their exact NashConv. The other settings are `evaluate`'s.
    """
    chosen = None if rules is None else as_rules(rules)
    groups, opponents = (
        load_groups(methods, checkpoints, network),
        load_opponents(OPPONENT if against is None else against, network),
    )
    beside = load_partner(partner, network)
    played = Deals.asked_for(chosen or trained_rules(finals(groups), beside), deals, games, seating, seed, first_deal)
    for caution in cautions(groups):
        warnings.warn(caution, stacklevel=2)
    return plan_comparison(groups, opponents, beside, played).play(threads, progress, record, journal)


def finals(groups: Sequence[Group]) -> list[Player]:
    return [run.final for group in groups for run in group.runs]


def plan_comparison(
    groups: Sequence[Group], opponents: Sequence[Player], partner: Player | None, played: Deals
) -> Contest[Comparison]:
    """`compare`, for agents that are loaded already."""
    _check_size(len(opponents) * sum(len(run.checkpoints) for group in groups for run in group.runs), played)
    name_apart(opponents)
    known = {
        "opponents": [opponent.name for opponent in opponents],
        "methods": [Method(name=g.name, runs=list(map(_judged, g.runs)), covers_seeds=g.covers_seeds) for g in groups],
        "warnings": cautions(groups),
        "partner": partner.name if partner else None,
    }
    matches = {
        (opponent.name, group.name): [
            [Match.of(each, opponent, played, partner) for each in run.checkpoints] for run in group.runs
        ]
        for opponent in opponents
        for group in groups
    }
    every = [match for runs in matches.values() for run in runs for match in run]
    return Contest(every, lambda done, setting: _comparison(groups, matches, done, setting | known), LEAST_DEALS)


def _comparison(
    groups: Sequence[Group], matches: dict[tuple[str, str], list[list[Match]]], done: Finished, known: dict[str, Any]
) -> Comparison:
    played = next(iter(done.values())).deals
    scores: list[Score] = []
    differences: list[Difference] = []
    curves: list[Curve] = []
    for measure, opponent in itertools.product(measures_of(played), known["opponents"]):
        newest, own_bounds = {}, {}
        for group in groups:
            own = [[done[match] for match in run] for run in matches[opponent, group.name]]
            runs = [np.array([by_deal(measure, match.tally, match.deals) for match in run]) for run in own]
            bounds = own_bounds[group.name] = bounds_of(measure, [run[-1].tally for run in own], own[0][0].deals)
            newest[group.name] = np.array([run[-1] for run in runs])
            score = functools.partial(_score, group.name, opponent, measure, bounds)
            scores.append(score(newest[group.name]))
            curves += _curves(group, runs, score)
        differences += _differences(newest, opponent, measure, own_bounds)
    if played.episode == "hand" and is_small(played.rules) and not known["partial"]:
        # A search, or a user's agent, would take too long to ask in every information state.
        quick = [g for g in groups if all(run.final.tables_at_once == Player.tables_at_once for run in g.runs)]
        for group in (group for group in quick if all(run.final.thread_safe for run in group.runs)):
            runs = [np.array([[nash_conv(each, played.rules)] for each in run.checkpoints]) for run in group.runs]
            score = functools.partial(_exact_score, group.name)
            scores.append(score(np.array([run[-1] for run in runs])))
            curves += _curves(group, runs, score)
    return Comparison(**known, scores=scores, differences=differences, curves=curves)


def _check_size(matches: int, played: Deals) -> None:
    if len(played) < LEAST_DEALS:
        raise HeartsError(f"a comparison needs at least two {played.unit}s for its intervals")
    if matches * len(played) > MAX_MARGINS:
        raise HeartsError(
            f"{matches:,} matches can play at most {MAX_MARGINS // matches:,} {played.unit}s; "
            "--checkpoints N takes fewer from each run"
        )


def _score(method: str, opponent: str, measure: Measure, bounds: Bounds, table: np.ndarray) -> Score:
    found = estimate_mean(table, bounds)
    return Score(
        method=method,
        opponent=opponent,
        measure=measure,
        mean=found.mean,
        ci95=found.ci95,
        deals_ci95=found.deals_ci95,
        by_run=table.mean(axis=1).tolist(),
    )


def _exact_score(method: str, table: np.ndarray) -> Score:
    """Only the seeds are left to cover."""
    runs, by_run = len(table), table[:, 0]
    ci95 = -stdtrit(runs - 1, TAIL) * by_run.std(ddof=1) / runs**0.5 if runs > 1 else 0
    figures = {"mean": float(by_run.mean()), "ci95": float(ci95), "deals_ci95": 0.0}
    return Score(method=method, opponent=NOBODY, measure="nash_conv", by_run=by_run.tolist(), **figures)


def _differences(
    tables: dict[str, np.ndarray], opponent: str, measure: Measure, bounds: dict[str, Bounds]
) -> Iterator[Difference]:
    for method, other in itertools.permutations(tables, 2):
        # Of the two bounds, those of the shorter games.
        found = estimate_difference(tables[method], tables[other], min(bounds[method], bounds[other]))
        yield Difference(
            method=method,
            other=other,
            opponent=opponent,
            measure=measure,
            mean=found.mean,
            ci95=found.ci95,
            chance=found.chance_above_zero,
            pairs_won=share_of_pairs_won(tables[method], tables[other]),
        )


def _curves(group: Group, runs: Sequence[np.ndarray], score: Callable[[np.ndarray], Score]) -> Iterator[Curve]:
    for axis in get_args(Axis):
        places = [np.array([getattr(each, axis, 0) for each in run.checkpoints.values()]) for run in group.runs]
        points = {x: score(table) for x, table in aligned(places, runs)}
        if len(points) > 1:
            first = next(iter(points.values()))
            yield Curve(
                method=group.name,
                opponent=first.opponent,
                measure=first.measure,
                axis=axis,
                x=list(points),
                mean=[point.mean for point in points.values()],
                ci95=[point.ci95 for point in points.values()],
            )


def _judged(run: Run) -> JudgedRun:
    recorded = {name: getattr(run.training, name, None) for name in ("checkpoint", "seed", "hands", "seconds")}
    return JudgedRun(name=run.name, **recorded)
