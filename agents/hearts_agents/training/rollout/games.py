"""The games at a rank's tables, between two hands."""

from typing import NamedTuple, Self

import numpy as np

from hearts_agents.neural.memory import Memory
from hearts_agents.neural.network import Network
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.seating.lineup import CALLER
from hearts_agents.training.rollout.hands import Hands, Variant
from hearts_agents.training.rollout.league import League
from hearts_env import BatchEnv, HeartsError, Rules

HANDS_PLAYED, DEALER, PASS_INDEX, TOTALS = range(4)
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


class Games(NamedTuple):
    games: np.ndarray  # A row of ints for each: those three, then the totals, then the seating.
    memories: np.ndarray  # [games, players, size]: each seat's, where recurrent networks play whole games.

    @classmethod
    def new(cls, count: int, players: int, memory_size: int = 0) -> Self:
        return cls(
            np.zeros((count, TOTALS + 2 * players), np.int64), np.zeros((count, players, memory_size), np.float32)
        )

    @property
    def size(self) -> int:
        return len(self.games)

    @property
    def totals(self) -> np.ndarray:
        return self.games[:, TOTALS : TOTALS + self.memories.shape[1]]

    @property
    def seating(self) -> np.ndarray:
        return self.games[:, TOTALS + self.memories.shape[1] :]

    @property
    def going_on(self) -> np.ndarray:
        return self.games[:, HANDS_PLAYED] > 0

    def part(self, rows: slice) -> Self:
        return type(self)(self.games[rows], self.memories[rows])

    def check(self, league: League) -> None:
        """For games read from a file, on their way to the kernels."""
        rules, seats = league.rules, league.rules.players
        agents = league.snapshot_index + bool(league.snapshots)
        least = [0, 0, 0, *[-(2**40)] * seats, *[CALLER] * seats]
        beyond = [rules.max_hands, seats, len(rules.pass_offsets), *[2**40] * seats, *[agents] * seats]
        if ((self.games < least) | (self.games >= beyond)).any():
            raise HeartsError("its games in progress are impossible")

    def deal(self, variant: Variant, league: League, rng: np.random.Generator) -> BatchEnv:
        """The next hand of each. Where a game has ended, a new one is seated."""
        games, config, fresh = self.games, league.config, ~self.going_on
        games[fresh], self.memories[fresh] = 0, np.nan
        self.seating[fresh] = league.draw_seating(rng, int(fresh.sum()), variant.rules)
        if config.episode == "game" and (config.endgame_share or config.random_rules):
            late = rng.random(len(games)) < config.endgame_share
            # Games of random rules last for one hand, so each of them starts somewhere along the way.
            if (begun := fresh & (late | bool(config.random_rules))).any():
                self.totals[begun] = drawn_totals(variant.rules, late[begun], rng)
        dealt = variant.new_games(len(games), rng).transcripts()
        dealt.dealers[~fresh], dealt.pass_indices[~fresh] = games[~fresh, DEALER], games[~fresh, PASS_INDEX]
        dealt.hands_played[:], dealt.totals[:] = games[:, HANDS_PLAYED], self.totals
        return variant.replay(dealt, seed=int(rng.integers(2**63)))

    def memory_of(self, network: Network, env: BatchEnv) -> Memory:
        """A snapshot takes over the memory of the one that had its seat, as the learner does from its old weights."""
        return Memory(network, env, self.memories[..., : network.memory_size] if self.memories.size else None)

    def move_on(self, finished: BatchEnv, played: Hands) -> None:
        rules = finished.rules
        self.games[:, HANDS_PLAYED] = finished.hands_played() * ~finished.done()
        self.games[:, DEALER] = (played.dealers + 1) % rules.players
        self.games[:, PASS_INDEX] = (played.pass_indices + 1) % len(rules.pass_offsets)
        self.totals[:] = finished.totals()
