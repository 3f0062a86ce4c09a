"""The learner: play a batch of hands, and learn from it. It knows neither which algorithm nor which network it runs."""

import contextlib
import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural import checks
from hearts_agents.neural.checkpoint import Header, build_network, points_per_value, rebuilt_network, set_weights
from hearts_agents.runtime.ranks import Ranks
from hearts_agents.training.building import build_algorithm
from hearts_agents.training.parallel.workers import Workers, can_fork, share
from hearts_agents.training.replica import Gradient, Replica
from hearts_agents.training.rollout.batch import shares
from hearts_agents.training.rollout.games import Games
from hearts_agents.training.rollout.league import League
from hearts_agents.training.rollout.opponents import SavedOpponent
from hearts_agents.training.settings.code import Code
from hearts_agents.training.settings.config import Config
from hearts_agents.training.soap import SOAP
from hearts_agents.training.worker import Worker
from hearts_env import HeartsError

WARM_UP_STEPS, IDLE_HANDS = 20, 32


@contextlib.contextmanager
def open_trainer(
    config: Config,
    code: Code,
    ranks: Ranks,
    opponents: Mapping[str, SavedOpponent] | None = None,
    device: str = "",
    weights: Mapping[str, Tensor] | None = None,
) -> Iterator["Trainer"]:
    """`device` goes over the config's. The network starts from `weights`, if there are any."""
    torch_threads, generators = torch.get_num_threads(), (random.getstate(), np.random.get_state())  # noqa: NPY002
    torch.set_num_threads(1)  # Torch's threads do not survive a fork, and for a small network workers gain more.
    try:
        trainer = Trainer(config, code, ranks, opponents or {}, ranks.device(device or config.device), weights)
        with contextlib.closing(trainer.workers), trainer.worker.threads or contextlib.nullcontext():
            torch.set_num_threads(1 if trainer.worker.threads else config.cores // trainer.worker.count)
            yield trainer
    finally:
        torch.set_num_threads(torch_threads)
        random.setstate(generators[0])  # A sweep may draw its next settings from these.
        np.random.set_state(generators[1])  # noqa: NPY002


class Trainer:
    """All randomness comes from the seed and the batch's number, so there is no generator to save."""

    def __init__(
        self,
        config: Config,
        code: Code,
        ranks: Ranks,
        opponents: Mapping[str, SavedOpponent],
        device: torch.device,
        weights: Mapping[str, Tensor] | None,
    ) -> None:
        self.config, self.ranks, self.rules = config, ranks, config.game_rules()
        self.hands = self.decisions = self.batches = self.steps = 0
        self.seconds = 0.0
        self.phase_seconds: defaultdict[str, float] = defaultdict(float)
        torch.manual_seed(config.seed)
        self._shape = Header(
            rules=self.rules,
            episode=config.episode,
            architecture=config.architecture(),
            any_rules=config.random_rules > 0,
            seed=config.seed,
            algorithm=config.algorithm,
        )
        self.network = build_network(self._shape, code.networks)
        if weights:
            set_weights(self.network, weights)
        if config.network:
            rebuilt = rebuilt_network(self._shape, self.network.state_dict(), code.networks, "the run")
            checks.check_for_training(self.network, rebuilt)
        self.algorithm = build_algorithm(code.algorithm(config), self.network.to(device), config)
        self.league = League(config, code.networks, opponents, code.agents)
        memory_size = max(self.network.memory_size, self.league.memory_size) * (config.episode == "game")
        games = [*map(torch.from_numpy, Games.new(config.batch_hands, self.rules.players, memory_size))]
        workers = config.cores if config.cores > 1 and device.type == "cpu" and can_fork() else 1
        for column in games if workers > 1 else ():
            share(column)
        self.games = Games(*(column.numpy() for column in games))
        self.optimizer = self._new_optimizer()
        self.replica = Replica(self.algorithm, self.optimizer, workers, ranks.count)
        self.worker = Worker(self.algorithm, self.network, self.replica, self.league, code.reward(config), self.games)
        self.workers = Workers(self.worker, workers)
        self._align()  # Even the first weights depend on the CPU.
        self.replica.catch_up(everything=True)

    def _new_optimizer(self) -> SOAP:
        adam = self.config.optimizer == "adam"
        plain = (module for module in self.algorithm.modules() if adam or getattr(module, "plain_adam", False))
        unrotated = {parameter for module in plain for parameter in module.parameters()}
        return SOAP(self.algorithm.parameters(), self.config.weight_decay, unrotated)

    def header(self) -> Header:
        config = self.config
        rates_margin = self.algorithm.has_critic and config.reward == "margin" and config.gamma == 1
        scale = points_per_value(self.rules) if rates_margin else None
        learned = {"hands": self.hands, "seconds": round(self.seconds, 3), "value_scale": scale}
        return self._shape.model_copy(update=learned | {"learns": self.algorithm.learns})

    @property
    def progress(self) -> float:
        return self.config.progress(self.hands, self.seconds)

    @contextlib.contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.phase_seconds[phase] += time.perf_counter() - began

    def iterate(self) -> dict[str, float]:
        """Play one batch on every rank and learn from it. Return the points for the curves."""
        config, ranks, began = self.config, self.ranks, time.perf_counter()
        hands = config.batch_hands * ranks.count
        hands = min(hands, config.hands - self.hands) if config.hands else hands
        mine, seed = shares(hands, ranks.count)[ranks.rank], [config.seed, self.batches]
        with self.timing("play"):
            tallies = self.workers.each(Worker.play, mine.stop - mine.start, [*seed, ranks.rank], self.progress)
        decisions, moons, *sums = ranks.add_up_numbers(np.sum(tallies, axis=0)).tolist()
        results = np.reshape(sums, (-1, 2))

        if not self.decisions + decisions and self.hands + hands >= IDLE_HANDS:
            raise HeartsError(
                f"the learner had no choice to make in {self.hands + hands:,} hands, so it has nothing to learn; "
                "see that the rules, and start_hands, leave it one"
            )

        # A minibatch is made of whole hands, at least one from each worker.
        parts = max(
            min(round(decisions / ranks.count / config.minibatch), hands // ranks.count // self.worker.count), 1
        )
        learning_rate, measured = config.learning_rate * (1 - self.progress), []
        for _ in range(config.epochs):
            for part in range(parts):
                with self.timing("gradient"):
                    found = self.workers.each(Worker.find_gradient, part, parts)
                with self.timing("optimiser"):
                    measured += (found := [each for of_rank in ranks.gather(found) for each in of_rank])
                    self._step(learning_rate, found)

        self.hands, self.decisions, self.batches = self.hands + hands, self.decisions + int(decisions), self.batches + 1
        self.worker.update_statistics()
        self._align()
        metrics = _means(measured) | self.league.margins(results)
        metrics |= self.workers.each(Worker.after_updates, metrics, seed)[0]
        self._align()
        self.workers.each(Worker.finish_batch, results, self.header())
        elapsed = time.perf_counter() - began
        return metrics | {
            "play/moon_rate": moons / hands,
            "schedule/learning_rate": learning_rate,
            "speed/decisions_per_second": decisions / elapsed,
            "speed/hands_per_second": hands / elapsed,
        }

    def _step(self, learning_rate: float, found: list[Gradient]) -> None:
        """Add up all workers' and ranks' gradients, and apply their mean.

        Only the first rank steps. Unlike CPUs find other eigenvectors, so ranks that each stepped would drift apart.
        """
        if not (decisions := sum(each.decisions for each in found)):
            return
        gradient, *others = self.replica.gradients
        for other in others:
            gradient += other
        weights = torch.empty_like(gradient)  # Torch clips a gradient through its tensor.
        weights.grad = gradient.copy_(self.ranks.add_up(gradient)).div_(decisions)
        length = torch.nn.utils.clip_grad_norm_(weights, self.config.max_grad_norm).item()
        if not math.isfinite(length + sum(each.loss for each in found)):
            raise HeartsError(
                f"the loss is not finite after {self.hands:,} hands of {type(self.algorithm).__name__}, "
                "so training has stopped; the last checkpoint is untouched. Try a lower learning_rate"
            )
        self.steps += 1
        rate, reached = learning_rate * min(self.steps / WARM_UP_STEPS, 1), np.any([each.reached for each in found], 0)
        moved = self.workers.each(Worker.step, rate, reached, self.ranks.writes)[0]
        self.ranks.broadcast([self.replica.common[name] for name in moved])

    def _align(self) -> None:
        """Offer all workers the first one's tensors. Running statistics, and what hooks have changed, may differ."""
        self.replica.publish(list(self.replica.common))
        self.ranks.broadcast(list(self.replica.common.values()))


def _means(measured: list[Gradient]) -> dict[str, float]:
    sums: defaultdict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    for found in measured:
        for name, value in found.metrics.items():
            sums[name] += found.decisions * value
            counts[name] += found.decisions
    return {name: sums[name] / counts[name] for name in sums}
