"""Decisions of an agent playing itself, as arrays for imitation and offline RL."""

from collections import deque

import numpy as np

from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.batch_agent import BatchAgent
from hearts_env import BatchEnv, HeartsError, Rules, seat_transitions
from hearts_env.cards import ACTIONS
from hearts_env.errors import one_of, whole_number
from hearts_env.inputs.openings import streams
from hearts_env.kernels.rules.scoring import REWARDS
from hearts_env.knowledge import EPISODES
from hearts_env.layout import Observation, observation_layout
from hearts_env.records import Decisions
from hearts_env.rewards import Reward
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.view import Episode

ROUND_DECISIONS = 2**15  # About so many are played at a time, and held again until they are in their places.


def generate(
    agent: AgentSpec,
    decisions: int,
    observation: Observation = "summary",
    reward: Reward = "margin",
    *,
    rules: RulesSpec | None = None,
    episode: Episode = "hand",
    seed: int | None = None,
    network: Classes = None,
) -> Decisions:
    """Exactly so many decisions, as `load_decisions` gives them, with the agent in every seat and each deal a new one.

    The last game gives its last rows, since those are the ones that are paid. `rules` are by default those that the
    agent was trained on, or `standard`.
    """
    decisions = whole_number("decisions", decisions, 1, 10**10)
    player, seeds = BatchAgent(agent, seed, network=network), np.random.default_rng(streams(seed, 1)[0])
    rules = as_rules((getattr(player.agent, "rules", None) or "standard") if rules is None else rules)
    data, filled, games = _blank(decisions, rules, observation), 0, 0
    length = rules.players * (rules.hand_size + rules.pass_count)
    paid_by_the_hand = one_of("reward", reward, REWARDS) != "win"
    if one_of("episode", episode, EPISODES) == "game":
        length *= min(rules.max_hands, 1 + rules.players * rules.target_score // max(rules.moon_points, 1))
    while filled < decisions:
        count = -(-min(decisions - filled, ROUND_DECISIONS) // length)
        batch = BatchEnv(count, rules, episode, reward, observation, int(seeds.integers(2**63)), restart=False)
        # A game that is longer than the whole job is not worth finishing.
        part = _play(player, batch, decisions - filled, may_break_off=paid_by_the_hand and not filled)
        part.game[:] += games
        for whole, column in zip(data, part, strict=True):
            whole[filled : filled + len(column)] = column
        filled, games = filled + len(part.game), games + count
    return data


def _blank(decisions: int, rules: Rules, observation: Observation) -> Decisions:
    layout = observation_layout(rules, observation)
    try:
        seen = np.empty((decisions, layout.size), layout.dtype), np.empty((decisions, ACTIONS), np.int8)
    except MemoryError:
        size = decisions * layout.size * layout.dtype.itemsize / 2**30
        raise HeartsError(f'{decisions:,} decisions need {size:,.0f} GiB; ask for fewer, or for "compact"') from None
    return Decisions(*seen, *(np.empty(decisions, kind) for kind in (int, int, np.float32, bool, bool, int)))


def _play(player: BatchAgent, batch: BatchEnv, wanted: int, may_break_off: bool) -> Decisions:
    """At most so many rows. A batch of one game may be broken off once it has them, at the end of a hand."""
    alone = batch.games == 1
    step, rows = batch.reset(), deque[tuple[np.ndarray, ...]](maxlen=wanted if alone else None)
    while not step.done.all():
        actions = player.act(batch)
        before = step.observation, step.action_mask, actions, np.where(step.done, -1, step.seat)
        step = batch.step(actions)
        rows.append((*before, step.rewards, step.done))
        if may_break_off and alone and len(rows) == wanted and len(batch.finished_hands().games):
            break
    observations, masks, actions, seats, rewards, done = map(np.stack, zip(*rows, strict=True))
    moves = seat_transitions(seats, rewards, done)
    games, steps = _first_games(seats.T >= 0, wanted)
    last = moves.next_step < 0
    columns = observations, masks, actions, seats, moves.reward, last, moves.terminal & ~step.truncated
    return Decisions._make([*(column[steps, games] for column in columns), games])


def _first_games(played: np.ndarray, wanted: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of at most so many of `[games, steps]`, game by game. One that does not fit loses its beginning."""
    games, steps = np.nonzero(played)
    if len(games) > wanted:
        last = games[wanted - 1]
        start, stop = np.searchsorted(games, [last, last + 1])
        kept = np.r_[:start, start + stop - wanted : stop]
        games, steps = games[kept], steps[kept]
    return games, steps
