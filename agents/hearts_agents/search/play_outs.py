"""The one way to look ahead: sample deals that fit what a seat knows, make each choice in them, and value what follows.

Everything is for many games at once, and a game's results depend on its seed and its seat's knowledge alone.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.runtime import interrupts
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.search.winning import win_chances
from hearts_env import BatchEnv, HeartsError
from hearts_env.cards import ACTIONS
from hearts_env.kernels.rules.table import MAX_CARDS
from hearts_env.rewards import margins

# From games in which the seats have just made their choices, to `[games, columns]`. The first is the seat's margin.
Leaf: TypeAlias = Callable[[BatchEnv, np.ndarray], np.ndarray]
MOST_FORKS = 4096  # At a time.
LEAST_BELIEF = 1e-4  # So that a belief that is sure and wrong rules out no deal.
SLIPS = np.array([[0.05], [1.0]])  # Shares of random plays: a seat is much like the policy, or else a stranger.


def for_play_outs(policy: Player, user: str, name: str) -> Player:
    if (policy := policy.for_play_outs()).has_memory:
        raise HeartsError(f"{user} cannot use {name}: it has reset(), and play-outs start mid-hand")
    return policy


def choices_at(batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
    """`[rows, 54]` booleans: the legal actions, with the highest of equal cards standing for them all."""
    return batch.action_groups(rows) == np.arange(ACTIONS)


def shared_out(by_choice: np.ndarray, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
    """`[rows, 54]`: each legal action with its choice's number, and the others with NaN."""
    groups = batch.action_groups(rows)
    return np.where(groups < 0, np.nan, np.take_along_axis(by_choice, groups.astype(np.int64), axis=1))


def in_the_pass(batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
    return batch.move_counts(rows) < batch.transcripts(rows).picks(batch.rules)


def share_played(batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
    """Of the cards; negative in the pass."""
    rules = batch.rules
    return (batch.move_counts(rows) - batch.transcripts(rows).picks(rules)) / (rules.players * rules.hand_size)


def beliefs_at(batch: BatchEnv, rows: np.ndarray, policy: Player) -> np.ndarray | None:
    if (beliefs := policy.beliefs_at(batch, rows, batch.turns(rows))) is not None:
        beliefs[in_the_pass(batch, rows)] = 1
        return np.maximum(beliefs, LEAST_BELIEF)
    return None


def sample_deals(
    batch: BatchEnv, rows: np.ndarray, deals: int, policy: Player, beliefs: np.ndarray | None, seeds: Sequence[int]
) -> BatchEnv:
    """So many for each game in turn. In the pass, the seats that have picked did so as the policy would."""
    worlds, passing = batch.determinize(deals, rows, beliefs, seeds), in_the_pass(batch, rows).repeat(deals)
    if not passing.any():
        return worlds
    played, seats, moves = worlds.transcripts(), worlds.turns(), worlds.move_counts()
    again = BatchEnv.replay(played, batch.rules, batch.episode, seed=0, moves=moves * ~passing)
    again.seed_players(worlds.player_streams())
    for move in range(moves[passing].max()):
        behind = np.flatnonzero(passing & (moves > move))
        actions, others = played.actions[behind, move], again.turns(behind) != seats[behind]
        actions[others] = policy.act_at(again, behind[others])
        again.move(actions, behind)
    return again


def log_likelihoods(worlds: BatchEnv, rows: np.ndarray, policy: Player) -> np.ndarray:
    """Of the other seats' plays so far, in each of these deals."""
    played, seats, moves = worlds.transcripts(rows), worlds.turns(rows), worlds.move_counts(rows)
    skipped = worlds.rules.players * (worlds.rules.hand_size // 10)  # The first trick of a long hand shows little.
    at = np.minimum(played.picks(worlds.rules) + skipped, moves)
    again = BatchEnv.replay(played, worlds.rules, worlds.episode, seed=0, moves=at)
    fits = np.zeros((len(SLIPS), len(rows), worlds.rules.players))
    while len(behind := np.flatnonzero(at < moves)):
        interrupts.check()
        cards, turns = played.actions[behind, at[behind]], again.turns(behind)
        options = np.einsum("ga->g", again.action_masks(behind).view(np.int8))  # Far quicker than `sum`.
        free = np.flatnonzero((turns != seats[behind]) & (options > 1))
        chances = policy.probabilities_at(again, behind[free])[np.arange(len(free)), cards[free]]
        fits[:, behind[free], turns[free]] += np.log((1 - SLIPS) * chances + SLIPS / options[free])
        again.move(cards, behind)
        at[behind] += 1
    return np.logaddexp(*fits).sum(axis=1)


def outcomes(worlds: BatchEnv, wanted: np.ndarray, leaf: Leaf) -> np.ndarray:
    """`[columns, worlds, 54]`: what the leaf makes of each wanted action in each deal, and zero for the others."""
    (places, actions), found = wanted.nonzero(), []
    for part in (slice(first, first + MOST_FORKS) for first in range(0, len(places), MOST_FORKS)):
        interrupts.check()
        forks = worlds.take(places[part].copy())
        seats = forks.turns()
        forks.move(actions[part].copy())
        found.append(leaf(forks, seats))
    out = np.zeros((found[0].shape[1], *wanted.shape), np.float32)
    out[:, places, actions] = np.concatenate(found).T
    return out


def played_out(policy: Player) -> Leaf:
    """The policy plays every seat to the end of the hand. In a whole game, a second column is the chance of winning."""

    def leaf(forks: BatchEnv, seats: np.ndarray) -> np.ndarray:
        seeds = forks.player_streams()  # Each deal has later hands of its own, so an interval covers their luck too.
        policy.play_on(forks, forks.playing())
        columns = [margins(forks.scores(), forks.rules)[forks.rows, seats]]
        if forks.episode == "game":
            columns += [win_chances(forks, seats, seeds, isinstance(policy, ScriptedAgent) or not policy.thread_safe)]
        return np.column_stack(columns)

    return leaf


def by_critic(policy: Player, choices: int = 1, until: float = 1.0) -> Leaf:
    """The policy plays on until the seat has had a real choice so many times, and its critic values the last.

    A game that is beyond the share `until` of its cards is played out instead.
    """

    def leaf(forks: BatchEnv, seats: np.ndarray) -> np.ndarray:
        rows, left = forks.playing(), np.where(share_played(forks, forks.rows) > until, MAX_CARDS, choices)
        while len(rows):
            interrupts.check()
            own = rows[forks.turns(rows) == seats[rows]]
            left[own] -= np.count_nonzero(choices_at(forks, own), axis=1) > 1
            rows = rows[left[rows] > 0]
            forks.move(policy.act_at(forks, rows), rows)
            rows = forks.playing(rows)
        values = margins(forks.scores(), forks.rules)[forks.rows, seats]
        values[left == 0] = policy.values_at(forks, np.flatnonzero(left == 0))
        return values[:, None]

    return leaf
