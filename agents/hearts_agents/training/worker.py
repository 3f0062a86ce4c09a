"""One core's share of the playing and the learning.

Each worker has its own copy of the algorithm and the league, and all copies are given the same calls, as ranks are. So
a user's code needs to know of no other.
"""

import random

import numpy as np
import torch

from hearts_agents.neural.checkpoint import Header
from hearts_agents.neural.network import Network
from hearts_agents.training.algorithm import Algorithm
from hearts_agents.training.attributes import Loader, Saver
from hearts_agents.training.guarded import TOTAL, Guarded
from hearts_agents.training.replica import Gradient, Replica
from hearts_agents.training.rollout.batch import Rollout
from hearts_agents.training.rollout.collector import RolloutCollector
from hearts_agents.training.rollout.games import Games
from hearts_agents.training.rollout.hands import Hands
from hearts_agents.training.rollout.league import League
from hearts_agents.training.rollout.memories import Memories
from hearts_agents.training.rollout.positions import Context
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_agents.training.rollout.replay import ReplayBuffer
from hearts_agents.training.rollout.rewards import RewardFn
from hearts_env import HeartsError, Rules
from hearts_env.rewards import Reward

Contents = dict[str, tuple[Hands, int]]  # Of a worker's replay buffers, by name.
STATISTICS_ROWS = 1024


