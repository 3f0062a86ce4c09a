"""Every agent against every other."""

import functools
import itertools
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hearts_agents.evaluation.matches.contest import Contest
from hearts_agents.evaluation.matches.deals import MAX_MARGINS, Deals, equal_share, even_sides
from hearts_agents.evaluation.matches.field import Field, gather, listed_specs, load_named, trained_rules
from hearts_agents.evaluation.matches.journal import Journals
from hearts_agents.evaluation.matches.ledger import Finished
from hearts_agents.evaluation.matches.match import Match
from hearts_agents.evaluation.matches.schedule import Progress
from hearts_agents.evaluation.matches.tally import Habits, Tally
from hearts_agents.evaluation.results import Tournament
from hearts_agents.evaluation.stats.cross_play import CrossPlay
from hearts_agents.evaluation.stats.margins import Result
from hearts_agents.evaluation.stats.measures import bounds_of, by_deal, mean_over, measures_of
from hearts_agents.evaluation.stats.standings import Standing, fit_ratings
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_env import HeartsError
from hearts_env.cards import card_code
from hearts_env.errors import switch
from hearts_env.rules import RulesSpec, as_rules

ByPair = dict[tuple[int, int], Match]
CROSS_PLAY_OPPONENT = "heuristic"
_AVERAGED = ("points_per_hand", "win_rate", "queens_taken", "moons_shot", "moons_conceded")


def tournament(
    agents: AgentSpec | Iterable[AgentSpec],
    *,
    rules: RulesSpec | None = None,
    deals: int | None = None,
    games: int | None = None,
    seed: int = 0,
    seating: str | None = None,
    first_deal: int = 0,
    checkpoints: int | None = None,
    cross_play: bool = False,
    against: AgentSpec | None = None,
    network: Classes = None,
    record: str | os.PathLike[str] | None = None,
    journal: Journals = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tournament:
    """Play every pair of agents on the same duplicate deals or games, and rate them. The settings are `evaluate`'s.

    A run folder stands for all of its checkpoints, or for `checkpoints` of them, evenly spaced up to the last.

    With teams, `cross_play` also has every two agents play as one team, against `against` or else `heuristic`. A run
    folder then stands for its newest checkpoint, unless `checkpoints` is given.
    """
    chosen = None if rules is None else as_rules(rules)
    field, rival = load_field(listed_specs(agents), checkpoints, cross_play, against, network)
    rules = chosen or trained_rules(field)
    played = Deals.asked_for(rules, deals, games, seating, seed, first_deal)
    return plan_round_robin(field, rival, played).play(threads, progress, record, journal)


def load_field(
    specs: Sequence[AgentSpec], checkpoints: int | None, cross_play: bool, against: AgentSpec | None, network: Classes
) -> tuple[Field, Player | None]:
    """The agents, and whom their mixed teams play against, if they are to form any."""
    if not switch("cross_play", cross_play):
        if against is not None:
            raise HeartsError("against names the opponent for cross-play; ask for cross-play too, or leave it out")
        return gather(specs, checkpoints, network), None
    if len(rivals := listed_specs(CROSS_PLAY_OPPONENT if against is None else against)) != 1:
        raise HeartsError(f"cross-play takes one opponent, and against names {len(rivals)}")
    # The checkpoints of one run are no strangers to each other.
    return gather(specs, 1 if checkpoints is None else checkpoints, network), load_named(rivals[0], network)


def plan_round_robin(field: Field, rival: Player | None, played: Deals) -> Contest[Tournament]:
    """`tournament`, for agents that are loaded already. It reads no checkpoint again."""
    players = list(field)
    pairs = list(itertools.permutations(range(len(players)), 2))
    if len(played) > (most := MAX_MARGINS // (len(pairs) + (len(players) ** 2 if rival else 0))):
        raise HeartsError(f"{len(players)} agents can play at most {most:,} {played.unit}s")

    even = even_sides(played.rules, played.seating)
    matches = {(a, b): Match.of(players[a], players[b], played) for a, b in pairs if a < b or not even}
    teams = _teams(players, rival, played) if rival else {}
    every = [*matches.values(), *dict.fromkeys(teams.values())]
    return Contest(every, functools.partial(_tournament, field, matches, teams))


def _tournament(field: Field, planned: ByPair, teams: ByPair, done: Finished, setting: dict[str, Any]) -> Tournament:
    players, matches = list(field), {pair: done[match] for pair, match in planned.items()}
    pairs, played = itertools.permutations(range(len(players)), 2), matches[0, 1].deals
    tallies = {(a, b): matches[a, b].tally if (a, b) in matches else matches[b, a].tally.turned() for a, b in pairs}
    measure = measures_of(played)[0]
    equal = 0 if measure == "margin" else equal_share(played.rules, played.seating)
    leads = {pair: by_deal(measure, tally, played) - equal for pair, tally in tallies.items()}
    fit = fit_ratings(leads, bounds_of(measure, list(tallies.values()), played))

    def result(a: int, b: int) -> Result:
        return Result.of(players[b].name, tallies[a, b], played, matches[min(a, b), max(a, b)].against_itself)

    order = np.argsort(-fit.ratings, kind="stable").tolist()
    standings = []
    for own in order:
        others = [other for other in order if other != own]
        results, met = [result(own, other) for other in others], [tallies[own, other] for other in others]
        won, won_ci95 = mean_over("game_win_rate", met, played) if played.episode == "game" else (None, None)
        standings.append(
            Standing(
                name=players[own].name,
                rating=float(fit.ratings[own]),
                ci95=fit.ci95[own],
                not_told_from=[players[other].name for other in others if not fit.told_apart[own, other]],
                **{share: float(np.mean([getattr(each, share) for each in results])) for share in _AVERAGED},
                pass_rates=_pass_rates(met),
                training=field[players[own]],
                results=results,
                game_win_rate=won,
                game_win_ci95=won_ci95,
            )
        )
    return Tournament(
        **setting,
        misfit=fit.misfit,
        standings=standings,
        measure=measure,
        lead_ci95=fit.gap_ci95[order[0], order[1]],
        cross_play=CrossPlay.of([[done[teams[a, b]] for b in order] for a in order]) if teams else None,
    )


def _teams(players: Sequence[Player], rival: Player, played: Deals) -> ByPair:
    """Each agent with each partner, itself included, against the rival."""
    of_two = played.with_partner("cross-play").own_seats == 2  # Then A with B is B with A.
    teams: ByPair = {}
    for a, b in itertools.product(range(len(players)), repeat=2):
        partner = None if a == b else players[b]
        teams[a, b] = teams[b, a] if of_two and b < a else Match.of(players[a], rival, played, partner)
    return teams


def _pass_rates(tallies: list[Tally]) -> dict[str, float]:
    habits = Habits.total([tally.habits for tally in tallies])
    held, passed = habits.held[0], habits.passed[0]
    return {card_code(card): float(passed[card] / held[card]) for card in range(52) if held[card]}
