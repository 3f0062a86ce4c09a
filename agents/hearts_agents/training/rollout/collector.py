"""Playing one hand at each of many tables, and keeping the learner's decisions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural.choices import Choices
from hearts_agents.neural.network import LogitsFn, Network
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.seating.lineup import CALLER, Lineup
from hearts_agents.training.rollout.batch import Rollout
from hearts_agents.training.rollout.hands import NONE, Hands, Variant
from hearts_agents.training.rollout.league import League
from hearts_agents.training.rollout.memories import Memories
from hearts_agents.training.rollout.positions import Acted, Context, Turns
from hearts_agents.training.rollout.rewards import RewardFn, rewards_of
from hearts_env import BatchEnv, HeartsError, Rules, seat_transitions
from hearts_env.cards import ACTIONS
from hearts_env.credit import gae
from hearts_env.rewards import Reward

ENDGAME = 0.6  # Of the target score: from here on the totals often change the right card.
MOST_HANDS = 60


def drawn_totals(rules: Rules, late: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of `late`, the totals before a random hand of a scripted game: where it is true, one near the end."""
    env, player = Variant(rules, "game").new_games(len(late), rng), ScriptedAgent("heuristic")
    rows, drawn, fitting = env.rows, env.totals(), np.zeros(len(late), int)
    for _ in range(MOST_HANDS):
        fits = ~late[rows] | (env.totals(rows).max(axis=1) >= ENDGAME * rules.target_score)
        fitting[rows] += fits
        # Reservoir sampling. Until a hand fits, the latest stands in for one.
        taken = rows[rng.random(len(rows)) * fitting[rows] < np.where(fitting[rows], fits, 1)]
        drawn[taken] = env.totals(taken)
        player.play_on(env, rows)
        env.deal(rows)
        if not len(rows := env.playing(rows)):
            break
    return drawn


# A game between two hands is one row of ints: these three, then the totals, then the seating.
HANDS_PLAYED, DEALER, PASS_INDEX, TOTALS = range(4)


def no_games(count: int, players: int) -> np.ndarray:
    return np.zeros((count, TOTALS + 2 * players), np.int64)


