"""Playing one hand at each of many tables, and keeping the learner's decisions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural.choices import Choices
from hearts_agents.neural.network import LogitsFn, Network
from hearts_agents.seating.lineup import CALLER, Lineup
from hearts_agents.training.rollout.batch import Rollout
from hearts_agents.training.rollout.games import Games
from hearts_agents.training.rollout.hands import NONE, Hands
from hearts_agents.training.rollout.league import League
from hearts_agents.training.rollout.memories import Memories, replay_turns
from hearts_agents.training.rollout.opponents import recurrent
from hearts_agents.training.rollout.positions import Acted, Context, Turns
from hearts_agents.training.rollout.rewards import RewardFn, rewards_of
from hearts_env import BatchEnv, seat_transitions
from hearts_env.cards import ACTIONS
from hearts_env.credit import gae
from hearts_env.history import Transcripts
from hearts_env.rewards import Reward


class Collected(NamedTuple):
    rollout: Rollout
    moons: int  # Shot by the learner.
    results: np.ndarray  # For `League.update`.


class RolloutCollector:
    """Runs one worker's tables. `act` and `start_hands` are as an algorithm's."""

    def __init__(
        self,
        context: Context,
        league: League,
        reward: Reward | RewardFn,
        act: Callable[[Turns], Tensor],
        start_hands: Callable[[BatchEnv], Transcripts] | None = None,
        workers: int = 1,
        memories: Memories | None = None,
    ) -> None:
        self.context, self.league, self.reward, self.workers = context, league, reward, workers
        self.act, self.start_hands, self.memories = act, start_hands, memories

    def collect(self, games: Games, rng: np.random.Generator, with_values: bool) -> Collected:
        """Play the next hand of each game, and move `games` on in place."""
        variant, network = self.context.variant, self.context.network
        hands = Hands.blank(variant, games.size)
        acted = Acted(self.context, hands.actions.shape, with_values)
        if not games.size:
            return Collected(Rollout(self.context, hands, acted, self.workers), 0, self.league.no_results())
        env, opening = self._opened(games.deal(variant, self.league, rng), rng)
        hands = hands._replace(memories=games.memories[..., : network.memory_size].copy())
        opponents, drawn = self.league.draw_opponents(rng)
        if self.memories:
            opponents = [self.memories.players.get(index, each) for index, each in enumerate(opponents)]
        lineup = Lineup(env, opponents, int(rng.integers(2**31)), caller_skips_forced=True)
        lineup.seat(env.rows, games.seating)
        rng.random(dtype=np.float32, out=hands.draws)

        frozen: dict[Network, LogitsFn] = {network: games.memory_of(network, env).rate} if network.memory_size else {}
        for player in filter(None, map(recurrent, lineup.players)):
            player.memory = games.memory_of(player.network, env)
        replay_turns(env, env.rows, opening, lineup.seating, dict(enumerate(lineup.players)))
        rows = env.playing()
        while len(rows):
            # One move at a time for the learner and its opponents alike, which keeps their batches large.
            mine, theirs = lineup.advance_once(rows)
            self._move_learner(env, mine, hands, acted, frozen)
            rows = np.concatenate([mine, theirs])

        for column, played in zip(hands.transcripts, env.transcripts(), strict=True):
            column[:] = played
        hands = hands if acted.stored is None else hands._replace(stored=acted.stored)
        self._credit(hands, int(rng.integers(2**63)))
        games.move_on(env, hands)
        if self.memories:
            self.memories.add(hands, lineup.seating, games.going_on)
        shooters = env.shooters()
        moons = int(((shooters >= 0) & (lineup.seating[env.rows, shooters] == CALLER)).sum())
        results = self.league.results(drawn, lineup.seating, env.scores(), variant.rules)
        return Collected(Rollout(self.context, hands, acted, self.workers), moons, results)

    def _opened(self, dealt: BatchEnv, rng: np.random.Generator) -> tuple[BatchEnv, np.ndarray]:
        """The deals that the algorithm has chosen, and the moves that they open with."""
        if not self.start_hands:
            return dealt, np.zeros((dealt.games, 0), np.int8)
        kind = self.context.network.layout.observation
        chosen = self.start_hands(dealt.take(dealt.rows, observation=kind))
        chosen.hands_played[:] = played = dealt.hands_played()  # A game that has begun goes on, or it might never end.
        chosen.totals[played > 0] = dealt.totals(played > 0)
        return self.context.variant.replay(chosen, seed=int(rng.integers(2**63)), moves=0), chosen.actions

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
            turns = Turns(self.context, among, hands, frozen, with_values := acted.values is not None)
            acted.hold_inputs(turns, at)
            answer = self.act(turns)
            acted.keep_stored(turns, at)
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
