"""One core's share of the playing and the learning.

Each worker has its own copy of the algorithm and the league, and all copies are given the same calls, as ranks are. So
a user's code needs to know of no other. What workers have in common are the tensors of `Shared`.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural.any_rules import AnyRulesNetwork
from hearts_agents.training.algorithm import Algorithm
from hearts_agents.training.guarded import Guarded
from hearts_agents.training.rollout.batch import Batch, Rollout, shares
from hearts_agents.training.rollout.collector import RolloutCollector, no_games
from hearts_agents.training.rollout.hands import Hands, Variant
from hearts_agents.training.rollout.league import League
from hearts_agents.training.rollout.positions import Context
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_agents.training.rollout.replay import ReplayBuffer
from hearts_agents.training.rollout.rewards import RewardFn
from hearts_agents.training.soap import SOAP
from hearts_env import Rules
from hearts_env.tables import Reward

Contents = dict[str, tuple[Hands, int]]  # Of a worker's replay buffers, by name.


class Shared(NamedTuple):
    games: Tensor
    gradients: Tensor  # [workers, weights + 2]: summed over the decisions, then their number, then the summed loss.
    weights: list[Tensor]  # Each trained parameter, as the worker that steps it left it.
    buffers: dict[str, Tensor]  # The first worker's, which all take at the end of a batch.


class Worker:
    def __init__(
        self, algorithm: Algorithm, optimizer: SOAP, league: League, reward: Reward | RewardFn, shared: Shared
    ) -> None:
        config, self.count = algorithm.config, len(shared.gradients)
        self.algorithm, self.optimizer, self.league, self.shared = algorithm, optimizer, league, shared
        self.index, self.guarded = 0, Guarded(algorithm)
        self.parameters: list[Tensor] = [each for group in optimizer.param_groups for each in group["params"]]
        self.threads = None if algorithm.network.device.type == "cpu" else ThreadPoolExecutor(config.cores)
        self._context = Context(Variant(league.rules, config.episode), config, algorithm.network, self.threads)
        self._reward = reward
        self._gradients = [self._unflattened(flat) for flat in shared.gradients]
        self._owners, self._behind = self._share_out_parameters(), False
        self.rollout: Rollout

    def take_place(self, index: int) -> None:
        self.index = index

    def warm_up(self) -> None:
        """It leaves the algorithm alone, and takes no gradient: beside a GPU, a process that has cannot fork."""
        network = self.algorithm.network
        reward: Reward = "win" if self.algorithm.config.reward == "win" else "margin"
        context = self._playing(self.league.rules)
        collector = RolloutCollector(context, self.league, reward, lambda turns: turns.logits(network), 1)
        games, with_values = no_games(1, self.league.rules.players), self.algorithm.values_in_play
        batch = collector.collect(games, np.random.default_rng(0), with_values).rollout.part(0, 1)
        batch.advantages(batch.states[:, 0])

    def play(self, hands: int, seed: list[int], progress: float) -> np.ndarray:
        """Play its share of so many hands. Return the decisions made, the moons shot, and then the meetings."""
        rng = np.random.default_rng([*seed, self.index])
        torch.manual_seed(rng.integers(2**63))  # For whatever draws from torch.
        self.algorithm.eval().progress = progress
        games = self.shared.games.numpy()[shares(hands, self.count)[self.index]]
        config, rules = self.algorithm.config, self.league.rules
        if config.random_rules:
            rules = draw_rules(rng, config.rule_changes) if rng.random() < config.random_rules else rules
            games = no_games(len(games), rules.players)
        vars(self).pop("rollout", None)  # A GPU may have no room for two.
        collector = RolloutCollector(self._playing(rules), self.league, self._reward, self.guarded.act, self.count)
        self.rollout, moons, meetings = collector.collect(games, rng, self.algorithm.values_in_play)
        self.guarded.call("before_updates", self.rollout)
        self.algorithm.train()
        return np.r_[len(self.rollout), moons, meetings.ravel()]

    def _playing(self, rules: Rules) -> Context:
        for module in self.algorithm.modules():  # An algorithm may hold copies of its network.
            if isinstance(module, AnyRulesNetwork):
                module.set_rules(rules)
        return self._context._replace(variant=self._context.variant._replace(rules=rules))

    def find_gradient(self, part: int, parts: int) -> tuple[int, dict[str, float]]:
        """Return the decisions and their metrics. With none the gradient is zero, so that nobody waits in vain."""
        self._catch_up()
        return self.add_up_gradient(self.guarded.sample(self.rollout, part, parts))

    def add_up_gradient(self, batch: Batch) -> tuple[int, dict[str, float]]:
        flat = self.shared.gradients[self.index].zero_()
        if not len(batch):
            return 0, {}
        loss, metrics = self.guarded.loss(batch)
        for parameter, gradient in zip(self.parameters, self._gradients[self.index], strict=True):
            parameter.grad = gradient
        self.guarded.backward(loss.sum() * len(batch))
        flat[-2].fill_(len(batch))
        flat[-1] = loss.detach().sum()
        return len(batch), metrics

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Step its share of the parameters, by the first row of the gradients, which holds the sum of all."""
        for parameter, gradient, owner in zip(self.parameters, self._gradients[0], self._owners, strict=True):
            parameter.grad = gradient if owner == self.index and parameter.requires_grad else None
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate
        self.optimizer.step()
        for parameter, common, owner in zip(self.parameters, self.shared.weights, self._owners, strict=False):
            if owner == self.index:
                common.copy_(parameter)
        self._behind = True

    def finish_batch(
        self, metrics: dict[str, float], meetings: np.ndarray, hands: int, seed: list[int]
    ) -> dict[str, float]:
        self._catch_up()
        with torch.no_grad():
            for name, own in self.lasting_buffers().items():
                own.copy_(self.shared.buffers[name])
        torch.manual_seed(np.random.default_rng([*seed, 0, 1]).integers(2**63))
        self.algorithm.eval()
        more = self.guarded.after_updates(metrics)
        self.league.update(meetings, self.algorithm.network, hands)
        return more

    def lasting_buffers(self) -> dict[str, Tensor]:
        """Those that the algorithm was made with, and that still have their shape."""
        common, named = self.shared.buffers, self.algorithm.named_buffers()
        return {name: own for name, own in named if name in common and own.shape == common[name].shape}

    def replay_contents(self) -> Contents:
        return {name: contents for name, buffer in self._replay_buffers().items() if (contents := buffer.contents())}

    def restore_replay(self, by_worker: list[Contents]) -> None:
        for name, contents in by_worker[self.index].items():
            self._replay_buffers()[name].restore(self._context, self.count, *contents)

    def _replay_buffers(self) -> dict[str, ReplayBuffer]:
        return {name: module for name, module in self.algorithm.named_modules() if isinstance(module, ReplayBuffer)}

    @torch.no_grad()
    def _catch_up(self) -> None:
        """Take the parameters that others have stepped."""
        for parameter, common, owner in zip(self.parameters, self.shared.weights, self._owners, strict=False):
            if self._behind and owner != self.index:
                parameter.copy_(common)
        self._behind = False

    def _unflattened(self, flat: Tensor) -> list[Tensor]:
        parts = flat[:-2].split([parameter.numel() for parameter in self.parameters])
        return [part.view_as(parameter) for part, parameter in zip(parts, self.parameters, strict=True)]

    def _share_out_parameters(self) -> list[int]:
        costs, owners, loads = (
            list(map(self.optimizer.cost, self.parameters)),
            [0] * len(self.parameters),
            [0] * self.count,
        )
        for place in np.argsort(costs, kind="stable")[::-1].tolist():
            owners[place] = loads.index(min(loads))
            loads[owners[place]] += costs[place]
        return owners