def seating_of(games: np.ndarray) -> np.ndarray:
    return games[:, (TOTALS + games.shape[1]) // 2 :]


def check_games(games: np.ndarray, league: League) -> None:
    """For games read from a file, on their way to the kernels."""
    rules, seats = league.rules, league.rules.players
    agents = league.snapshot_index + bool(league.snapshots)
    least = [0, 0, 0, *[-(2**40)] * seats, *[CALLER] * seats]
    beyond = [rules.max_hands, seats, len(rules.pass_offsets), *[2**40] * seats, *[agents] * seats]
    if ((games < least) | (games >= beyond)).any():
        raise HeartsError("its games in progress are impossible")


class Collected(NamedTuple):
    rollout: Rollout
    moons: int  # Shot by the learner.
    head_to_head: np.ndarray  # For `League.update`.


class RolloutCollector:
    """Runs one worker's tables. `act` gives the `[N, 54]` logits from which the learner draws its moves."""

    def __init__(
        self,
        context: Context,
        league: League,
        reward: Reward | RewardFn,
        act: Callable[[Turns], Tensor],
        workers: int,
        memories: Memories | None = None,
    ) -> None:
        self.context, self.league, self.reward, self.act, self.workers = context, league, reward, act, workers
        self.rules, self.memories = context.variant.rules, memories

    def collect(self, games: np.ndarray, rng: np.random.Generator, with_values: bool) -> Collected:
        """Play the next hand of each game, and move `games` on in place."""
        hands = Hands.blank(self.context.variant, len(games))
        acted = Acted(self.context, hands.actions.shape, with_values)
        rollout = Rollout(self.context, hands, acted, self.workers)
        if not len(games):
            return Collected(rollout, 0, np.zeros((len(self.league.snapshots), 2)))
        env = self._deal(games, rng)
        opponents, drawn = self.league.draw_opponents(rng)
        if self.memories:
            opponents = [self.memories.players.get(index, each) for index, each in enumerate(opponents)]
        lineup = Lineup(env, opponents, int(rng.integers(2**31)), caller_skips_forced=True)
        lineup.seat(env.rows, seating_of(games))
        rng.random(dtype=np.float32, out=hands.draws)

        rows = env.rows
        frozen: dict[Network, LogitsFn] = {}
        while len(rows):
            # One move at a time for the learner and its opponents alike, which keeps their batches large.
            mine, theirs = lineup.advance_once(rows)
            self._move_learner(env, mine, hands, acted, frozen)
            rows = np.concatenate([mine, theirs])

        for column, played in zip(hands.transcripts, env.transcripts(), strict=True):
            column[:] = played
        self._credit(hands, int(rng.integers(2**63)))
        self._move_on(games, env, hands)
        if self.memories:
            self.memories.add(hands, lineup.seating, games[:, HANDS_PLAYED] > 0)
        shooters = env.shooters()
        moons = int(((shooters >= 0) & (lineup.seating[env.rows, shooters] == CALLER)).sum())
        return Collected(rollout, moons, self.league.head_to_head(drawn, lineup.seating, env.scores()))

    @torch.no_grad()
    def _move_learner(
        self, env: BatchEnv, rows: np.ndarray, hands: Hands, acted: Acted, frozen: dict[Network, LogitsFn]
    ) -> None:
        choices = Choices.at(env, rows, self.context.network)
        real, logits = choices.counts > 1, np.zeros((len(rows), ACTIONS), np.float32)
        asked = rows[real]
        at = asked, env.move_counts(asked)
        if len(asked):
            among = choices.among(real)
            turns = Turns(self.context, among, hands.draws, frozen, with_values := acted.values is not None)
            acted.hold_inputs(turns, at)
            answer = self.act(turns)
            if with_values:  # Together, because each read from a GPU waits for it.
                answer = torch.column_stack([answer, turns.values.to(answer.device)])
            both = answer.float().cpu().numpy()
            logits[real] = masked = among.masked(np.ascontiguousarray(both[:, :ACTIONS]))
            acted.note(at, masked, both[:, ACTIONS:])
        picks = choices.drawn(logits)
        hands.choices[at], hands.log_probabilities[at] = picks.choices[real], picks.log_probabilities[real]
        env.move(picks.actions, rows)

    def _credit(self, hands: Hands, seed: int) -> None:
        seats, rewards = rewards_of(self.context.variant, hands, self.reward, seed)
        if self.reward == "win" and (weight := self.context.config.margin_weight):
            rewards += weight * rewards_of(self.context.variant, hands, "margin", seed)[1]
        deciding, done = np.where(hands.choices == NONE, NONE, seats), np.zeros(seats.T.shape, bool)
        moves = seat_transitions(deciding.T, rewards.swapaxes(0, 1), done)
        hands.rewards[:], hands.next_moves[:] = moves.reward.T, moves.next_step.T
        rows = seats.shape[1] * np.arange(len(seats))[:, None] + hands.next_moves
        following, no_values = np.where(hands.next_moves == NONE, NONE, rows), np.zeros_like(hands.rewards)
        hands.returns[:] = gae(hands.rewards, following, no_values, self.context.config.gamma, 1)

    def _deal(self, games: np.ndarray, rng: np.random.Generator) -> BatchEnv:
        players, fresh = self.rules.players, games[:, HANDS_PLAYED] == 0
        games[fresh] = 0
        games[fresh, TOTALS + players :] = self.league.draw_seating(rng, int(fresh.sum()), self.rules)
        config = self.context.config
        if config.episode == "game" and (config.endgame_share or config.random_rules):
            late = rng.random(len(games)) < config.endgame_share
            # Games of random rules last for one hand, so each of them starts somewhere along the way.
            if (begun := fresh & (late | bool(config.random_rules))).any():
                games[begun, TOTALS : TOTALS + players] = drawn_totals(self.rules, late[begun], rng)
        dealt = self.context.variant.new_games(len(games), rng).transcripts()
        dealt.dealers[~fresh], dealt.pass_indices[~fresh] = games[~fresh, DEALER], games[~fresh, PASS_INDEX]
        dealt.hands_played[:], dealt.totals[:] = games[:, HANDS_PLAYED], games[:, TOTALS : TOTALS + players]
        return self.context.variant.replay(dealt, seed=int(rng.integers(2**63)))

    def _move_on(self, games: np.ndarray, env: BatchEnv, hands: Hands) -> None:
        games[:, HANDS_PLAYED] = env.hands_played() * ~env.done()
        games[:, DEALER] = (hands.dealers + 1) % self.rules.players
        games[:, PASS_INDEX] = (hands.pass_indices + 1) % len(self.rules.pass_offsets)
        games[:, TOTALS : TOTALS + self.rules.players] = env.totals()
