"""One agent against others."""

import functools
import os
from collections.abc import Iterable, Sequence
from typing import Any

from hearts_agents.evaluation.benchmarks import Benchmark, find_benchmark
from hearts_agents.evaluation.matches.contest import Contest
from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.evaluation.matches.field import load_named, load_opponents, load_partner, trained_rules
from hearts_agents.evaluation.matches.journal import Journals
from hearts_agents.evaluation.matches.ledger import Finished
from hearts_agents.evaluation.matches.match import Match, time_in_kernel
from hearts_agents.evaluation.matches.schedule import Progress
from hearts_agents.evaluation.matches.tally import Habits
from hearts_agents.evaluation.results import Evaluation
from hearts_agents.evaluation.stats.margins import BenchmarkScore, GamesScore, Result
from hearts_agents.evaluation.stats.measures import mean_over
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_agents.runtime.workers import Workers
from hearts_agents.scripted import ScriptedAgent
from hearts_env import HeartsError
from hearts_env.rules import RulesSpec, as_rules

BASELINES = ("random", "ducker", "heuristic")


def evaluate(
    agent: AgentSpec,
    against: AgentSpec | Iterable[AgentSpec] | None = None,
    *,
    partner: AgentSpec | None = None,
    rules: RulesSpec | None = None,
    deals: int | None = None,
    games: int | None = None,
    seed: int | None = None,
    seating: str | None = None,
    first_deal: int = 0,
    benchmark: str | None = None,
    network: Classes = None,
    record: str | os.PathLike[str] | None = None,
    journal: Journals = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Play `agent` against each opponent on the same duplicate deals, or on whole duplicate games.

    By default that is 1,000 deals of seed 0 against `random`, `ducker` and `heuristic`, under the rules that the agent
    was trained on, on all cores. `seating` is "pairs", the default for four players, or "alone". A `benchmark` fixes
    all of these, though `deals`, or `games` for one of whole games, may cut it short. `progress` is called with the
    deals done and the deals in all.

    With teams the agent fills one, and the opponent the others. Given a `partner`, the agent takes each seat of its
    team in turn, and the partner has the rest.

    `journal` is a file that keeps each finished deal, so that the same call goes on from there. Of a list, all are
    read and the first is written. Whatever stops the play, `KeyboardInterrupt` too, has the result so far as its
    attribute `partial`, or None there if no deal was finished.
    """
    asked = (partner, rules, deals, games, seed, seating, first_deal, benchmark, network)
    return plan_evaluation(agent, against, *asked).play(threads, progress, record, journal)


def plan_evaluation(
    agent: AgentSpec,
    against: AgentSpec | Iterable[AgentSpec] | None,
    partner: AgentSpec | None,
    rules: RulesSpec | None,
    deals: int | None,
    games: int | None,
    seed: int | None,
    seating: str | None,
    first_deal: int,
    benchmark: str | None,
    network: Classes,
) -> Contest[Evaluation]:
    fixed = None if benchmark is None else find_benchmark(benchmark)
    if fixed:
        _refuse_changes(fixed, against=against, partner=partner, rules=rules, seed=seed, seating=seating)
        against, played = fixed.opponents, fixed.part(deals, games, first_deal)

    chosen = None if rules is None else as_rules(rules)
    player, beside = load_named(agent, network), load_partner(partner, network)
    opponents = load_opponents(BASELINES if against is None else against, network)
    if not fixed:
        chosen = chosen or trained_rules([player], beside)
        played = Deals.asked_for(chosen, deals, games, seating, 0 if seed is None else seed, first_deal)
    matches = [Match.of(player, opponent, played, beside) for opponent in opponents]
    return Contest(matches, functools.partial(_evaluation, fixed, _time_if_scripted(player, played)))


def _evaluation(fixed: Benchmark | None, in_kernel: float, done: Finished, setting: dict[str, Any]) -> Evaluation:
    matches = list(done.values())
    agent, _, *partner = (player.name for player in matches[0].players)
    habits = Habits.total([match.tally.habits for match in matches])
    return Evaluation(
        agent=agent,
        **setting,
        seconds_per_move=in_kernel or float(habits.seconds[0] / max(habits.moves[0], 1)),
        benchmark=_score(fixed, matches) if fixed else None,
        results=[Result.of(m.players[1].name, m.tally, m.deals, m.against_itself) for m in matches],
        partner=partner[0] if partner else None,
    )


def _refuse_changes(benchmark: Benchmark, **settings: object) -> None:
    if given := [name for name, value in settings.items() if value is not None]:
        raise HeartsError(
            f"{benchmark.name} fixes its opponents, rules, seed and seating; leave out {', '.join(given)}"
        )


def _score(benchmark: Benchmark, matches: Sequence[Match]) -> BenchmarkScore:
    played, tallies = matches[0].deals, [match.tally for match in matches]
    name, partial, (margin, ci95) = benchmark.name, len(played) < benchmark.deals, mean_over("margin", tallies, played)
    if played.episode == "hand":
        return BenchmarkScore(name=name, margin=margin, ci95=ci95, partial=partial)
    won, won_ci95 = mean_over("game_win_rate", tallies, played)
    return GamesScore(name=name, margin=margin, ci95=ci95, partial=partial, game_win_rate=won, game_win_ci95=won_ci95)


def _time_if_scripted(player: Player, played: Deals) -> float:
    if not isinstance(player, ScriptedAgent):
        return 0
    with Workers(1) as workers:  # It may have a kernel to compile.
        return workers.call(lambda: time_in_kernel(player.style, played.rules))
