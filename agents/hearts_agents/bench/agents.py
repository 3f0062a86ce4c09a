"""Agents at work: through `BatchAgent`, and as bare players, as evaluation and training seat them."""

import itertools
from typing import Any

import numpy as np

from hearts_agents.analysis import action_values
from hearts_agents.bench.race import Work
from hearts_agents.seating.batch_agent import BatchAgent
from hearts_agents.seating.generating import generate
from hearts_agents.seating.loading import load, load_player
from hearts_env import BatchEnv
from hearts_env.layout import Observation

GAMES = 1024
GENERATED = 2**15  # Decisions to a call.


def positions() -> BatchEnv:
    """The same each time, and spread evenly over the moves of a hand, because late moves cost less than early ones."""
    batch, player = BatchEnv(GAMES, seed=0), BatchAgent("heuristic")
    batch.start()
    moves = batch.rows % (len(batch.rules.deck) + batch.rules.players * batch.rules.pass_count)
    for move in range(moves.max()):
        batch.step(player.act(batch, moves > move), moves > move)
    return batch.take(batch.rows)


def batch_agent_decisions(spec: str, games: int = GAMES) -> Work:
    player, batch = BatchAgent(spec, 0), positions().take(slice(games))
    return lambda: len(player.act(batch))


def valued_decisions(leaf: Any) -> Work:
    batch = positions().take(slice(0, 64, 3))
    return lambda: len(action_values(batch, leaf=leaf).values)


def internal_decisions(spec: str) -> Work:
    agent, batch = load_player(spec, 0), positions()
    return lambda: len(agent.act_at(batch, batch.rows))


def batch_agent_play_outs(spec: str) -> Work:
    """The fork is timed too, here and below, since a search needs one for each play-out."""
    player, batch, games = BatchAgent(spec, 0), positions(), np.arange(GAMES)
    return lambda: len(player.play_out(batch.take(games)))


def internal_play_outs(spec: str) -> Work:
    player, batch = load_player(spec, 0), positions()

    def play_out() -> int:
        player.play_on(batch.take(batch.rows), batch.rows)
        return GAMES

    return play_out


def view_decisions(spec: str) -> Work:
    """One call for each position. An agent keeps nothing of a view, so these cost what new ones do."""
    act, batch = load(spec, 0).act, positions()
    views = list(map(batch.view, range(GAMES)))
    return lambda: len(list(map(act, views)))


def made_views() -> Work:
    batch = positions()
    return lambda: len(list(map(batch.view, range(GAMES))))


def generated_decisions(spec: str, observation: Observation) -> Work:
    seeds = itertools.count()
    return lambda: len(generate(spec, GENERATED, observation, seed=next(seeds)).action)
