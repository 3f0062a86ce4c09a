"""Playing choices out, in deals that fit what a seat knows. Nothing but a view comes in."""

import dataclasses

import numpy as np

from hearts_agents.evaluation.stats.intervals import Bounds, mean_and_ci95
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.runtime import interrupts
from hearts_agents.runtime.importing import Classes
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.search.looking_ahead import sampled_deals
from hearts_agents.search.winning import win_chances
from hearts_agents.seating.loading import load_player
from hearts_env import BatchEnv, HeartsError, Rules, View
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.kernels.rules.table import NOBODY
from hearts_env.rewards import margins

SCRIPT_SPEED = 8  # A scripted policy gets so many times the deals that a network does, in about the same time.


def load_policy(spec: AgentSpec | None, rules: Rules, network: Classes = None) -> Player:
    """Who plays every seat in the play-outs."""
    spec = "expert" if spec is None else spec
    policy = load_player(spec, 0, network)
    policy.name = spec_name(spec)
    if policy.has_memory:
        raise HeartsError(f"analysis cannot use {policy.name}: it has reset(), and play-outs start mid-hand")
    policy.check_rules(rules)
    return policy


def speed_of(policy: Player) -> int:
    return SCRIPT_SPEED if isinstance(policy, ScriptedAgent) else 1


@dataclasses.dataclass(frozen=True)
class PlayOuts:
    """Each of some actions, played to the end of the hand in the same deals. The arrays are `[deals, actions]`."""

    batch: BatchEnv
    seat: int
    actions: int
    luck: int

    @property
    def margins(self) -> np.ndarray:
        return self._margin(self.batch.scores())

    @property
    def queen_margins(self) -> np.ndarray:
        """The part of each margin that Q♠ made, where no moon outweighed it."""
        rules = self.batch.rules
        taken = self.batch.taken(QUEEN_OF_SPADES)
        pooled = taken[:, [rules.team_of(seat) for seat in range(rules.players)]].sum(axis=2)
        return self._margin(pooled * rules.points[QUEEN_OF_SPADES]) * (self.shooters == NOBODY)

    @property
    def shooters(self) -> np.ndarray:
        """The first seat of the team that shot the moon, if any did."""
        rules, shooters = self.batch.rules, self.batch.shooters().reshape(-1, self.actions)
        first_seats = np.array([rules.team_of(seat)[0] for seat in range(rules.players)])
        return np.where(shooters == NOBODY, NOBODY, first_seats[shooters])

    @property
    def win_chances(self) -> np.ndarray:
        """Of the seat's team, whose members each have a share of the win."""
        return win_chances(self.batch, self.actions, self.seat, "expert", self.luck)

    def _margin(self, points: np.ndarray) -> np.ndarray:
        return margins(points.astype(float), self.batch.rules)[:, self.seat].reshape(-1, self.actions)


def play_out(view: View, actions: np.ndarray, deals: int, policy: Player, rng: np.random.Generator) -> PlayOuts:
    interrupts.check()
    seed = int(rng.integers(2**63))
    worlds = sampled_deals(view, deals, policy, seed)
    forks = worlds.take(worlds.rows.repeat(len(actions)))
    forks.move(np.tile(actions, deals))
    policy.play_on(forks, forks.playing())
    return PlayOuts(forks, view.seat, len(actions), seed)


def estimate(samples: np.ndarray, bounds: Bounds) -> tuple[float, float]:
    """The mean over two or more deals, and the half-width of its 95% interval."""
    mean, ci95 = mean_and_ci95(samples, bounds)
    return mean, ci95 or 0.0