class Worker:
    def __init__(
        self,
        algorithm: Algorithm,
        network: Network,
        replica: Replica,
        league: League,
        reward: Reward | RewardFn,
        games: Games,
    ) -> None:
        self.algorithm, self.network, self.replica, self.league = algorithm, network, replica, league
        self.config, self.count, self.index = league.config, len(replica.gradients), 0
        self.guarded, self._saver = Guarded(algorithm), Saver(algorithm, network)
        self._context = Context.of(self.config, network)
        self.threads = self._context.threads
        self._reward, self._games = reward, games
        lasting = self.config.episode == "game" and not self.config.random_rules
        self._memories = Memories(league.named if lasting else [], self._context.variant)
        self.rollout: Rollout

    def take_place(self, index: int) -> None:
        self.index = self.replica.index = index

    def warm_up(self) -> None:
        """It leaves the algorithm alone, and takes no gradient: beside a GPU, a process that has cannot fork."""
        reward: Reward = "win" if self.config.reward == "win" else "margin"
        context = self._playing(self.league.rules)
        collector = RolloutCollector(context, self.league, reward, lambda turns: turns.logits(self.network))
        games, with_values = Games.new(1, self.league.rules.players), self.algorithm.values_in_play
        batch = collector.collect(games, np.random.default_rng(0), with_values).rollout.part(0, 1)
        batch.advantages(batch.states[:, 0])

    def play(self, hands: int, seed: list[int], progress: float) -> np.ndarray:
        """Play its share of so many hands. Return the decisions made, the moons shot, and the league's results."""
        rng = np.random.default_rng([*seed, self.index])
        _seed_global_generators(rng)
        self.algorithm.eval().progress = progress
        self.league.reweigh(self.algorithm.league_shares)
        games = self._games.part(self._own_games()).part(slice((hands + self.index) // self.count))
        config, rules = self.config, self.league.rules
        if config.random_rules:
            rules = draw_rules(rng, config.rule_changes) if rng.random() < config.random_rules else rules
            games = Games.new(games.size, rules.players)
        vars(self).pop("rollout", None)  # A GPU may have no room for two.
        context, memories = self._playing(rules), self._memories if self._memories.players else None
        hooks = self.guarded.act, self.guarded.start_hands
        collector = RolloutCollector(context, self.league, self._reward, *hooks, self.count, memories)
        self.rollout, moons, results = collector.collect(games, rng, self.algorithm.values_in_play)
        self.guarded.call("before_updates", self.rollout)
        self.guarded.train()
        return np.r_[len(self.rollout), moons, results.ravel()]

    def _own_games(self) -> slice:
        """The same in every batch, since its opponents' memories are here."""
        sizes = (self._games.size + np.arange(self.index + 1)) // self.count
        return slice(sizes[:-1].sum(), sizes.sum())

    def _playing(self, rules: Rules) -> Context:
        for module in self.algorithm.modules() if self.config.random_rules else ():
            if isinstance(module, Network):  # An algorithm may hold copies of its network.
                module.set_rules(rules)
        return self._context._replace(variant=self._context.variant._replace(rules=rules))

    def find_gradient(self, part: int, parts: int) -> Gradient:
        """With no decisions the gradient is zero, so that nobody waits in vain."""
        self.replica.catch_up()
        self.algorithm.zero_grad()
        if not len(batch := self.guarded.sample(self.rollout, part, parts)):
            return Gradient(0, self.replica.hand_in(0))
        loss, metrics = self.guarded.loss(batch)
        self.guarded.backward(loss, self.replica.parameters.values())
        return Gradient(len(batch), self.replica.hand_in(len(batch)), metrics.pop(TOTAL), metrics)

    def step(self, learning_rate: float, reached: np.ndarray, steps_here: bool) -> list[str]:
        return self.replica.step(learning_rate, reached, steps_here)

    @torch.no_grad()
    def update_statistics(self) -> None:
        """A network that learned in `eval` mode has running statistics, such as batch norm's, still to be moved."""
        self.replica.catch_up()
        if not self.network.training and next(self.network.buffers(), None) is not None and len(self.rollout) > 1:
            every = -(-len(self.rollout) // STATISTICS_ROWS)
            self.guarded.run_in_train_mode(self.rollout.part(0, 1).take(slice(None, None, every)))

    def after_updates(self, metrics: dict[str, float], seed: list[int]) -> dict[str, float]:
        self.replica.catch_up(everything=True)
        _seed_global_generators(np.random.default_rng([*seed, 0, 1]))
        self.algorithm.eval()
        return self.guarded.after_updates(metrics)

    def finish_batch(self, results: np.ndarray, header: Header) -> None:
        self.replica.catch_up(everything=True)
        self.league.reweigh(self.algorithm.league_shares)  # So that wrong ones are never saved.
        self.league.update(results, self.network, header)

    def set_shares(self, shares: dict[str, float]) -> None:
        self.algorithm.league_shares.update(shares)

    def attributes(self) -> bytes | str:
        """Or why they cannot be saved."""
        try:
            return self._saver.save()
        except HeartsError as error:
            return str(error)

    def restore_attributes(self, by_worker: list[bytes]) -> None:
        Loader(self.algorithm, self.network, by_worker[self.index]).load()

    def remembered_hands(self) -> tuple[Hands, np.ndarray]:
        """And the game of each."""
        return self._memories.past, self._memories.games + self._own_games().start

    def restore_memories(self, past: Hands, games: np.ndarray) -> None:
        own = self._own_games()
        here = (games >= own.start) & (games < own.stop)
        self._memories.restore(past.take(here), games[here] - own.start, self._games.seating[own])

    def replay_contents(self) -> dict[str, tuple[dict[str, np.ndarray], int]]:
        """As a file holds them."""
        held = {name: buffer.contents() for name, buffer in self._replay_buffers().items()}
        return {name: (own[0].columns(), own[1]) for name, own in held.items() if own}

    def restore_replay(self, by_worker: list[Contents]) -> None:
        for name, contents in by_worker[self.index].items():
            self._replay_buffers()[name].restore(self._context, self.count, *contents)

    def _replay_buffers(self) -> dict[str, ReplayBuffer]:
        return {name: module for name, module in self.algorithm.named_modules() if isinstance(module, ReplayBuffer)}


def _seed_global_generators(rng: np.random.Generator) -> None:
    """For whatever a user's code draws from them."""
    torch.manual_seed(seed := int(rng.integers(2**63)))
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
