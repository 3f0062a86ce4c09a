"""Playing one hand at each of many tables, and keeping the learner's decisions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural.choices import Choices
from hearts_agents.neural.network import LogitsFn, Network
from hearts_agents.seating.lineup import CALLER, Lineup
from hearts_agents.training.rollout.acted import Acted
from hearts_agents.training.rollout.batch import Rollout
from hearts_agents.training.rollout.hands import Hands
from hearts_agents.training.rollout.kernels import NONE, estimate_advantages
from hearts_agents.training.rollout.league import League
from hearts_agents.training.rollout.memories import Memories
from hearts_agents.training.rollout.positions import Context, Turns
from hearts_agents.training.rollout.rewards import RewardFn, rewards_of
from hearts_agents.training.rollout.totals import drawn_totals
from hearts_env import HeartsError, seat_transitions
from hearts_env.cards import ACTIONS
from hearts_env.kernels.rules.moves import OPENING, UNSET
from hearts_env.kernels.rules.table import NOBODY, RUNNING
from hearts_env.tables import Reward, Tables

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
        hands, players = Hands.blank(self.context.variant, len(games)), self.rules.players
        acted = Acted(self.context, hands.actions.shape, with_values)
        rollout = Rollout(self.context, hands, acted, self.workers)
        if not len(games):
            return Collected(rollout, 0, np.zeros((len(self.league.snapshots), 2)))
        tables = self._deal(games, rng)
        opponents, drawn = self.league.draw_opponents(rng)
        if self.memories:
            opponents = [self.memories.players.get(index, each) for index, each in enumerate(opponents)]
        lineup = Lineup(tables, opponents, int(rng.integers(2**31)), caller_skips_forced=True)
        lineup.seat(tables.rows, seating_of(games))
        rng.random(dtype=np.float32, out=hands.draws)

        rows = tables.rows
        frozen: dict[Network, LogitsFn] = {}
        while len(rows):
            # One move at a time for the learner and its opponents alike, which keeps their batches large.
            mine, theirs = lineup.advance_once(rows)
            self._move_learner(tables, mine, hands, acted, frozen)
            rows = np.concatenate([mine, theirs])

        hands.note_play(tables)
        self._credit(hands, int(rng.integers(2**63)))
        self._move_on(games, tables)
        if self.memories:
            self.memories.add(hands, lineup.seating, games[:, HANDS_PLAYED] > 0)
        shooters = tables.data["shooter"]
        moons = int(((shooters != NOBODY) & (lineup.seating[tables.rows, shooters] == CALLER)).sum())
        return Collected(
            rollout, moons, self.league.head_to_head(drawn, lineup.seating, tables.data["scores"][:, :players])
        )

    @torch.no_grad()
    def _move_learner(
        self, tables: Tables, rows: np.ndarray, hands: Hands, acted: Acted, frozen: dict[Network, LogitsFn]
    ) -> None:
        choices = Choices.at(tables, rows, self.context.network)
        real, logits = choices.counts > 1, np.zeros((len(rows), ACTIONS), np.float32)
        asked = rows[real]
        at = asked, tables.data["pick_count"][asked] + tables.data["play_count"][asked]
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
        tables.step(rows, picks.actions)

    def _credit(self, hands: Hands, luck: int) -> None:
        seats, rewards = rewards_of(self.context.variant, hands, self.reward, luck)
        if self.reward == "win" and (weight := self.context.config.margin_weight):
            rewards += weight * rewards_of(self.context.variant, hands, "margin", luck)[1]
        deciding, done = np.where(hands.choices == NONE, NONE, seats), np.zeros(seats.T.shape, bool)
        moves = seat_transitions(deciding.T, rewards.swapaxes(0, 1), done)
        hands.rewards[:], hands.next_moves[:] = moves.reward.T, moves.next_step.T
        rows = seats.shape[1] * np.arange(len(seats))[:, None] + hands.next_moves
        following, no_values = np.where(hands.next_moves == NONE, NONE, rows).ravel(), np.zeros(seats.size, np.float32)
        gamma = self.context.config.gamma
        estimate_advantages(hands.rewards.ravel(), following, no_values, gamma, 1.0, hands.returns.ravel())

    def _deal(self, games: np.ndarray, rng: np.random.Generator) -> Tables:
        players, fresh = self.rules.players, games[:, HANDS_PLAYED] == 0
        games[fresh] = 0
        games[fresh, TOTALS + players :] = self.league.draw_seating(rng, int(fresh.sum()), self.rules)
        config = self.context.config
        if config.episode == "game" and (config.endgame_share or config.random_rules):
            late = rng.random(len(games)) < config.endgame_share
            # Games of random rules last for one hand, so each of them starts somewhere along the way.
            if (begun := fresh & (late | bool(config.random_rules))).any():
                games[begun, TOTALS : TOTALS + players] = drawn_totals(self.rules, late[begun], rng)
        openings = np.zeros(len(games), OPENING)
        openings["deck"] = UNSET
        openings["dealer"] = np.where(fresh, UNSET, games[:, DEALER])
        openings["pass_index"] = np.where(fresh, UNSET, games[:, PASS_INDEX])
        openings["totals"][:, :players] = games[:, TOTALS : TOTALS + players]
        tables = Tables(len(games), *self.context.variant)
        tables.seed(rng.bit_generator.random_raw((len(games), 2)))
        tables.start(tables.rows, openings)
        tables.data["hands_played"] = games[:, HANDS_PLAYED]
        return tables

    def _move_on(self, games: np.ndarray, tables: Tables) -> None:
        players, data = self.rules.players, tables.data
        games[:, HANDS_PLAYED] = data["hands_played"] * (data["outcome"] == RUNNING)
        games[:, DEALER] = (data["dealer"] + 1) % players
        games[:, PASS_INDEX] = (data["pass_index"] + 1) % len(self.rules.pass_offsets)
        games[:, TOTALS : TOTALS + players] = data["totals"][:, :players]
