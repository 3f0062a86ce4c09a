"""Any agent against OpenSpiel's C++ MCTSBot, which sees all four hands. OpenSpiel is the referee, and keeps the score.

python benchmarks/mcts.py heuristic --deals 200 --processes 2
"""

import dataclasses
import functools
import json as json_format
import multiprocessing
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Literal

import numpy as np
import tyro
from rich.console import Console
from rich.progress import track

from hearts_agents import load
from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.evaluation.stats.intervals import mean_and_ci95
from hearts_agents.evaluation.stats.measures import margin_bounds
from hearts_env import BatchEnv, Game, HeartsError, Rules
from hearts_env.errors import whole_number
from hearts_env.game import game_at

try:
    from hearts_agents.adapters.openspiel import AgentBot, pyspiel, to_state
except ModuleNotFoundError as error:
    sys.exit(f"mcts.py: {error}")

AGENT, MCTS = 0, 1


@dataclasses.dataclass(frozen=True)
class Settings:
    """Play an agent against MCTSBot on the `openspiel` rules, with the deals and seatings of `hearts evaluate`."""

    agent: tyro.conf.Positional[str]
    """Any agent spec."""
    deals: int = 100
    """Each is played once in every seating: six hands in pairs, four alone."""
    seating: Literal["pairs", "alone"] = "pairs"
    """Two against two, or the agent alone against three."""
    simulations: int = 1000
    """MCTSBot's, for each move."""
    uct_c: float = 10
    """MCTSBot's exploration constant."""
    seed: int = 0
    processes: int = 1
    """Changes no result but the times."""
    json: bool = False
    """Print one JSON object."""


def play_deal(settings: Settings, deals: Deals, number: int) -> np.ndarray:
    """`[3, 2]`: each side's points, seconds and moves in all seatings. Forced moves are not timed or counted."""
    points, seconds, moves = sums = np.zeros((3, 2))
    tables = BatchEnv(1, deals.rules)
    for sides, pair in zip(deals.sides, deals.streams(range(number, number + 1)), strict=True):
        tables.seed(pair[None])
        tables.start(tables.rows)
        state = to_state(game_at(tables))
        seeds = np.random.default_rng(pair).integers(2**31, size=4).tolist()
        bots = [
            AgentBot(settings.agent, seed) if side == AGENT else mcts_bot(settings, state.get_game(), seed)
            for side, seed in zip(sides, seeds, strict=True)
        ]
        while not state.is_terminal():
            seat, start = state.current_player(), time.perf_counter()
            action = bots[seat].step(state)
            if len(state.legal_actions()) > 1:
                seconds[sides[seat]] += time.perf_counter() - start
                moves[sides[seat]] += 1
            state.apply_action_with_legality_check(action)
        np.add.at(points, sides, 26 - np.array(state.returns()))
    return sums


def mcts_bot(settings: Settings, game: "pyspiel.Game", seed: int) -> "pyspiel.Bot":
    rollouts = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=seed)
    return pyspiel.MCTSBot(
        game,
        rollouts,
        settings.uct_c,
        settings.simulations,
        max_memory_mb=1000,
        solve=True,
        seed=seed + 1,
        verbose=False,
    )


def warm_up(agent: str) -> None:
    """Keep compiling out of the times, and meet a bad spec before any search."""
    AgentBot(load(agent)).step(to_state(Game("openspiel", seed=0, pass_offset=1)))


def start_worker(agent: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    warm_up(agent)


def play_deals(settings: Settings, deals: Deals) -> Iterator[np.ndarray]:
    play = functools.partial(play_deal, settings, deals)
    warm_up(settings.agent)
    if whole_number("processes", settings.processes, 1, 1024) == 1:
        yield from map(play, deals.numbers)
        return
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(settings.processes, spawn, start_worker, (settings.agent,)) as pool:
        try:
            for future in [pool.submit(play, number) for number in deals.numbers]:
                yield future.result()
        except BaseException:  # The pool would play on through the deals that it has been given.
            for worker in multiprocessing.active_children():
                worker.kill()
            raise


def main(settings: Settings) -> None:
    whole_number("simulations", settings.simulations, 2, 10**8)
    deals = Deals.checked(Rules.preset("openspiel"), "hand", settings.seating, settings.seed, settings.deals)
    console = Console(stderr=True)
    played = track(play_deals(settings, deals), "Playing", len(deals), console=console, disable=not console.is_terminal)
    points, seconds, moves = np.stack(list(played), axis=1)
    per_hand = points / np.bincount(deals.sides.ravel())
    margin, ci95 = mean_and_ci95(per_hand[:, MCTS] - per_hand[:, AGENT], margin_bounds(deals))
    hands, per_move = len(deals) * len(deals.sides), seconds.sum(axis=0) / moves.sum(axis=0)
    if settings.json:
        result = {"opponent": "MCTSBot", "margin": margin, "ci95": ci95, "hands": hands}
        result |= {"seconds_per_move": per_move[AGENT], "opponent_seconds_per_move": per_move[MCTS]}
        print(json_format.dumps(dataclasses.asdict(settings) | {"results": [result]}))
        return
    interval = "" if ci95 is None else f" ± {ci95:.2f}"
    print(f"Margin {margin:+.2f}{interval} points a hand, over {len(deals):,} deals ({hands:,} hands)")
    for side, name in ((AGENT, settings.agent), (MCTS, f"MCTSBot, {settings.simulations:,} simulations")):
        print(f"  {name}: {per_hand[:, side].mean():.2f} points a hand, {1000 * per_move[side]:.1f} ms a move")


if __name__ == "__main__":
    try:
        main(tyro.cli(Settings))
    except HeartsError as error:
        sys.exit(f"mcts.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
